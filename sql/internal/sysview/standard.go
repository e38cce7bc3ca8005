package sysview

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// The files named standard* hold information_schema, the SQL standard's view of
// the catalog. It lists only what the current role owns or has a privilege on.

func addStandard[Row any](r *fn.Registry, view string, list func(*fn.Env) ([]Row, error)) {
	addView(r, catalog.InformationSchemaID, view, derived(list))
}

// addStandardOfTables is addStandard for a view that tools ask about one table at a time.
func addStandardOfTables[Row any](r *fn.Registry, view string, list func(*fn.Env, []catalog.Object) ([]Row, error)) {
	addView(r, catalog.InformationSchemaID, view, keyed(derived, list, keys{"table_name": byName}))
}

func registerStandardTables(r *fn.Registry) {
	addStandard(r, "information_schema_catalog_name", func(env *fn.Env) ([]struct{ CatalogName name }, error) {
		return []struct{ CatalogName name }{{databaseName(env)}}, nil
	})
	addStandard(r, "schemata", schemataRows)
	addStandardOfTables(r, "tables", standardTableRows)
	addStandard(r, "views", standardViewRows)
	addStandardOfTables(r, "columns", standardColumnRows)
	addStandard(r, "sequences", standardSequenceRows)
	addStandard(r, "view_table_usage", viewTableUsageRows)
	addStandard(r, "view_column_usage", viewColumnUsageRows)
}

// qualified is the three columns with which the standard names an object.
type qualified struct{ Catalog, Schema, Name name }

func qualify(env *fn.Env, o catalog.Object) qualified {
	return qualified{databaseName(env), schemaName(env.Catalog, o), name(o.Header().Name)}
}

func owns(env *fn.Env, o catalog.Object) bool { return env.Catalog.HasRole(env.User, o.Header().Owner) }

// mayUse reports whether the current role owns o, or has a privilege on it or on one column.
func mayUse(env *fn.Env, o catalog.Object, column int) bool {
	if owns(env, o) {
		return true
	}
	held, _ := env.Catalog.Allowed(env.User, o, column)
	return held != 0
}

// usableRelations returns the tables and views of which the current role may use any part.
func usableRelations(env *fn.Env, objects []catalog.Object, kinds ...char) []catalog.Object {
	return slices.DeleteFunc(relationsAmong(objects, kinds...), func(o catalog.Object) bool {
		return !mayUse(env, o, 0) && !slices.ContainsFunc(o.Header().Grants, func(g catalog.Grant) bool { return mayUse(env, o, g.Column) })
	})
}

type standardSchema struct {
	CatalogName, SchemaName, SchemaOwner name
	DefaultCharacterSet                  qualified
	SQLPath                              varchar
}

func schemataRows(env *fn.Env) (rows []standardSchema, _ error) {
	for s := range catalog.All[*catalog.Schema](env.Catalog) {
		if mayUse(env, s, 0) {
			rows = append(rows, standardSchema{CatalogName: databaseName(env), SchemaName: name(s.Name), SchemaOwner: roleName(env.Catalog, s.Owner)})
		}
	}
	return rows, nil
}

type standardTable struct {
	Table                     qualified
	TableType                 varchar
	SelfReferencingColumnName name
	ReferenceGeneration       varchar
	UserDefinedType           qualified
	IsInsertableInto, IsTyped yesOrNo
	CommitAction              varchar
}

func standardTableRows(env *fn.Env, objects []catalog.Object) ([]standardTable, error) {
	return lists.Map(usableRelations(env, objects, kindTable, kindView), func(o catalog.Object) standardTable {
		return standardTable{
			Table: qualify(env, o), TableType: choose[varchar](kindOf(o) == kindView, "VIEW", "BASE TABLE"),
			IsInsertableInto: yesOrNo(isUpdatable(env, o)),
		}
	}), nil
}

type standardView struct {
	Table                                                           qualified
	ViewDefinition, CheckOption                                     varchar
	IsUpdatable, IsInsertableInto                                   yesOrNo
	IsTriggerUpdatable, IsTriggerDeletable, IsTriggerInsertableInto yesOrNo
}

