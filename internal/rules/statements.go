package rules

import "github.com/jackc/pgerrcode"

// Whole statements that DSQL lacks.
var (
	truncate = add(Rule{
		ID: "truncate", Construct: "TRUNCATE", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported statement: Truncate",
		Hint:    "Use DELETE, at most 3,000 rows to a transaction, or drop the table and create it again.",
		Example: "TRUNCATE t",
	})
	lockTable = add(Rule{
		ID: "lock-table", Construct: "LOCK", Evidence: Documented, Seen: "2026-08",
		Message: "unsupported statement: Lock",
		Hint:    "DSQL takes no locks. Read the rows that matter FOR UPDATE, and retry on 40001.",
		Example: "LOCK TABLE t",
	})
	cursor = add(Rule{
		ID: "cursor", Construct: "DECLARE CURSOR", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported statement: DeclareCursor",
		Hint:    "Page by key: WHERE id > $1 ORDER BY id LIMIT n.",
		Example: "DECLARE c CURSOR FOR SELECT 1",
	})
	createDatabase = add(Rule{
		ID: "create-database", Construct: "CREATE DATABASE", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported statement: Createdb",
		Hint:    "A cluster has one database, postgres. Use a schema, or another cluster. For a test runner, start dsql-local with --test-databases.",
		Example: "CREATE DATABASE app",
	})
	createExtension = add(Rule{
		ID: "create-extension", Construct: "CREATE EXTENSION", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported statement: CreateExtension",
		Hint:    "DSQL has no extensions. gen_random_uuid() and sha256() are built in.",
		Example: "CREATE EXTENSION pgcrypto",
	})
	createTableAs = add(Rule{
		ID: "create-table-as", Construct: "CREATE TABLE AS, SELECT INTO and materialized views", Evidence: Observed, Seen: "2026-10-21",
		Message: "unsupported statement: CreateTableAs",
		Hint:    "Create the table, then fill it with INSERT ... SELECT, at most 3,000 rows to a transaction.",
		Example: "CREATE TABLE u AS SELECT 1",
	})
	listen = add(Rule{
		ID: "listen-notify", Construct: "LISTEN, NOTIFY and UNLISTEN", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported statement: %s",
		Hint:    "Poll a table, or use a message queue.",
		Example: "LISTEN c",
	})
	userType = add(Rule{
		ID: "composite-or-range-type", Construct: "Composite and range types", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported statement: %s",
		Hint:    "Use separate columns, or jsonb.",
		Example: "CREATE TYPE pair AS (a int, b int)",
	})
	unsupportedObject = add(Rule{
		ID: "tablespace-foreign-table-policy", Construct: "CREATE TABLESPACE, FOREIGN TABLE and POLICY, and ALTER POLICY", Evidence: Observed, Seen: "2026-10",
		Message: "unsupported statement: %s",
		Hint:    "DSQL has none of these. For row security, grant access through a view.",
		Example: "CREATE POLICY p ON t USING (true)",
	})
	prepare = add(Rule{
		ID: "sql-prepare", Construct: "PREPARE, EXECUTE and DEALLOCATE of one name", Evidence: Chosen, Seen: "2026-11-09",
		Message: "unsupported statement: %s",
		Hint:    "Use the prepared statements of the wire protocol, as drivers do. DEALLOCATE ALL works.",
		Example: "PREPARE p AS SELECT 1",
	})
	discard = add(Rule{
		ID: "discard", Construct: "DISCARD", Evidence: Chosen, Seen: "2026-11-09",
		Message: "unsupported statement: Discard",
		Hint:    "Use RESET ALL and DEALLOCATE ALL, or turn off the pool's reset query.",
		Example: "DISCARD ALL",
	})
	otherStatement = add(Rule{
		ID: "other-statement", Construct: "Rules, REINDEX, CLUSTER, LOAD, servers and other statements outside DSQL's grammar", Evidence: Chosen, Seen: "2026-11-09",
		Message: "unsupported statement: %s",
		Hint:    "DSQL has no such statement; leave it out.",
		Example: "REINDEX TABLE t",
	})
	alterSystem = add(Rule{
		ID: "alter-system", Construct: "ALTER SYSTEM for a parameter outside dsql.*", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported statement: AlterSystem",
		Hint:    "DSQL manages its own configuration; leave the statement out.",
		Example: "ALTER SYSTEM SET work_mem = '8MB'",
	})
	createEnum = add(Rule{
		ID: "create-enum", Construct: "CREATE TYPE ... AS ENUM", Evidence: Observed, Seen: "2026-09-18",
		Message: "CREATE TYPE not supported",
		Hint:    "Use text with CHECK (column IN (...)), or a domain with that check.",
		Example: "CREATE TYPE mood AS ENUM ('ok')",
	})
	alterType = add(Rule{
		ID: "alter-type", Construct: "ALTER TYPE", Evidence: Observed, Seen: "2026-09-18",
		Message: "ALTER TYPE not supported",
		Hint:    "Use text with a CHECK constraint; drop it and add a new one NOT VALID to change the values.",
		Example: "ALTER TYPE mood ADD VALUE 'sad'",
	})
	renameObject = add(Rule{
		ID: "rename-object", Construct: "Renaming a type, or another kind of object that DSQL lacks", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported object in RENAME statement",
		Hint:    "For a domain, use ALTER DOMAIN ... RENAME.",
		Example: "ALTER TYPE d RENAME TO e",
	})
	dropObject = add(Rule{
		ID: "drop-object", Construct: "DROP TYPE, or of another kind of object that DSQL lacks", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported object in DROP statement",
		Hint:    "For a domain, use DROP DOMAIN. Other such objects cannot exist, so leave the statement out.",
		Example: "DROP TYPE d",
	})
	alterObject = add(Rule{
		ID: "alter-object", Construct: "ALTER or COMMENT ON for a kind of object that DSQL lacks", Evidence: Observed, Seen: "2026-10",
		Message: "unsupported object in %s statement",
		Hint:    "For a domain, write DOMAIN. Other such objects cannot exist, so leave the statement out.",
		Example: "ALTER TYPE d SET SCHEMA public",
	})
	createTrigger = add(Rule{
		ID: "create-trigger", Construct: "CREATE TRIGGER", Evidence: Observed, Seen: "2026-10-21",
		Message: "CREATE TRIGGER not supported",
		Hint:    "Do the work in the application's transaction, or in a default or a generated column.",
		Example: "CREATE TRIGGER g BEFORE UPDATE ON t EXECUTE FUNCTION f()",
	})
	merge = add(Rule{
		ID: "merge", Construct: "MERGE", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported statement type: MERGE",
		Hint:    "Use INSERT ... ON CONFLICT DO UPDATE.",
		Example: "MERGE INTO t USING t u ON t.id = u.id WHEN MATCHED THEN DELETE",
	})
	vacuum = add(Rule{
		ID: "vacuum", Construct: "VACUUM", Evidence: Observed, Seen: "2026-09-18",
		Message: "unsupported VACUUM statement",
		Hint:    "DSQL reclaims space by itself. ANALYZE of one table works.",
		Example: "VACUUM t",
	})
	analyzeMany = add(Rule{
		ID: "analyze-many", Construct: "ANALYZE of no table or of several", Evidence: Observed, Seen: "2026-08",
		Message: "unsupported ANALYZE statement: exactly one relation can be analyzed at a time",
		Hint:    "Name one table in each ANALYZE.",
		Example: "ANALYZE",
	})
	copyFile = add(Rule{
		ID: "copy-file", Construct: "COPY with a file or a program", Evidence: Chosen, Seen: "2026-11-09",
		Message: "COPY to or from a file or program not supported",
		Hint:    "Use COPY FROM STDIN or TO STDOUT, as psql's copy command does.",
		Example: "COPY t TO 'rows.csv'",
	})
)

