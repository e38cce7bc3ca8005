package jsonpath

import (
	"strconv"

	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// Append appends the path in PostgreSQL's spelling.
func (p *Path) Append(dst []byte) []byte {
	w := printer{dst}
	if p.Strict {
		w.write("strict ")
	}
	w.chain(p.Root, true)
	return w.out
}

type printer struct{ out []byte }

func (w *printer) write(s string) { w.out = append(w.out, s...) }

func (w *printer) quote(before, s string) {
	w.out = jsondoc.AppendQuoted(append(w.out, before...), s)
}

func (w *printer) wrap(before string, e *Expr, after string) {
	w.write(before)
	w.chain(e, false)
	w.write(after)
}

// chain prints e and its accessors, with brackets if it is an operation that needs them.
func (w *printer) chain(e *Expr, needsBrackets bool) {
	brackets := needsBrackets && (e.precedence() < bindsPrimary || e.Op == LikeRegex) ||
		e.Op == Literal && e.Value.Kind() == jsondoc.KindNumber && e.Next != nil
	if brackets {
		w.write("(")
	}
	w.head(e)
	if brackets {
		w.write(")")
	}
	for e = e.Next; e != nil; e = e.Next {
		w.accessor(e)
	}
}

func (w *printer) head(e *Expr) {
	operand := func(o *Expr) { w.chain(o, o.precedence() <= e.precedence()) }
	switch e.Op {
	case Literal:
		w.out = e.Value.Append(w.out)
	case Variable:
		w.quote("$", e.Text)
	case Root, Current, Last:
		w.write(string(e.Op))
	case Not:
		w.wrap("!(", e.Left, ")")
	case IsUnknown:
		w.wrap("(", e.Left, ") is unknown")
	case Exists:
		w.wrap("exists (", e.Left, ")")
	case LikeRegex:
		operand(e.Left)
		w.quote(" like_regex ", e.Text)
		if e.Flags != "" {
			w.quote(" flag ", e.Flags)
		}
	default:
		if e.Right == nil {
			w.write(string(e.Op))
			operand(e.Left)
			return
		}
		operand(e.Left)
		w.write(" " + string(e.Op) + " ")
		operand(e.Right)
	}
}

func (w *printer) accessor(e *Expr) {
	switch e.Op {
	case Member:
		w.quote(".", e.Text)
	case Filter:
		w.wrap("?(", e.Left, ")")
	case Method:
		w.write("." + e.Text + "(")
		if e.Left != nil {
			w.chain(e.Left, false)
		}
		w.write(")")
	case Elements:
		before := "["
		for _, s := range e.Subscripts {
			w.wrap(before, s.Left, "")
			if s.Right != nil {
				w.wrap(" to ", s.Right, "")
			}
			before = ","
		}
		w.write("]")
	case Descendants:
		w.write(".**")
		if e.MinLevel == e.MaxLevel {
			w.write("{" + level(e.MinLevel) + "}")
		} else if e.MinLevel != 0 || e.MaxLevel != LastLevel {
			w.write("{" + level(e.MinLevel) + " to " + level(e.MaxLevel) + "}")
		}
	default:
		w.write(string(e.Op))
	}
}

func level(n int64) string {
	if n == LastLevel {
		return "last"
	}
	return strconv.FormatInt(n, 10)
}
