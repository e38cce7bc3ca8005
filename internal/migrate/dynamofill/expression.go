package dynamofill

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/go-json-experiment/json"
)

// ownPlaceholder starts the placeholders that this package adds to the user's.
const ownPlaceholder = "dsqlLocal"

// placeholders are those of one request. Attributes' names and values never stand
// in an expression's text.
type placeholders struct {
	names  map[string]string
	values item
}

func (p placeholders) clone() *placeholders {
	return &placeholders{maps.Clone(p.names), maps.Clone(p.values)}
}

func (p *placeholders) name(attribute string) string {
	if p.names == nil {
		p.names = map[string]string{}
	}
	placeholder := "#" + ownPlaceholder + strconv.Itoa(len(p.names))
	p.names[placeholder] = attribute
	return placeholder
}

func (p *placeholders) value(v types.AttributeValue) string {
	if p.values == nil {
		p.values = item{}
	}
	placeholder := ":" + ownPlaceholder + strconv.Itoa(len(p.values))
	p.values[placeholder] = v
	return placeholder
}

// condition is --where with its placeholders. The zero condition matches all items.
type condition struct {
	// text is in parentheses, so that it can be joined to other conditions.
	text string
	placeholders
}

func parseCondition(o Options) (c condition, err error) {
	if o.Where == "" {
		return c, nil
	}
	if strings.Contains(o.Where, "#"+ownPlaceholder) || strings.Contains(o.Where, ":"+ownPlaceholder) {
		return c, fmt.Errorf("--where may not use placeholders that start with %s", ownPlaceholder)
	}
	c.text, err = enclose(strings.TrimSpace(o.Where))
	if err != nil {
		return c, err
	}
	if o.Names != "" {
		if err := json.Unmarshal([]byte(o.Names), &c.names); err != nil {
			return c, fmt.Errorf(`--names must be JSON such as {"#s": "status"}: %w`, err)
		}
	}
	if o.Values != "" {
		c.values, err = parseValues(o.Values)
		if err != nil {
			return c, fmt.Errorf(`--values must be JSON such as {":s": {"S": "open"}}: %w`, err)
		}
	}
	return c, nil
}

// enclose puts an expression in parentheses unless it has them, as DynamoDB refuses
// two pairs. Expressions have no string literals, so every parenthesis counts.
func enclose(expression string) (string, error) {
	depth, enclosed := 0, true
	for _, c := range expression {
		enclosed = enclosed && (depth > 0 || c == '(')
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth < 0 {
			break
		}
	}
	switch {
	case expression == "":
		return "", errors.New("--where is blank")
	case depth != 0:
		return "", errors.New("--where has unbalanced parentheses")
	case enclosed:
		return expression, nil
	}
	return "(" + expression + ")", nil
}

// jsonValue is a value in DynamoDB's JSON, which the SDK has no function to read.
type jsonValue struct {
	S, N       *string
	B          []byte
	BOOL, NULL *bool
	SS, NS     []string
	BS         [][]byte
	L          []jsonValue
	M          map[string]jsonValue
}

func parseValues(text string) (item, error) {
	var values map[string]jsonValue
	if err := json.Unmarshal([]byte(text), &values, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	if len(values) == 0 {
		return nil, nil
	}
	return convertAll(values)
}

func convertAll(values map[string]jsonValue) (item, error) {
	converted := item{}
	for name, v := range values {
		value, err := v.convert()
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		converted[name] = value
	}
	return converted, nil
}

func (v jsonValue) convert() (types.AttributeValue, error) {
	given := []bool{v.S != nil, v.N != nil, v.B != nil, v.BOOL != nil, v.NULL != nil, v.SS != nil, v.NS != nil, v.BS != nil, v.L != nil, v.M != nil}
	first := slices.Index(given, true)
	switch {
	case first < 0 || slices.Contains(given[first+1:], true):
		return nil, errors.New("a value must have exactly one type")
	case v.S != nil:
		return &types.AttributeValueMemberS{Value: *v.S}, nil
	case v.N != nil:
		return &types.AttributeValueMemberN{Value: *v.N}, nil
	case v.B != nil:
		return &types.AttributeValueMemberB{Value: v.B}, nil
	case v.BOOL != nil:
		return &types.AttributeValueMemberBOOL{Value: *v.BOOL}, nil
	case v.NULL != nil:
		return &types.AttributeValueMemberNULL{Value: *v.NULL}, nil
	case v.SS != nil:
		return &types.AttributeValueMemberSS{Value: v.SS}, nil
	case v.NS != nil:
		return &types.AttributeValueMemberNS{Value: v.NS}, nil
	case v.BS != nil:
		return &types.AttributeValueMemberBS{Value: v.BS}, nil
	case v.M != nil:
		members, err := convertAll(v.M)
		return &types.AttributeValueMemberM{Value: members}, err
	}
	elements := make([]types.AttributeValue, len(v.L))
	for i, element := range v.L {
		value, err := element.convert()
		if err != nil {
			return nil, err
		}
		elements[i] = value
	}
	return &types.AttributeValueMemberL{Value: elements}, nil
}