// Parts of queries.
var (
	TableSample = add(Rule{
		ID: "tablesample", Construct: "TABLESAMPLE", Evidence: Observed, Seen: "2026-09-18",
		Message: "TABLESAMPLE clause not supported",
		Hint:    "Filter with WHERE random() < fraction.",
		Example: "SELECT * FROM t TABLESAMPLE SYSTEM (1)",
	})
	RowAddress = add(Rule{
		ID: "ctid", Construct: "The system column ctid", Evidence: Chosen, Seen: "2026-11-19",
		Code: pgerrcode.UndefinedColumn, Message: `column "ctid" does not exist`,
		Hint:    "Tell rows apart by the primary key.",
		Example: "SELECT ctid FROM t",
	})
	ForShare = add(Rule{
		ID: "for-share", Construct: "FOR SHARE and FOR NO KEY UPDATE", Evidence: Observed, Seen: "2026-10-21",
		Message: "locking clauses other than FOR UPDATE/FOR KEY SHARE are not supported",
		Hint:    "Use FOR UPDATE or FOR KEY SHARE.",
		Example: "SELECT * FROM t FOR SHARE",
	})
	AdvisoryLock = add(Rule{
		ID: "advisory-lock", Construct: "Advisory locks", Evidence: Observed, Seen: "2026-10-10",
		Message: "function %s not supported",
		Hint:    "Turn off the tool's lock, or claim a row of a lock table with INSERT ... ON CONFLICT DO NOTHING.",
		Example: "SELECT pg_try_advisory_lock(1)",
	})
	otherFunction = add(Rule{
		ID: "other-function", Construct: "lastval, pg_notify, large objects, and the size and signal functions", Evidence: Chosen, Seen: "2026-11-19",
		Message: "function %s not supported",
		Hint:    "DSQL has no such function. For lastval, use RETURNING or currval.",
		Example: "SELECT lastval()",
	})
	TextSearch = add(Rule{
		ID: "text-search", Construct: "A text search configuration other than simple", Evidence: Observed, Seen: "2026-09-18",
		Code: pgerrcode.UndefinedObject, Message: `text search configuration "%s" does not exist`,
		Hint:    "Use the configuration simple, which has no stemming and no stop words, or a search service.",
		Example: "SELECT to_tsvector('english', 'a')",
	})
)

