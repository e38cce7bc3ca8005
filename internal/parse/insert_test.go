package parse

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
)

// sameAsLibrary checks that building plain values changes no tree and no error. It
// returns the texts that the library was given.
func sameAsLibrary(t *testing.T, text string) (given []string) {
	t.Helper()
	want, wantErr := parseScript(text)
	got, err := withPlainValues(text, func(text string) ([]Statement, error) {
		given = append(given, text)
		return parseScript(text)
	})
	if !reflect.DeepEqual(err, wantErr) || len(got) != len(want) {
		t.Fatalf("%q gives %d statements and %v, want %d and %v", text, len(got), err, len(want), wantErr)
	}
	for i, w := range want {
		// A last comment may keep or lose the semicolons at its end.
		g, sameText := got[i], strings.TrimRight(got[i].Text, whitespace+";") == strings.TrimRight(w.Text, whitespace+";")
		if !sameText || g.Offset != w.Offset || g.Async != w.Async || !proto.Equal(g.Node, w.Node) {
			t.Fatalf("%q gives\n%v, want\n%v", text, g, w)
		}
	}
	return given
}

func TestLibrarySeesNoPlainValue(t *testing.T) {
	for text, want := range map[string]string{
		`INSERT INTO public."T" (a, name) OVERRIDING SYSTEM VALUE VALUES (1, 'it''s'), (-2.5, NULL);`: "",
		`insert into t values ($1, true); insert into t values (default, 3000000000)`:                 "",
		`INSERT INTO t VALUES (1, now()), (2, f(3, 4))`:                                               "INSERT INTO t VALUES ( now() ,f(3, 4))",
		`BEGIN; INSERT INTO t VALUES (1), (2) RETURNING a`:                                            "BEGIN; INSERT INTO t VALUES (0 ) RETURNING a",
	} {
		given := strings.Join(sameAsLibrary(t, text), "|")
		if got := strings.Join(strings.Fields(given), " "); got != want {
			t.Errorf("for %s the library got %q, want %q", text, got, want)
		}
	}
}

func TestPlainValuesParseAsInTheLibrary(t *testing.T) {
	heads := []string{
		"INSERT INTO t VALUES ", " /* c */ insert\ninto S.T as u (a, \"B\"\"\", time)values", "INSERT INTO values (values) VALUES ",
		"INSERT INTO É (" + strings.Repeat("é", 40) + ") VALUES ", "INSERT INTO t OVERRIDING SYSTEM VALUE VALUES ",
	}
	oddHeads := []string{
		"INSERT INTO t OVERRIDING USER VALUE VALUES ", "INSERT INTO user VALUES ", `INSERT INTO "" VALUES `, "INSERT INTO t (left) VALUES ",
		"INSERT INTO a.b.c VALUES ", "INSERT INTO t (a[1]) VALUES ", "INSERT INTO e'x' VALUES ", "INSERT INTO t AS VALUES ", "INSERT INTO VALUES ",
		"INSERT INTO t SELECT s.values", "CREATE PROCEDURE p() BEGIN ATOMIC SELECT 1; INSERT INTO t VALUES ", "INSERT INTO t () VALUES ",
	}
	values := []string{
		"0", "-0", "7", "-7", "007", "000000000000012", "2147483647", "2147483648", "-2147483648", "-99999999999999999999", "1.", "-1.50", "-0.0",
		"''", "'a''b'", `'\'`, "'é;),'", "NULL", "true", "False", "DEFAULT", "$1", "$0", "$012",
		".5", "1e5", "1.5e-3", "0x1F", "1_000", "- 1", "+1", "-1::int", "1-1", "1--1\n", "'a'::text", `E'\',1'`, "$$,1)$$", "$q$'$q$", "B'01'", "U&'a'",
		"now()", "f(1, 2)", "ARRAY[1, 2]", "(1, 2)", "(SELECT 1)", "NULL IS NULL", "nulls", "1 /* , */", "date '2025-01-01'", "$1::int",
	}
	oddValues := []string{
		"", "1a", "1..2", "1.2.3", "$1a", "$", "$99999999999", "'a' 'b'", "'a'\n'b'", "E'a' -- c\n'\\'', 1, '\\''", "'", "(", ")", "]", "[", ";", "1 2",
		"-", "interval $1", "'\xff'", "'\x00'", "/*", "1\v", "1] + a[2", "SELECT 1", "1 ORDER BY 1", "x => 1",
	}
	tails := []string{"", "", "", " ", " -- c", " RETURNING *", " ON CONFLICT DO NOTHING", " LIMIT 1"}
	oddTails := []string{",", " UNION SELECT 1", " (1)", ", 1", ")", "; END", "; CREATE INDEX ASYNC ON t (a)", " '"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(usual, odd []string) string {
		if random.IntN(15) == 0 {
			usual = odd
		}
		return usual[random.IntN(len(usual))]
	}
	list := func(separator string, item func() string) string {
		items := make([]string, 1+random.IntN(2))
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, separator+pick([]string{"", " "}, []string{"\r\n", "/**/", separator}))
	}
	value := func() string { return pick(values, oddValues) }
	row := func() string { return "(" + list(",", value) + ")" }
	statement := func() string { return pick(heads, oddHeads) + list(",", row) + pick(tails, oddTails) }
	for range 4000 {
		sameAsLibrary(t, list(";", statement)+pick([]string{"", ";"}, []string{" ; ;\n"}))
	}
}
