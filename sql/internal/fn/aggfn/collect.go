package aggfn

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// The aggregates here only append, so a result may share its memory with the
// state, and a window pays nothing for asking at every row.

func registerCollectors(r *fn.Registry) {
	collector := func(name string, args []*types.Type, result *types.Type, start func(fn.Call) fn.Aggregate) {
		r.Add(fn.Func{Name: name, Args: args, Result: result, CalledOnNull: true, NewAggregate: start})
	}
	for _, t := range fn.Args(types.Text, types.Bytea) {
		collector("string_agg", fn.Args(t, t), t, func(c fn.Call) fn.Aggregate { return &joiner{session: c.Session} })
	}
	collector("array_agg", fn.Args(types.AnyNonArray), types.AnyArray, func(c fn.Call) fn.Aggregate { return &lister{collected{call: c}} })
	collector("array_agg", fn.Args(types.AnyArray), types.AnyArray, func(c fn.Call) fn.Aggregate { return &stacker{collected: collected{call: c}} })
}

// joiner is string_agg.
type joiner struct {
	session fn.Session
	text    strings.Builder
	hasRows bool
}

func (j *joiner) Add(args []types.Value) error {
	if args[0].IsNull() {
		return nil
	}
	separator := ""
	if j.hasRows && !args[1].IsNull() {
		separator = args[1].Str()
	}
	if err := j.session.Reserve(len(separator) + len(args[0].Str())); err != nil {
		return err
	}
	j.hasRows = true
	j.text.WriteString(separator)
	j.text.WriteString(args[0].Str())
	return nil
}

func (j *joiner) Result([]types.Value) (types.Value, error) {
	if !j.hasRows {
		return types.Null, nil
	}
	return types.NewString(j.text.String()), nil
}

// collected keeps the first argument of every row.
type collected struct {
	call   fn.Call
	values []types.Value
}

func (c *collected) Add(args []types.Value) error {
	c.values = append(c.values, args[0])
	return c.call.Session.Reserve(args[0].Size())
}

// lister is array_agg of elements.
type lister struct{ collected }

func (l *lister) Result([]types.Value) (types.Value, error) {
	if len(l.values) == 0 {
		return types.Null, nil
	}
	return types.NewList(l.call.ResultType.Elem, slices.Clip(l.values)), nil
}

// stacker is array_agg of arrays.
type stacker struct {
	collected
	// dims is the shape so far, of which the first dimension counts the rows.
	dims []types.Dim
}

func (s *stacker) Add(args []types.Value) error {
	if args[0].IsNull() {
		return pgerr.New(pgerrcode.NullValueNotAllowedDataException, "cannot accumulate null arrays")
	}
	a := args[0].Array()
	switch {
	case s.dims == nil && len(a.Dims) == 0:
		return pgerr.New(pgerrcode.ArraySubscriptError, "cannot accumulate empty arrays")
	case s.dims == nil:
		s.dims = append([]types.Dim{{Lower: 1}}, a.Dims...)
	case !slices.Equal(s.dims[1:], a.Dims):
		return pgerr.New(pgerrcode.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
	}
	s.dims[0].Len++
	if _, err := types.CountElements(s.dims); err != nil {
		return err
	}
	s.values = append(s.values, a.Values...)
	return s.call.Session.Reserve(args[0].Size())
}

func (s *stacker) Result([]types.Value) (types.Value, error) {
	if s.dims == nil {
		return types.Null, nil
	}
	return types.NewShapedArray(s.call.ResultType.Elem, slices.Clone(s.dims), slices.Clip(s.values)), nil
}
