package patheval

import (
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/jsonpath"
)

var (
	operators = map[jsonpath.Op]func(a, b types.Value) (types.Value, error){
		jsonpath.Add: types.NumericAdd, jsonpath.Subtract: types.NumericSub, jsonpath.Multiply: types.NumericMul,
		jsonpath.Divide: types.NumericDiv, jsonpath.Modulo: types.NumericMod,
	}
	roundings = map[string]func(types.Value) (types.Value, error){"floor": types.NumericFloor, "ceiling": types.NumericCeil}
)

// fromNumeric cannot fail, because a JSON number has the range of a finite numeric.
func fromNumeric(v types.Value) jsondoc.Node {
	n, _ := jsondoc.NewNumber(types.NumericText(v))
	return n
}

func integer(i int) jsondoc.Node {
	n, _ := jsondoc.NewNumber(strconv.Itoa(i))
	return n
}

func isOneNumber(items []jsondoc.Node) bool {
	return len(items) == 1 && items[0].Kind() == jsondoc.KindNumber
}

func (s scope) arithmetic(e *jsonpath.Expr, yield sink) error {
	left, err := s.collect(e.Left, true)
	if err != nil {
		return err
	}
	if e.Right == nil {
		if s.probing && e.Next == nil { // PostgreSQL then passes over what is no number.
			left = slices.DeleteFunc(left, func(n jsondoc.Node) bool { return n.Kind() != jsondoc.KindNumber })
		}
		return applySign(e.Op, left, yield)
	}
	right, err := s.collect(e.Right, true)
	switch {
	case err != nil:
		return err
	case !isOneNumber(left):
		return mismatch(pgerrcode.SingletonSQLJSONItemRequired, "left operand of jsonpath operator %s is not a single numeric value", e.Op)
	case !isOneNumber(right):
		return mismatch(pgerrcode.SingletonSQLJSONItemRequired, "right operand of jsonpath operator %s is not a single numeric value", e.Op)
	}
	v, err := operators[e.Op](types.NumericFromJSON(left[0]), types.NumericFromJSON(right[0]))
	if err != nil {
		return Mismatch{err}
	}
	return yield(fromNumeric(v))
}

func applySign(sign jsonpath.Op, items []jsondoc.Node, yield sink) error {
	for _, n := range items {
		if n.Kind() != jsondoc.KindNumber {
			return mismatch(pgerrcode.SQLJSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", sign)
		}
		if sign == jsonpath.Subtract {
			n = fromNumeric(types.NumericNeg(types.NumericFromJSON(n)))
		}
		if err := yield(n); err != nil {
			return err
		}
	}
	return nil
}

func (s scope) method(e *jsonpath.Expr, item jsondoc.Node, yield sink) error {
	name := e.Text
	switch {
	case name == "type" && item.Kind() == kindMoment:
		return yield(jsondoc.NewString(momentOf(item).typ.SQLName))
	case name == "type":
		return yield(jsondoc.NewString(item.Kind().String()))
	case name == "size" && item.Kind() == jsondoc.KindArray:
		return yield(integer(item.Len()))
	case name == "size" && s.Path.Strict:
		return s.structural(pgerrcode.SQLJSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
	case name == "size":
		return yield(integer(1))
	}
	return s.unwrap(item, func(n jsondoc.Node) error {
		switch {
		case name == "keyvalue":
			return s.keyValues(n, yield)
		case name == "datetime":
			read, err := datetime(n, e.Left)
			if err != nil {
				return err
			}
			return yield(read)
		case name == "double":
			return double(n, yield)
		case n.Kind() != jsondoc.KindNumber:
			return mismatch(pgerrcode.NonNumericSQLJSONItem, "jsonpath item method .%s() can only be applied to a numeric value", name)
		case name == "abs":
			return yield(fromNumeric(types.NumericAbs(types.NumericFromJSON(n))))
		}
		v, err := roundings[name](types.NumericFromJSON(n))
		if err != nil {
			return err
		}
		return yield(fromNumeric(v))
	})
}

func double(n jsondoc.Node, yield sink) error {
	if n.Kind() != jsondoc.KindNumber && n.Kind() != jsondoc.KindString {
		return mismatch(pgerrcode.NonNumericSQLJSONItem, "jsonpath item method .double() can only be applied to a string or numeric value")
	}
	v, err := types.Float8.ParseText(n.Content(), nil)
	switch {
	case n.Kind() == jsondoc.KindNumber && err != nil:
		return mismatch(pgerrcode.NonNumericSQLJSONItem, "numeric argument of jsonpath item method .double() is out of range for type double precision")
	case n.Kind() == jsondoc.KindNumber:
		return yield(n)
	case err != nil || math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0):
		return mismatch(pgerrcode.NonNumericSQLJSONItem, "string argument of jsonpath item method .double() is not a valid representation of a double precision number")
	}
	return yield(fromNumeric(types.NumericFromFloat(v.Float(), 64)))
}
