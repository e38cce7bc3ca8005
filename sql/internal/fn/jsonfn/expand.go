package jsonfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

func (f form[D]) registerExpansion(r *fn.Registry) {
	same, text := f.outputs()
	args, names := fn.Args(f.typ), []string{"from_json"}
	key := types.NewField("key", types.Text)
	for _, out := range []output[D]{same, text} {
		value := types.NewField("value", out.typ)
		r.Add(fn.Func{
			Name: f.name("each" + out.suffix), Args: args, ArgNames: names,
			Result: types.AnyRecord, Columns: []types.Field{key, value}, Rows: f.each(out),
		})
		r.Add(fn.Func{
			Name: f.name("array_elements" + out.suffix), Args: args, ArgNames: names,
			Result: out.typ, Columns: []types.Field{value}, Rows: f.arrayElements(out),
		})
	}
	r.Add(fn.Func{Name: f.name("object_keys"), Args: args, Result: types.Text, Rows: f.objectKeys})
}

// errCalledOn reports a document of a kind that a function does not take.
func errCalledOn(name string, kind jsondoc.Kind) error {
	if kind.IsScalar() {
		return pgerr.InvalidParameter("cannot call %s on a scalar", name)
	}
	return pgerr.InvalidParameter("cannot call %s on an %s", name, kind)
}

func (f form[D]) each(out output[D]) fn.Rows {
	return func(_ fn.Call, args []types.Value, yield func([]types.Value) error) error {
		d, err := f.open(args[0])
		switch {
		case err != nil:
			return err
		case d.Kind() == jsondoc.KindObject:
		case f.isBinary():
			return pgerr.InvalidParameter("cannot call %s on a non-object", f.name("each"+out.suffix))
		case d.Kind() == jsondoc.KindArray:
			return pgerr.InvalidParameter("cannot deconstruct an array as an object")
		default:
			return pgerr.InvalidParameter("cannot deconstruct a scalar")
		}
		row := make([]types.Value, 2)
		for key, value := range d.Members() {
			row[0], row[1] = types.NewString(key), out.value(value)
			if err := yield(row); err != nil {
				return err
			}
		}
		return nil
	}
}

func (f form[D]) arrayElements(out output[D]) fn.Rows {
	return func(_ fn.Call, args []types.Value, yield func([]types.Value) error) (err error) {
		d := f.peek(args[0])
		if out.typ == types.Text {
			d, err = f.open(args[0])
			if err != nil {
				return err
			}
		}
		if d.Kind() != jsondoc.KindArray {
			return f.errNoElements(f.name("array_elements"+out.suffix), d.Kind())
		}
		row := make([]types.Value, 1)
		for e := range d.Elements() {
			row[0] = out.value(e)
			if err := yield(row); err != nil {
				return err
			}
		}
		return nil
	}
}

func (f form[D]) errNoElements(name string, kind jsondoc.Kind) error {
	switch {
	case f.isBinary() && kind.IsScalar():
		return pgerr.InvalidParameter("cannot extract elements from a scalar")
	case f.isBinary():
		return pgerr.InvalidParameter("cannot extract elements from an object")
	case kind.IsScalar():
		return errCalledOn(name, kind)
	}
	return pgerr.InvalidParameter("cannot call %s on a non-array", name)
}

func (f form[D]) objectKeys(_ fn.Call, args []types.Value, yield func([]types.Value) error) error {
	d, err := f.open(args[0])
	if err != nil {
		return err
	}
	if d.Kind() != jsondoc.KindObject {
		return errCalledOn(f.name("object_keys"), d.Kind())
	}
	row := make([]types.Value, 1)
	for key := range d.Members() {
		row[0] = types.NewString(key)
		if err := yield(row); err != nil {
			return err
		}
	}
	return nil
}
