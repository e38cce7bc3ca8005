package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// PostgreSQL lets f(x) and x.f stand for each other. Each notation means its own
// thing first, and the other only where it would otherwise be an error.

// fieldByCall reads f(row) as the field f, unless a function f takes the row.
func (s *scope) fieldByCall(c *pg.FuncCall, in *invocation, candidates []*candidate) plan.Expr {
	plain := !c.AggDistinct && !c.FuncVariadic && len(c.AggOrder) == 0 && c.AggFilter == nil && c.Over == nil
	if len(in.args) != 1 || len(in.names) > 0 || in.name.Schema != "" || !plain {
		return nil
	}
	i := fieldIndex(in.args[0].Type(), in.name.Name)
	if i < 0 || len(s.choose(candidates, typesOf(in.args))) > 0 {
		return nil
	}
	return fieldAt(in.args[0], i)
}

// callByAttribute reads arg.name as name(arg), or returns nil if no function fits.
func (s *scope) callByAttribute(arg plan.Expr, name string, location int32) plan.Expr {
	in := &invocation{name: resolve.Name{Name: name}, args: []plan.Expr{arg}, location: location}
	candidates := s.candidates(in)
	if len(s.choose(candidates, typesOf(in.args))) == 0 && s.castByName(in, candidates) == nil {
		return nil
	}
	written := &pg.FuncCall{Args: []*pg.Node{pg.MakeColumnRefNode(nil, location)}, Location: location}
	return s.resolveCall(written, in, len(s.setCalls))
}

// attribute applies the ith of node's steps, a name, to e.
func (s *scope) attribute(e plan.Expr, node *pg.Node, i int) plan.Expr {
	name, location := node.GetAIndirection().Indirection[i].GetString_().Sval, locate(node)
	if fieldIndex(e.Type(), name) < 0 {
		if result := s.callByAttribute(e, name, location); result != nil {
			return result
		}
	}
	return field(e, name, location)
}

func fieldIndex(t *types.Type, name string) int {
	return slices.IndexFunc(t.Fields, func(f types.Field) bool { return f.Name == name })
}
