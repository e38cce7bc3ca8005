package rules

import "github.com/jackc/pgerrcode"

// CREATE INDEX and DROP INDEX.
var (
	SyncIndex = add(Rule{
		ID: "sync-index", Construct: "CREATE INDEX without ASYNC", Evidence: Observed, Seen: "2026-10-10",
		Message: "unsupported mode. please use CREATE INDEX ASYNC.",
		Hint:    "Write CREATE INDEX ASYNC, and wait for the build with CALL sys.wait_for_job(job_id).",
		Example: "CREATE INDEX i ON t (v)",
	})
	IndexConcurrently = add(Rule{
		ID: "index-concurrently", Construct: "CREATE INDEX CONCURRENTLY", Evidence: Observed, Seen: "2026-10-10",
		Message: "CONCURRENTLY not supported for CREATE INDEX",
		Hint:    "Write ASYNC in its place: that build blocks nothing either.",
		Example: "CREATE INDEX CONCURRENTLY i ON t (v)",
	})
	IndexMethod = add(Rule{
		ID: "index-method", Construct: "USING in CREATE INDEX, even USING btree", Evidence: Observed, Seen: "2026-10-10",
		Message: "USING not supported for CREATE INDEX",
		Hint:    "Leave USING out: every index is a B-tree. Nothing equals GIN or GiST: index an expression such as (doc->>'k'), or keep the elements in a child table.",
		Example: "CREATE INDEX ASYNC i ON t USING btree (v)",
	})
	IndexOrder = add(Rule{
		ID: "index-order", Construct: "ASC or DESC on an index key", Evidence: Observed, Seen: "2026-11-07",
		Message: "specifying sort order not supported for index keys",
		Hint:    "Leave ASC and DESC out: an index is read in both directions.",
		Example: "CREATE INDEX ASYNC i ON t (v DESC)",
	})
	IndexOpclass = add(Rule{
		ID: "index-opclass", Construct: "An operator class on an index key", Evidence: Observed, Seen: "2026-11-07",
		Message: "opclass not supported for index keys",
		Hint:    "Leave it out: under the C collation a plain index serves LIKE 'prefix%'.",
		Example: "CREATE INDEX ASYNC i ON t (s text_pattern_ops)",
	})
	IndexClause = add(Rule{
		ID: "index-clause", Construct: "WITH (...) or TABLESPACE on an index", Evidence: Observed, Seen: "2026-10",
		Message: "%s not supported for CREATE INDEX",
		Hint:    "Leave it out: DSQL manages storage by itself.",
		Example: "CREATE INDEX ASYNC i ON t (v) WITH (fillfactor = 70)",
	})
	MutableKey = add(Rule{
		ID: "mutable-index-key", Construct: "An index expression that is not immutable", Evidence: Observed, Seen: "2026-10-04",
		Code: pgerrcode.InvalidObjectDefinition, Message: "functions in index expression must be marked IMMUTABLE",
		Hint:    "Use only what depends on the row alone: for a timestamptz, name the zone with AT TIME ZONE.",
		Example: "CREATE INDEX ASYNC i ON t ((v * random()))",
	})
	MutablePredicate = add(Rule{
		ID: "mutable-index-predicate", Construct: "An index predicate that is not immutable", Evidence: Observed, Seen: "2026-10-04",
		Code: pgerrcode.InvalidObjectDefinition, Message: "functions in index predicate must be marked IMMUTABLE",
		Hint:    "Compare with a constant, or keep a flag column.",
		Example: "CREATE INDEX ASYNC i ON t (v) WHERE v > random()",
	})
	PredicateSubquery = add(Rule{
		ID: "index-predicate-subquery", Construct: "A subquery in an index predicate", Evidence: Observed, Seen: "2026-10-04",
		Message: "cannot use subquery in index predicate",
		Hint:    "Compare with a constant, or keep a flag column.",
		Example: "CREATE INDEX ASYNC i ON t (v) WHERE v > (SELECT 1)",
	})
	IncludeExpression = add(Rule{
		ID: "include-expression", Construct: "An expression in INCLUDE", Evidence: Observed, Seen: "2026-10-04",
		Message: "expressions are not supported in included columns",
		Hint:    "Include the columns that it reads.",
		Example: "CREATE INDEX ASYNC i ON t (v) INCLUDE ((v + 1))",
	})
	dropIndexConcurrently = add(Rule{
		ID: "drop-index-concurrently", Construct: "DROP INDEX CONCURRENTLY", Evidence: Observed, Seen: "2026-10-10",
		Message: "DROP INDEX CONCURRENTLY must be first action in transaction",
		Hint:    "Leave CONCURRENTLY out: DROP INDEX blocks nothing.",
		Example: "DROP INDEX CONCURRENTLY i",
	})
)
