package dynamofill

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// template makes a key's value from text and the values of other attributes.
type template []piece

// piece is literal text or, if attribute is set, that attribute's value.
type piece struct{ text, attribute string }

var (
	templateToken = regexp.MustCompile(`\{\{|\}\}|\{[^{}]+\}|[^{}]+|[{}]`)
	numberText    = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// parseAssignments reads the flags NAME=TEMPLATE, and returns the templates by name.
func parseAssignments(assignments []string) (map[string]template, error) {
	templates := map[string]template{}
	for _, assignment := range assignments {
		name, text, _ := strings.Cut(assignment, "=")
		t, err := parseTemplate(text)
		switch {
		case name == "" || text == "":
			return nil, fmt.Errorf("--set %q must have the form NAME=TEMPLATE, such as 'GSI1PK=MEMBER#{memberId}'", assignment)
		case err != nil:
			return nil, fmt.Errorf("--set %q: %w", assignment, err)
		case templates[name] != nil:
			return nil, fmt.Errorf("--set names %q twice", name)
		}
		templates[name] = t
	}
	return templates, nil
}

func parseTemplate(text string) (t template, err error) {
	for _, token := range templateToken.FindAllString(text, -1) {
		switch {
		case token == "{" || token == "}":
			return nil, errors.New("braces must enclose an attribute's name; write {{ or }} for a brace itself")
		case token == "{{" || token == "}}":
			t = append(t, piece{text: token[:1]})
		case token[0] == '{':
			t = append(t, piece{attribute: token[1 : len(token)-1]})
		default:
			t = append(t, piece{text: token})
		}
	}
	return t, nil
}

// sources returns the attributes that the template reads.
func (t template) sources() (names []string) {
	for _, p := range t {
		if p.attribute != "" {
			names = append(names, p.attribute)
		}
	}
	return names
}

// render returns the value of a key for an item, or why there is none.
func (t template) render(target keyAttribute, it item) (v types.AttributeValue, problem string) {
	var text strings.Builder
	for _, p := range t {
		kind, contents := scalar(it[p.attribute])
		switch {
		case p.attribute == "":
			contents = p.text
		case it[p.attribute] == nil:
			return nil, p.attribute + " is missing"
		case kind == "" || kind == types.ScalarAttributeTypeB && target.kind != kind:
			return nil, p.attribute + " is neither a string nor a number"
		}
		text.WriteString(contents)
	}
	switch {
	case target.kind == types.ScalarAttributeTypeS:
		v = &types.AttributeValueMemberS{Value: text.String()}
	case target.kind == types.ScalarAttributeTypeB:
		v = &types.AttributeValueMemberB{Value: []byte(text.String())}
	case numberText.MatchString(text.String()):
		v = &types.AttributeValueMemberN{Value: text.String()}
	default:
		return nil, "the new " + target.name + " is not a number"
	}
	if flaw := target.flaw(v); flaw != "" {
		return nil, "the new " + target.name + " " + flaw
	}
	return v, ""
}
