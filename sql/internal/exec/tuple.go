package exec

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// tuple is a list of expressions that are evaluated together.
type tuple struct {
	exprs []expr
	types []*types.Type
	at    span
	// column is the frame's own slot, if the tuple is just one column.
	column span
	// isInteger says that it is one value, which is held as an integer.
	isInteger bool
}

var integerTypes = []*types.Type{types.Int2, types.Int4, types.Int8, types.Date, types.Timestamp, types.TimestampTZ}

func (c *compiler) tuple(exprs []plan.Expr) *tuple {
	t := &tuple{exprs: c.exprs(exprs), at: c.scratch(len(exprs)), types: make([]*types.Type, len(exprs))}
	for i, e := range exprs {
		t.types[i] = e.Type()
		if column, ok := e.(*plan.Column); ok && len(exprs) == 1 {
			t.column = span{int(column.ID), int(column.ID) + 1}
		}
	}
	t.isInteger = len(exprs) == 1 && slices.Contains(integerTypes, t.types[0])
	return t
}

// inFrame reports whether t.column has the values, with nothing to evaluate.
func (t *tuple) inFrame() bool { return t.column.end > 0 || len(t.exprs) == 0 }

// peek is eval for a caller that only reads the values, and before the frame changes.
func (t *tuple) peek(r *run) []types.Value {
	if t.inFrame() {
		return t.column.in(r)
	}
	return t.eval(r)
}

// eval returns the values, which last until the next call.
func (t *tuple) eval(r *run) []types.Value {
	values := t.at.in(r)
	bytes := 0
	for i, e := range t.exprs {
		values[i] = e(r)
		bytes = widen(bytes, values[i])
	}
	return values
}

// encode returns bytes that are equal for rows that are not distinct. They last
// until the next expression is evaluated.
func (r *run) encode(of []*types.Type, values []types.Value) []byte {
	r.key = appendKeys(r.key[:0], of, values)
	return r.key
}

func appendKeys(dst []byte, of []*types.Type, values []types.Value) []byte {
	for i, t := range of {
		dst = t.AppendKey(dst, values[i], false)
	}
	return dst
}

func hasNull(values []types.Value) bool {
	for _, v := range values {
		if v.IsNull() {
			return true
		}
	}
	return false
}
