package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// All the collations that DSQL has sort by bytes, so COLLATE changes no result.
// What remains is that the operands of one expression must not name two.

// collation is what COLLATE clauses have said of an expression's operands.
type collation struct {
	// name is empty if none has a clause.
	name     string
	location int32
	// inOperand is false between expressions, such as the items of a list.
	inOperand bool
}

// merge returns c with the collation of one more operand, of type t.
func (c collation) merge(operand collation, t *types.Type) collation {
	if operand.name == "" || !c.inOperand || !IsCollatable(t) {
		return c
	}
	if c.name != "" && c.name != operand.name {
		fail(operand.location, pgerrcode.CollationMismatch, `collation mismatch between explicit collations "%s" and "%s"`, c.name, operand.name)
	}
	return operand
}

// IsCollatable reports whether COLLATE applies to a type.
func IsCollatable(t *types.Type) bool {
	t = cmp.Or(t.Elem, t)
	return t.Category == types.CategoryString || t == types.Unknown || t == types.NodeTree
}

// collateApart lets the expressions that are bound until the returned function
// is called each have a collation of its own.
func (s *scope) collateApart() (done func()) {
	outer := s.collation
	s.collation = collation{}
	return func() { s.collation = outer }
}

// exprApart binds a part of an expression whose collation does not concern the rest.
func (s *scope) exprApart(node *pg.Node) plan.Expr {
	defer s.collateApart()()
	return s.expr(node)
}

func (s *scope) collate(c *pg.CollateClause) plan.Expr {
	e := s.expr(c.Arg)
	if !IsCollatable(e.Type()) {
		fail(c.Location, pgerrcode.DatatypeMismatch, "collations are not supported by type %s", e.Type())
	}
	s.collation.name, s.collation.location = collationName(c.Collname, c.Location), c.Location
	return e
}

// CheckCollation fails unless there is a collation with that dotted name.
func CheckCollation(parts []string) error {
	if !slices.Contains([]string{"default", "C", "POSIX", "ucs_basic"}, parts[len(parts)-1]) {
		return pgerr.New(pgerrcode.UndefinedObject, `collation "%s" for encoding "UTF8" does not exist`, strings.Join(parts, "."))
	}
	return nil
}

func collationName(parts []*pg.Node, location int32) string {
	pgerr.Check(pgerr.Locate(CheckCollation(parse.Strings(parts)), location))
	return parse.LastName(parts)
}
