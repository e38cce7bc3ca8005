package plpgsql

import (
	"cmp"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// raiseStatement is a parsed RAISE.
type raiseStatement struct {
	// severity is empty for EXCEPTION.
	severity string
	// condition is a condition's name or SQLSTATE, as it was written.
	condition string
	// pieces are the parts of the format around its placeholders.
	pieces  []string
	args    []*query
	options []raiseOption
}

type raiseOption struct {
	name  string
	value *query
}

// fieldOfOption returns the field of an error that an option of RAISE sets, or nil.
func fieldOfOption(e *pgerr.Error, option string) *string {
	return map[string]*string{
		"errcode": &e.Code, "message": &e.Message, "detail": &e.Detail, "hint": &e.Hint, "column": &e.Column,
		"constraint": &e.Constraint, "datatype": &e.DataType, "table": &e.Table, "schema": &e.Schema,
	}[option]
}

func (p *parser) raise() action {
	if p.peek().is(";") {
		return func(*frame) *jump {
			fail(pgerrcode.StackedDiagnosticsAccessedWithoutActiveHandler, "RAISE without parameters cannot be used outside an exception handler")
			return nil
		}
	}
	r := new(raiseStatement)
	switch level := p.peek(); {
	case level.is("log", "debug"):
		refuse(level, rules.PLpgSQLRaiseLevel, strings.ToUpper(level.word))
	case level.is("warning", "notice", "info"):
		r.severity = strings.ToUpper(p.next().word)
	case level.is("exception"):
		p.next()
	}
	if format, ok := p.stringConstant(); ok {
		p.raiseFormat(r, format)
	} else if !p.peek().is("using") {
		r.condition = p.condition()
	}
	for more := p.accept("using"); more; more = p.accept(",") {
		name := p.peek().word
		if fieldOfOption(new(pgerr.Error), name) == nil {
			p.unexpected("unrecognized RAISE statement option")
		}
		p.next()
		if !p.accept("=", ":=") {
			p.unexpected(`syntax error, expected "="`)
		}
		r.options = append(r.options, raiseOption{name, p.expression(";", ",")})
	}
	return r.run
}

// raiseFormat splits a format at its placeholders, and reads the expressions for them.
func (p *parser) raiseFormat(r *raiseStatement, format string) {
	const percent = "\x00" // No text holds this.
	for piece := range strings.SplitSeq(strings.ReplaceAll(format, "%%", percent), "%") {
		r.pieces = append(r.pieces, strings.ReplaceAll(piece, percent, "%"))
	}
	if p.accept(",") {
		r.args = p.expressions(";", "using")
	}
	switch placeholders := len(r.pieces) - 1; {
	case len(r.args) < placeholders:
		fail(pgerrcode.SyntaxError, "too few parameters specified for RAISE")
	case len(r.args) > placeholders:
		fail(pgerrcode.SyntaxError, "too many parameters specified for RAISE")
	}
}

// condition reads a condition's name, or SQLSTATE and a code.
func (p *parser) condition() (condition string) {
	first := p.peek()
	if !p.accept("sqlstate") {
		condition = p.name()
	} else {
		condition, _ = p.stringConstant()
		if !isSQLState(condition) {
			p.position--
			p.unexpected("invalid SQLSTATE code")
		}
	}
	_, err := codeOf(condition)
	pgerr.Check(pgerr.Locate(err, int32(first.Offset)))
	return condition
}

func (r *raiseStatement) run(f *frame) *jump {
	e := &pgerr.Error{Severity: r.severity, Code: r.condition}
	var message strings.Builder
	for i, piece := range r.pieces {
		if i > 0 {
			text, isNull := f.evaluateText(r.args[i-1])
			if isNull {
				text = "<NULL>"
			}
			message.WriteString(text)
		}
		message.WriteString(piece)
		if message.Len() > types.MaxValueSize {
			fail(pgerrcode.ProgramLimitExceeded, "the message of RAISE is longer than %d bytes", types.MaxValueSize)
		}
	}
	e.Message = message.String()
	given := map[string]bool{"errcode": r.condition != "", "message": r.pieces != nil}
	for _, option := range r.options {
		text, isNull := f.evaluateText(option.value)
		switch {
		case isNull:
			fail(pgerrcode.NullValueNotAllowedDataException, "RAISE statement option cannot be null")
		case given[option.name]:
			fail(pgerrcode.SyntaxError, "RAISE option already specified: %s", strings.ToUpper(option.name))
		}
		*fieldOfOption(e, option.name), given[option.name] = text, true
	}
	condition := e.Code
	if given["errcode"] {
		e.Code = pgerr.Must(codeOf(condition))
	}
	if e.Code == "" || e.Code == pgerrcode.SuccessfulCompletion {
		e.Code = cmp.Or(map[string]string{"": pgerrcode.RaiseException, "WARNING": pgerrcode.Warning}[r.severity], pgerrcode.SuccessfulCompletion)
	}
	if !given["message"] {
		e.Message = cmp.Or(condition, e.Code)
	}
	if r.severity == "" {
		pgerr.Raise(e)
	}
	e.Where = f.context.CallStack()
	f.context.Notice(e)
	return nil
}

func (p *parser) assert() action {
	condition := p.expression(";", ",")
	message := p.optionalExpression(",", ";")
	return func(f *frame) *jump {
		if f.holds(condition) {
			return nil
		}
		if message != nil {
			if text, isNull := f.evaluateText(message); !isNull {
				fail(pgerrcode.AssertFailure, "%s", text)
			}
		}
		fail(pgerrcode.AssertFailure, "assertion failed")
		return nil
	}
}

// stackedItems are the items of GET STACKED DIAGNOSTICS, which only an exception
// handler could run.
var stackedItems = strings.Fields(`returned_sqlstate column_name constraint_name pg_datatype_name message_text
	table_name schema_name pg_exception_detail pg_exception_hint pg_exception_context`)

// diagnostics reads the rest of GET DIAGNOSTICS.
func (p *parser) diagnostics() (what string, run action) {
	keyword := p.previous()
	what, area := "GET DIAGNOSTICS", "CURRENT"
	if p.accept("stacked") {
		what, area = "GET STACKED DIAGNOSTICS", "STACKED"
	} else {
		p.accept("current")
	}
	p.expect("diagnostics")
	var to targets
	var items []string
	for more := true; more; more = p.accept(",") {
		first := p.peek()
		to = append(to, p.target())
		if to[len(to)-1].isRecord() || p.peek().is("[") {
			failAt(first, pgerrcode.SyntaxError, `"%s" is not a scalar variable`, first.identifier())
		}
		if !p.accept("=", ":=") {
			p.unexpected("syntax error")
		}
		switch item := p.peek(); {
		case item.is("pg_context"):
		case !item.is("row_count", "pg_routine_oid") && !item.is(stackedItems...):
			p.unexpected("unrecognized GET DIAGNOSTICS item")
		case item.is(stackedItems...) != (area == "STACKED"):
			failAt(keyword, pgerrcode.SyntaxError, "diagnostics item %s is not allowed in GET %s DIAGNOSTICS", strings.ToUpper(item.word), area)
		}
		items = append(items, p.next().word)
	}
	return what, func(f *frame) *jump {
		if area == "STACKED" {
			fail(pgerrcode.StackedDiagnosticsAccessedWithoutActiveHandler, "GET STACKED DIAGNOSTICS cannot be used outside an exception handler")
		}
		for i, item := range items {
			switch item {
			case "row_count":
				f.assign(to[i], types.NewInt(f.rowCount), types.Int8)
			case "pg_routine_oid":
				f.assign(to[i], types.NewInt(int64(f.ID)), types.Oid)
			default:
				f.assign(to[i], types.NewString(f.context.CallStack()), types.Text)
			}
		}
		return nil
	}
}
