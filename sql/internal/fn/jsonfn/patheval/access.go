package patheval

import (
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/jsonpath"
)

// structural reports an item of the wrong structure, unless s passes over those.
func (s scope) structural(code, format string, args ...any) error {
	if s.lenient {
		return nil
	}
	return mismatch(code, format, args...)
}

// inspect runs a filter or a member accessor.
func (s scope) inspect(e *jsonpath.Expr, n jsondoc.Node, yield sink) error {
	switch isObject := n.Kind() == jsondoc.KindObject; {
	case e.Op == jsonpath.Filter:
		s.current = n
		if t, err := s.test(e.Left); t != yes || err != nil {
			return err
		}
		return yield(n)
	case e.Op == jsonpath.AnyMember && isObject:
		return children(n, yield)
	case e.Op == jsonpath.AnyMember:
		return s.structural(pgerrcode.SQLJSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case !isObject:
		return s.structural(pgerrcode.SQLJSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	}
	if value, ok := n.Field(e.Text); ok {
		return yield(value)
	}
	return s.structural(pgerrcode.SQLJSONMemberNotFound, `JSON object does not contain key "%s"`, e.Text)
}

// elements runs an array accessor. In lax mode, any other item is an array of itself.
func (s scope) elements(e *jsonpath.Expr, n jsondoc.Node, yield sink) error {
	isArray, all := n.Kind() == jsondoc.KindArray, e.Op == jsonpath.AnyElement
	switch {
	case isArray && all:
		return children(n, yield)
	case isArray:
		s.last = n.Len() - 1
	case s.Path.Strict && all:
		return s.structural(pgerrcode.SQLJSONArrayNotFound, "jsonpath wildcard array accessor can only be applied to an array")
	case s.Path.Strict:
		return s.structural(pgerrcode.SQLJSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	case all:
		return yield(n)
	default:
		s.last = 0
	}
	for _, subscript := range e.Subscripts {
		from, to, err := s.span(subscript.Left, subscript.Right)
		for i := max(from, 0); err == nil && i <= min(to, s.last); i++ {
			element := n
			if isArray {
				element, _ = n.Index(i)
			}
			err = yield(element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s scope) span(first, last *jsonpath.Expr) (from, to int, err error) {
	from, err = s.subscript(first)
	to = from
	if err == nil && last != nil {
		to, err = s.subscript(last)
	}
	if err == nil && (from < 0 || from > to || to > s.last) {
		err = s.structural(pgerrcode.InvalidSQLJSONSubscript, "jsonpath array subscript is out of bounds")
	}
	return from, to, err
}

func (s scope) subscript(e *jsonpath.Expr) (int, error) {
	items, err := s.collect(e, false)
	if err != nil {
		return 0, err
	}
	if !isOneNumber(items) {
		return 0, mismatch(pgerrcode.InvalidSQLJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	whole, _, _ := strings.Cut(items[0].Content(), ".")
	i, err := strconv.Atoi(whole)
	if err != nil || i < math.MinInt32 || i > math.MaxInt32 {
		return 0, mismatch(pgerrcode.InvalidSQLJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return i, nil
}

// descend runs .** on n, which lies at some level below the accessor's item.
// The last level alone means the scalars below that item.
func (s scope) descend(e *jsonpath.Expr, n jsondoc.Node, level int64, yield sink) error {
	defer s.leave()
	err := s.enter()
	leaves := e.MinLevel == jsonpath.LastLevel && e.MaxLevel == jsonpath.LastLevel
	if err == nil && (level >= e.MinLevel || leaves && level > 0 && n.Kind().IsScalar()) {
		err = yield(n)
	}
	if err != nil || level >= e.MaxLevel {
		return err
	}
	return children(n, func(child jsondoc.Node) error { return s.descend(e, child, level+1, yield) })
}
