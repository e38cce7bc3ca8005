package migrate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// addMetaCommand obeys \gset, and passes over the psql commands that change
// nothing in a database.
func (s *script) addMetaCommand(command Statement) *Error {
	words := strings.Fields(command.Text)
	if err := checkMetaCommand(words); err != nil {
		return &Error{command.File, command.Line, err}
	}
	if !s.tool.readsPsql() && (s.tool != Flyway || command.Kind == `\gset`) {
		s.toolFails(command.Line, "%s is a command of psql, which %s sends to the server as if it were SQL; remove it", command.Kind, s.tool)
	}
	if command.Kind != `\gset` {
		return nil
	}
	statements := s.part.Statements
	if len(statements) == 0 || s.gap != statements[len(statements)-1].End() || len(parse.Tokens(s.text[s.gap:command.Offset])) > 0 {
		return s.fault(command.Line, `\gset must end a statement, in the place of its semicolon`)
	}
	prefix := strings.Join(words[1:], "")
	statements[len(statements)-1].Gset, s.gap = &prefix, command.End()
	return nil
}

func checkMetaCommand(words []string) error {
	switch words[0] {
	case `\restrict`, `\unrestrict`, `\echo`, `\timing`, `\pset`, `\x`:
		return nil
	case `\gset`:
		if len(words) > 2 || len(words) == 2 && strings.ContainsAny(words[1], `;'"\:`) {
			return errors.New(`only a plain prefix for the variables may follow \gset on its line`)
		}
		return nil
	case `\set`:
		if len(words) > 1 && words[1] == "ON_ERROR_STOP" {
			return nil
		}
	case `\connect`, `\c`:
		return fmt.Errorf("%s changes the database, and DSQL has only one; use pg_dump without --create, and not pg_dumpall", words[0])
	case `\copy`:
		return errors.New(`\copy is a command of psql; write COPY ... FROM stdin with the rows below it`)
	}
	return fmt.Errorf("%s is a command of psql, not SQL; remove it, or run the file with psql", words[0])
}

// Variables are the variables of psql that a file has set with \gset.
type Variables map[string]string

// store keeps the row of a statement that ends in \gset. As in psql, there must
// be just one, and a NULL unsets its variable.
func (v Variables) store(s Statement, result *pgconn.Result) error {
	if s.Gset == nil {
		return nil
	}
	if len(result.Rows) != 1 {
		return &Error{s.File, s.Line, fmt.Errorf(`\gset needs one row, but the statement returned %d`, len(result.Rows))}
	}
	for i, field := range result.FieldDescriptions {
		if value := result.Rows[0][i]; value != nil {
			v[*s.Gset+field.Name] = string(value)
		} else {
			delete(v, *s.Gset+field.Name)
		}
	}
	return nil
}

// Expand replaces :'name' by a string, :"name" by an identifier and :name by the
// bare value. As in psql, a name that is not set stays as it is.
func (v Variables) Expand(s Statement) Statement {
	if len(v) == 0 {
		return s
	}
	text := v.expand(s.Text)
	if text == s.Text {
		return s
	}
	s.Text = text
	if outlines, _ := parse.Outlines(text); len(outlines) == 1 { // a variable may have stood for a name
		s.Objects, s.Table = outlines[0].Objects, outlines[0].Table
	}
	return s
}

func (v Variables) expand(text string) string {
	var expanded strings.Builder
	tokens, copied := parse.Tokens(text), 0
	for i := 1; i < len(tokens); i++ {
		colon, name := tokens[i-1], tokens[i]
		isCast := strings.HasSuffix(text[:colon.Offset], ":")
		value, isSet := v[strings.Trim(name.Text, `'"`)]
		if colon.Text != ":" || name.Offset != colon.Offset+1 || isCast || !isSet {
			continue
		}
		switch name.Text[0] {
		case '\'':
			value = parse.QuoteLiteral(value)
		case '"':
			value = parse.QuoteIdent(value)
		}
		expanded.WriteString(text[copied:colon.Offset] + value)
		copied = name.End()
	}
	return expanded.String() + text[copied:]
}
