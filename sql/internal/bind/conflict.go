package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (in *insertion) onConflict(c *pg.OnConflictClause) *plan.OnConflict {
	existing := in.newRow(in.table.Columns, in.alias)
	found, _ := in.targetRow(existing)
	node := &plan.OnConflict{}
	updates := c.Action == pg.OnConflictAction_ONCONFLICT_UPDATE
	if updates && c.Infer == nil {
		pgerr.Raise(pgerr.New(pgerrcode.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			WithHint("For example, ON CONFLICT (column_name).").At(c.Location))
	}
	in.seeing([]*relation{found}, func() { node.Arbiters = in.arbiters(c.Infer, existing) })
	if !updates {
		return node
	}
	excluded := in.newRow(in.table.Columns, "excluded")
	proposed, _ := in.through(excluded, "excluded", in.access)
	proposed.unstored = true
	node.Existing, node.Excluded = plan.IDs(existing), plan.IDs(excluded)
	in.all = append(in.all, proposed)
	in.pin.relation(in.scope, c, &pg.Alias{Aliasname: proposed.name}, proposed)
	in.seeing([]*relation{found, proposed}, func() {
		node.Assignments = in.assignments(c.TargetList, existing)
		node.Where = in.condition(whereClause, "WHERE", c.WhereClause)
	})
	return node
}

// arbiters returns the valid unique indexes that an ON CONFLICT names, or all of
// them if infer is nil. An index that is still building, or has failed, is none.
func (in *insertion) arbiters(infer *pg.InferClause, row []*plan.Column) []*catalog.Index {
	unique := lists.Filter(in.env.Catalog.Indexes(in.table.ID), func(x *catalog.Index) bool { return x.Unique })
	valid := func(x *catalog.Index) bool { return x.Valid }
	switch {
	case infer == nil:
		return lists.Filter(unique, valid)
	case infer.Conname != "":
		c := in.table.Constraint(infer.Conname)
		if c == nil {
			fail(-1, pgerrcode.UndefinedObject, `constraint "%s" for table "%s" does not exist`, infer.Conname, in.table.Name)
		} else if c.Kind != catalog.PrimaryKey && c.Kind != catalog.Unique {
			fail(-1, pgerrcode.WrongObjectType, "constraint in ON CONFLICT clause has no associated index")
		}
		for _, position := range c.Columns {
			if in.named == catalog.Object(in.table) {
				in.useColumn(in.access, position, catalog.Select)
			}
		}
		return lists.Filter(unique, func(x *catalog.Index) bool { return x.ID == c.Index })
	}
	keys := in.inferredKeys(infer)
	where := plan.Conjuncts(in.condition(clause{name: string(IndexPredicate), stored: "index predicate"}, "WHERE", infer.WhereClause))
	plain := comparesByDefault(infer, keys)
	matching := lists.Filter(unique, func(x *catalog.Index) bool { return plain && in.matchesIndex(x, keys, where, row) })
	if arbiters := lists.Filter(matching, valid); len(arbiters) > 0 {
		return arbiters
	}
	err := pgerr.New(pgerrcode.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")
	if len(matching) > 0 {
		err = err.WithHint(`Index "%s" would match, but it is not valid. Wait for its job with CALL sys.wait_for_job.`, matching[0].Name)
		err.Constraint = matching[0].Name
	}
	pgerr.Raise(err)
	return nil
}

func (in *insertion) inferredKeys(infer *pg.InferClause) (keys []plan.Expr) {
	for _, node := range infer.IndexElems {
		elem := node.GetIndexElem()
		switch {
		case elem.Ordering != pg.SortByDir_SORTBY_DEFAULT:
			fail(infer.Location, pgerrcode.InvalidColumnReference, "ASC/DESC is not allowed in ON CONFLICT clause")
		case elem.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT:
			fail(infer.Location, pgerrcode.InvalidColumnReference, "NULLS FIRST/LAST is not allowed in ON CONFLICT clause")
		}
		key := cmp.Or(elem.Expr, pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(elem.Name)}, infer.Location))
		keys = append(keys, in.in(clause{name: string(IndexKey), stored: "index expression"}, key))
	}
	return keys
}

// comparesByDefault reports whether each collation and operator class that infer
// names is its key's default. No index on DSQL has another.
func comparesByDefault(infer *pg.InferClause, keys []plan.Expr) bool {
	for i, node := range infer.IndexElems {
		elem, t := node.GetIndexElem(), keys[i].Type()
		if len(elem.Collation) > 0 && (collationName(elem.Collation, infer.Location) != "default" || !IsCollatable(t)) {
			return false
		}
		if class := parse.LastName(elem.Opclass); class != "" && class != t.Name+"_ops" && (t != types.Varchar || class != "text_ops") {
			return false
		}
	}
	return true
}

func (in *insertion) matchesIndex(x *catalog.Index, keys, where []plan.Expr, row []*plan.Column) bool {
	var own []plan.Expr
	for _, k := range x.Keys {
		if k.Expr == nil {
			own = append(own, row[k.Column])
		} else {
			own = append(own, in.stored(k.Expr, Place{Clause: IndexKey, Table: in.table}, row))
		}
	}
	within := func(a, b []plan.Expr) bool {
		return !slices.ContainsFunc(a, func(e plan.Expr) bool { return plan.Index(b, e) < 0 })
	}
	return within(own, keys) && within(keys, own) &&
		(x.Predicate == nil || plan.Implies(where, in.stored(x.Predicate, Place{Clause: IndexPredicate, Table: in.table}, row)))
}
