package expr_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

func decode[T any](text string) (v T) {
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "'", `"`)), &v); err != nil {
		panic(err)
	}
	return v
}

var (
	item = decode[attr.Item](`{'n': {'N': '10'}, 's': {'S': 'abc'}, 'ss': {'SS': ['a', 'b']}, 'z': {'NULL': true},
		'l': {'L': [{'S': 'a'}, {'N': '2'}, {'S': 'c'}]}, 'm': {'M': {'a.b': {'N': '2'}}}}`)
	values = decode[expr.Values](`{':2': {'N': '2'}, ':ten': {'N': '1e1'}, ':tenth': {'N': '0.1'}, ':big': {'N': '1e39'}, ':a': {'S': 'a'},
		':null': {'S': 'NULL'}, ':ab': {'SS': ['b', 'a']}, ':bc': {'SS': ['b', 'c']}, ':l': {'L': [{'BOOL': true}]}}`)
)

// scopeOf returns a scope with the placeholders that an expression has.
func scopeOf(text string) *expr.Scope {
	var names map[string]string
	var used expr.Values
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(" (),.=+-<>", c) }) {
		if word == "#dot" {
			names = map[string]string{word: "a.b"}
		} else if v, ok := values[word]; ok && used == nil {
			used = expr.Values{word: v}
		} else if ok {
			used[word] = v
		}
	}
	return expr.NewScope(names, used)
}

var conditions = map[string]bool{
	"n = :ten": true, "n > :2": true, "n <= :2": false, ":2 < n": true, "s > :2": false, "s <> :2": true, "ss = :ab": true,
	"absent = :2": false, "absent <> :2": true, "absent < :2": false, "absent = absent2": false, "NOT absent > :2": true,
	"n between :2 and :ten": true, "n IN (:2, :a, :ten)": true, "s IN (:a)": false,
	"m.#dot = l[1]": true, "l[3] = :a": false, "s.x = :a": false,
	"begins_with(s, :a)": true, "contains(s, :a)": true, "contains(ss, :a)": true, "contains(l, :2)": true, "contains(n, :2)": false,
	"size(ss) = :2": true, "size(s) > :2 AND size(l) > :2": true, "size(n) = :2": false,
	"attribute_type(z, :null)": true, "attribute_exists(z)": true, "attribute_not_exists(m.x)": true,
	"n = :ten OR n = :2 AND s = :2": true, "(n = :ten OR n = :2) AND s = :2": false, "NOT n = :2 AND n = :2": false,
}

func TestConditions(t *testing.T) {
	for text, want := range conditions {
		scope := scopeOf(text)
		if c, err := scope.Condition(&text), scope.Close(); err != nil || c.Holds(item) != want {
			t.Errorf("%s is not %t: %v", text, want, err)
		}
	}
}

