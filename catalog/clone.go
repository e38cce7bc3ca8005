package catalog

import "slices"

// Clone returns a copy of a descriptor whose fields may be changed, and so may
// the elements of its columns, constraints, keys and parameters. What those
// point to is still shared.
func Clone[T Object](o T) T {
	var copied Object
	switch o := Object(o).(type) {
	case *Table:
		copied = o.Clone()
	case *Index:
		x := *o
		x.Keys, copied = slices.Clone(o.Keys), &x
	case *View:
		v := *o
		v.Columns, copied = slices.Clone(o.Columns), &v
	case *Domain:
		d := *o
		d.Checks, copied = slices.Clone(o.Checks), &d
	case *Function:
		f := *o
		f.Params, copied = slices.Clone(o.Params), &f
	case *Statistics:
		s := *o
		s.Keys, copied = slices.Clone(o.Keys), &s
	case *Sequence:
		copied = new(*o)
	case *Schema:
		copied = new(*o)
	case *Role:
		copied = new(*o)
	}
	return copied.(T)
}
