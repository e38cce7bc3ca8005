package parse

// The library takes microseconds for each constant, and an INSERT may have a hundred
// thousand. So the trees of plain values in INSERT ... VALUES are built here, exactly
// as the library would build them. It is given the text with those values overwritten
// by spaces, so that locations hold, or is not called if nothing else is left. After
// any trouble the library parses the whole text, so every error is its own.

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/types"
)

// insertion is an INSERT, read up to the end of its VALUES.
type insertion struct {
	Statement
	rows []*pg.Node
	// The rows lie between the parentheses at open and at close.
	open, close int
	// holes are the values that are not plain.
	holes []hole
}

// hole is the place in a row of the expression that the text has from start to end.
type hole struct {
	row, column int
	start, end  int
}

// withPlainValues returns what parse would.
func withPlainValues(text string, parse func(string) ([]Statement, error)) ([]Statement, error) {
	inserts, complete := findInserts(text)
	if len(inserts) == 0 || types.CheckEncoding(text) != nil {
		return parse(text)
	}
	if complete {
		stmts := make([]Statement, len(inserts))
		for i := range inserts {
			stmts[i] = inserts[i].Statement
		}
		return stmts, nil
	}
	rest := []byte(text)
	for i := range inserts {
		inserts[i].leaveHoles(rest, text)
	}
	stmts, err := parse(string(rest))
	if err != nil {
		return parse(text)
	}
	for i := range stmts {
		stmt := &stmts[i]
		stmt.Text = text[stmt.Offset:][:len(stmt.Text)]
		if len(inserts) > 0 && inserts[0].restoreRows(stmt) {
			inserts = inserts[1:]
		}
	}
	if len(inserts) > 0 { // One is part of another statement, such as a function's body.
		return parse(text)
	}
	return stmts, nil
}

// findInserts reports too whether they are all that the text has, and need no more parsing.
func findInserts(text string) (inserts []insertion, complete bool) {
	r := insertReader{lexer: lexer{text: text}}
	complete = true
	for r.advance(); r.token != ""; r.advance() {
		if r.token == ";" {
			continue
		}
		in, ok := r.insert()
		complete = complete && ok && len(in.holes) == 0 && r.atEnd()
		for !r.atEnd() {
			r.advance()
		}
		if ok {
			in.Text = strings.TrimRight(text[in.Offset:r.start], whitespace)
			inserts = append(inserts, in)
		}
	}
	if r.failed {
		return nil, false
	}
	return inserts, complete
}

// leaveHoles makes the rows into one, of the holes or else of one placeholder.
func (in *insertion) leaveHoles(rest []byte, text string) {
	blank(rest[in.open+1 : in.close])
	if len(in.holes) == 0 {
		rest[in.open+1] = '0'
	}
	for i, h := range in.holes {
		copy(rest[h.start:], text[h.start:h.end])
		if i > 0 {
			rest[h.start-1] = ','
		}
	}
}

// restoreRows undoes leaveHoles in a tree, and reports whether that is this INSERT's.
func (in *insertion) restoreRows(stmt *Statement) bool {
	values := stmt.Node.GetInsertStmt().GetSelectStmt().GetSelectStmt()
	if stmt.Offset != in.Offset || len(values.GetValuesLists()) != 1 {
		return false
	}
	parsed := values.ValuesLists[0].GetList().Items
	if len(parsed) != max(len(in.holes), 1) {
		return false
	}
	for i, h := range in.holes {
		in.rows[h.row].GetList().Items[h.column] = parsed[i]
	}
	values.ValuesLists = in.rows
	return true
}

// insertReader reads the usual forms of INSERT. A method that reports false has met
// something else, which need not be an error.
type insertReader struct {
	lexer
	// token is the current one, which begins at start. It is empty at the end.
	token string
	start int
	// failed says that the lexer cannot be trusted with the text.
	failed bool
	row    []*pg.Node // scratch
}

