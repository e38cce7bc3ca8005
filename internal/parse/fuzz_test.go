package parse

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var seedScripts = []string{
	"SELECT 'a;''', E'\\';'\n'\\'', $x$;$x$, \"é;\", U&'\\0041', $1 -- ;\n; /* ; /* */ */ ;; BEGIN",
	"CREATE UNIQUE INDEX ASYNC async ON async (async) WHERE async; create index concurrently Async on t (a)",
	"ALTER TABLE ASYNC async VALIDATE CONSTRAINT c; ALTER TABLE async ADD b int",
	`AWS IAM GRANT "r" TO 'arn'; aws iam revoke r from $$a$$; COMMIT`,
	"CREATE OR REPLACE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END; SELECT 1.5e3",
	"CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT b'1')",
	"\\restrict x\r\nCOPY s.t (a) FROM stdin;\n';\n\\.\nDROP TABLE IF EXISTS a, \"B\".c; INSERT INTO t VALUES (1) \\gset",
}

// checkRefusal fails the test for an error without a SQLSTATE, or outside the text.
func checkRefusal(t *testing.T, err error, text string) {
	if e := pgerr.From(err); e.Code == pgerrcode.InternalError || e.Offset > len(text)+1 {
		t.Fatalf("refused with %#v", e)
	}
}

// FuzzScript checks that standard SQL gives the grammar's own trees, and that
// each statement, ASYNC or not, means alone what it means in its script.
func FuzzScript(f *testing.F) {
	for _, seed := range seedScripts {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		stmts, err := Script(script)
		if err != nil {
			checkRefusal(t, err, script)
		}
		// The grammar takes ASYNC for a name, and knows no limit on depth or parameters.
		if types.CheckEncoding(script) == nil && len(script)*bracketCost <= maxDepth && !strings.Contains(strings.ToLower(script), "async") {
			if tree, refusal := pg.Parse(script); refusal == nil && checkParams(tree, script) == nil &&
				!slices.EqualFunc(stmts, tree.Stmts, func(s Statement, raw *pg.RawStmt) bool { return proto.Equal(s.Node, raw.Stmt) }) {
				t.Fatalf("the grammar reads %d statements, and we %d (error: %v)", len(tree.Stmts), len(stmts), err)
			}
		}
		end := 0
		for _, s := range stmts {
			if s.Offset < end || !strings.HasPrefix(script[s.Offset:], s.Text) {
				t.Fatalf("%q is not at offset %d", s.Text, s.Offset)
			}
			end = s.Offset + len(s.Text)
			if s.Async && s.Node.GetIndexStmt() == nil && !strings.EqualFold(s.Text[:len("alter")], "alter") {
				t.Fatalf("%q is taken as ASYNC", s.Text)
			}
			alone, err := Script(strings.Repeat(" ", s.Offset) + s.Text)
			if err != nil || len(alone) != 1 || alone[0].Async != s.Async || !proto.Equal(alone[0].Node, s.Node) {
				t.Fatalf("%q means something else alone (error: %v)", s.Text, err)
			}
		}
	})
}

// FuzzOutlines checks that a file's pieces leave out nothing but comments and
// separators, and that valid SQL is cut where the parser cuts it.
func FuzzOutlines(f *testing.F) {
	for _, seed := range seedScripts {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if types.CheckEncoding(file) != nil {
			return
		}
		outlines, err := Outlines(file)
		if err != nil {
			checkRefusal(t, err, file)
		}
		end := 0
		take := func(offset int, text string) {
			if offset < end || !strings.HasPrefix(file[offset:], text) {
				t.Fatalf("%q is not at offset %d", text, offset)
			}
			if lost, err := split(file[end:offset]); err != nil || len(lost) > 0 {
				t.Fatalf("%q is in no piece", file[end:offset])
			}
			end = offset + len(text)
		}
		for _, o := range outlines {
			if take(o.Offset, o.Text); o.CopyIn {
				take(o.DataOffset, o.Data+`\.`)
			}
		}
		if err == nil {
			take(len(file), "")
		}
		stmts, refusal := Script(file)
		if refusal != nil || slices.ContainsFunc(stmts, func(s Statement) bool { return s.Node.GetCopyStmt().GetIsFrom() }) {
			return
		}
		if !slices.EqualFunc(outlines, stmts, func(o Outline, s Statement) bool {
			return o.Offset == s.Offset && o.Async == s.Async && strings.HasPrefix(s.Text, o.Text)
		}) {
			t.Fatalf("the parser reads %v, but the pieces are %v (error: %v)", stmts, outlines, err)
		}
	})
}

// height counts the levels of a tree, without the Node that wraps each.
func height(m protoreflect.Message) int {
	below := 0
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range v.List().Len() {
				below = max(below, height(v.List().Get(i).Message()))
			}
		default:
			below = max(below, height(v.Message()))
		}
		return true
	})
	if _, wraps := m.Interface().(*pg.Node); wraps {
		return below
	}
	return below + 1
}

// FuzzDepth repeats text on both sides of a core. If that deepens the tree, the
// guard must refuse enough repeats, which the C parser would not survive.
func FuzzDepth(f *testing.F) {
	for _, seed := range [][5]string{
		{"SELECT ", "(1, ", "1", ")", ""},
		{"SELECT ", "", "t.a", " + t.end::int IS NULL", " AS case"},
		{"SELECT ", "NOT ", "a", " BETWEEN 1 AND 2 IS TRUE", ""},
		{"SELECT ", "CASE WHEN a OR b THEN ARRAY[", "1", "] END", ""},
		{"", "", "SELECT 1", " UNION SELECT 1 case, 2 AS and", " ORDER BY 1"},
		{"SELECT FROM ", "", "t", " JOIN u ON a AND b", ", v"},
		{"", "WITH w AS (", "VALUES (1)", ") TABLE w", ""},
		{"CREATE INDEX ASYNC ON t (", "f(", "a", " COLLATE c AT TIME ZONE z)", ")"},
	} {
		f.Add(seed[0], seed[1], seed[2], seed[3], seed[4])
	}
	f.Fuzz(func(t *testing.T, head, left, core, right, tail string) {
		repeated := func(n int) string { return head + strings.Repeat(left, n) + core + strings.Repeat(right, n) + tail }
		heightOf := func(n int) (most int) {
			stmts, _ := Script(repeated(n)) // what is refused has no tree
			for _, s := range stmts {
				most = max(most, height(s.Node.ProtoReflect()))
			}
			return most
		}
		const few = 20
		if len(repeated(1)) > 200 {
			return
		}
		if low := heightOf(few); low == 0 || heightOf(2*few) < low+few/2 {
			return
		}
		pieces, err := split(repeated(2*maxDepth + 2))
		if err == nil && !slices.ContainsFunc(pieces, func(p piece) bool { return checkDepth(p.tokens) != nil }) {
			t.Fatalf("the guard lets %q grow without bound", repeated(2))
		}
	})
}
