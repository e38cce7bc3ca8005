package convert

import (
	"regexp"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// block is the units from a BEGIN to its COMMIT, or one unit outside any.
type block []*unit

func (p *part) blocks() (blocks []block) {
	isOpen := false
	for _, u := range p.units {
		if !isOpen {
			blocks = append(blocks, nil)
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], u)
		isOpen = u.Source.LeavesOpen(isOpen)
	}
	return blocks
}

func (b block) rollsBack() bool {
	last := b[len(b)-1].Source
	return last.Ends() && (last.Kind == "ROLLBACK" || last.Kind == "ABORT")
}

// dissolveIfRefused takes away the BEGIN and COMMIT of a transaction that DSQL would not run.
// One that is rolled back goes whole.
func (b block) dissolveIfRefused() {
	rollsBack := b.rollsBack()
	isRefused := func(u *unit) bool { return rollsBack && u.Refusal(u.Source.Text) != nil }
	if !b[0].Source.Begins() || fitsOneTransaction(b, 0) && !slices.ContainsFunc(b, isRefused) {
		return
	}
	if rollsBack {
		b[0].record(rewrite.Rewrite{Fidelity: rewrite.Changed, Summary: "The transaction is left out, since it is rolled back."}, nil)
	}
	for _, u := range b {
		if rollsBack || u.Source.Begins() || u.Source.Ends() {
			u.remove()
		}
	}
	keepLocalSettings(b)
}

// keepLocalSettings makes a SET of each SET LOCAL that has lost its transaction.
func keepLocalSettings(units []*unit) {
	for _, u := range units {
		for _, s := range u.steps {
			if set := s.Node.GetVariableSetStmt(); set.GetIsLocal() {
				set.IsLocal = false
				u.record(rewrite.Rewrite{Fidelity: rewrite.Changed, Summary: "SET LOCAL becomes SET.", Note: "It then outlasts the statements below."}, nil)
			}
		}
	}
}

// fitsOneTransaction reports whether DSQL takes the steps of some units together,
// beside a number of rows that the tool writes.
func fitsOneTransaction(units []*unit, toolRows int64) bool {
	definitions, writes, rows := 0, int(toolRows), toolRows
	for _, u := range units {
		for _, s := range u.steps {
			switch {
			case s.Backfill || s.text != "" || u.Source.Kind == "ANALYZE":
				return false
			case u.defines(s):
				definitions++
			case u.WritesRows() || s.Node.GetDoStmt() != nil || s.Node.GetCallStmt() != nil || s.Node != nil && len(parse.Writes(s.Node)) > 0:
				writes++
			}
			rows += s.rows
		}
	}
	return rows <= rules.MaxRowsWritten && (definitions == 0 || definitions+writes == 1)
}

// definingWord also matches inside a string, which a block may execute.
var definingWord = regexp.MustCompile(`(?i)\b(create|alter|drop|grant|revoke|comment\s+on)\b`)

// defines reports whether one of the unit's steps may change the catalog. For a DO block, its words must tell.
func (u *unit) defines(s *step) bool {
	if s.Node.GetDoStmt() != nil {
		return definingWord.MatchString(u.Source.Text)
	}
	return u.Source.Defines() || u.Source.Kind == "DO" || s.Node.GetCreateStmt() != nil || s.Node.GetDropStmt() != nil
}
