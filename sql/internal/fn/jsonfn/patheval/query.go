// Package patheval runs SQL/JSON paths on jsonb documents.
package patheval

import (
	"errors"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/jsonpath"
)

const (
	// maxDepth bounds the steps that are under way at once.
	maxDepth = 4 * jsondoc.MaxDepth
	// cancelInterval is the number of steps between looks at the context.
	cancelInterval = 16
)

// Query is one run of a path.
type Query struct {
	Call fn.Call
	Path *jsonpath.Path
	// Variables is an object. If it is left empty, every variable is null.
	Target, Variables jsondoc.Node
	// UsesZone allows comparisons that depend on the connection's time zone.
	UsesZone bool

	depth, steps int
	// objectIDs has the id that keyvalue() gives each object, by its address.
	objectIDs map[*byte]int
	// lastDocument is the number of the last document that has such ids.
	lastDocument int
}

// Mismatch is an error of a document that does not suit the path. It makes a
// predicate unknown, and a silent call hides it.
type Mismatch struct{ error }

func (m Mismatch) Unwrap() error { return m.error }

func mismatch(code, format string, args ...any) error {
	return Mismatch{pgerr.New(code, format, args...)}
}

// sink takes each item of a sequence.
type sink = func(jsondoc.Node) error

// scope is what a step knows besides its item.
type scope struct {
	*Query
	// current is @, and last the last subscript of the innermost array.
	current jsondoc.Node
	last    int
	// lenient passes over items of the wrong structure: in lax mode, and after .**.
	lenient bool
	// probing is set while the first item is all that is wanted.
	probing bool
}

func (q *Query) start() scope { return scope{Query: q, lenient: !q.Path.Strict} }

// Items returns what the path selects. After an error, it returns what it had found.
func (q *Query) Items() ([]jsondoc.Node, error) {
	items, err := q.start().collect(q.Path.Root, false)
	for i, item := range items {
		if item.Kind() == kindMoment {
			items[i] = jsondoc.NewString(momentOf(item).text)
		}
	}
	return items, err
}

// Exists reports whether the path selects anything.
func (q *Query) Exists() (bool, error) { return q.start().exists(q.Path.Root) }

var errFound = errors.New("an item was found")

// exists stops at the first item in lax mode, and so may miss a later error.
func (s scope) exists(e *jsonpath.Expr) (found bool, err error) {
	s.probing = !s.Path.Strict
	err = s.chain(e, "", func(jsondoc.Node) error {
		found = true
		if s.Path.Strict {
			return nil
		}
		return errFound
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	return found, err
}

// collect returns the items of e. For an operand, lax mode opens each array.
func (s scope) collect(e *jsonpath.Expr, operand bool) (items []jsondoc.Node, err error) {
	s.probing = false
	size := 0
	keep := func(n jsondoc.Node) error {
		const overhead = 16
		size += len(n) + overhead
		if size > types.MaxValueSize {
			return jsondoc.ErrTooLarge
		}
		items = append(items, n)
		return nil
	}
	err = s.chain(e, "", func(n jsondoc.Node) error {
		if operand {
			return s.unwrap(n, keep)
		}
		return keep(n)
	})
	return items, err
}

// unwrap yields n, or in lax mode the elements of an array.
func (s scope) unwrap(n jsondoc.Node, yield sink) error {
	if s.Path.Strict || n.Kind() != jsondoc.KindArray {
		return yield(n)
	}
	return children(n, yield)
}

// children yields the elements of an array or the values of an object.
func children(n jsondoc.Node, yield sink) error {
	switch n.Kind() {
	case jsondoc.KindArray:
		for e := range n.Elements() {
			if err := yield(e); err != nil {
				return err
			}
		}
	case jsondoc.KindObject:
		for _, value := range n.Members() {
			if err := yield(value); err != nil {
				return err
			}
		}
	}
	return nil
}

// enter counts a step, for which the caller defers leave.
func (q *Query) enter() error {
	q.depth++
	q.steps++
	switch {
	case q.depth > maxDepth:
		return pgerr.ErrStackDepth
	case q.steps%cancelInterval == 0:
		return q.interrupted()
	}
	return nil
}

func (q *Query) interrupted() error { return q.Call.Interrupted() }

func (q *Query) leave() { q.depth-- }

// chain runs e and the accessors after it. Only an accessor reads item.
func (s scope) chain(e *jsonpath.Expr, item jsondoc.Node, yield sink) error {
	defer s.leave()
	if err := s.enter(); err != nil {
		return err
	}
	if e == nil {
		return yield(item)
	}
	after := s
	after.lenient = s.lenient || e.Op == jsonpath.Descendants
	return s.step(e, item, func(n jsondoc.Node) error { return after.chain(e.Next, n, yield) })
}

func (s scope) step(e *jsonpath.Expr, item jsondoc.Node, yield sink) error {
	switch e.Op {
	case jsonpath.Literal:
		return yield(e.Value)
	case jsonpath.Root:
		return yield(s.Target)
	case jsonpath.Current:
		return yield(s.current)
	case jsonpath.Last:
		return yield(integer(s.last))
	case jsonpath.Variable:
		if s.Variables == "" {
			return yield(jsondoc.Null)
		}
		if value, ok := s.Variables.Field(e.Text); ok {
			return yield(value)
		}
		return pgerr.New(pgerrcode.UndefinedObject, `could not find jsonpath variable "%s"`, e.Text)
	case jsonpath.Member, jsonpath.AnyMember, jsonpath.Filter:
		return s.unwrap(item, func(n jsondoc.Node) error { return s.inspect(e, n, yield) })
	case jsonpath.Elements, jsonpath.AnyElement:
		return s.elements(e, item, yield)
	case jsonpath.Descendants:
		return s.descend(e, item, 0, yield)
	case jsonpath.Method:
		return s.method(e, item, yield)
	case jsonpath.Add, jsonpath.Subtract, jsonpath.Multiply, jsonpath.Divide, jsonpath.Modulo:
		return s.arithmetic(e, yield)
	}
	t, err := s.test(e)
	if err != nil {
		return err
	}
	return yield([...]jsondoc.Node{no: jsondoc.False, unknown: jsondoc.Null, yes: jsondoc.True}[t])
}