func standardViewRows(env *fn.Env) (rows []standardView, _ error) {
	for _, o := range usableRelations(env, allObjects(env), kindView) {
		text, err := viewText(definitionPrinter(env, false), o)
		if err != nil {
			return nil, err
		}
		updatable := yesOrNo(isUpdatable(env, o))
		row := standardView{
			Table: qualify(env, o), ViewDefinition: varchar(when(owns(env, o), text)), CheckOption: "NONE",
			IsUpdatable: updatable, IsInsertableInto: updatable,
		}
		if v, ok := o.(*catalog.View); ok && v.CheckOption != "" {
			row.CheckOption = varchar(strings.ToUpper(v.CheckOption))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

type standardColumn struct {
	Table           qualified
	ColumnName      name
	OrdinalPosition int32
	ColumnDefault   varchar
	IsNullable      yesOrNo
	characterFacts
	numberFacts
	CharacterSet, Collation, Domain, UDT qualified
	descriptor
	IsSelfReferencing, IsIdentity yesOrNo
	Identity                      standardIdentity
	IsGenerated                   varchar
	GenerationExpression          varchar
	IsUpdatable                   yesOrNo
}

type standardIdentity struct {
	Generation, Start, Increment, Maximum, Minimum varchar
	Cycle                                          yesOrNo
}

func standardColumnRows(env *fn.Env, objects []catalog.Object) (rows []standardColumn, _ error) {
	for _, o := range relationsAmong(objects, kindTable, kindView) {
		updatable := updatableColumns(env, o)
		for number, c := range liveColumns(o) {
			if !mayUse(env, o, number) {
				continue
			}
			row, err := standardColumnRow(env, o, number, c)
			if err != nil {
				return nil, err
			}
			row.IsUpdatable = yesOrNo(updatable(number))
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func standardColumnRow(env *fn.Env, o catalog.Object, number int, c catalog.Column) (standardColumn, error) {
	row := standardColumn{
		Table: qualify(env, o), ColumnName: name(c.Name), OrdinalPosition: int32(number), IsNullable: yesOrNo(!c.NotNull),
		descriptor: descriptor{DTDIdentifier: name(strconv.Itoa(number))}, IsIdentity: c.Identity != "", IsGenerated: "NEVER",
	}
	base := c.Type
	if d := catalog.Get[*catalog.Domain](env.Catalog, base.Domain); d != nil {
		base, row.Domain, row.IsNullable = d.Type, qualify(env, d), yesOrNo(!c.NotNull && !d.NotNull)
	}
	row.characterFacts, row.numberFacts, row.UDT = describeType(env, base)
	if base.Type() == types.Name {
		row.Collation = qualified{databaseName(env), "pg_catalog", "C"}
	}
	if s := catalog.Get[*catalog.Sequence](env.Catalog, c.Sequence); s != nil {
		generation := choose[varchar](c.Identity == catalog.IdentityAlways, "ALWAYS", "BY DEFAULT")
		row.Identity = standardIdentity{generation, decimal(s.Start), decimal(s.Increment), decimal(s.Max), decimal(s.Min), yesOrNo(s.Cycle)}
	}
	table, _ := o.(*catalog.Table)
	text, err := columnExpression(c).print(env, table, false)
	if c.Generated != nil {
		row.IsGenerated, row.GenerationExpression = "ALWAYS", varchar(text)
	} else {
		row.ColumnDefault = varchar(text)
	}
	return row, err
}

func decimal(n int64) varchar { return varchar(strconv.FormatInt(n, 10)) }

type standardSequence struct {
	Sequence                                              qualified
	DataType                                              varchar
	NumericPrecision, NumericPrecisionRadix, NumericScale int32
	StartValue, MinimumValue, MaximumValue, Increment     varchar
	CycleOption                                           yesOrNo
}

func standardSequenceRows(env *fn.Env) (rows []standardSequence, _ error) {
	for s := range catalog.All[*catalog.Sequence](env.Catalog) {
		if mayUse(env, s, 0) && !isIdentity(env.Catalog, s) {
			rows = append(rows, standardSequence{
				qualify(env, s), "bigint", 64, 2, 0, decimal(s.Start), decimal(s.Min), decimal(s.Max), decimal(s.Increment), yesOrNo(s.Cycle),
			})
		}
	}
	return rows, nil
}

type viewTableUsage struct{ View, Table qualified }

type viewColumnUsage struct {
	viewTableUsage
	ColumnName name
}

// viewUses lists the columns that views read, and with no name the relations.
func viewUses(env *fn.Env) (uses []viewColumnUsage) {
	for v := range catalog.All[*catalog.View](env.Catalog) {
		for _, ref := range v.Query.Uses {
			o := env.Catalog.Object(ref.ID)
			if kind := kindOf(o); kind != kindTable && kind != kindView || !owns(env, o) {
				continue
			}
			pair := viewTableUsage{qualify(env, v), qualify(env, o)}
			uses = append(uses, viewColumnUsage{pair, ""})
			if ref.Column > 0 {
				uses = append(uses, viewColumnUsage{pair, name(resolve.Columns(o)[ref.Column-1].Name)})
			}
		}
	}
	seen := map[viewColumnUsage]int{}
	return slices.DeleteFunc(uses, func(u viewColumnUsage) bool { seen[u]++; return seen[u] > 1 })
}

func viewTableUsageRows(env *fn.Env) ([]viewTableUsage, error) {
	wholes := slices.DeleteFunc(viewUses(env), func(u viewColumnUsage) bool { return u.ColumnName != "" })
	return lists.Map(wholes, func(u viewColumnUsage) viewTableUsage { return u.viewTableUsage }), nil
}

func viewColumnUsageRows(env *fn.Env) ([]viewColumnUsage, error) {
	return slices.DeleteFunc(viewUses(env), func(u viewColumnUsage) bool { return u.ColumnName == "" }), nil
}
