package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func withArticle(kind string) string {
	if kind == "index" {
		return "an index"
	}
	return "a " + kind
}

func isRelationKind(kind pg.ObjectType) bool {
	return kind == pg.ObjectType_OBJECT_TABLE || kind == pg.ObjectType_OBJECT_INDEX ||
		kind == pg.ObjectType_OBJECT_VIEW || kind == pg.ObjectType_OBJECT_SEQUENCE
}

// wantKind fails unless the relation o is of that kind.
func wantKind(o catalog.Object, kind pg.ObjectType) error {
	if want := strings.ToLower(keywords[kind]); resolve.Kind(o) != want {
		return pgerr.New(pgerrcode.WrongObjectType, `"%s" is not %s`, o.Header().Name, withArticle(want))
	}
	return nil
}

// relation returns the user's relation that a statement is about to change.
func (c *change) relation(rv *pg.RangeVar) (catalog.Object, error) {
	return c.owned(c.anyRelation(rv))
}

// anyRelation returns a user's relation, whoever owns it.
func (c *change) anyRelation(rv *pg.RangeVar) (catalog.Object, error) {
	rv.Location = -1
	name, err := resolve.RelationName(c.env, rv)
	if err == nil && name.Schema != "" {
		_, err = resolve.Schema(c.env, name.Schema)
	}
	if err != nil {
		return nil, err
	}
	o, err := resolve.Relation(c.env, rv)
	if _, ok := o.(*fn.SystemTable); ok {
		return nil, notOwner(o)
	}
	return o, err
}

func notOwner(o catalog.Object) error {
	kind := resolve.Kind(o)
	if f, ok := o.(*catalog.Function); ok {
		kind = routineWord(f.Procedure)
	}
	return denied("must be owner of %s %s", kind, o.Header().Name)
}

// alteredRelation returns the relation of an ALTER statement, or nil if that is
// missing and may be. ALTER TABLE takes a relation of any kind.
func (c *change) alteredRelation(rv *pg.RangeVar, kind pg.ObjectType, missingOK bool) (catalog.Object, error) {
	name, err := resolve.RelationName(c.env, rv)
	if err == nil && missingOK && resolve.FindRelation(c.env, name) == nil {
		return nil, c.skipIf(true, pgerr.New(pgerrcode.UndefinedTable, `relation "%s" does not exist`, rv.Relname))
	}
	o, err := c.relation(rv)
	if err == nil && kind != pg.ObjectType_OBJECT_TABLE {
		err = wantKind(o, kind)
	}
	return o, err
}

func (c *change) dottedRelation(parts []*pg.Node) (catalog.Object, error) {
	name, err := resolve.Dotted(c.env, parse.Strings(parts))
	if err != nil {
		return nil, err
	}
	return c.anyRelation(&pg.RangeVar{Schemaname: name.Schema, Relname: name.Name})
}

// object returns what a node names, in the form that the grammar gives to that kind.
func (c *change) object(kind pg.ObjectType, node *pg.Node) (catalog.Object, error) {
	switch kind {
	case pg.ObjectType_OBJECT_SCHEMA:
		return resolve.Schema(c.env, node.GetString_().GetSval())
	case pg.ObjectType_OBJECT_ROLE:
		return c.role(roleNamed(node.GetString_().GetSval()))
	case pg.ObjectType_OBJECT_DOMAIN:
		return c.domain(cmp.Or(node.GetTypeName(), &pg.TypeName{Names: node.GetList().GetItems()}))
	case pg.ObjectType_OBJECT_STATISTIC_EXT:
		return c.statisticsObject(node.GetList().GetItems())
	case pg.ObjectType_OBJECT_FUNCTION, pg.ObjectType_OBJECT_PROCEDURE, pg.ObjectType_OBJECT_ROUTINE:
		return c.routine(kind, node.GetObjectWithArgs())
	}
	o, err := c.dottedRelation(node.GetList().GetItems())
	if err != nil {
		return nil, err
	}
	return o, wantKind(o, kind)
}

func (c *change) role(spec *pg.RoleSpec) (*catalog.Role, error) {
	c.txn.Use(catalog.RolesScope)
	switch spec.Roletype {
	case pg.RoleSpecType_ROLESPEC_CURRENT_ROLE, pg.RoleSpecType_ROLESPEC_CURRENT_USER:
		return c.sessionRole(c.env.User)
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		return c.sessionRole(c.env.Session.Identity().SessionUser)
	}
	return resolve.Role(c.env.Catalog, cmp.Or(spec.Rolename, "public"))
}

func (c *change) domain(name *pg.TypeName) (*catalog.Domain, error) {
	name.Location = -1
	ref, err := resolve.Type(c.env, name)
	if err != nil {
		return nil, err
	}
	if ref.Domain == 0 || resolve.IsDomainArray(c.env.Catalog, ref) {
		return nil, pgerr.New(pgerrcode.WrongObjectType, `"%s%s" is not a domain`, dotted(name.Names), strings.Repeat("[]", min(len(name.ArrayBounds), 1)))
	}
	return catalog.Get[*catalog.Domain](c.env.Catalog, ref.Domain), nil
}

