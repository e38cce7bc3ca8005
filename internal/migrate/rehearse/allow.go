package rehearse

import (
	"errors"
	"regexp"
	"strings"
)

var allowComment = regexp.MustCompile(`(?i)^\s*(?:--|/\*)\s*dsql-local:\s*(?:allow\s+([\w-]+(?:\s*,\s*[\w-]+)*))?`)

// allowedBy returns the findings that the lines before a statement allow.
func allowedBy(lines []string) (codes []Code, err error) {
	for _, line := range lines {
		m := allowComment.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		if m[1] == "" {
			return nil, errors.New(`write "-- dsql-local: allow CODE"`)
		}
		for name := range strings.SplitSeq(m[1], ",") {
			code := Code(strings.ToLower(strings.TrimSpace(name)))
			if err := code.check(); err != nil {
				return nil, err
			}
			codes = append(codes, code)
		}
	}
	return codes, nil
}
