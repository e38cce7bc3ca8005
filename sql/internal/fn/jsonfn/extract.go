package jsonfn

import (
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

func (f form[D]) registerExtraction(r *fn.Registry) {
	same, text := f.outputs()
	for i, out := range []output[D]{same, text} {
		add := func(operator, name, argName string, arg *types.Type, find func(D, types.Value) (D, bool)) *fn.Func {
			added := r.Scalar(f.name(name+out.suffix), fn.Args(f.typ, arg), out.typ, f.extractor(out, find))
			added.ArgNames = []string{"from_json", argName}
			r.OperatorFor(operator+strings.Repeat(">", i), added)
			return added
		}
		add("->", "object_field", "field_name", types.Text, field[D])
		add("->", "array_element", "element_index", types.Int4, f.element)
		add("#>", "extract_path", "path_elems", textArray, func(d D, path types.Value) (D, bool) {
			return follow(d, path.Array().Values)
		}).Variadic = true
	}
	r.Scalar(f.name("typeof"), fn.Args(f.typ), types.Text, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return types.NewString(f.peek(args[0]).Kind().String()), nil
	})
	r.Scalar(f.name("array_length"), fn.Args(f.typ), types.Int4, f.arrayLength)
}

func (f form[D]) extractor(out output[D], find func(D, types.Value) (D, bool)) fn.Eval {
	return func(_ fn.Call, args []types.Value) (types.Value, error) {
		d, err := f.open(args[0])
		if err != nil {
			return types.Null, err
		}
		found, ok := find(d, args[1])
		if !ok {
			return types.Null, nil
		}
		v := out.value(found)
		if !f.isBinary() && d.Kind().IsScalar() && !v.IsNull() && v.Str() == string(d) {
			// An empty path gives a json scalar with the space before it.
			v = types.NewString(strings.TrimRight(args[0].Str(), " \t\r\n"))
		}
		return v, nil
	}
}

func field[D jsondoc.Document[D]](d D, key types.Value) (D, bool) {
	if d.Kind() != jsondoc.KindObject {
		return "", false
	}
	return d.Field(key.Str())
}

// element is the -> operator, for which a jsonb scalar is an array of itself.
func (f form[D]) element(d D, index types.Value) (D, bool) {
	if d.Kind() == jsondoc.KindArray {
		return d.Index(int(index.Int()))
	}
	return d, f.isBinary() && d.Kind().IsScalar() && (index.Int() == 0 || index.Int() == -1)
}

// follow returns what lies at the end of a path of texts.
func follow[D jsondoc.Document[D]](d D, path []types.Value) (D, bool) {
	for _, step := range path {
		found := false
		switch {
		case step.IsNull():
		case d.Kind() != jsondoc.KindArray:
			d, found = field(d, step)
		default:
			if i, ok := parseIndex(step.Str()); ok {
				d, found = d.Index(i)
			}
		}
		if !found {
			return "", false
		}
	}
	return d, true
}

func parseIndex(step string) (int, bool) {
	i, err := strconv.ParseInt(strings.TrimLeft(step, ascii.Space), 10, 32)
	return int(i), err == nil
}

func (f form[D]) arrayLength(_ fn.Call, args []types.Value) (types.Value, error) {
	switch d := f.peek(args[0]); d.Kind() {
	case jsondoc.KindArray:
		return types.NewInt(int64(d.Len())), nil
	case jsondoc.KindObject:
		return types.Null, pgerr.InvalidParameter("cannot get array length of a non-array")
	}
	return types.Null, pgerr.InvalidParameter("cannot get array length of a scalar")
}
