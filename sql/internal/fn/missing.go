package fn

import (
	"slices"
	"strings"
)

// missing names functions of PostgreSQL's manual that the registry lacks, so that
// a call of one is reported as a gap of ours, and not as the user's mistake.
var missing = strings.Fields(``)

// IsMissing reports whether PostgreSQL has a function of that name and we do not.
func IsMissing(name string) bool { return slices.Contains(missing, name) }