func (r *insertReader) advance() {
	token, err := r.next()
	// A string that is continued after a comment keeps its escapes, unknown to the lexer.
	continues := strings.HasSuffix(r.token, "'") && strings.HasPrefix(token, "'")
	r.failed = r.failed || err != nil || continues
	r.token, r.start = token, r.pos-len(token)
}

func (r *insertReader) atEnd() bool { return r.token == "" || r.token == ";" }

// skip moves past the current token if it is the given keyword or sign.
func (r *insertReader) skip(want string) bool {
	if r.token != want && (len(r.token) != len(want) || !strings.EqualFold(r.token, want)) {
		return false
	}
	r.advance()
	return true
}

func (r *insertReader) insert() (in insertion, ok bool) {
	in.Offset = r.start
	if !r.skip("INSERT") || !r.skip("INTO") {
		return in, false
	}
	stmt := &pg.InsertStmt{}
	if !r.target(stmt) || !r.columns(stmt) || !r.overriding(stmt) || !r.skip("VALUES") {
		return in, false
	}
	in.open = r.start
	for more := true; more; more = r.skip(",") {
		if !r.skip("(") || !r.values(&in) {
			return in, false
		}
	}
	values := &pg.SelectStmt{ValuesLists: in.rows, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT, Op: pg.SetOperation_SETOP_NONE}
	stmt.SelectStmt = &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: values}}
	in.Node = &pg.Node{Node: &pg.Node_InsertStmt{InsertStmt: stmt}}
	return in, true
}

// name reads an identifier, or returns "".
func (r *insertReader) name() string {
	if r.token == "" || r.token[0] != '"' && (!isLetter(r.token[0]) || strings.HasSuffix(r.token, "'")) {
		return ""
	}
	name, _, _ := cutName(r.token, ',')
	if r.token[0] != '"' && Keywords()[name] > pg.KeywordKind_COL_NAME_KEYWORD {
		return ""
	}
	r.advance()
	return TruncateName(name)
}

func (r *insertReader) target(stmt *pg.InsertStmt) bool {
	table := &pg.RangeVar{Inh: true, Relpersistence: "p", Location: int32(r.start)}
	stmt.Relation, table.Relname = table, r.name()
	if table.Relname != "" && r.skip(".") {
		table.Schemaname, table.Relname = table.Relname, r.name()
	}
	if r.skip("AS") {
		table.Alias = &pg.Alias{Aliasname: r.name()}
	}
	return table.Relname != "" && (table.Alias == nil || table.Alias.Aliasname != "")
}

func (r *insertReader) columns(stmt *pg.InsertStmt) bool {
	if !r.skip("(") {
		return true
	}
	for more := true; more; more = r.skip(",") {
		location := int32(r.start)
		name := r.name()
		if name == "" {
			return false
		}
		stmt.Cols = append(stmt.Cols, pg.MakeResTargetNodeWithName(name, location))
	}
	return r.skip(")")
}

func (r *insertReader) overriding(stmt *pg.InsertStmt) bool {
	if !r.skip("OVERRIDING") {
		stmt.Override = pg.OverridingKind_OVERRIDING_NOT_SET
		return true
	}
	stmt.Override = pg.OverridingKind_OVERRIDING_SYSTEM_VALUE
	return r.skip("SYSTEM") && r.skip("VALUE")
}

// values reads a row, from after its opening parenthesis.
func (r *insertReader) values(in *insertion) bool {
	r.row = r.row[:0]
	for more := true; more; more = r.skip(",") {
		start := r.start
		value := r.plainValue()
		if value == nil || r.token != "," && r.token != ")" {
			r.skipExpression()
			if r.start == start {
				return false
			}
			in.holes = append(in.holes, hole{len(in.rows), len(r.row), start, r.start})
		}
		r.row = append(r.row, value)
	}
	in.close, in.rows = r.start, append(in.rows, pg.MakeListNode(slices.Clone(r.row)))
	return r.skip(")")
}

// skipExpression moves on to the comma or the parenthesis that ends a value.
func (r *insertReader) skipExpression() {
	for depth := 0; !r.atEnd() && (depth > 0 || r.token != "," && r.token != ")"); r.advance() {
		switch r.token {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
	}
}
