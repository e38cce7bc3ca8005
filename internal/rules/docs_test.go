package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/manual"
	"github.com/dsql-local/dsql-local/internal/rules"
)

const introduction = `# What DSQL refuses

dsql-local refuses each of these with DSQL's SQLSTATE and message. The HINT is ours, and so is the rule's id in the error's Routine
field, which DSQL leaves empty. The marks ` + "`<x>` and `<n>`" + ` stand for the parts of a message that vary.
[Compatibility](../compatibility.md) says how the quotas are counted, and lists the known differences.

| Evidence | Meaning |
|---|---|
| documented | AWS's [user guide](https://docs.aws.amazon.com/aurora-dsql/latest/userguide/) or AWS's own tools state the code and message. |
| observed by others | A public report saw them on a live cluster. The fullest are the recordings in [Dreamescaper/dsql-emulator](https://github.com/Dreamescaper/dsql-emulator) and AWS's measurements in [awslabs/agent-plugins](https://github.com/awslabs/agent-plugins). |
| our choice | The words are ours, and sometimes the refusal is inferred too. Do not match on the message. |

The date is that of the newest evidence. Where a report and the guide disagree, the report wins.
`

func TestRuleReference(t *testing.T) {
	manual.CheckReference(t, "../../docs/reference/rules.md", introduction+ruleTable())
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
	return table.String()
}
