package rules

// What DSQL refuses of PL/pgSQL. Its documentation gives the SQLSTATE, and the words are ours.
var (
	PLpgSQLException = add(Rule{
		ID: "plpgsql-exception", Construct: "A PL/pgSQL block with EXCEPTION", Evidence: Chosen, Seen: "2026-11-19",
		Message: "EXCEPTION blocks are not supported in PL/pgSQL",
		Hint:    "Test the condition first, use ON CONFLICT or IF NOT EXISTS, or handle the error in the client.",
		Example: "DO $$ BEGIN NULL; EXCEPTION WHEN others THEN NULL; END $$",
	})
	PLpgSQLCursor = add(Rule{
		ID: "plpgsql-cursor", Construct: "A cursor or refcursor in PL/pgSQL; OPEN, FETCH, MOVE and CLOSE", Evidence: Chosen, Seen: "2026-11-19",
		Message: "cursors are not supported in PL/pgSQL",
		Hint:    "Use FOR over a query, or RETURN QUERY.",
		Example: "DO $$ DECLARE c CURSOR FOR SELECT 1; BEGIN NULL; END $$",
	})
	PLpgSQLRaiseLevel = add(Rule{
		ID: "plpgsql-raise-level", Construct: "RAISE LOG and RAISE DEBUG", Evidence: Chosen, Seen: "2026-11-19",
		Message: "RAISE %s is not supported in PL/pgSQL",
		Hint:    "Use RAISE NOTICE or RAISE WARNING.",
		Example: "DO $$ BEGIN RAISE LOG 'x'; END $$",
	})
	PLpgSQLSystemCode = add(Rule{
		ID: "plpgsql-system-code", Construct: "RAISE of XX000, XX001, XX002 or 58030", Evidence: Chosen, Seen: "2026-11-19",
		Message: "raising SQLSTATE %s is not supported in PL/pgSQL",
		Hint:    "Use the default, P0001, or a code of your own.",
		Example: "DO $$ BEGIN RAISE SQLSTATE 'XX000'; END $$",
	})
)
