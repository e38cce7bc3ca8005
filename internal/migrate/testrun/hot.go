package testrun

import (
	"fmt"
	"slices"

	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
)

// RowUse is how often a row has been written.
type RowUse struct {
	activity.Row
	Writes int
	// Statement is the text of one that has written it.
	Statement string
}

// A row is hot if one in hotShare of all writing transactions wrote it. Fixtures may
// outnumber those, so it is also hot after manyWrites by a statement that writes hardly any other.
const hotShare, manyWrites = 10, 20

// ifHot returns the row's finding, or none. It takes the number of writing transactions, and the calls of each statement.
func (row RowUse) ifHot(writers int, calls map[string]int) []Candidate {
	all := calls[row.Statement]
	isOnlyTarget := row.Writes >= manyWrites && (all-row.Writes)*hotShare <= all
	if row.Writes < activity.HotWrites || row.Writes*hotShare < writers && !isOnlyTarget {
		return nil
	}
	const message = "%d of %d writing transactions wrote one row of %s"
	return []Candidate{{
		Subject: row.Table, Weight: row.Writes, WithoutValues: fmt.Sprintf(message, row.Writes, writers, row.Table),
		Finding: finding.Finding{
			Code: HotRow, Statements: []string{row.Statement}, Message: fmt.Sprintf(message, row.Writes, writers, withKey(row.Row)),
			Hint: "Writers of one row conflict on DSQL. Write it less often, spread it over several rows, or insert rows and add them up.",
		},
	}}
}

// checkHotRows judges the rows of this database, and notes those that it may have in common with others. A row that a
// test has inserted is its own, though the next test's may get the same key.
func (e *examination) checkHotRows() {
	e.Writers, e.WriteCalls = e.record.Writers, map[string]int{}
	var filled []string
	for _, s := range e.record.Statements {
		if s.Writes != nil {
			e.WriteCalls[s.Text()] += s.Calls
		}
		if !s.IsSetup {
			filled = append(filled, s.Fills...)
		}
	}
	for _, row := range e.record.HotRows {
		if isHistory(row.Table) {
			continue
		}
		use := RowUse{row.Row, row.Writes, row.Statement.Text()}
		e.Candidates = append(e.Candidates, use.ifHot(e.Writers, e.WriteCalls)...)
		// The rows of a table without a key all look alike.
		isAlike := row.Key == "" && slices.ContainsFunc(e.CommonRows, func(other RowUse) bool { return other.Row == row.Row })
		if !slices.Contains(filled, row.Table) && !isAlike {
			use.Writes = row.Updates
			e.CommonRows = append(e.CommonRows, use)
		}
	}
}

// commonHotRows judges the rows that several databases have in common as if those were one.
func commonHotRows(parts []*Part) (found []Candidate) {
	writers, calls, rows := 0, map[string]int{}, map[activity.Row]RowUse{}
	for _, p := range parts {
		writers += p.Writers
		for text, count := range p.WriteCalls {
			calls[text] += count
		}
		for _, use := range p.CommonRows {
			known := rows[use.Row]
			rows[use.Row] = RowUse{use.Row, known.Writes + use.Writes, max(known.Statement, use.Statement)}
		}
	}
	for _, use := range rows {
		found = append(found, use.ifHot(writers, calls)...)
	}
	return found
}
