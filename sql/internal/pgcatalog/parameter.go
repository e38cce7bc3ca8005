package pgcatalog

import (
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Parameter is a configuration parameter, with the columns of pg_settings.
type Parameter struct {
	Name string
	// Examinable is false where only a superuser may read the value.
	Examinable bool
	// Default counts in Unit.
	Default, Unit, Category, Context, Type, Min, Max string
	Choices                                          []string
}

// Parameters returns PostgreSQL's parameters by their names in lower case. The
// caller must not change them.
var Parameters = sync.OnceValue(func() map[string]*Parameter {
	all := map[string]*Parameter{}
	for _, row := range Rows("parameters") {
		choices := slices.Collect(strings.FieldsFuncSeq(row[9], func(c rune) bool { return c == '|' }))
		all[strings.ToLower(row[0])] = &Parameter{row[0], row[1] == "t", row[2], row[3], row[4], row[5], row[6], row[7], row[8], choices}
	}
	return all
})

// largerUnits has, for a unit, the next one up and how many of it make that.
var largerUnits = map[string]struct {
	name   string
	factor int
}{
	"B": {"kB", 1024}, "kB": {"MB", 1024}, "MB": {"GB", 1024}, "GB": {"TB", 1024},
	"ms": {"s", 1000}, "s": {"min", 60}, "min": {"h", 60}, "h": {"d", 24},
}

// ShownDefault returns the default as SHOW prints it: in the largest unit that
// keeps it whole.
func (p *Parameter) ShownDefault() string {
	amount, err := strconv.Atoi(p.Default)
	unit := p.Unit
	if err != nil || amount <= 0 || unit == "" {
		return p.Default
	}
	if unit == "8kB" {
		amount, unit = 8*amount, "kB"
	}
	for next, ok := largerUnits[unit]; ok && amount%next.factor == 0; next, ok = largerUnits[unit] {
		amount, unit = amount/next.factor, next.name
	}
	return strconv.Itoa(amount) + unit
}
