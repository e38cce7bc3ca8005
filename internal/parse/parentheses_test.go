package parse

import (
	"testing"

	"google.golang.org/protobuf/proto"
)

// withoutLocations clears what differs between two spellings of one statement.
func withoutLocations(tree proto.Message) proto.Message {
	Walk(tree, func(m proto.Message) bool {
		if field := m.ProtoReflect().Descriptor().Fields().ByName("location"); field != nil {
			m.ProtoReflect().Clear(field)
		}
		return true
	})
	return tree
}

func TestDeparseKeepsPrecedence(t *testing.T) {
	for _, statement := range []string{
		"SELECT (a OR b) IS NULL, (a AND b) IS NOT TRUE, (NOT a)::text, (a = 1 OR b) IN (true), (a OR b) = ANY (SELECT true)",
		"SELECT (a IS NULL) LIKE (b OR c), (a OR b) BETWEEN (c AND d) AND (e OR f), (a OR b) = ANY (c), (a OR b) COLLATE \"C\"",
		"SELECT (a AT TIME ZONE 'utc')::date, (a + b) AT TIME ZONE (c || d), (a IN (SELECT 1)) + 1, (a COLLATE \"C\")[1]",
		"SELECT 'dsql_local_parentheses', (a || b) SIMILAR TO (c OR d), a - (b - c), -(-a)",
		"CREATE TABLE t (a boolean DEFAULT (1 IS NULL) NOT NULL, b boolean DEFAULT (true AND false))",
	} {
		tree, err := Tree(statement)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := Deparse(tree)
		again, err := Tree(text)
		if err != nil || !proto.Equal(withoutLocations(tree), withoutLocations(again)) {
			t.Errorf("%s\nis printed as\n%s (%v)", statement, text, err)
		}
	}
}
