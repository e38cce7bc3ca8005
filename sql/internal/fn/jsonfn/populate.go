package jsonfn

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

func (f form[D]) registerPopulation(r *fn.Registry) {
	to := fn.Func{Args: fn.Args(f.typ), Result: types.AnyRecord}
	populate := fn.Func{Args: fn.Args(types.AnyElement, f.typ), Result: types.AnyElement, CalledOnNull: true}
	if !f.isBinary() {
		// PostgreSQL still takes this flag, which has long had no effect.
		populate.Args = append(populate.Args, types.Bool)
		populate.ArgNames = []string{"base", "from_json", "use_json_as_text"}
		populate.Defaults = []types.Value{types.NewBool(false)}
	}
	for i, one := range []fn.Func{to, populate} {
		one.Name = f.name([...]string{"to_record", "populate_record"}[i])
		many := one
		many.Name += "set"
		one.Eval, many.Rows, many.CalledOnNull = f.oneRecord(one.Name), f.recordSet(many.Name), true
		addStable(r, one)
		addStable(r, many)
	}
}

// target reads a call's arguments, which are a document with or without a
// record before it that gives the missing fields.
func target(name string, c fn.Call, args []types.Value) (t *types.Type, base, doc types.Value, err error) {
	t, doc = c.ResultType, args[0]
	if len(args) > 1 {
		base, doc = args[0], args[1]
	}
	switch {
	case !t.IsComposite():
		err = pgerr.New(pgerrcode.DatatypeMismatch, "first argument of %s must be a row type", name)
	case !base.IsNull():
		t = base.Record().Type
	case t.Fields == nil:
		err = pgerr.New(pgerrcode.FeatureNotSupported, "could not determine row type for result of %s", name).
			WithHint("Provide a non-null record argument, or call the function in the FROM clause using a column definition list.")
	}
	return t, base, doc, err
}

func (f form[D]) oneRecord(name string) fn.Eval {
	return func(c fn.Call, args []types.Value) (types.Value, error) {
		t, base, doc, err := target(name, c, args)
		if err != nil || doc.IsNull() {
			return base, err
		}
		d, err := f.open(doc)
		if err != nil {
			return types.Null, err
		}
		return populator[D]{c.Format}.record(t, base, d)
	}
}

func (f form[D]) recordSet(name string) fn.Rows {
	return func(c fn.Call, args []types.Value, yield func([]types.Value) error) error {
		t, base, doc, err := target(name, c, args)
		if err != nil || doc.IsNull() {
			return err
		}
		d, err := f.open(doc)
		switch {
		case err != nil:
			return err
		case d.Kind() != jsondoc.KindArray && f.isBinary():
			return pgerr.InvalidParameter("cannot call %s on a non-array", name)
		case d.Kind() != jsondoc.KindArray:
			return errCalledOn(name, d.Kind())
		}
		row := make([]types.Value, 1)
		for e := range d.Elements() {
			if e.Kind() != jsondoc.KindObject {
				return pgerr.InvalidParameter("argument of %s must be an array of objects", name)
			}
			row[0], err = (populator[D]{c.Format}).record(t, base, e)
			if err != nil {
				return err
			}
			if err := yield(row); err != nil {
				return err
			}
		}
		return nil
	}
}

// populator turns documents into SQL values of given types.
type populator[D jsondoc.Document[D]] struct{ format *types.Format }

func (p populator[D]) record(t *types.Type, base types.Value, d D) (types.Value, error) {
	if d.Kind() != jsondoc.KindObject {
		return types.Null, errCalledOn("populate_composite", d.Kind())
	}
	values := make([]types.Value, len(t.Fields))
	if !base.IsNull() {
		copy(values, base.Record().Values)
	}
	for i, field := range t.Fields {
		if member, ok := d.Field(field.Name); ok {
			var err error
			values[i], err = p.value(field, values[i], member)
			if err != nil {
				return types.Null, err
			}
		}
	}
	return types.NewRecord(t, values), nil
}

func (p populator[D]) value(field types.Field, base types.Value, d D) (types.Value, error) {
	switch t := field.Type; {
	case d.Kind() == jsondoc.KindNull:
		return types.Null, nil
	case t == types.JSON || t == types.JSONB:
		return field.Parse(d.String(), p.format)
	case d.Kind() == jsondoc.KindString:
	case t.Elem != nil:
		return p.array(field, d)
	case t.IsComposite() && !base.IsNull():
		return p.record(base.Record().Type, base, d)
	case t.Fields != nil:
		return p.record(t, base, d)
	}
	return field.Parse(d.Content(), p.format)
}

// array takes its shape from the first element at each level.
func (p populator[D]) array(field types.Field, d D) (types.Value, error) {
	if d.Kind() != jsondoc.KindArray {
		return types.Null, errExpectedArray.WithHint(`See the value of key "%s".`, field.Name)
	}
	var dims []types.Dim
	for first, ok := d, true; ok && first.Kind() == jsondoc.KindArray && len(dims) <= types.MaxDims; first, ok = first.Index(0) {
		dims = append(dims, types.Dim{Lower: 1, Len: int32(first.Len())})
	}
	if _, err := types.CountElements(dims); err != nil {
		return types.Null, err
	}
	field.Type = field.Type.Elem
	values, err := p.appendElements(nil, field, d, dims, nil)
	return types.NewShapedArray(field.Type, dims, values), err
}

var errExpectedArray = pgerr.New(pgerrcode.InvalidTextRepresentation, "expected JSON array")

// appendElements flattens d, which stands at some subscripts of an array.
func (p populator[D]) appendElements(dst []types.Value, elem types.Field, d D, dims []types.Dim, at []int) (_ []types.Value, err error) {
	switch {
	case len(dims) == 0:
		v, err := p.value(elem, types.Null, d)
		return append(dst, v), err
	case d.Kind() != jsondoc.KindArray:
		subscripts := ""
		for _, i := range at {
			subscripts += fmt.Sprintf("[%d]", i)
		}
		return nil, errExpectedArray.WithHint(`See the array element %s of key "%s".`, subscripts, elem.Name)
	case d.Len() != int(dims[0].Len):
		return nil, pgerr.New(pgerrcode.InvalidTextRepresentation, "malformed JSON array").
			WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions.")
	}
	at = append(slices.Clip(at), 0)
	for e := range d.Elements() {
		dst, err = p.appendElements(dst, elem, e, dims[1:], at)
		if err != nil {
			return nil, err
		}
		at[len(at)-1]++
	}
	return dst, nil
}
