// Package rules is the one table of what Aurora DSQL refuses and PostgreSQL
// does not. DSQL gains features monthly, so each refusal is one row, with its
// evidence and date. [Check] raises those that a parse tree shows; the exported
// rows are raised by whichever package meets them, or named by the tools.
package rules

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Evidence says how a rule's code and message are known.
type Evidence string

// The kinds of evidence.
const (
	// Documented is stated by AWS's documentation or tools.
	Documented Evidence = "documented"
	// Observed was seen on a live cluster, by a public report.
	Observed Evidence = "observed by others"
	// Chosen is a refusal whose words, or whose very existence, we inferred.
	Chosen Evidence = "our choice"
)

// Rule is one refusal.
type Rule struct {
	// ID is stable, and travels in the Routine field of the rule's errors.
	ID        string
	Construct string
	// Code is the SQLSTATE: 0A000 unless the row gives another.
	Code string
	// Message is DSQL's own, with fmt's verbs for the parts that vary.
	Message string
	// Hint is ours: the way that works on DSQL.
	Hint     string
	Evidence Evidence
	// Seen is the date of the newest evidence, to the day or the month.
	Seen string
	// Example, where one query suffices, meets the rule in a database that has
	// run Fixture.
	Example string
}

// Fixture lists the statements that set the scene for every Example.
var Fixture = []string{
	"CREATE TABLE t (id int PRIMARY KEY, v int, s text, j jsonb)",
	"CREATE DOMAIN d AS int",
}

var table []*Rule

func add(r Rule) *Rule {
	r.Code = cmp.Or(r.Code, pgerrcode.FeatureNotSupported)
	table = append(table, &r)
	return &r
}

// All returns every rule, in the order of their ids.
func All() []*Rule {
	return slices.SortedFunc(slices.Values(table), func(a, b *Rule) int { return cmp.Compare(a.ID, b.ID) })
}

// ByID returns the rule that an error's Routine field names, or nil.
func ByID(id string) *Rule {
	if i := slices.IndexFunc(table, func(r *Rule) bool { return r.ID == id }); i >= 0 {
		return table[i]
	}
	return nil
}

// Err returns the rule's error, with args for the verbs of its Message.
func (r *Rule) Err(args ...any) *pgerr.Error {
	e := pgerr.New(r.Code, r.Message, args...)
	e.Hint, e.Routine = r.Hint, r.ID
	return e
}

// Raised reports whether err came from this rule.
func (r *Rule) Raised(err error) bool { return err != nil && pgerr.From(err).Routine == r.ID }
