package jsonfn

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

var errTextTooLarge = pgerr.New(pgerrcode.ProgramLimitExceeded, "out of memory").
	WithDetail("A json value may hold at most %d bytes.", types.MaxValueSize)

func registerEncoders(r *fn.Registry) {
	addStable(r, fn.Func{Name: "to_json", Args: fn.Args(types.AnyElement), Result: types.JSON, Eval: toJSON})
	for _, pretty := range [][]*types.Type{nil, {types.Bool}} {
		addStable(r, fn.Func{Name: "array_to_json", Args: append(fn.Args(types.AnyArray), pretty...), Result: types.JSON, Eval: toJSON})
		addStable(r, fn.Func{Name: "row_to_json", Args: append(fn.Args(types.AnyRecord), pretty...), Result: types.JSON, Eval: toJSON})
	}
	addStable(r, fn.Func{Name: "to_jsonb", Args: fn.Args(types.AnyElement), Result: types.JSONB, Eval: func(c fn.Call, args []types.Value) (types.Value, error) {
		return jsonbResult(toNode(c.ArgTypes[0], args[0], c.Format))
	}})
	r.Scalar("jsonb_pretty", fn.Args(types.JSONB), types.Text, func(_ fn.Call, args []types.Value) (types.Value, error) {
		text, err := args[0].JSONB().Pretty()
		return types.NewString(text), err
	})
}

func toJSON(c fn.Call, args []types.Value) (types.Value, error) {
	e, separator := encoder{format: c.Format}, ","
	if len(args) > 1 && args[1].Bool() {
		separator = ",\n "
	}
	e.value(c.ArgTypes[0], args[0], separator)
	return types.NewString(string(e.out)), e.err()
}

// toNode is to_jsonb, but gives null for NULL.
func toNode(t *types.Type, v types.Value, f *types.Format) (jsondoc.Node, error) {
	switch {
	case v.IsNull():
		return jsondoc.Null, nil
	case t == types.JSONB:
		return v.JSONB(), nil
	case t == types.Text || t == types.Varchar:
		return jsondoc.NewString(v.Str()), nil
	}
	e := encoder{format: f}
	e.value(t, v, ",")
	if e.err() != nil {
		return "", e.err()
	}
	return jsondoc.Parse(string(e.out))
}

// encoder writes SQL values as JSON text. Once err fails, it writes no more.
type encoder struct {
	out    []byte
	format *types.Format
}

func (e *encoder) err() error {
	if len(e.out) > types.MaxValueSize {
		return errTextTooLarge
	}
	return nil
}

func (e *encoder) write(s string) { e.out = append(e.out, s...) }

// value puts separator between the outermost items of an array or a record.
func (e *encoder) value(t *types.Type, v types.Value, separator string) {
	switch {
	case e.err() != nil:
	case v.IsNull():
		e.write("null")
	case t == types.JSON || t == types.JSONB:
		e.out = t.AppendText(e.out, v, e.format)
	case t.Elem != nil:
		a := v.Array()
		e.array(a.Elem, a.Dims, a.Values, separator)
	case t.IsComposite():
		e.record(v.Record(), separator)
	case t == types.Int4 || t == types.Int8:
		e.out = t.AppendText(e.out, v, e.format)
	default:
		if text, bare := scalarText(t, v, e.format); bare {
			e.write(text)
		} else {
			e.out = jsondoc.AppendQuoted(e.out, text)
		}
	}
}

func (e *encoder) array(elem *types.Type, dims []types.Dim, values []types.Value, separator string) {
	if len(values) == 0 {
		e.write("[]")
		return
	}
	before := "["
	for part := range slices.Chunk(values, len(values)/int(dims[0].Len)) {
		e.write(before)
		before = separator
		if len(dims) > 1 {
			e.array(elem, dims[1:], part, ",")
		} else {
			e.value(elem, part[0], ",")
		}
	}
	e.write("]")
}

func (e *encoder) record(r *types.Record, separator string) {
	e.write("{")
	for i, field := range r.Type.Fields {
		if i > 0 {
			e.write(separator)
		}
		e.out = append(jsondoc.AppendQuoted(e.out, field.Name), ':')
		e.value(field.Type, r.Values[i], ",")
	}
	e.write("}")
}

func isStructured(t *types.Type) bool { return t.Elem != nil || t.IsComposite() }

// scalarText spells a scalar for JSON, and reports whether it needs no quotes.
func scalarText(t *types.Type, v types.Value, f *types.Format) (text string, bare bool) {
	switch t {
	case types.Text, types.Varchar, types.Unknown:
		return v.Str(), false
	case types.Bool:
		return strconv.FormatBool(v.Bool()), true
	case types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric:
		text = t.Text(v, f)
		return text, text != "NaN" && !strings.HasSuffix(text, "Infinity")
	case types.Date, types.Timestamp, types.TimestampTZ:
		return string(t.AppendISO8601(nil, v, f)), false
	}
	return t.Text(v, f), false
}

// keyText spells a value that is not NULL as the key of an object.
func keyText(t *types.Type, v types.Value, f *types.Format) (string, error) {
	if isStructured(t) || t == types.JSON || t == types.JSONB {
		return "", pgerr.InvalidParameter("key value must be scalar, not array, composite, or json")
	}
	text, _ := scalarText(t, v, f)
	return text, nil
}
