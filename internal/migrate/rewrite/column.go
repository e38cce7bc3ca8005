package rewrite

import (
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// columnRules are those that one column's definition can break by itself. Nil
// stands for a type that does not exist.
var columnRules = []*rules.Rule{
	nil, rules.Serial, rules.Datatype, rules.KeyDatatype, rules.DeclaredSize, rules.Collate, rules.Compression,
	rules.IdentityType, rules.IdentityCache, rules.CacheSize,
}

const cacheNote = "CACHE 1 hands out the ids in order. CACHE 65536 is faster under many writers, but each connection then takes " +
	"a block of ids for itself, so they have large gaps, and a later row may get a lower id."

// cacheChange describes the CACHE 1 that a sequence gets for breaking a rule. One that gives no size has that on PostgreSQL too.
func cacheChange(rule *rules.Rule, statements ...Statement) Rewrite {
	if rule == rules.CacheSize {
		return changed("The sequence's cache becomes 1, since DSQL has no size between that and 65536.", cacheNote, statements...)
	}
	return Rewrite{Statements: statements, Note: cacheNote}
}

// mendColumn mends the one column that an error is about, so that each of a
// table's bad columns gets an error of its own.
func (r *Rewriter) mendColumn(stmt Statement, e *pgconn.PgError) Rewrite {
	rule := rules.ByID(e.Routine)
	if !slices.Contains(columnRules, rule) || stmt.Node.GetCreateStmt() == nil && stmt.Node.GetAlterTableStmt() == nil {
		return manual("")
	}
	column := r.columnAtFault(stmt, e)
	if column == nil {
		return manual("")
	}
	location := int(column.TypeName.Location)
	rewrite := exact(stmt)
	switch rule {
	case rules.Serial:
		makeIdentity(column)
		rewrite = changed(serialSummary, "Make the columns that refer to this one bigint too.", stmt)
	case rules.IdentityType:
		column.TypeName = bigint()
		rewrite = changed(identitySummary, "Make the columns that refer to this one bigint too.", stmt)
	case rules.IdentityCache, rules.CacheSize:
		setCacheOne(column)
		rewrite = cacheChange(rule, stmt)
	case rules.Compression:
		column.Compression = ""
	case rules.Collate:
		if !isCCollation(column.CollClause.Collname) {
			rewrite = changed(noCollation, byteOrder, stmt)
		}
		column.CollClause = nil
	case rules.DeclaredSize:
		if varcharLength(column) > 0 {
			rewrite.then(makeCheckedText(column, ""))
			break
		}
		column.TypeName = typeName("text")
		rewrite = changed("The column becomes text.", "Its length is then not checked, and trailing spaces count.", stmt)
	default:
		standInAsText(column, stmt)
		rewrite = manual("", stmt)
		rewrite.Summary = "Until then the column is text."
	}
	rewrite.Column, rewrite.Location = column.Colname, max(location, 0)
	return rewrite
}

// columnAtFault finds the first column that meets the same error in a table of
// its own. The error itself names neither the column nor, mostly, its place.
func (r *Rewriter) columnAtFault(stmt Statement, e *pgconn.PgError) *pg.ColumnDef {
	for _, column := range parse.Find[*pg.ColumnDef](stmt.Node) {
		if column.TypeName == nil {
			continue
		}
		breaks, isPlain := plainlyBreaks(column, rules.ByID(e.Routine))
		if breaks {
			return column
		}
		if isPlain {
			continue
		}
		alone := proto.CloneOf(column)
		alone.Constraints = slices.DeleteFunc(alone.Constraints, func(c *pg.Node) bool {
			return c.GetConstraint().Contype != pg.ConstrType_CONSTR_IDENTITY
		})
		if rules.ByID(e.Routine) == rules.KeyDatatype && isInKey(column, stmt) {
			alone.Constraints = append(alone.Constraints, constraintNode(&pg.Constraint{Contype: pg.ConstrType_CONSTR_PRIMARY}))
		}
		trial := statementf("CREATE TABLE public.%s ()", spareName)
		trial.Node.GetCreateStmt().TableElts = []*pg.Node{{Node: &pg.Node_ColumnDef{ColumnDef: alone}}}
		if _, again := r.db.Try(trial); again != nil && again.Message == e.Message {
			return column
		}
	}
	return nil
}

// plainlyBreaks tells from a column's tree, where that is plain, whether it breaks a
// rule. That spares a trial for each column.
func plainlyBreaks(column *pg.ColumnDef, rule *rules.Rule) (breaks, isPlain bool) {
	switch rule {
	case rules.Serial:
		return isSerial(column), true
	case rules.Collate:
		return column.CollClause != nil, true
	case rules.Compression:
		return column.Compression != "", true
	case rules.IdentityType, rules.IdentityCache, rules.CacheSize:
		return false, constraintOf(column, pg.ConstrType_CONSTR_IDENTITY) == nil
	case rules.Datatype, nil:
		return false, column.TypeName.ArrayBounds == nil && slices.Contains(commonTypes, typeOf(column))
	}
	return false, false
}

// commonTypes are some of those that DSQL takes in a column.
var commonTypes = []string{"int2", "int4", "int8", "bool", "text", "varchar", "numeric", "date", "timestamp", "timestamptz", "uuid", "jsonb"}

const (
	serialSummary   = "The serial column becomes a bigint identity."
	identitySummary = "The identity column becomes a bigint."
	widerNote       = "Clients then read 64-bit integers."
)

func isSerial(column *pg.ColumnDef) bool {
	serials := []string{"smallserial", "serial", "bigserial", "serial2", "serial4", "serial8"}
	return slices.Contains(serials, typeOf(column)) && column.TypeName.ArrayBounds == nil
}

func makeIdentity(column *pg.ColumnDef) {
	column.TypeName = bigint()
	column.Constraints = slices.Insert(column.Constraints, 0, constraintNode(newIdentity()))
}

func newIdentity() *pg.Constraint {
	return &pg.Constraint{Contype: pg.ConstrType_CONSTR_IDENTITY, GeneratedWhen: "d", Options: withCacheOne(nil)}
}

// constraintOf returns a column's first constraint of a kind, or nil.
func constraintOf(column *pg.ColumnDef, kind pg.ConstrType) *pg.Constraint {
	for _, node := range column.Constraints {
		if c := node.GetConstraint(); c.Contype == kind {
			return c
		}
	}
	return nil
}

// addNotNull declares a column NOT NULL, unless it is.
func addNotNull(column *pg.ColumnDef) {
	if constraintOf(column, pg.ConstrType_CONSTR_NOTNULL) == nil {
		column.Constraints = append(column.Constraints, constraintNode(&pg.Constraint{Contype: pg.ConstrType_CONSTR_NOTNULL}))
	}
}

// standInAsText makes a column text, and drops the expressions that were written
// for its own type.
func standInAsText(column *pg.ColumnDef, stmt Statement) {
	column.TypeName = typeName("text")
	if constraintOf(column, pg.ConstrType_CONSTR_GENERATED) != nil {
		column.Constraints = nil
	}
	column.Constraints = withoutConstraints(column.Constraints, pg.ConstrType_CONSTR_CHECK)
	if create := stmt.Node.GetCreateStmt(); create != nil {
		create.TableElts = slices.DeleteFunc(create.TableElts, func(element *pg.Node) bool {
			return slices.ContainsFunc(parse.Find[*pg.ColumnRef](element.GetConstraint()), func(ref *pg.ColumnRef) bool {
				return slices.Contains(parse.Strings(ref.Fields), column.Colname)
			})
		})
	}
}

// typeOf returns the last part of the name of a column's type, as in "varchar".
func typeOf(column *pg.ColumnDef) string {
	return parse.LastName(column.TypeName.GetNames())
}

func typeName(parts ...string) *pg.TypeName {
	name := &pg.TypeName{Typemod: -1}
	for _, part := range parts {
		name.Names = append(name.Names, pg.MakeStrNode(part))
	}
	return name
}

func bigint() *pg.TypeName { return typeName("pg_catalog", "int8") }

// setCacheOne gives CACHE 1 to the identities in a tree.
func setCacheOne(tree proto.Message) {
	for _, c := range parse.Find[*pg.Constraint](tree) {
		if c.Contype == pg.ConstrType_CONSTR_IDENTITY {
			c.Options = withCacheOne(c.Options)
		}
	}
}

func withCacheOne(options []*pg.Node) []*pg.Node {
	return append(withoutOption(options, "cache"), pg.MakeSimpleDefElemNode("cache", pg.MakeIntNode(1), -1))
}

func withoutOption(options []*pg.Node, name string) []*pg.Node {
	return slices.DeleteFunc(options, func(o *pg.Node) bool { return o.GetDefElem().GetDefname() == name })
}
