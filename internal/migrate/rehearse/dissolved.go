package rehearse

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate/scratch"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// dissolve runs each statement of an aborted block as its own transaction, and
// has those that follow in the block run likewise.
func (r *runner) dissolve(block []*step) {
	if len(block) > 0 {
		r.dissolved, r.rerun.pointless = true, true
		r.replay(slices.DeleteFunc(slices.Clone(block), func(s *step) bool { return s.Begins() }))
	}
}

// blockRecord is what a transaction has done that bears on DSQL's rules for transactions.
type blockRecord struct {
	isTools bool
	ddl     *place
	wrote   bool
}

func (b *blockRecord) add(s *step) {
	if s.Defines() && b.ddl == nil {
		b.ddl = s.place
	}
	b.wrote = b.wrote || s.writes()
}

func recordOf(block []*step) blockRecord {
	b := blockRecord{isTools: len(block) > 0 && block[0].Implied}
	for _, s := range block {
		b.add(s)
	}
	return b
}

// leaveBlock dissolves a block only so that stand-ins can run. The server then no
// longer sees the transaction, so its rules are applied by checkLeftBlock.
func (r *runner) leaveBlock(block []*step) {
	if len(block) > 0 {
		r.left = new(recordOf(block))
		r.dissolve(block)
	}
}

// checkLeftBlock reports the first statement that could not have joined a block which has been left.
func (r *runner) checkLeftBlock(s *step) {
	if r.left == nil || s.depth > 0 {
		return
	}
	var rule *rules.Rule
	switch {
	case s.Defines() && r.left.ddl != nil:
		rule = rules.MultipleDDL
	case s.Defines() && r.left.wrote, s.writes() && r.left.ddl != nil:
		rule = rules.DDLWithDML
	default:
		r.left.add(s)
		return
	}
	r.failed(failureIn(&r.file.File, *r.left, s, scratch.AsClientSees(rule.Err())))
	r.left = nil
}
