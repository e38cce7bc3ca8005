package rehearse

import (
	"slices"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// mend takes what a rule refuses out of a tree, where little else changes by it.
func mend(tree *pg.Node, text string, e *pgconn.PgError) {
	switch e.Routine {
	case "drop-index-concurrently":
		tree.GetDropStmt().Concurrent = false
	case "temporary-object":
		if view := tree.GetViewStmt(); view != nil {
			view.View.Relpersistence = "p"
		}
	case "sequence-type":
		if create := tree.GetCreateSeqStmt(); create != nil {
			create.Options = withoutOption(create.Options, "as")
		}
	case "sequence-cache", "identity-cache", "cache-size":
		if create := tree.GetCreateSeqStmt(); create != nil {
			create.Options = cacheOne(create.Options)
		}
		for _, c := range parse.Find[*pg.Constraint](tree) {
			if c.Contype == pg.ConstrType_CONSTR_IDENTITY {
				c.Options = cacheOne(c.Options)
			}
		}
	default:
		if create := tree.GetCreateStmt(); create != nil {
			mendTable(create, e.Routine)
		}
		for _, c := range parse.Find[*pg.Constraint](tree) {
			mendKey(c, e.Routine)
		}
		for _, column := range parse.Find[*pg.ColumnDef](tree) {
			if column.TypeName != nil {
				mendColumn(column, text, e)
			}
		}
	}
}

func mendColumn(column *pg.ColumnDef, text string, e *pgconn.PgError) {
	name := column.TypeName.Names[len(column.TypeName.Names)-1].GetString_().GetSval()
	at := int(column.TypeName.Location)
	blamed := at >= 0 && at <= len(text) && utf8.RuneCountInString(text[:at])+1 == int(e.Position)
	identity := slices.ContainsFunc(column.Constraints, func(c *pg.Node) bool {
		return c.GetConstraint().GetContype() == pg.ConstrType_CONSTR_IDENTITY
	})
	switch rule := e.Routine; {
	case rule == "serial" && slices.Contains([]string{"serial", "bigserial", "smallserial", "serial2", "serial4", "serial8"}, name):
		column.TypeName = typeName("int8")
		column.Constraints = append(column.Constraints, &pg.Node{Node: &pg.Node_Constraint{Constraint: &pg.Constraint{
			Contype: pg.ConstrType_CONSTR_IDENTITY, GeneratedWhen: "d", Options: cacheOne(nil),
		}}})
	case rule == "identity-type" && identity:
		column.TypeName = typeName("int8")
	case (rule == "datatype" || rule == "declared-size" || e.Code == pgerrcode.UndefinedObject) && blamed, rule == "datatype" && len(column.TypeName.ArrayBounds) > 0:
		column.TypeName = typeName("text")
	case rule == "deferrable-key":
		column.Constraints = slices.DeleteFunc(column.Constraints, func(c *pg.Node) bool {
			kind := c.GetConstraint().Contype
			return kind == pg.ConstrType_CONSTR_ATTR_DEFERRABLE || kind == pg.ConstrType_CONSTR_ATTR_DEFERRED
		})
	case rule == "collate":
		column.CollClause = nil
	case rule == "compression":
		column.Compression = ""
	}
}

func typeName(name string) *pg.TypeName {
	return &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(name)}, Typemod: -1}
}

func cacheOne(options []*pg.Node) []*pg.Node {
	return append(withoutOption(options, "cache"), pg.MakeSimpleDefElemNode("cache", pg.MakeIntNode(1), -1))
}

// mendTable leaves an ordinary table. One that takes its columns from another
// stays refused.
func mendTable(create *pg.CreateStmt, rule string) {
	switch rule {
	case "temporary-table", "unlogged-table":
		create.Relation.Relpersistence, create.Oncommit = "p", pg.OnCommitAction_ONCOMMIT_NOOP
	case "partition":
		create.Partspec = nil
	case "table-clause":
		create.AccessMethod, create.Options, create.Tablespacename = "", nil, ""
	case "exclusion-constraint":
		create.TableElts = slices.DeleteFunc(create.TableElts, func(e *pg.Node) bool {
			return e.GetConstraint().GetContype() == pg.ConstrType_CONSTR_EXCLUSION
		})
	}
}

func mendKey(c *pg.Constraint, rule string) {
	switch {
	case c.Contype != pg.ConstrType_CONSTR_PRIMARY && c.Contype != pg.ConstrType_CONSTR_UNIQUE:
	case rule == "deferrable-key":
		c.Deferrable, c.Initdeferred = false, false
	case rule == "table-clause":
		c.Options, c.Indexspace = nil, ""
	}
}

func withoutOption(options []*pg.Node, name string) []*pg.Node {
	return slices.DeleteFunc(options, func(o *pg.Node) bool { return o.GetDefElem().GetDefname() == name })
}
