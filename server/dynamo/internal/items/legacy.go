package items

import (
	"strings"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// styles lists a request's legacy parameters and its expressions, of which it may
// have only one kind.
type styles struct{ legacy, expressions []string }

func (s *styles) noteLegacy(name string, given bool) {
	if given {
		s.legacy = append(s.legacy, name)
	}
}

func (s *styles) noteExpression(name string, text *string) {
	if text != nil {
		s.expressions = append(s.expressions, name)
	}
}

func (s *styles) checkUnmixed() error {
	if s.legacy == nil || s.expressions == nil {
		return nil
	}
	return fault.Invalid("Can not use both expression and non-expression parameters in the same request: "+
		"Non-expression parameters: {%s} Expression parameters: {%s}", strings.Join(s.legacy, ", "), strings.Join(s.expressions, ", "))
}

// legacyWrite is the legacy parameters of a write. Transactions have none.
type legacyWrite struct {
	Expected            map[string]expr.Expectation
	ConditionalOperator string
	// updates is UpdateItem's AttributeUpdates.
	updates map[string]expr.AttributeUpdate
}

func (l legacyWrite) checkUnmixed(a action) error {
	var s styles
	s.noteLegacy("AttributeUpdates", l.updates != nil)
	s.noteLegacy("Expected", l.Expected != nil)
	s.noteLegacy("ConditionalOperator", l.ConditionalOperator != "")
	s.noteExpression("UpdateExpression", a.update)
	s.noteExpression("ConditionExpression", a.ConditionExpression)
	return s.checkUnmixed()
}

// translate gives a write what its legacy parameters ask for.
func (l legacyWrite) translate(scope *expr.Scope, w *write) {
	if l.updates != nil {
		w.update = scope.AttributeUpdates(l.updates)
	}
	if l.Expected != nil {
		w.condition = scope.Expected(l.Expected, l.ConditionalOperator)
	}
}

func checkConditionalOperator(r *check.Request, operator string) {
	r.Enum("conditionalOperator", operator, "AND", "OR")
}

// legacyChoice is the legacy form of a ProjectionExpression.
type legacyChoice struct {
	AttributesToGet check.List[string] `json:",omitzero"`
}

// projection returns whichever form of projection a request has, or nil.
func (l legacyChoice) projection(scope *expr.Scope, expression *string) *expr.Projection {
	if l.AttributesToGet != nil {
		return scope.AttributesToGet(l.AttributesToGet)
	}
	return scope.Projection(expression)
}
