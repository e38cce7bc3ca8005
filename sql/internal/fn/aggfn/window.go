package aggfn

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// standing is where a row stands among sorted rows: its peers are [first, end),
// and group counts the groups of peers before them.
type standing struct{ first, end, group, rows int }

var rankings = []struct {
	name   string
	result *types.Type
	value  func(standing) types.Value
}{
	{"rank", types.Int8, func(s standing) types.Value { return types.NewInt(int64(s.first + 1)) }},
	{"dense_rank", types.Int8, func(s standing) types.Value { return types.NewInt(int64(s.group + 1)) }},
	{"percent_rank", types.Float8, func(s standing) types.Value { return types.NewFloat(float64(s.first) / float64(max(s.rows-1, 1))) }},
	{"cume_dist", types.Float8, func(s standing) types.Value { return types.NewFloat(float64(s.end) / float64(s.rows)) }},
}

func registerWindows(r *fn.Registry) {
	window := func(name string, args []*types.Type, result *types.Type, f fn.Window) {
		r.Add(fn.Func{Name: name, Args: args, Result: result, Window: f, CalledOnNull: true})
	}
	for _, ranking := range rankings {
		window(ranking.name, nil, ranking.result, func(_ fn.Call, p fn.Partition) (types.Value, error) {
			first, end, group := p.Peers()
			return ranking.value(standing{first, end, group, p.Len()}), nil
		})
	}
	window("row_number", nil, types.Int8, func(_ fn.Call, p fn.Partition) (types.Value, error) {
		return types.NewInt(int64(p.Row() + 1)), nil
	})
	window("ntile", fn.Args(types.Int4), types.Int4, ntile)
	elem, compatible := types.AnyElement, types.AnyCompatible
	for i, name := range []string{"lag", "lead"} {
		f := shifted(2*i - 1)
		window(name, fn.Args(elem), elem, f)
		window(name, fn.Args(elem, types.Int4), elem, f)
		window(name, fn.Args(compatible, types.Int4, compatible), compatible, f)
	}
	window("first_value", fn.Args(elem), elem, func(_ fn.Call, p fn.Partition) (types.Value, error) { return inFrame(p, 0), nil })
	window("last_value", fn.Args(elem), elem, func(_ fn.Call, p fn.Partition) (types.Value, error) { return inFrame(p, p.FrameLen()-1), nil })
	window("nth_value", fn.Args(elem, types.Int4), elem, nthValue)
}

// ntile takes the number of buckets from the partition's first row. The earlier
// buckets hold the rows that are left over.
func ntile(_ fn.Call, p fn.Partition) (types.Value, error) {
	buckets := p.Arg(0, 0)
	switch {
	case buckets.IsNull():
		return types.Null, nil
	case buckets.Int() <= 0:
		return types.Null, pgerr.New(pgerrcode.InvalidArgumentForNtileFunction, "argument of ntile must be greater than zero")
	}
	row, rows := int64(p.Row()), int64(p.Len())
	size, larger := rows/buckets.Int(), rows%buckets.Int()
	if row < larger*(size+1) {
		return types.NewInt(row/(size+1) + 1), nil
	}
	return types.NewInt((row-larger)/size + 1), nil
}

func shifted(direction int) fn.Window {
	return func(c fn.Call, p fn.Partition) (types.Value, error) {
		distance := 1
		if len(c.ArgTypes) > 1 {
			offset := p.Arg(1, p.Row())
			if offset.IsNull() {
				return types.Null, nil
			}
			distance = int(offset.Int())
		}
		switch row := p.Row() + direction*distance; {
		case row >= 0 && row < p.Len():
			return p.Arg(0, row), nil
		case len(c.ArgTypes) > 2:
			return p.Arg(2, p.Row()), nil
		}
		return types.Null, nil
	}
}

func inFrame(p fn.Partition, n int) types.Value {
	if n < 0 || n >= p.FrameLen() {
		return types.Null
	}
	return p.Arg(0, p.FrameRow(n))
}

func nthValue(_ fn.Call, p fn.Partition) (types.Value, error) {
	n := p.Arg(1, p.Row())
	switch {
	case n.IsNull():
		return types.Null, nil
	case n.Int() <= 0:
		return types.Null, pgerr.New(pgerrcode.InvalidArgumentForNthValueFunction, "argument of nth_value must be greater than zero")
	}
	return inFrame(p, int(n.Int())-1), nil
}
