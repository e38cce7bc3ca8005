package migrate

import (
	"errors"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// Transaction overrides what a tool makes a transaction of. Its zero value does not.
type Transaction string

// The overrides. Under PerStatement, statements that are Joined stay together.
const (
	PerStatement Transaction = "statement"
	PerFile      Transaction = "file"
)

func (f File) habit(mode Transaction) habit {
	h := habits[f.Tool]
	switch mode {
	case PerStatement:
		h.wraps, h.wrapsAll, h.oneQuery = false, false, false
	case PerFile:
		// A tool that sends a file as one query has no transaction to put its history in.
		h.wraps, h.wrapsAll, h.historyApart = true, false, h.historyApart && h.oneQuery
	}
	if f.NoTransaction {
		h.wraps, h.wrapsAll = false, false
	}
	return h
}

// Plan returns for each file all that its tool would send, to be run one
// statement at a time. Statements that the tool sends as one query stand between
// BEGIN and COMMIT, since the server makes a transaction of them. historyRow, if
// not empty, is added where the tool writes its own in the migration's transaction.
// A transaction may span files.
func Plan(files []File, mode Transaction, historyRow string) [][]Statement {
	plans := make([][]Statement, len(files))
	var p planner
	var last Statement
	for i, f := range files {
		h := f.habit(mode)
		if len(f.Statements) > 0 {
			p.addFile(f, h)
			last = f.Statements[len(f.Statements)-1]
			if h.wraps && !h.historyApart && historyRow != "" {
				p.imply(last, historyRow)
			}
		}
		goesOn := h.wrapsAll && i+1 < len(files) && files[i+1].habit(mode).wrapsAll
		if p.open && !goesOn {
			p.imply(last, "COMMIT")
		}
		plans[i], p.sent = p.sent, nil
	}
	return plans
}

// planner follows the state of the transaction as statements are added.
type planner struct {
	sent []Statement
	// open is set inside a transaction, and defined once that has run DDL.
	open, defined bool
}

func (p *planner) addFile(f File, h habit) {
	if h.wraps && !p.open {
		p.imply(f.Statements[0], "BEGIN")
	}
	// forQuery is set while the transaction is only that of a query of several statements.
	forQuery := false
	for i, s := range f.Statements {
		joinsNext := i+1 < len(f.Statements) && (h.oneQuery || f.Statements[i+1].Joined)
		if joinsNext && !p.open && !s.Begins() && !s.Ends() {
			p.imply(s, "BEGIN")
			forQuery = true
		}
		if s.Backfill != nil && p.open && !p.defined {
			// The sweep is run apart, and leaves nothing to do for the statement that the tool sends.
			p.imply(s, "COMMIT")
			p.add(s)
			p.imply(s, "BEGIN")
			s.Backfill = nil
		}
		p.add(s)
		forQuery = forQuery && !s.Begins() && !s.Ends()
		if forQuery && !joinsNext {
			p.imply(s, "COMMIT")
			forQuery = false
		}
	}
}

func (p *planner) add(s Statement) {
	p.sent = append(p.sent, s)
	p.open = s.LeavesOpen(p.open)
	p.defined = p.open && (p.defined || s.Defines())
}

// imply adds a statement of the tool's, at the place of one of the user's.
func (p *planner) imply(at Statement, text string) {
	outlines, _ := parse.Outlines(text) // the text is ours, and one statement
	p.add(Statement{Outline: outlines[0], File: at.File, Line: at.Line, Implied: true})
}

var errUnfinished = errors.New("the file ends before this transaction is committed")

// Unfinished returns an error if the file has a BEGIN that neither it nor its tool commits.
func (f File) Unfinished() *Error {
	opened := 0
	for _, s := range f.Statements {
		if s.Begins() && opened == 0 {
			opened = s.Line
		} else if s.Ends() {
			opened = 0
		}
	}
	if opened == 0 || f.habit("").wraps {
		return nil
	}
	return &Error{f.Path, opened, errUnfinished}
}
