// Package expr parses and evaluates DynamoDB's expressions: conditions and
// filters, key conditions, updates and projections. Placeholders are resolved
// while parsing, so what it returns is ready to run against an item.
package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// DynamoDB's limits on expressions.
const (
	maxLength       = 4 << 10
	maxPlaceholder  = 255
	maxSubstitution = 2 << 20
	maxOperators    = 300
	maxInOperands   = 100
)

// Values is a request's ExpressionAttributeValues.
type Values map[string]attr.Value

// UnmarshalJSONFrom names the placeholder of a value that is refused.
func (v *Values) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	*v = Values{}
	return attr.EachMember(dec, func(name string) error {
		var value attr.Value
		err := value.UnmarshalJSONFrom(dec)
		(*v)[name] = value
		if fault.Is(err, fault.Validation) {
			return fault.Invalid("ExpressionAttributeValues contains invalid value: %s for key %.255s", err, name)
		}
		return err
	})
}

// Scope holds the placeholders that the expressions of one request share. It
// keeps the first error of any of them, for [Scope.Close]; until that has
// returned nil, nothing that was parsed may be used.
type Scope struct {
	names  map[string]string
	values Values
	used   map[string]bool
	// absent lists the expressions that could have used a value.
	absent []string
	// parsed and valued say whether there was an expression, and one with values.
	parsed, valued bool
	err            error
}

// NewScope returns a scope of placeholders. A nil map is one that was not given.
func NewScope(names map[string]string, values Values) *Scope {
	s := &Scope{names: names, values: values}
	if names == nil && values == nil {
		return s
	}
	s.used = make(map[string]bool, len(names)+len(values))
	size := 0
	for key, name := range names {
		size += len(key) + len(name)
		s.checkKey("ExpressionAttributeNames", '#', key)
		if name == "" {
			s.fail(fault.Invalid("ExpressionAttributeNames contains invalid value: Empty attribute name for key %s", key))
		} else if len(name) > attr.MaxNameSize {
			s.fail(attr.NameTooLong())
		}
	}
	for key, value := range values {
		size += len(key) + value.Size()
		s.checkKey("ExpressionAttributeValues", ':', key)
	}
	if size > maxSubstitution {
		s.fail(fault.Invalid("The total size of ExpressionAttributeNames and ExpressionAttributeValues has exceeded the maximum allowed size"))
	}
	return s
}

func (s *Scope) checkKey(parameter string, sigil byte, key string) {
	switch {
	case len(key) > maxPlaceholder:
		s.fail(fault.Invalid("%s contains invalid key: The expression attribute map contains a key that is too long; size of key: %d", parameter, len(key)))
	case len(key) < 2 || key[0] != sigil || wordLength(key[1:]) != len(key)-1:
		s.fail(fault.Invalid(`%s contains invalid key: Syntax error; key: "%s"`, parameter, key))
	}
}

func (s *Scope) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Close returns the first error in the placeholders or the expressions, of which
// a placeholder that none of them uses is one.
func (s *Scope) Close() error {
	switch {
	case s.names != nil && !s.parsed:
		return fault.Invalid("ExpressionAttributeNames can only be specified when using expressions")
	case s.values != nil && !s.valued && len(s.absent) == 1:
		return fault.Invalid("ExpressionAttributeValues can only be specified when using expressions: %s is null", s.absent[0])
	case s.values != nil && !s.valued:
		return fault.Invalid("ExpressionAttributeValues can only be specified when using expressions: %s are null", strings.Join(s.absent, " and "))
	case s.names != nil && len(s.names) == 0:
		return fault.Invalid("ExpressionAttributeNames must not be empty")
	case s.values != nil && len(s.values) == 0:
		return fault.Invalid("ExpressionAttributeValues must not be empty")
	case s.err != nil || len(s.used) == len(s.names)+len(s.values):
		return s.err
	}
	parameter, unused := "ExpressionAttributeNames", s.unused(slices.Sorted(maps.Keys(s.names)))
	if unused == "" {
		parameter, unused = "ExpressionAttributeValues", s.unused(slices.Sorted(maps.Keys(s.values)))
	}
	return fault.Invalid("Value provided in %s unused in expressions: keys: {%s}", parameter, unused)
}

func (s *Scope) unused(keys []string) string {
	return strings.Join(slices.DeleteFunc(keys, func(key string) bool { return s.used[key] }), ", ")
}

// parse runs a grammar over an expression, if the request has that expression.
func parse[T any](s *Scope, parameter string, text *string, grammar func(*parser) *T) *T {
	takesValues := parameter != "ProjectionExpression"
	if text == nil {
		if takesValues {
			s.absent = append(s.absent, parameter)
		}
		return nil
	}
	s.parsed, s.valued = true, s.valued || takesValues
	var result *T
	p := &parser{scope: s, text: *text}
	switch {
	case len(*text) > maxLength:
		p.refuse("Expression size has exceeded the maximum allowed size; expression size: %d", len(*text))
	case strings.TrimSpace(*text) == "":
		p.refuse("The expression can not be empty;")
	default:
		p.advance()
		result = grammar(p)
		if p.token != "" {
			p.syntaxError()
		}
	}
	if p.problem != "" {
		s.fail(fault.Invalid("Invalid %s: %s", parameter, p.problem))
		return nil
	}
	return result
}
