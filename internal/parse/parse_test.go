package parse

import (
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func mustParse(t *testing.T, text string) []Statement {
	t.Helper()
	stmts, err := Script(text)
	if err != nil {
		t.Fatalf("%.80s: %v", text, err)
	}
	return stmts
}

func TestAsync(t *testing.T) {
	for _, c := range []struct {
		text  string
		async bool
		name  string // of the index, or of the altered table
	}{
		{"CREATE INDEX ASYNC ON t (a)", true, ""},
		{"create unique index async i on t (a)", true, "i"},
		{"/* é */ CREATE /* x */ INDEX -- y\n Async IF NOT EXISTS i ON t (a)", true, "i"},
		{"CREATE INDEX ASYNC async ON async (async) WHERE async = 'async'", true, "async"},
		{"CREATE INDEX ASYNC CONCURRENTLY i ON t (a)", true, "i"},
		{"CREATE INDEX CONCURRENTLY ASYNC i ON t (a)", true, "i"},
		{`CREATE INDEX "async" ON t (a)`, false, "async"},
		{"CREATE INDEX /* ASYNC */ i ON t (a)", false, "i"},
		{"SELECT 'CREATE INDEX ASYNC'", false, ""},
		{"ALTER TABLE ASYNC t VALIDATE CONSTRAINT c", true, "t"},
		{"ALTER TABLE ASYNC IF EXISTS ONLY s.t VALIDATE CONSTRAINT c", true, "t"},
		{"ALTER TABLE ASYNC async VALIDATE CONSTRAINT c", true, "async"},
		{"ALTER TABLE ASYNC validate VALIDATE CONSTRAINT c", true, "validate"},
		{"ALTER TABLE async ADD c int", false, "async"},
		{"ALTER TABLE async VALIDATE CONSTRAINT c", false, "async"},
		{"ALTER TABLE async.t DROP c", false, "t"},
	} {
		s := mustParse(t, c.text)[0]
		name := s.Node.GetIndexStmt().GetIdxname() + s.Node.GetAlterTableStmt().GetRelation().GetRelname()
		if s.Async != c.async || name != c.name {
			t.Errorf("%s: async %v, name %q", c.text, s.Async, name)
		}
	}
}

func TestSplitting(t *testing.T) {
	for _, want := range [][]string{
		{"SELECT ';'", `SELECT 1 AS ";"`, "SELECT $x$;$x$", "SELECT U&'a'"},
		{"BEGIN", "CREATE INDEX ASYNC i ON t (a)", "END"},
		{"CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END", "SELECT 3"},
		{"CREATE OR REPLACE PROCEDURE p() BEGIN ATOMIC END", "SELECT begin atomic FROM t", "SELECT 'é'"},
		{"CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)", "AWS IAM GRANT r TO 'é;'", "SELECT 1"},
		{"SELECT 1"},
		nil,
	} {
		for _, separator := range []string{";", " ; -- é;\n /* ; */ ;"} {
			text := " " + strings.Join(want, separator) + separator
			var got []string
			for _, s := range mustParse(t, text) {
				got = append(got, s.Text)
				if !strings.HasPrefix(text[s.Offset:], s.Text) {
					t.Errorf("%s: %q is not at %d", text, s.Text, s.Offset)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %q", text, got)
			}
		}
	}
}

func TestLocationsCountFromTheScript(t *testing.T) {
	text := "SELECT 'é'; CREATE INDEX ASYNC ON books (a)"
	if at := mustParse(t, text)[1].Node.GetIndexStmt().Relation.Location; text[at:] != "books (a)" {
		t.Errorf("the table is located at %q", text[at:])
	}
}

func TestIAM(t *testing.T) {
	stmts := mustParse(t, `AWS IAM GRANT App TO 'arn:a'; aws iam revoke "App" from 'it''s'`)
	for i, want := range []IAMGrant{{false, "app", "arn:a"}, {true, "App", "it's"}} {
		if *stmts[i].IAM != want {
			t.Errorf("got %+v, want %+v", *stmts[i].IAM, want)
		}
	}
}

func TestParametersStandForExpressions(t *testing.T) {
	mustParse(t, `SELECT $1::interval, CAST($2 AS date), ($3)::int[], $4[1], extract(day FROM $5), "extract"($6, $7),
		now() AT TIME ZONE $8, substring($1 FROM $2), '$1a', a$1b FROM t LIMIT $9`)
}

func TestErrors(t *testing.T) {
	// A caret marks the position.
	for _, c := range []struct{ text, code, message string }{
		{"SELECT 1; ^slect 2; SELECT 3", "42601", `syntax error at or near "slect"`},
		{"SELECT 'éé' ^'x' 'y'", "42601", `syntax error at or near "'x'"`},
		{"AWS IAM GRANT r TO 'éé'; SELECT (^", "42601", "syntax error at end of input"},
		{"SELECT 1; SELECT ^'role name", "42601", "unterminated quoted string"},
		{"CREATE INDEX ASYNC IF NOT EXISTS ^ON t (a)", "42601", `syntax error at or near "ON"`},
		{"CREATE INDEX ASYNC s^.i ON t (a)", "42601", `syntax error at or near "."`},
		{"ALTER TABLE ASYNC t VALIDATE ^c", "42601", `syntax error at or near "c"`},
		{"AWS IAM GRANT r ^FROM 'a'", "42601", `syntax error at or near "FROM"`},
		{"AWS IAM GRANT r TO^", "42601", "syntax error at end of input"},
		{"SELECT now() - interval ^$1", "42601", `syntax error at or near "$1"`},
		{"SELECT $1 + interval ^$02 day, date $3", "42601", `syntax error at or near "$02"`},
		{"WITH w AS (SELECT interval(2) ^$1) SELECT date $2", "42601", `syntax error at or near "$1"`},
		{"INSERT INTO t VALUES ($1, varchar(3) ^$2)", "42601", `syntax error at or near "$2"`},
		{"SELECT s.kind(3) ^$1", "42601", `syntax error at or near "$1"`},
		{"SELECT timestamp with time zone ^$1", "42601", `syntax error at or near "$1"`},
		{"SELECT extract(^$1 FROM now())", "42601", `syntax error at or near "$1"`},
		{"SET search_path TO a, ^$1", "42601", `syntax error at or near "$1"`},
		{"SET TIME ZONE ^$1", "42601", `syntax error at or near "$1"`},
		{"SET ROLE ^$1", "42601", `syntax error at or near "$1"`},
		{"ALTER ROLE r PASSWORD ^$1", "42601", `syntax error at or near "$1"`},
		{"SELECT 1 WHERE ^$1AND true", "42601", `trailing junk after parameter at or near "$1AND"`},
		{"SELECT ^$1é2 FROM t", "42601", `trailing junk after parameter at or near "$1é2"`},
		{"SELECT 1::float(^0)", "22023", "precision for type float"},
		{"SELECT sum(1) OVER (ROWS ^UNBOUNDED FOLLOWING)", "42P20", "frame start cannot"},
		{"ALTER TABLE t ADD UNIQUE (a) NOT VALID", "0A000", "UNIQUE constraints cannot be marked NOT VALID"},
		{"CREATE ROLE ^none", "42939", `role name "none" is reserved`},
		{`SELECT E'^\u12'`, "22025", "invalid Unicode escape"},
		{`SELECT E'\xff'`, "22021", "invalid byte sequence"},
		{"SELECT '\xc3('", "22021", `invalid byte sequence for encoding "UTF8": 0xc3 0x28`},
		{"SELECT 1\x00; x", "22021", `invalid byte sequence for encoding "UTF8": 0x00`},
	} {
		_, err := Script(strings.Replace(c.text, "^", "", 1))
		e := pgerr.From(err)
		if e.Code != c.code || !strings.HasPrefix(e.Message, c.message) || e.Offset != strings.Index(c.text, "^")+1 {
			t.Errorf("%s: got %v at %d", c.text, e, e.Offset)
		}
	}
}

func TestDepth(t *testing.T) {
	// Each is a head, a part repeated, a middle, and a part repeated again.
	for _, c := range [][4]string{
		{"SELECT 1", "+1"},
		{"SELECT 1", "::int"},
		{"SELECT 'a'", "||f(1,2)"},
		{"SELECT 1", "+t.and"},
		{"SELECT 1", " IS NULL"},
		{"SELECT 1", " ISNULL"},
		{"SELECT 1", " IN (1,2)"},
		{"SELECT 'a'", ` COLLATE "C"`},
		{"SELECT now()", " AT TIME ZONE 'UTC'"},
		{"SELECT 1", " BETWEEN 1 AND 2 IS NULL"},
		{"SELECT 1", " OPERATOR(+) 1"},
		{"SELECT 1", "+CASE WHEN a OR b THEN 1 END"},
		{"SELECT 1,2", " UNION SELECT 1,2"},
		{"SELECT 1", " case EXCEPT SELECT 1 end EXCEPT SELECT 1"},
		{"SELECT FROM t", " JOIN t ON a AND b"},
		{"SELECT ", "NOT ", "true"},
		{"SELECT ", "- ", "a"},
		{"SELECT ", "f(1,", "1", ")"},
		{"SELECT ", "(SELECT ", "1", ")"},
		{"SELECT ARRAY", "[", "1", "]"},
		{"SELECT ", "CASE WHEN a THEN ", "1", " END"},
		{"", "WITH w AS (", "SELECT 1", ") SELECT 1"},
		{"SELECT FROM ", "(SELECT FROM ", "t", ") x"},
	} {
		text := func(n int) string { return c[0] + strings.Repeat(c[1], n) + c[2] + strings.Repeat(c[3], n) }
		mustParse(t, text(300))
		if _, err := Script(text(maxDepth + 1)); !pgerr.Is(err, "54001") {
			t.Errorf("%s...: got %v", text(2), err)
		}
	}
	mustParse(t, "SELECT 1"+strings.Repeat("+1", maxDepth-1))
	// Chains that are each short enough add up through brackets.
	for _, text := range []string{
		"SELECT 1" + strings.Repeat("+1", 100_000),
		"SELECT " + strings.Repeat("(", 50) + "1" + strings.Repeat(strings.Repeat("+1", 100)+")", 50),
	} {
		if _, err := Script(text); !pgerr.Is(err, "54001") {
			t.Errorf("%.20s...: got %v", text, err)
		}
	}
}

func TestFlatListsAreNotDeep(t *testing.T) {
	for _, text := range []string{
		"SELECT 1 IN (0" + strings.Repeat(",-1", 30_000) + ")",
		"INSERT INTO t VALUES (0)" + strings.Repeat(",(1+1, NULL, 'a'::text)", 3000),
		"SELECT a=0" + strings.Repeat(" OR a=1 AND b BETWEEN 1 AND 2", 3000),
		"SELECT CASE" + strings.Repeat(" WHEN a=1 THEN 2", 3000) + " END",
		"SELECT 1" + strings.Repeat(" UNION ALL SELECT 1", 3000),
		strings.Repeat("SELECT 1+1;", 3000),
	} {
		mustParse(t, text)
	}
}

func TestFragments(t *testing.T) {
	for _, text := range []string{"a + 1", `lower("A") = 'x'`, "(SELECT 1)"} {
		node, err := Expr(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Deparse(node); got != text {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
	name, err := TypeName("numeric(6,2)[]")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Deparse(&pg.Node{Node: &pg.Node_TypeName{TypeName: name}}); got != "numeric(6, 2)[]" {
		t.Errorf("got %s, %v", got, err)
	}
	for _, text := range []string{"", "a, b", "a b", "a FROM t", "a; SELECT 1", "a UNION SELECT b"} {
		if _, err := Expr(text); !pgerr.Is(err, "42601") {
			t.Errorf("Expr(%q): %v", text, err)
		}
		if _, err := TypeName(text); !pgerr.Is(err, "42601") {
			t.Errorf("TypeName(%q): %v", text, err)
		}
	}
}

func TestQuoting(t *testing.T) {
	for name, want := range map[string]string{
		"a_1": "a_1", "name": "name", "user": `"user"`, "int": `"int"`, "left": `"left"`, "null": `"null"`,
		"A": `"A"`, "1a": `"1a"`, `a"b`: `"a""b"`, "": `""`, "é": `"é"`,
	} {
		if got := QuoteIdent(name); got != want {
			t.Errorf("QuoteIdent(%q) = %s", name, got)
		}
	}
	if got := len(Keywords()); got != 471 {
		t.Errorf("%d keywords; pg_get_keywords lists 471", got)
	}
	if got := QuoteLiteral(`it's \`); got != `E'it''s \\'` {
		t.Errorf("got %s", got)
	}
	if got, err := QualifiedName(` Lib . "A"".b" `); !slices.Equal(got, []string{"lib", `A".b`}) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, text := range []string{"", "a.", ".a", "a b", `"a`} {
		if _, err := QualifiedName(text); !pgerr.Is(err, "42602") {
			t.Errorf("QualifiedName(%q): %v", text, err)
		}
	}
}