func dotted(parts []*pg.Node) string { return strings.Join(parse.Strings(parts), ".") }

// searchedName reads a name whose schema, if it has one, must exist and be usable.
func (c *change) searchedName(parts []*pg.Node) (resolve.Name, error) {
	name, err := resolve.Searched(c.env, parse.Strings(parts))
	if err == nil && name.Schema != "" {
		_, err = resolve.Schema(c.env, name.Schema)
	}
	return name, err
}

func (c *change) statisticsObject(parts []*pg.Node) (*catalog.Statistics, error) {
	name, err := c.searchedName(parts)
	if err != nil {
		return nil, err
	}
	for schema := range resolve.Schemas(c.env, name.Schema) {
		if found := catalog.Find[*catalog.Statistics](c.env.Catalog, schema, name.Name); found != nil {
			return found, nil
		}
	}
	return nil, pgerr.New(pgerrcode.UndefinedObject, `statistics object "%s" does not exist`, dotted(parts))
}

func routineWord(procedure bool) string {
	if procedure {
		return "procedure"
	}
	return "function"
}

func (c *change) routine(kind pg.ObjectType, name *pg.ObjectWithArgs) (*catalog.Function, error) {
	searched, err := c.searchedName(name.Objname)
	if err != nil {
		return nil, err
	}
	found := resolve.Routines(c.env, searched)
	procedure := kind == pg.ObjectType_OBJECT_PROCEDURE
	wrongKind := func(f *catalog.Function) bool {
		return kind != pg.ObjectType_OBJECT_ROUTINE && f.Procedure != procedure
	}
	if name.ArgsUnspecified {
		return onlyRoutine(slices.DeleteFunc(found, wrongKind), kind, dotted(name.Objname))
	}
	args, err := c.argumentTypes(name.Objargs)
	if err != nil {
		return nil, err
	}
	written := dotted(name.Objname) + "(" + resolve.TypeNames(c.env, args, ", ") + ")"
	// Where no parameter has its mode, a procedure may be named with its outputs too.
	hasModes := slices.ContainsFunc(name.Objfuncargs, func(arg *pg.Node) bool {
		return arg.GetFunctionParameter().Mode != pg.FunctionParameterMode_FUNC_PARAM_DEFAULT
	})
	byInputs := slices.IndexFunc(found, func(f *catalog.Function) bool { return slices.Equal(resolve.InputTypes(f), args) })
	byAll := slices.IndexFunc(found, func(f *catalog.Function) bool {
		return f.Procedure && !wrongKind(f) && !hasModes && len(resolve.InputTypes(f)) < len(args) &&
			slices.EqualFunc(f.Params, args, func(p catalog.Param, arg catalog.TypeRef) bool { return p.Type.Unmodified() == arg })
	})
	switch i := max(byInputs, byAll); {
	case i < 0:
		return nil, pgerr.New(pgerrcode.UndefinedFunction, "%s %s does not exist", routineWord(procedure), written)
	case byInputs >= 0 && byAll >= 0:
		return onlyRoutine(found, kind, dotted(name.Objname))
	case wrongKind(found[i]):
		return nil, pgerr.New(pgerrcode.WrongObjectType, "%s is not a %s", written, routineWord(procedure))
	default:
		return found[i], nil
	}
}

func onlyRoutine(found []*catalog.Function, kind pg.ObjectType, name string) (*catalog.Function, error) {
	switch word := strings.ToLower(keywords[kind]); len(found) {
	case 0:
		return nil, pgerr.New(pgerrcode.UndefinedFunction, `could not find a %s named "%s"`, routineWord(word == "procedure"), name)
	case 1:
		return found[0], nil
	default:
		return nil, pgerr.New(pgerrcode.AmbiguousFunction, `%s name "%s" is not unique`, word, name).
			WithHint("Specify the argument list to select the %s unambiguously.", word)
	}
}

func (c *change) argumentTypes(names []*pg.Node) (args []catalog.TypeRef, err error) {
	for _, name := range names {
		ref, err := resolve.KnownType(c.env, name.GetTypeName())
		if err != nil {
			return nil, pgerr.From(err).At(-1)
		}
		args = append(args, ref.Unmodified())
	}
	return args, nil
}

// followers returns the indexes and sequences that share a table's schema and owner.
func (c *change) followers(id catalog.OID) (found []catalog.Object) {
	for o := range catalog.Dependents[catalog.Object](c.env.Catalog, id) {
		if x, ok := o.(*catalog.Index); ok && x.Table == id || resolve.Kind(o) == "sequence" {
			found = append(found, o)
		}
	}
	return found
}
