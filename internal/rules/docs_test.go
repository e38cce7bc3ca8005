package rules_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/rules"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the table of rules in docs/compatibility.md")

func TestDocsListEveryRule(t *testing.T) {
	const (
		path  = "../../docs/compatibility.md"
		begin = "<!-- Generated: go test ./internal/rules -run TestDocsListEveryRule -rewrite -->\n"
		end   = "<!-- End of the generated table. -->\n"
	)
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), begin)
	got, after, found := strings.Cut(rest, end)
	switch want := ruleTable(); {
	case !found:
		t.Fatalf("%s lacks the lines %q and %q", path, begin, end)
	case *rewrite:
		if err := os.WriteFile(path, []byte(before+begin+want+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	case got != want:
		t.Errorf("%s differs from the table of rules; run this test with -rewrite", path)
	}
}

func ruleTable() string {
	verbs := strings.NewReplacer("%s", "<x>", "%d", "<n>")
	var table strings.Builder
	table.WriteString("\n| Rule | What is refused | Error | Hint | Evidence |\n|---|---|---|---|---|\n")
	for _, r := range rules.All() {
		cells := []string{"`" + r.ID + "`", r.Construct, r.Code + " `" + verbs.Replace(r.Message) + "`", r.Hint, string(r.Evidence) + ", " + r.Seen}
		for _, cell := range cells {
			fmt.Fprintf(&table, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		table.WriteString("|\n")
	}
	return table.String() + "\n"
}
