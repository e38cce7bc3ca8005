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
func (s *scope) fieldByCall(node *pg.Node, in *invocation, candidates []*candidate) plan.Expr {
	c := node.GetFuncCall()
	plain := !c.AggDistinct && !c.FuncVariadic && len(c.AggOrder) == 0 && c.AggFilter == nil && c.Over == nil
	if len(in.args) != 1 || len(in.names) > 0 || in.name.Schema != "" || !plain {
		return nil
	}
	i := fieldIndex(in.args[0].Type(), in.name.Name)
	if i < 0 || len(s.choose(candidates, typesOf(in.args))) > 0 {
		return nil
	}
	// Stored text must not come to call a function that is created later.
	s.pin.edit(func() { node.Node = selectField(c.Args[0], in.name.Name).Node })
	return fieldAt(in.args[0], i)
}

func selectField(row *pg.Node, name string) *pg.Node {
	selection := &pg.A_Indirection{Arg: row, Indirection: []*pg.Node{pg.MakeStrNode(name)}}
	return &pg.Node{Node: &pg.Node_AIndirection{AIndirection: selection}}
}

// callByAttribute reads arg.name as name(arg), or returns nil if no function fits.
// It also returns that call as it would be written, given how arg is.
func (s *scope) callByAttribute(arg plan.Expr, written *pg.Node, name string, location int32) (plan.Expr, *pg.Node) {
	in := &invocation{name: resolve.Name{Name: name}, args: []plan.Expr{arg}, location: location}
	candidates := s.candidates(in)
	if len(s.choose(candidates, typesOf(in.args))) == 0 && s.castByName(in, candidates) == nil {
		return nil, nil
	}
	node := pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode(name)}, []*pg.Node{written}, location)
	return s.resolveCall(node, in, len(s.setCalls)), node
}

// callOnRelation reads relation.name as a call on the relation's row, or returns nil.
func (s *scope) callOnRelation(node *pg.Node, r *relation, name string) plan.Expr {
	ref := node.GetColumnRef()
	star := &pg.Node{Node: &pg.Node_AStar{AStar: &pg.A_Star{}}}
	row := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(r.name), star}, ref.Location)
	e, call := s.callByAttribute(s.wholeRow(r, ref.Location), row, name, ref.Location)
	if e != nil {
		s.pin.edit(func() { node.Node = call.Node })
	}
	return e
}

// attribute applies the ith of node's steps, a name, to e.
func (s *scope) attribute(e plan.Expr, node *pg.Node, i int) plan.Expr {
	in := node.GetAIndirection()
	name, location := in.Indirection[i].GetString_().Sval, locate(node)
	if fieldIndex(e.Type(), name) >= 0 {
		return field(e, name, location)
	}
	arg := &pg.Node{}
	result, call := s.callByAttribute(e, arg, name, location)
	if result == nil {
		return field(e, name, location)
	}
	// Edits run in order, so an earlier one may have made a call of the first steps.
	after := len(in.Indirection) - i - 1
	s.pin.edit(func() {
		at := len(in.Indirection) - after - 1
		arg.Node = in.Arg.Node
		if at > 0 {
			arg.Node = &pg.Node_AIndirection{AIndirection: &pg.A_Indirection{Arg: in.Arg, Indirection: in.Indirection[:at]}}
		}
		in.Arg, in.Indirection = call, in.Indirection[at+1:]
		if after == 0 {
			node.Node = call.Node
		}
	})
	return result
}

func fieldIndex(t *types.Type, name string) int {
	return slices.IndexFunc(t.Fields, func(f types.Field) bool { return f.Name == name })
}
