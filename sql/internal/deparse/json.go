package deparse

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

func isJSONConstructor(node *pg.Node) bool {
	switch node.GetNode().(type) {
	case *pg.Node_JsonObjectConstructor, *pg.Node_JsonArrayConstructor, *pg.Node_JsonArrayQueryConstructor,
		*pg.Node_JsonObjectAgg, *pg.Node_JsonArrayAgg:
		return true
	}
	return false
}

// json prints the SQL standard's JSON syntax, which was bound to e.
func (w *writer) json(e plan.Expr, node *pg.Node) {
	switch n := node.Node.(type) {
	case *pg.Node_JsonIsPredicate:
		w.isJSON(n.JsonIsPredicate, e)
	case *pg.Node_JsonObjectConstructor:
		c := n.JsonObjectConstructor
		w.write("JSON_OBJECT(")
		separated(w, ", ", c.Exprs, func(pair *pg.Node) { w.jsonPair(pair.GetJsonKeyValue()) })
		w.objectOptions(c.AbsentOnNull, c.Unique)
		w.jsonEnd(e, c.Output)
	case *pg.Node_JsonArrayConstructor:
		c := n.JsonArrayConstructor
		w.write("JSON_ARRAY(")
		separated(w, ", ", c.Exprs, func(value *pg.Node) { w.jsonValue(value.GetJsonValueExpr()) })
		w.writeIf(!c.AbsentOnNull, " NULL ON NULL")
		w.jsonEnd(e, c.Output)
	case *pg.Node_JsonArrayQueryConstructor:
		w.write("JSON_ARRAY(")
		w.statement(n.JsonArrayQueryConstructor.Query, heading{})
		w.jsonEnd(e, n.JsonArrayQueryConstructor.Output)
	case *pg.Node_JsonObjectAgg:
		c := n.JsonObjectAgg
		w.write("JSON_OBJECTAGG(")
		w.jsonPair(c.Arg)
		w.objectOptions(c.AbsentOnNull, c.Unique)
		w.jsonEnd(e, c.Constructor.Output)
		w.filterAndWindow(c.Constructor.AggFilter, c.Constructor.Over)
	case *pg.Node_JsonArrayAgg:
		c := n.JsonArrayAgg
		w.write("JSON_ARRAYAGG(")
		w.jsonValue(c.Arg)
		w.aggregateOrder(c.Constructor.AggOrder, nil)
		w.writeIf(!c.AbsentOnNull, " NULL ON NULL")
		w.jsonEnd(e, c.Constructor.Output)
		w.filterAndWindow(c.Constructor.AggFilter, c.Constructor.Over)
	}
}

func (w *writer) isJSON(p *pg.JsonIsPredicate, e plan.Expr) {
	w.open()
	w.operand(w.bound(p.Expr), e, true)
	w.write(" IS JSON")
	w.writeIf(p.ItemType != pg.JsonValueType_JS_TYPE_ANY, " ", strings.TrimPrefix(p.ItemType.String(), "JS_TYPE_"))
	w.writeIf(p.UniqueKeys, " WITH UNIQUE KEYS")
	w.close()
}

func (w *writer) jsonPair(pair *pg.JsonKeyValue) {
	w.node(pair.Key)
	w.write(" : ")
	w.jsonValue(pair.Value)
}

func (w *writer) jsonValue(v *pg.JsonValueExpr) {
	w.node(v.RawExpr)
	if t := w.bound(v.RawExpr).Type(); t != types.JSON && t != types.JSONB {
		w.jsonFormat(v.Format)
	}
}

func (w *writer) jsonFormat(f *pg.JsonFormat) {
	w.writeIf(f.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON, " FORMAT JSON")
	w.writeIf(f.GetEncoding() == pg.JsonEncoding_JS_ENC_UTF8, " ENCODING UTF8")
}

func (w *writer) objectOptions(absentOnNull, unique bool) {
	w.writeIf(absentOnNull, " ABSENT ON NULL")
	w.writeIf(unique, " WITH UNIQUE KEYS")
}

// jsonEnd closes a constructor, whose type is always spelled out.
func (w *writer) jsonEnd(e plan.Expr, output *pg.JsonOutput) {
	if output == nil {
		w.write(" RETURNING ", w.typeName(e.Type(), plan.TypmodOf(e)), ")")
		return
	}
	w.write(" RETURNING ", w.declaredType(w.source.Types[output.TypeName]))
	if format := output.Returning.GetFormat(); e.Type() == types.JSONB || format.GetEncoding() == pg.JsonEncoding_JS_ENC_UTF8 {
		w.jsonFormat(format)
	}
	w.write(")")
}
