package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

// standIns returns statements that leave the database much as a refused one was
// meant to, or none. They may be refused in turn, for another reason.
func standIns(s *step, e *pgconn.PgError) []string {
	if codeOf(e) != Refused || s.tree() == nil {
		return nil
	}
	tree := proto.CloneOf(s.tree())
	switch n := tree.Node.(type) {
	case *pg.Node_IndexStmt:
		if !slices.Contains([]string{"", "btree", "btree_index", "hash", "brin"}, n.IndexStmt.AccessMethod) {
			return nil // no ordered index serves the queries of a GIN or a GiST
		}
		if slices.Contains([]string{"sync-index", "index-concurrently", "index-method", "index-order", "index-opclass", "index-clause", "collate"}, e.Routine) {
			return []string{asyncIndex(n.IndexStmt)}
		}
		return nil
	case *pg.Node_CreateEnumStmt:
		return []string{"CREATE DOMAIN " + strings.Join(quoteAll(n.CreateEnumStmt.TypeName), ".") + " AS text"}
	case *pg.Node_CreateExtensionStmt:
		if n.CreateExtensionStmt.Extname != "uuid-ossp" {
			return nil
		}
		return []string{"CREATE OR REPLACE FUNCTION uuid_generate_v4() RETURNS uuid LANGUAGE sql AS 'SELECT gen_random_uuid()'"}
	case *pg.Node_TruncateStmt:
		var deletes []string
		for _, table := range n.TruncateStmt.Relations {
			deletes = append(deletes, "DELETE FROM "+nameOf(table.GetRangeVar()))
		}
		return deletes
	case *pg.Node_AlterTableStmt:
		if texts := alterStandIns(tree, e.Routine); texts != nil {
			return texts
		}
	}
	if mend(tree, s.Text, e); proto.Equal(tree, s.tree()) {
		return nil
	}
	return []string{deparse(tree)}
}

// asyncIndex prints a CREATE INDEX without the clauses that DSQL refuses.
func asyncIndex(x *pg.IndexStmt) string {
	x.Concurrent, x.AccessMethod, x.Options, x.TableSpace = false, "", nil, ""
	for _, node := range x.IndexParams {
		key := node.GetIndexElem()
		key.Ordering, key.Opclass, key.Opclassopts, key.Collation = pg.SortByDir_SORTBY_DEFAULT, nil, nil, nil
	}
	// The printer leaves a name unquoted, so the name is added here.
	head := "CREATE INDEX ASYNC "
	if x.Unique {
		head = "CREATE UNIQUE INDEX ASYNC "
	}
	if x.IfNotExists {
		head += "IF NOT EXISTS "
	}
	if x.Idxname != "" {
		head += quote(x.Idxname) + " "
	}
	x.Unique, x.IfNotExists, x.Idxname = false, false, ""
	return head + strings.TrimPrefix(deparse(&pg.Node{Node: &pg.Node_IndexStmt{IndexStmt: x}}), "CREATE INDEX ")
}

// mend takes what a rule refuses out of a tree, where little else changes by it.
func mend(tree *pg.Node, text string, e *pgconn.PgError) {
	switch e.Routine {
	case "drop-index-concurrently":
		tree.GetDropStmt().Concurrent = false
	case "temporary-table", "unlogged-table":
		if create := tree.GetCreateStmt(); create != nil {
			create.Relation.Relpersistence, create.Oncommit = "p", pg.OnCommitAction_ONCOMMIT_NOOP
		}
	case "sequence-cache", "identity-cache", "cache-size":
		if create := tree.GetCreateSeqStmt(); create != nil {
			create.Options = cacheOne(create.Options)
		}
		for _, c := range find[*pg.Constraint](tree) {
			if c.Contype == pg.ConstrType_CONSTR_IDENTITY {
				c.Options = cacheOne(c.Options)
			}
		}
	default:
		for _, column := range find[*pg.ColumnDef](tree) {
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
	case (rule == "datatype" || rule == "declared-size") && blamed, rule == "datatype" && len(column.TypeName.ArrayBounds) > 0:
		column.TypeName = typeName("text")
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
	options = slices.DeleteFunc(options, func(o *pg.Node) bool { return o.GetDefElem().GetDefname() == "cache" })
	return append(options, pg.MakeSimpleDefElemNode("cache", pg.MakeIntNode(1), -1))
}

// alterStandIns follows the hints of the rules on ALTER TABLE. Several actions
// are first parted, so that each gets its own answer.
func alterStandIns(tree *pg.Node, rule string) (texts []string) {
	alter := tree.GetAlterTableStmt()
	if cmds := alter.Cmds; len(cmds) > 1 {
		for i := range cmds {
			alter.Cmds = cmds[i : i+1]
			texts = append(texts, deparse(tree))
		}
		return texts
	}
	table, cmd := nameOf(alter.Relation), alter.Cmds[0].GetAlterTableCmd()
	validate := func(name string) string { return "ALTER TABLE ASYNC " + table + " VALIDATE CONSTRAINT " + quote(name) }
	switch c := cmd.Def.GetConstraint(); {
	case rule == "sync-validate":
		return []string{validate(cmd.Name)}
	case rule == "async-action":
		return []string{deparse(tree)}
	case rule == "add-column-constraint":
		return bareColumn(tree, table, cmd.Def.GetColumnDef())
	case rule == "set-not-null":
		name := cmd.Name + "_not_null"
		return []string{fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s IS NOT NULL) NOT VALID", table, quote(name), quote(cmd.Name)), validate(name)}
	case rule != "add-constraint":
	case c.Contype == pg.ConstrType_CONSTR_UNIQUE && c.Indexname == "":
		x := &pg.IndexStmt{Idxname: c.Conname, Relation: alter.Relation, Unique: true, NullsNotDistinct: c.NullsNotDistinct}
		for _, key := range c.Keys {
			x.IndexParams = append(x.IndexParams, &pg.Node{Node: &pg.Node_IndexElem{IndexElem: &pg.IndexElem{
				Name: key.GetString_().GetSval(), NullsOrdering: pg.SortByNulls_SORTBY_NULLS_DEFAULT,
			}}})
		}
		return []string{asyncIndex(x)}
	case c.Contype == pg.ConstrType_CONSTR_CHECK || c.Contype == pg.ConstrType_CONSTR_FOREIGN:
		c.Conname = cmp.Or(c.Conname, fmt.Sprintf("constraint_%x", pg.HashXXH3_64([]byte(deparse(tree)), 0)>>40))
		c.SkipValidation, c.InitiallyValid = true, false
		return []string{deparse(tree), validate(c.Conname)}
	}
	return nil
}

// bareColumn adds a column without its constraints, and then gives it its default
// and its unique index.
func bareColumn(tree *pg.Node, table string, column *pg.ColumnDef) []string {
	if column == nil {
		return nil
	}
	constraints := column.Constraints
	if column.Constraints = nil; len(constraints) == 0 {
		return nil
	}
	texts := []string{deparse(tree)}
	for _, node := range constraints {
		switch c, name := node.GetConstraint(), quote(column.Colname); c.Contype {
		case pg.ConstrType_CONSTR_UNIQUE:
			texts = append(texts, fmt.Sprintf("CREATE UNIQUE INDEX ASYNC ON %s (%s)", table, name))
		case pg.ConstrType_CONSTR_DEFAULT:
			texts = append(texts, fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT %s", table, name, deparse(c.RawExpr)),
				fmt.Sprintf("UPDATE %s SET %s = DEFAULT WHERE %[2]s IS NULL", table, name))
		}
	}
	return texts
}