// updates has, for each expression, the attributes that it changes or its error.
var updates = map[string]string{
	"SET n = n + :tenth":                                   `{'n': {'N': '10.1'}}`,
	"SET n = :2 - n, s = n":                                `{'n': {'N': '-8'}, 's': {'N': '10'}}`,
	"set x = if_not_exists(x, :2) + :2":                    `{'x': {'N': '4'}}`,
	"SET x = list_append(if_not_exists(x, :l), :l)":        `{'x': {'L': [{'BOOL': true}, {'BOOL': true}]}}`,
	"REMOVE l[0], l[2], l[7] SET l[9] = :a, l[8] = :tenth": `{'l': {'L': [{'N': '2'}, {'N': '0.1'}, {'S': 'a'}]}}`,
	"SET m.x = :a REMOVE m.#dot":                           `{'m': {'M': {'x': {'S': 'a'}}}}`,
	"ADD n :2, x :2, ss :bc":                               `{'n': {'N': '12'}, 'x': {'N': '2'}, 'ss': {'SS': ['a', 'b', 'c']}}`,
	"DELETE ss :bc":                                        `{'ss': {'SS': ['a']}}`,
	"DELETE ss :ab, x :ab REMOVE s":                        `{}`,
	"SET n = :big + :tenth":                                "Attempting to store more than 38 significant digits in a Number",
	"SET n = s + :2":                                       "An operand in the update expression has an incorrect data type",
	"SET n = absent":                                       "The provided expression refers to an attribute that does not exist in the item",
	"SET absent.x = :2":                                    "The document path provided in the update expression is invalid for update",
	"SET m = :2, m.x = :2":                                 "Invalid UpdateExpression: Two document paths overlap with each other; must remove or rewrite one of these paths; path one: [m], path two: [m, x]",
	"SET n = :2 SET s = :2":                                `Invalid UpdateExpression: The "SET" section can only be used once in an update expression;`,
	"SET n = :2 + :2 + :2":                                 `Invalid UpdateExpression: Syntax error; token: "+", near: ":2 + :2"`,
	"SET name = :2":                                        "Invalid UpdateExpression: Attribute name is a reserved keyword; reserved keyword: name",
	"SET n = :other":                                       "Invalid UpdateExpression: An expression attribute value used in expression is not defined; attribute value: :other",
	"SET n = size(s)":                                      "Invalid UpdateExpression: The function is not allowed in an update expression; function: size",
	"REMOVE " + strings.Repeat("n", 4090):                  "Invalid UpdateExpression: Expression size has exceeded the maximum allowed size; expression size: 4097",
}

func TestUpdates(t *testing.T) {
	for text, want := range updates {
		scope := scopeOf(text)
		u, err := scope.Update(&text), scope.Close()
		var got attr.Item
		if err == nil {
			got, err = u.Apply(item)
		}
		var changed []string
		for _, path := range u.Changed.Paths() {
			changed = append(changed, path.Attribute())
		}
		if err != nil && err.Error() != want || err == nil && (want[0] != '{' || got.Only(changed) != decode[attr.Item](want)) {
			encoded, _ := json.Marshal(got)
			t.Errorf("%.80s gave %s, %v; want %s", text, encoded, err, want)
		}
	}
}

// FuzzExpressions reads a text as each kind of expression. It must be refused as
// invalid, or run and give a well-formed item.
func FuzzExpressions(f *testing.F) {
	for text := range conditions {
		f.Add(text)
	}
	for text := range updates {
		f.Add(text)
	}
	f.Add("m.#dot, l[1], s")
	f.Add(strings.Repeat("(", 4000))
	f.Fuzz(func(t *testing.T, text string) {
		accepted := func(err error) bool {
			if err != nil && !fault.Is(err, fault.Validation) {
				t.Fatalf("the error %v is not a ValidationException", err)
			}
			return err == nil
		}
		wellFormed := func(it attr.Item) {
			var back attr.Item
			if encoded, err := json.Marshal(it); err != nil || json.Unmarshal(encoded, &back) != nil || back != it {
				t.Fatalf("the result %q is malformed", it)
			}
		}
		scope := scopeOf(text)
		if c := scope.Condition(&text); accepted(scope.Close()) {
			negated := "NOT (" + text + ")"
			scope = scopeOf(text)
			if not := scope.Condition(&negated); accepted(scope.Close()) && not.Holds(item) == c.Holds(item) {
				t.Fatal("the condition agrees with its negation")
			}
		}
		scope = scopeOf(text)
		if tests := scope.KeyCondition(&text); accepted(scope.Close()) {
			holds := true
			for _, test := range tests {
				holds = test.Holds(item) && holds
			}
			if holds != scopeOf(text).Filter(&text).Holds(item) {
				t.Fatal("the key condition disagrees with the same filter")
			}
		}
		scope = scopeOf(text)
		if p := scope.Projection(&text); accepted(scope.Close()) {
			wellFormed(p.Apply(item))
		}
		scope = scopeOf(text)
		if u := scope.Update(&text); accepted(scope.Close()) {
			if changed, err := u.Apply(item); accepted(err) {
				wellFormed(changed)
			}
		}
	})
}
