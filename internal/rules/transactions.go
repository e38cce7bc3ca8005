package rules

import "github.com/jackc/pgerrcode"

// Transaction control.
var (
	savepoint = add(Rule{
		ID: "savepoint", Construct: "SAVEPOINT, ROLLBACK TO and RELEASE", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported transaction statement: %s",
		Hint:    "Retry the whole transaction, and turn off nested transactions in the ORM. ON CONFLICT avoids a duplicate's error.",
		Example: "BEGIN; SAVEPOINT s",
	})
	twoPhase = add(Rule{
		ID: "two-phase-commit", Construct: "Two-phase commit", Evidence: Chosen, Seen: "2026-11-19",
		Message: "unsupported transaction statement: %s",
		Hint:    "Use a plain COMMIT.",
		Example: "COMMIT PREPARED 'x'",
	})
	chain = add(Rule{
		ID: "and-chain", Construct: "COMMIT or ROLLBACK AND CHAIN", Evidence: Chosen, Seen: "2026-11-09",
		Message: "unsupported transaction statement: AND CHAIN",
		Hint:    "End the transaction, then send BEGIN.",
		Example: "COMMIT AND CHAIN",
	})
	IsolationLevel = add(Rule{
		ID: "isolation-level", Construct: "An isolation level other than REPEATABLE READ", Evidence: Observed, Seen: "2026-10-21",
		Message: "Unsupported isolation level: %s",
		Hint:    "Use the default, REPEATABLE READ. To prevent write skew, read the rows FOR UPDATE.",
		Example: "BEGIN ISOLATION LEVEL SERIALIZABLE",
	})
	setTransaction = add(Rule{
		ID: "set-transaction", Construct: "SET TRANSACTION", Evidence: Observed, Seen: "2026-09-18",
		Message: `setting configuration parameter "TRANSACTION" not supported`,
		Hint:    "Give the mode in BEGIN, as in BEGIN READ ONLY.",
		Example: "SET TRANSACTION READ ONLY",
	})
	MultipleDDL = add(Rule{
		ID: "multiple-ddl", Construct: "A second DDL statement in a transaction", Evidence: Observed, Seen: "2026-09-18",
		Message: "multiple ddl statements not supported in a transaction",
		Hint:    "Send each DDL statement by itself, outside BEGIN: a query with several statements is one transaction.",
		Example: "CREATE TABLE a (id int); CREATE TABLE b (id int)",
	})
	DDLWithDML = add(Rule{
		ID: "ddl-with-dml", Construct: "DDL and DML in one transaction", Evidence: Observed, Seen: "2026-10-21",
		Message: "ddl and dml are not supported in the same transaction",
		Hint:    "Commit the schema change, then change rows in a transaction of their own.",
		Example: "CREATE TABLE a (id int); INSERT INTO t VALUES (1)",
	})
	AnalyzeInBlock = add(Rule{
		ID: "analyze-in-block", Construct: "ANALYZE in a transaction block", Evidence: Chosen, Seen: "2026-11-09",
		Message: "ANALYZE not supported in transaction block",
		Hint:    "Run ANALYZE by itself, outside BEGIN.",
		Example: "BEGIN; ANALYZE t",
	})
	AlterSystemInBlock = add(Rule{
		ID: "alter-system-in-block", Construct: "ALTER SYSTEM in a transaction block", Evidence: Chosen, Seen: "2026-11",
		Code: pgerrcode.ActiveSQLTransaction, Message: "ALTER SYSTEM cannot run inside a transaction block",
		Hint:    "Run ALTER SYSTEM by itself, outside BEGIN.",
		Example: "BEGIN; ALTER SYSTEM RESET ALL",
	})
)

// Parameters.
var (
	Setting = add(Rule{
		ID: "setting", Construct: "Setting a parameter outside DSQL's short list", Evidence: Documented, Seen: "2026-11-07",
		Message: `setting configuration parameter "%s" not supported`,
		Hint:    "Leave it out. Timeouts belong in the client; search_path, timezone and application_name can be set.",
		Example: "SET statement_timeout = 1000",
	})
	ReservedSetting = add(Rule{
		ID: "reserved-setting", Construct: "An unknown dsql.* parameter", Evidence: Observed, Seen: "2026-11-19",
		Code: pgerrcode.InvalidName, Message: `invalid configuration parameter name "%s"`,
		Hint:    "The one such parameter is dsql.enable_batched_nestloop.",
		Example: "SET dsql.nothing = on",
	})
)
