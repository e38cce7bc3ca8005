package convert

import (
	"cmp"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// DSQL does not publish how it counts bytes, so a piece stays well within its quotas.
// A statement of up to twice those bytes stays whole if the scratch server takes it.
const (
	rowsPerPiece  = 2500
	bytesPerPiece = 2 << 20
)

// rowList is an INSERT with VALUES or a COPY, cut into its rows.
type rowList struct {
	source migrate.Statement
	// head and tail are the text around the rows of an INSERT. For a COPY, head is its line of column names, if it has one.
	head, tail string
	rows       []string
}

// writeRows converts an INSERT or a COPY, which is cut into pieces if it is too large for a transaction.
func (c *converter) writeRows(u *unit) {
	list := rowsOf(u.Source)
	var e *pgconn.PgError
	isTooLarge := len(list.rows) > rules.MaxRowsWritten || len(list.rows) > 1 && len(u.typed) > 2*bytesPerPiece
	if !isTooLarge {
		e = c.send(u.Source)
		c.runTogether(u, e)
		isTooLarge = e != nil && isOverQuota(e) && len(list.rows) > 1
	}
	var cast rewrite.Rewrite
	if e != nil {
		cast = c.rewriter.CastBack(u.Statement, e, c.widened)
	}
	switch {
	case isTooLarge:
		u.record(rewrite.Rewrite{}, nil)
		for _, piece := range pieces(list.rows) {
			c.writePiece(u, list, piece)
		}
	case cast.Statements != nil:
		c.take(u, cast, e, 0)
	case e != nil && c.mustLeaveOut(u, e) && (e.Code == pgerrcode.UndefinedTable || !c.part.isDump && !u.Source.CopyIn):
		c.take(u, rewrite.Rewrite{Fidelity: rewrite.Manual}, e, 0)
	case e != nil:
		u.steps = []*step{{rows: int64(len(list.rows))}}
	default:
		u.steps = []*step{{rows: int64(len(list.rows)), conflictsOnRerun: c.conflictsOnRerun(list)}}
	}
}

// conflictsOnRerun tries again a plain INSERT into one of the part's own tables. In a
// table that was there before, ON CONFLICT could hide a true conflict.
func (c *converter) conflictsOnRerun(list rowList) bool {
	s := list.source
	if c.part.isDump || s.CopyIn || list.rows == nil || list.tail != "" || len(s.Objects) == 0 {
		return false
	}
	table := c.newTables[s.Objects[0]]
	if table != nil && !table.isTried {
		// A rollback would return no ids to a sequence, on which the rows below may rely.
		var e *pgconn.PgError
		c.onFork(func(fork *database) { e = fork.send(s) })
		table.isTried, table.conflicts = true, e != nil && e.Code == pgerrcode.UniqueViolation
	}
	return table != nil && table.conflicts
}

// newTable is a table that the part has created. Its first INSERT is tried for all, of which there may be many.
type newTable struct{ isTried, conflicts bool }

// writePiece halves a piece until it fits, since indexes add to its bytes. Any other
// error is left for the rehearsal to report, so that no row is lost.
func (c *converter) writePiece(u *unit, list rowList, rows []string) {
	piece := list.source
	if piece.CopyIn {
		piece.Data = list.head + strings.Join(rows, "")
	} else {
		piece.Text = list.head + strings.Join(rows, ",\n\t") + list.tail
	}
	if e := c.send(piece); e != nil && isOverQuota(e) && len(rows) > 1 {
		c.writePiece(u, list, rows[:len(rows)/2])
		c.writePiece(u, list, rows[len(rows)/2:])
		return
	}
	text := piece.Text + ";"
	if piece.CopyIn {
		text += "\n" + piece.Data + `\.`
	}
	u.steps = append(u.steps, &step{text: text})
}

func pieces(rows []string) (pieces [][]string) {
	start, bytes := 0, 0
	for i, row := range rows {
		bytes += len(row)
		if i > start && (i-start == rowsPerPiece || bytes > bytesPerPiece) {
			pieces, start, bytes = append(pieces, rows[start:i]), i, len(row)
		}
	}
	return append(pieces, rows[start:])
}

// rowsOf returns no rows for an INSERT that takes them from a query.
func rowsOf(s migrate.Statement) rowList {
	if s.CopyIn {
		return copiedRows(s)
	}
	list, tokens := rowList{source: s}, parse.Tokens(s.Text)
	depth, start, isInList := 0, 0, false
	for i, t := range tokens {
		switch word := strings.ToLower(t.Text); {
		case word == "(":
			if depth == 0 {
				start = t.Offset
			}
			depth++
		case word == ")":
			depth--
			if depth == 0 && isInList {
				list.rows, list.tail = append(list.rows, s.Text[start:t.Offset+1]), s.Text[t.Offset+1:]
			}
		case depth > 0 || word == ",":
		case isInList && (word == "on" || word == "returning"):
			return list
		case isInList || word == "select" || word == "with":
			return rowList{}
		case word == "values" && i+1 < len(tokens):
			list.head, isInList = s.Text[:tokens[i+1].Offset], true
		}
	}
	return list
}

func copiedRows(s migrate.Statement) rowList {
	tree, _ := parse.Tree(s.Text) // the server reports syntax errors
	options := parse.OptionsByName(tree.GetCopyStmt().GetOptions())
	text := func(name, otherwise string) string {
		value, _ := parse.OptionText(options[name])
		return cmp.Or(value, otherwise)
	}
	quote := text("quote", `"`)[0]
	escape, isCSV := text("escape", string(quote))[0], text("format", "text") == "csv"
	list, start, isQuoted := rowList{source: s}, 0, false
	for i := 0; i < len(s.Data); i++ {
		switch b := s.Data[i]; {
		case isCSV && b == quote:
			isQuoted = !isQuoted
		case isQuoted && b == escape, !isCSV && b == '\\':
			i++
		case b == '\n' && !isQuoted:
			list.rows, start = append(list.rows, s.Data[start:i+1]), i+1
		}
	}
	if start < len(s.Data) {
		list.rows = append(list.rows, s.Data[start:])
	}
	if header := options["header"]; header != nil && len(list.rows) > 0 {
		if isOn, isSwitch := parse.OptionBool(header); isOn || !isSwitch {
			list.head, list.rows = list.rows[0], list.rows[1:]
		}
	}
	return list
}
