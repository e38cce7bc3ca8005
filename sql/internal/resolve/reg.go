package resolve

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Names returns what reads and prints the reg* types. It follows env as it changes.
func Names(env *fn.Env) types.Names { return regNames{env} }

type regNames struct{ env *fn.Env }

func (r regNames) Lookup(reg catalog.OID, text string) (catalog.OID, error) {
	switch reg {
	case types.RegType.OID:
		ref, err := r.parseType(text)
		if err != nil {
			return 0, err
		}
		return TypeID(r.env.Catalog, ref), nil
	case types.RegProcedure.OID:
		return r.procedure(text)
	case types.RegNamespace.OID, types.RegRole.OID:
		return r.global(reg, text)
	}
	name, err := r.parseName(text)
	if err != nil {
		return 0, err
	}
	if reg == types.RegProc.OID {
		return r.function(name, text)
	}
	if o := FindRelation(r.env, name); o != nil {
		return o.Header().ID, nil
	}
	return 0, noRelation(name)
}

func (r regNames) parseName(text string) (Name, error) {
	parts, err := parse.QualifiedName(text)
	if err != nil {
		return Name{}, err
	}
	name, err := Dotted(r.env, parts)
	if err != nil {
		return Name{}, err
	}
	return name, MayLookIn(r.env, name.Schema)
}

func (r regNames) parseType(text string) (catalog.TypeRef, error) {
	t, err := parse.TypeName(text)
	if err != nil {
		return catalog.TypeRef{}, err
	}
	t.Location = -1
	return Type(r.env, t)
}

func (r regNames) global(reg catalog.OID, text string) (catalog.OID, error) {
	parts, err := parse.QualifiedName(text)
	switch {
	case err != nil:
		return 0, err
	case len(parts) != 1:
		return 0, pgerr.New(pgerrcode.InvalidName, "invalid name syntax")
	case reg == types.RegNamespace.OID:
		s, err := Schema(r.env, parts[0])
		if err != nil {
			return 0, err
		}
		return s.ID, nil
	}
	if role := catalog.Find[*catalog.Role](r.env.Catalog, 0, parts[0]); role != nil {
		return role.ID, nil
	}
	return 0, pgerr.New(pgerrcode.UndefinedObject, `role "%s" does not exist`, parts[0])
}

// signature is what names a function, built in or the user's.
type signature struct {
	catalog.Meta
	inputs []catalog.TypeRef
}

func builtinSignature(f *fn.Func) signature {
	s := signature{Meta: catalog.Meta{ID: f.ID, Schema: f.Schema, Name: f.Name}}
	for _, t := range f.Args {
		s.inputs = append(s.inputs, catalog.TypeOf(t, types.NoTypmod))
	}
	return s
}

func (r regNames) signatures(name Name) (found []signature) {
	for schema := range Schemas(r.env, name.Schema) {
		for _, f := range r.env.Registry.Funcs(name.Name) {
			if f.Schema == schema {
				found = append(found, builtinSignature(f))
			}
		}
		for f := range catalog.Named[*catalog.Function](r.env.Catalog, schema, name.Name) {
			found = append(found, signature{f.Meta, InputTypes(f)})
		}
	}
	return found
}

func (r regNames) function(name Name, text string) (catalog.OID, error) {
	switch found := r.signatures(name); len(found) {
	case 0:
		return 0, noFunction(text)
	case 1:
		return found[0].ID, nil
	}
	return 0, pgerr.New(pgerrcode.AmbiguousFunction, `more than one function named "%s"`, text)
}

func noFunction(text string) error {
	return pgerr.New(pgerrcode.UndefinedFunction, `function "%s" does not exist`, text)
}

// procedure looks up name(type, ...).
func (r regNames) procedure(text string) (catalog.OID, error) {
	head, rest, opened := strings.Cut(text, "(")
	list, closed := strings.CutSuffix(strings.TrimSpace(rest), ")")
	if !opened {
		return 0, pgerr.New(pgerrcode.InvalidTextRepresentation, "expected a left parenthesis")
	} else if !closed {
		return 0, pgerr.New(pgerrcode.InvalidTextRepresentation, "expected a right parenthesis")
	}
	name, err := r.parseName(head)
	if err != nil {
		return 0, err
	}
	var inputs []catalog.TypeRef
	depth := 0
	for arg := range strings.FieldsFuncSeq(strings.TrimSpace(list), func(c rune) bool {
		depth += strings.Count(string(c), "(") - strings.Count(string(c), ")")
		return c == ',' && depth == 0
	}) {
		ref, err := r.parseType(arg)
		if err != nil {
			return 0, err
		}
		ref.Typmod = types.NoTypmod
		inputs = append(inputs, ref)
	}
	for _, s := range r.signatures(name) {
		if slices.Equal(s.inputs, inputs) {
			return s.ID, nil
		}
	}
	return 0, noFunction(text)
}

func (r regNames) Name(reg, id catalog.OID) (string, bool) {
	switch reg {
	case types.RegType.OID:
		if ref, ok := TypeByID(r.env.Catalog, id); ok {
			return TypeName(r.env, ref), true
		}
		return "", false
	case types.RegProc.OID, types.RegProcedure.OID:
		return r.functionName(id, reg == types.RegProcedure.OID)
	}
	switch o := Object(r.env, id).(type) {
	case *catalog.Schema:
		return parse.QuoteIdent(o.Name), reg == types.RegNamespace.OID
	case *catalog.Role:
		return parse.QuoteIdent(o.Name), reg == types.RegRole.OID
	case *catalog.Table, *catalog.View, *catalog.Index, *catalog.Sequence, *fn.SystemTable:
		return ShortName(r.env, o), reg == types.RegClass.OID
	}
	return "", false
}

func (r regNames) signatureOf(id catalog.OID) (signature, bool) {
	if f := catalog.Get[*catalog.Function](r.env.Catalog, id); f != nil {
		return signature{f.Meta, InputTypes(f)}, true
	}
	for f := range r.env.Registry.AllFuncs() {
		if f.ID == id {
			return builtinSignature(f), true
		}
	}
	return signature{}, false
}

func (r regNames) functionName(id catalog.OID, withInputs bool) (string, bool) {
	s, ok := r.signatureOf(id)
	if !ok {
		return "", false
	}
	found := r.signatures(Name{Name: s.Name})
	if withInputs {
		found = slices.DeleteFunc(found, func(o signature) bool { return !slices.Equal(o.inputs, s.inputs) })
		found = found[:min(len(found), 1)]
	}
	name := QualifiedName(r.env.Catalog, &s.Meta)
	if len(found) == 1 && found[0].ID == id {
		name = parse.QuoteIdent(s.Name)
	}
	if !withInputs {
		return name, true
	}
	inputs := make([]string, len(s.inputs))
	for i, ref := range s.inputs {
		inputs[i] = TypeName(r.env, ref)
	}
	return name + "(" + strings.Join(inputs, ",") + ")", true
}
