package resolve

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Names returns what reads and prints the reg* types. It follows env as it changes.
func Names(env *fn.Env) types.Names { return regNames{env} }

// WithCatalog returns a copy of env that looks names up in c, as do its reg* types.
func WithCatalog(env *fn.Env, c *catalog.Catalog) *fn.Env {
	copied, format := *env, *env.Format
	copied.Catalog, copied.Format = c, &format
	format.Names = Names(&copied)
	return &copied
}

type regNames struct{ env *fn.Env }

func (r regNames) Lookup(reg catalog.OID, text string) (catalog.OID, error) {
	switch reg {
	case types.RegType.OID:
		ref, err := r.parseType(text)
		if err != nil {
			return 0, err
		}
		return TypeID(r.env.Catalog, ref), nil
	case types.RegProc.OID:
		return r.routineByName(functionKind, text)
	case types.RegProcedure.OID:
		return r.procedure(text)
	case types.RegOper.OID:
		return r.routineByName(operatorKind, text)
	case types.RegOperator.OID:
		return r.operator(text)
	case types.RegNamespace.OID, types.RegRole.OID:
		return r.global(reg, text)
	}
	name, err := r.parseName(text)
	if err != nil {
		return 0, err
	}
	if reg == types.RegCollation.OID {
		return r.collation(name)
	}
	if _, isTextSearch := textSearchObjects[reg]; isTextSearch {
		return textSearchObject(reg, name)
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
	return Searched(r.env, parts)
}

func (r regNames) parseType(text string) (catalog.TypeRef, error) {
	t, err := parse.TypeName(text)
	if err != nil {
		return catalog.TypeRef{}, err
	}
	t.Location = -1
	return KnownType(r.env, t)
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
	return RoleID(r.env.Catalog, parts[0])
}

// Collations has the names of the collations. All of them sort as C does.
var Collations = map[catalog.OID]string{100: "default", 950: "C", 951: "POSIX"}

func (r regNames) collation(name Name) (catalog.OID, error) {
	for id, known := range Collations {
		if known == name.Name && (name.Schema == "" || name.Schema == "pg_catalog") {
			return id, nil
		}
	}
	return 0, pgerr.New(pgerrcode.UndefinedObject, `collation "%s" for encoding "UTF8" does not exist`, name)
}

func (r regNames) Name(reg, id catalog.OID) (string, bool) {
	switch reg {
	case types.RegType.OID:
		if ref, ok := KnownTypeByID(r.env.Catalog, id); ok {
			return TypeName(r.env, ref), true
		}
		return "", false
	case types.RegProc.OID, types.RegProcedure.OID:
		return r.functionName(id, reg == types.RegProcedure.OID)
	case types.RegOper.OID, types.RegOperator.OID:
		return r.operatorName(id, reg == types.RegOperator.OID)
	case types.RegConfig.OID, types.RegDictionary.OID:
		return fn.SimpleSearchName, id == textSearchObjects[reg]
	case types.RegCollation.OID:
		name, ok := Collations[id]
		return parse.QuoteIdent(name), ok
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
