package bodies_test

import (
	"slices"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
)

func TestWhatIsNotPLpgSQLsOwnIsSQL(t *testing.T) {
	for body, want := range map[string][]string{
		"BEGIN LOCK t; COMMENT ON TABLE t IS ''; SET work_mem = 1; END":      {"LOCK t", "COMMENT ON TABLE t IS ''", "SET work_mem = 1"},
		"BEGIN MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE; END":   {"MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE"},
		"BEGIN SELECT a, b INTO STRICT x, r.y FROM t; END":                   {"SELECT a, b FROM t"},
		"BEGIN lock := 1; r.set = 2; comment[1] := 3; PERFORM .5; END":       {"SELECT 1", "SELECT 2", "SELECT 3", "SELECT .5"},
		"BEGIN NULL; RAISE 'a'; GET DIAGNOSTICS n = ROW_COUNT; CLOSE c; END": nil,
		"BEGIN ASSERT n = 1; EXCEPTION WHEN others THEN TRUNCATE t; END":     {"SELECT n = 1", "TRUNCATE t"},
		"<<top>> DECLARE n int := f(); BEGIN IF n > 0 THEN DROP TABLE t; ELSE NOTIFY a; END IF; END top": {
			"SELECT f()", "SELECT n > 0", "DROP TABLE t", "NOTIFY a",
		},
	} {
		checkStatements(t, body, want)
	}
}

func TestOnlyTheConstantsOfAnExecuteAreKnown(t *testing.T) {
	checkStatements(t, "BEGIN EXECUTE q; FOR r IN EXECUTE q LOOP NULL; END LOOP; RETURN QUERY EXECUTE format(q); END", nil)
	checkStatements(t, "BEGIN EXECUTE 'TABLE a' INTO r; FOR r IN EXECUTE 'TABLE b' USING 1 LOOP END LOOP; RETURN QUERY EXECUTE 'TABLE c'; END",
		[]string{"TABLE a", "TABLE b", "TABLE c"})
	checkStatements(t, "BEGIN EXECUTE 'LOCK ' || quote_ident(t); EXECUTE format('SELECT a %% 2 FROM %1$I_log', t); END",
		[]string{"LOCK not_known", "SELECT a % 2 FROM not_known_log"})
}

func TestBodyThatIsCutShortGivesTheRest(t *testing.T) {
	const body = "DELETE FROM t; <<l>> DECLARE n int := 1; BEGIN FOR i IN 1..n LOOP RETURN QUERY EXECUTE q INTO STRICT r.a; END LOOP; END"
	for end := len("DELETE FROM t"); end < len(body); end++ {
		if statements := bodies.Read(body[:end]).Statements; len(statements) == 0 || statements[0].Text != "DELETE FROM t" {
			t.Errorf("%s gives %v", body[:end], statements)
		}
	}
}

func checkStatements(t *testing.T, body string, want []string) {
	t.Helper()
	var got []string
	for _, s := range bodies.Read(body).Statements {
		got = append(got, s.Text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s\ngives %q\nwant  %q", body, got, want)
	}
}