// Waiting for a job.
var (
	WaitSelected = add(Rule{
		ID: "wait-selected", Construct: "SELECT sys.wait_for_job(...)", Evidence: Observed, Seen: "2026-09-23",
		Code: pgerrcode.WrongObjectType, Message: "sys.wait_for_job(text) is a procedure",
		Hint:    "To call a procedure, use CALL.",
		Example: "SELECT sys.wait_for_job('4pb6kouml5cqljcv7vwa7iqem4')",
	})
	WaitInBlock = add(Rule{
		ID: "wait-in-block", Construct: "CALL sys.wait_for_job in a transaction block", Evidence: Observed, Seen: "2026-10",
		Message: "CALL sys.wait_for_job not supported in transaction block",
		Hint:    "COMMIT first: the job starts only then.",
		Example: "BEGIN; CALL sys.wait_for_job('4pb6kouml5cqljcv7vwa7iqem4')",
	})
	CallSubquery = add(Rule{
		ID: "call-subquery", Construct: "A subquery as an argument of CALL", Evidence: Observed, Seen: "2026-09-18",
		Message: "cannot use subquery in CALL argument",
		Hint:    "Run the query first, and pass its result as a parameter.",
		Example: "CALL sys.wait_for_job((SELECT 'a'))",
	})
	MalformedJobID = add(Rule{
		ID: "malformed-job-id", Construct: "A job id that is not 26 characters of base32", Evidence: Observed, Seen: "2026-09-18",
		Code: pgerrcode.InvalidTextRepresentation, Message: "Unable to convert text to UUID",
		Hint:    "Pass the job_id that the ASYNC statement returned.",
		Example: "CALL sys.wait_for_job('no-such-job')",
	})
)

// Roles and privileges.
var (
	roleAttribute = add(Rule{
		ID: "role-attribute", Construct: "A role's PASSWORD, VALID UNTIL, CONNECTION LIMIT, CREATEDB, SUPERUSER, REPLICATION or BYPASSRLS, and their negations in ALTER ROLE",
		Evidence: Observed, Seen: "2026-10",
		Message: "unsupported role option(s)",
		Hint:    "Create the role WITH LOGIN, and map it to an IAM role with AWS IAM GRANT.",
		Example: "CREATE ROLE r PASSWORD 'x'",
	})
	grantObject = add(Rule{
		ID: "grant-object", Construct: "GRANT on a database, or on a kind of object that DSQL lacks", Evidence: Observed, Seen: "2026-09-23",
		Message: "unsupported object type in GRANT",
		Hint:    "Grant on schemas, tables, sequences and routines.",
		Example: "GRANT ALL ON DATABASE postgres TO admin",
	})
	Privilege = add(Rule{
		ID: "privilege", Construct: "GRANT or REVOKE of TRUNCATE or REFERENCES", Evidence: Observed, Seen: "2026-10",
		Message: "unsupported privilege in %s",
		Hint:    "Leave TRUNCATE out: DSQL has no such statement. GRANT ALL includes REFERENCES.",
		Example: "GRANT REFERENCES ON t TO admin",
	})
	DropPublic = add(Rule{
		ID: "drop-public", Construct: "DROP SCHEMA public", Evidence: Observed, Seen: "2026-08",
		Code: pgerrcode.InsufficientPrivilege, Message: "must be owner of schema public",
		Hint:    "Drop the objects in it, or keep them in a schema of your own.",
		Example: "DROP SCHEMA public CASCADE",
	})
	SystemEntity = add(Rule{
		ID: "system-entity", Construct: "GRANT on schema public, and other changes to it or to the system's schemas", Evidence: Observed, Seen: "2026-09-23",
		Message: "feature not supported on system entity",
		Hint:    "Every role may use public already. Create a schema of your own to control access to it.",
		Example: "GRANT USAGE ON SCHEMA public TO admin",
	})
	MalformedARN = add(Rule{
		ID: "malformed-arn", Construct: "AWS IAM GRANT with a malformed ARN", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.InvalidRoleSpecification, Message: "IAM role must look like an IAM ARN",
		Hint: "Write it as 'arn:aws:iam::123456789012:role/name'.",
	})
	MappedRole = add(Rule{
		ID: "drop-mapped-role", Construct: "DROP ROLE while an IAM role maps to it", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.DependentObjectsStillExist, Message: `role "%s" cannot be dropped because some objects depend on it`,
		Hint: "Run AWS IAM REVOKE first.",
	})
)
