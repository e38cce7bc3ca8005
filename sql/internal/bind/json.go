package bind

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// The SQL standard's JSON syntax is bound as calls of the registry's functions.

func (s *scope) isJSON(p *pg.JsonIsPredicate) plan.Expr {
	e := s.typed(s.expr(p.Expr))
	switch t := e.Type(); {
	case t == types.Bytea:
		e = s.builtin("convert_from", e, utf8Name())
	case t != types.JSON && t != types.JSONB && t.Category != types.CategoryString:
		fail(-1, pgerrcode.DatatypeMismatch, "cannot use type %s in IS JSON predicate", t)
	}
	kind := strings.ToLower(strings.TrimPrefix(p.ItemType.String(), "JS_TYPE_"))
	text := s.cast(e, types.Text, types.NoTypmod, fn.Explicit)
	return s.builtin("pg_is_json", text, constant(types.Text, types.NewString(kind)), boolean(p.UniqueKeys))
}

func (s *scope) jsonValue(v *pg.JsonValueExpr) plan.Expr {
	e := s.typed(s.expr(v.RawExpr))
	switch t := e.Type(); {
	case v.Format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON:
		return e
	case t == types.Bytea:
		e = s.builtin("convert_from", e, utf8Name())
	case v.Format.Encoding != pg.JsonEncoding_JS_ENC_DEFAULT:
		fail(v.Format.Location, pgerrcode.DatatypeMismatch, "JSON ENCODING clause is only allowed for bytea input type")
	case t == types.JSON || t == types.JSONB:
		return e
	case t.Category != types.CategoryString:
		fail(v.Format.Location, pgerrcode.DatatypeMismatch, "cannot use non-string types with explicit FORMAT JSON clause")
	}
	return s.explicitCast(e, types.JSON, types.NoTypmod, locate(v.RawExpr))
}

func utf8Name() plan.Expr { return constant(types.Name, types.NewString("UTF8")) }

// checkOutputFormat checks the FORMAT JSON that may follow RETURNING t.
func checkOutputFormat(format *pg.JsonFormat, t *types.Type) {
	switch {
	case format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON || format.Encoding == pg.JsonEncoding_JS_ENC_DEFAULT:
	case t != types.Bytea:
		fail(format.Location, pgerrcode.FeatureNotSupported, "cannot set JSON encoding for non-bytea output types")
	case format.Encoding != pg.JsonEncoding_JS_ENC_UTF8:
		pgerr.Raise(pgerr.New(pgerrcode.FeatureNotSupported, "unsupported JSON encoding").
			WithHint("Only UTF8 JSON encoding is supported.").At(format.Location))
	}
}

// jsonResult builds a json, or a jsonb if RETURNING or an argument asks for one,
// and converts it to the RETURNING type.
func (s *scope) jsonResult(out *pg.JsonOutput, args []plan.Expr, build func(t *types.Type) plan.Expr) plan.Expr {
	if out == nil {
		if slices.Contains(typesOf(args), types.JSONB) {
			return build(types.JSONB)
		}
		return build(types.JSON)
	}
	ref, built := s.typeName(out.TypeName), types.JSON
	if ref.Type() == types.JSONB {
		built = types.JSONB
	}
	checkOutputFormat(out.Returning.GetFormat(), ref.Type())
	result := build(built)
	if ref.Type() == types.Bytea {
		result = s.builtin("convert_to", s.cast(result, types.Text, types.NoTypmod, fn.Explicit), utf8Name())
	}
	return s.inDomain(s.explicitCast(result, ref.Type(), ref.Typmod, out.TypeName.Location), ref.Domain, true)
}

func (s *scope) jsonConstructor(shape string, out *pg.JsonOutput, absent, unique bool, args []plan.Expr) plan.Expr {
	return s.jsonResult(out, args, func(t *types.Type) plan.Expr {
		return s.builtin("pg_"+t.Name+"_"+shape, append([]plan.Expr{boolean(absent), boolean(unique)}, args...)...)
	})
}

func (s *scope) jsonObject(c *pg.JsonObjectConstructor) plan.Expr {
	var args []plan.Expr
	for _, node := range c.Exprs {
		pair := node.GetJsonKeyValue()
		args = append(args, s.expr(pair.Key), s.jsonValue(pair.Value))
	}
	return s.jsonConstructor("object", c.Output, c.AbsentOnNull, c.Unique, args)
}

func (s *scope) jsonArray(c *pg.JsonArrayConstructor) plan.Expr {
	var args []plan.Expr
	for _, node := range c.Exprs {
		args = append(args, s.jsonValue(node.GetJsonValueExpr()))
	}
	return s.jsonConstructor("array", c.Output, c.AbsentOnNull, false, args)
}

// jsonArrayQuery binds JSON_ARRAY(query), which leaves NULLs out.
func (s *scope) jsonArrayQuery(c *pg.JsonArrayQueryConstructor) plan.Expr {
	sub := s.subquery(&pg.SubLink{Subselect: c.Query, Location: c.Location}, plan.Scalar)
	if len(sub.Columns) != 1 {
		fail(c.Location, pgerrcode.SyntaxError, "subquery must return only one column")
	}
	args := asExprs(sub.Columns)
	return s.jsonResult(c.Output, args, func(t *types.Type) plan.Expr {
		call, total := s.builtin(t.Name+"_agg_strict", args...), s.newColumn(nil, "", "json_array", t, types.NoTypmod)
		agg := &plan.AggregateCall{Func: call.Func, Site: call.Site, Args: call.Args, Column: total.ID}
		sub.Plan, sub.Columns, sub.T = &plan.Aggregate{Input: sub.Plan, Calls: []*plan.AggregateCall{agg}}, []*plan.Column{total}, t
		return sub
	})
}

// jsonAggregate binds JSON_ARRAYAGG, whose key is nil, and JSON_OBJECTAGG.
func (s *scope) jsonAggregate(c *pg.JsonAggConstructor, key *pg.Node, value *pg.JsonValueExpr, absent, unique bool) plan.Expr {
	setsBefore := len(s.setCalls)
	written := &pg.FuncCall{Args: []*pg.Node{value.RawExpr}, AggFilter: c.AggFilter, AggOrder: c.AggOrder, Over: c.Over, Location: c.Location}
	name, args := "_agg", []plan.Expr{s.jsonValue(value)}
	if key != nil {
		name, args = "_object_agg", slices.Insert(args, 0, s.expr(key))
	}
	if unique {
		name += "_unique"
	}
	if absent {
		name += "_strict"
	}
	return s.jsonResult(c.Output, args, func(t *types.Type) plan.Expr {
		if c.Over != nil {
			return s.windowCall(written, s.builtin(t.Name+name, args...), setsBefore)
		}
		return s.aggregateCall(written, s.builtin(t.Name+name, args...), setsBefore)
	})
}
