// Package check tests a request's members against the constraints of DynamoDB's
// API model, and words the violations as DynamoDB does.
package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// mostReported bounds the violations in one message.
const mostReported = 10

// Request collects the violations of one request. The zero Request has none.
type Request struct{ violations []string }

// Err returns the violations as one ValidationException, or nil.
func (r *Request) Err() error {
	switch n := len(r.violations); n {
	case 0:
		return nil
	case 1:
		return fault.Invalid("1 validation error detected: %s", r.violations[0])
	default:
		return fault.Invalid("%d validation errors detected: %s", n, strings.Join(r.violations, "; "))
	}
}

// Unshown stands for a value that a message leaves out.
type Unshown struct{}

// Fail notes that the value at a path, which may be nil, breaks a rule.
func (r *Request) Fail(path string, value any, rule string) {
	if len(r.violations) == mostReported {
		return
	}
	var shown string
	switch value.(type) {
	case nil:
		shown = "null "
	case Unshown:
	default:
		shown = fmt.Sprintf("'%.2000s' ", fmt.Sprint(value))
	}
	r.violations = append(r.violations, fmt.Sprintf("Value %sat '%.600s' failed to satisfy constraint: %s", shown, path, rule))
}

// Present checks that a member was given, and returns given.
func (r *Request) Present(path string, given bool) bool {
	if !given {
		r.Fail(path, nil, "Member must not be null")
	}
	return given
}

// Length checks the length n of a value, and reports whether it is within bounds.
func (r *Request) Length(path string, value any, n, least, most int) bool {
	if n < least {
		r.Fail(path, value, fmt.Sprint("Member must have length greater than or equal to ", least))
	} else if n > most {
		r.Fail(path, value, fmt.Sprint("Member must have length less than or equal to ", most))
	}
	return n >= least && n <= most
}

// Text checks the length of a string, if it was given.
func (r *Request) Text(path string, text *string, least, most int) {
	if text == nil {
		return
	}
	n := 0
	for _, c := range *text {
		n += utf16.RuneLen(c)
	}
	if n < least || n > most {
		r.Length(path, *text, n, least, most)
	}
}

// Range checks a number, if it was given.
func (r *Request) Range(path string, n *int64, least, most int64) {
	switch {
	case n == nil:
	case *n < least:
		r.Fail(path, *n, fmt.Sprint("Member must have value greater than or equal to ", least))
	case *n > most:
		r.Fail(path, *n, fmt.Sprint("Member must have value less than or equal to ", most))
	}
}

// Enum checks that a string, unless empty, is one of a set.
func (r *Request) Enum(path, value string, set ...string) {
	if value != "" && !slices.Contains(set, value) {
		r.Fail(path, value, "Member must satisfy enum value set: ["+strings.Join(set, ", ")+"]")
	}
}

// Name checks the name of a table or index, if it was given.
func (r *Request) Name(path string, name *string) {
	if name == nil {
		return
	}
	if *name == "" || strings.ContainsFunc(*name, notInName) {
		r.Fail(path, *name, "Member must satisfy regular expression pattern: [a-zA-Z0-9_.-]+")
	}
	r.Text(path, name, 3, 255)
}

func notInName(c rune) bool {
	return !(c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '.' || c == '-')
}

// Table checks a required member that has a table's name or ARN.
func (r *Request) Table(path string, name *string) {
	if r.Present(path, name != nil) && (*name != "" || r.Length(path, "", 0, 1, 255)) {
		r.Name(path, new(TableName(*name)))
	}
}

// TableName returns the name in a table's ARN, and anything else as it is.
func TableName(nameOrARN string) string {
	if strings.HasPrefix(nameOrARN, "arn:") {
		if _, name, ok := strings.Cut(nameOrARN, ":table/"); ok {
			return name
		}
	}
	return nameOrARN
}

// Member returns the path of a list's element, with a dot after it.
func Member(list string, i int) string { return fmt.Sprintf("%s.%d.member.", list, i+1) }
