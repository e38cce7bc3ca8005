package plpgsql

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// conversion identifies the way from a type to a declared one.
type conversion struct {
	catalog          *catalog.Catalog
	from, to, domain types.OID
	typmod           types.Typmod
}

// maxConversions bounds those that a function keeps, as its catalog may keep changing.
const maxConversions = 1000

// convert fits a value to a declared type, as an assignment does.
func (f *frame) convert(value types.Value, from *types.Type, to types.Field) types.Value {
	switch {
	case to.Domain != 0:
	case value.IsNull() || from == to.Type && to.Typmod == types.NoTypmod:
		return value
	case from.IsComposite() && to.Type.IsComposite():
		return f.convertRecord(value, to.Type)
	}
	env := &f.context.Env
	key := conversion{env.Catalog, from.OID, to.Type.OID, to.Domain, to.Typmod}
	scalar := f.conversions[key]
	if scalar == nil {
		if to.Domain != 0 && env.Catalog.Object(to.Domain) == nil {
			fail(pgerrcode.UndefinedObject, "type with OID %d does not exist", to.Domain)
		}
		if f.conversions == nil || len(f.conversions) >= maxConversions {
			f.conversions = map[conversion]*exec.Scalar{}
		}
		scalar = pgerr.Must(exec.CompileScalar(pgerr.Must(bind.Assignment(env, from, to))))
		f.conversions[key] = scalar
	}
	f.operand[0] = value
	return f.context.Evaluator.Eval(scalar, env, f.operand[:])
}

// convertRecord converts a record field by field. Fields that it lacks are NULL,
// and those that are left over are dropped.
func (f *frame) convertRecord(value types.Value, to *types.Type) types.Value {
	from := value.Record()
	if to == types.AnyRecord || sameFields(from.Type, to) {
		return value
	}
	values := make([]types.Value, len(to.Fields))
	for i, field := range to.Fields {
		if i < len(from.Values) {
			t := from.Type.Fields[i].Type
			if t == types.Unknown { // A literal inside a row is text by now.
				t = types.Text
			}
			values[i] = f.convert(from.Values[i], t, field)
		} else {
			values[i] = f.convert(types.Null, field.Type, field)
		}
	}
	return types.NewRecord(to, values)
}
