// Package testrun tells from the record of an ordinary test run what would break on
// DSQL in production. Each database that the tests have used is examined by itself,
// which gives a [Part], and the parts are merged into a [Report].
package testrun

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

// The findings that only a test run has.
const (
	UnretriedConflict finding.Code = "unretried-conflict"
	NearQuota         finding.Code = "near-quota"
	HotRow            finding.Code = "hot-row"
	Conflict          finding.Code = "conflict"
	UnusedIndex       finding.Code = "unused-index"
)

var (
	errorCodes = []finding.Code{
		finding.Refused, finding.TransactionRule, finding.Quota, finding.UnfinishedIndex, UnretriedConflict, finding.NotImplemented,
	}
	warningCodes = []finding.Code{NearQuota, finding.UnboundedWrite, HotRow, Conflict, finding.FullScan, UnusedIndex, finding.Failed}
)

// Codes returns the code of every kind of finding, worst first.
func Codes() []finding.Code { return slices.Concat(errorCodes, warningCodes) }

// Part is what one database has to report. As JSON it can come from another process.
type Part struct {
	Candidates []Candidate
	// Indexes has the indexes that only queries could need.
	Indexes map[string]IndexUse
	Queries []string
	Peaks   Peaks
	// CommonRows were there before the tests, or made by an upsert. Writers counts the transactions
	// that wrote, and WriteCalls the calls of each statement that did, by its text.
	CommonRows []RowUse
	Writers    int
	WriteCalls map[string]int
	// Calls counts the statements that ran, and Omitted what the record had no room for.
	Calls, Omitted int
}

// Candidate is a finding. Of those with the same code and subject, the heaviest is reported.
type Candidate struct {
	finding.Finding
	Subject string
	Weight  int
	// WithoutValues is the finding's Redacted, which its JSON leaves out.
	WithoutValues string
}

// IndexUse is what an index has been good for, and how many bytes were written to it.
type IndexUse struct {
	IsRead bool
	Bytes  int
}

// Report is the outcome of a test run. Its JSON form is that of --format json.
type Report struct {
	// Findings are worst first. Allowed holds those that the user has accepted.
	Findings []finding.Finding `json:"findings"`
	Allowed  []finding.Finding `json:"allowed"`
	Peaks    Peaks             `json:"peaks"`
	Notices  []string          `json:"notices"`
	Summary  finding.Summary   `json:"summary"`

	queries []string
}

// Merge makes one report of parts.
func Merge(parts []*Part, allow []finding.Code) *Report {
	r, omitted := &Report{Notices: []string{}}, 0
	var candidates []Candidate
	indexes, queries := map[string]IndexUse{}, map[string]bool{}
	for _, p := range parts {
		candidates = append(candidates, p.Candidates...)
		for name, use := range p.Indexes {
			indexes[name] = IndexUse{use.IsRead || indexes[name].IsRead, use.Bytes + indexes[name].Bytes}
		}
		for _, query := range p.Queries {
			queries[query] = true
		}
		r.Peaks.raise(p.Peaks)
		r.Summary.Statements, omitted = r.Summary.Statements+p.Calls, omitted+p.Omitted
	}
	candidates = slices.Concat(candidates, unusedIndexes(indexes), commonHotRows(parts))
	if r.Summary.Statements == 0 && len(candidates) == 0 {
		candidates = append(candidates, Candidate{Finding: finding.Finding{
			Code: finding.Failed, Message: "no statement reached the server",
			Hint: "The tests must take their database from DATABASE_URL or the PG* variables, or from dsqltest.",
		}})
	}
	r.Findings, r.Allowed = r.Summary.Sort(choose(candidates, allow))
	r.Notices, r.queries = append(r.Notices, r.Peaks.notices()...), slices.Sorted(maps.Keys(queries))
	if omitted > 0 {
		r.Notices = append(r.Notices, fmt.Sprintf("The record was full, and left out %s.", plural.Count(omitted, "event")))
	}
	return r
}

// choose returns the heaviest candidate of each subject, worst first.
func choose(candidates []Candidate, allow []finding.Code) (chosen []*finding.Finding) {
	codes := Codes()
	slices.SortFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(slices.Index(codes, a.Code)-slices.Index(codes, b.Code), b.Weight-a.Weight,
			strings.Compare(a.Subject, b.Subject), strings.Compare(a.Message, b.Message))
	})
	seen := map[string]bool{}
	for _, c := range candidates {
		key, f := string(c.Code)+" "+c.Subject, c.Finding
		if seen[key] {
			continue
		}
		f.Level, f.Redacted, f.IsAllowed = finding.Warning, c.WithoutValues, slices.Contains(allow, f.Code)
		if slices.Contains(errorCodes, f.Code) {
			f.Level = finding.Error
		}
		seen[key], chosen = true, append(chosen, &f)
	}
	return chosen
}

func unusedIndexes(indexes map[string]IndexUse) (found []Candidate) {
	for name, use := range indexes {
		if !use.IsRead && use.Bytes > 0 {
			found = append(found, Candidate{Subject: name, Weight: use.Bytes, Finding: finding.Finding{
				Code:    UnusedIndex,
				Message: fmt.Sprintf("no query used index %s, whose entries cost %.3f write DPUs", name, float64(use.Bytes)*activity.WriteDPUPerByte),
				Hint:    "Drop it, unless it serves a query that the tests do not run.",
			}})
		}
	}
	return found
}

// shownOfKind is how many findings of one kind the text shows.
const shownOfKind = 4

// WriteText prints the worst findings of each kind, and each hint only once.
func (r *Report) WriteText(w io.Writer, colour bool) error {
	t := &finding.Text{Colour: colour}
	for _, code := range Codes() {
		kind := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return f.Code != code })
		shown := kind[:min(len(kind), shownOfKind)]
		for i, f := range shown {
			if i+1 < len(shown) && shown[i+1].Hint == f.Hint {
				f.Hint = ""
			}
			t.Finding(f)
		}
		if more := len(kind) - len(shown); more > 0 {
			fmt.Fprintln(t, t.Paint(finding.Faint, fmt.Sprintf("and %d more of %s, which --format json lists", more, code)))
		}
		if len(kind) > 0 {
			t.WriteString("\n")
		}
	}
	return t.Finish(w, r.Notices, r.Summary, r.verdict())
}

// WriteGitHub prints an annotation of GitHub Actions for each finding.
func (r *Report) WriteGitHub(w io.Writer) error {
	return finding.WriteGitHub(w, r.Findings, r.Notices, r.verdict())
}

func (r *Report) verdict() string { return r.Summary.Verdict("Watched", len(r.Allowed)) }

// Queries returns the distinct queries and writes, as rehearse --queries reads them.
func (r *Report) Queries() string {
	var text strings.Builder
	for _, query := range r.queries {
		text.WriteString(query)
		if strings.Contains(query[strings.LastIndex(query, "\n")+1:], "--") { // A comment would swallow the semicolon.
			text.WriteString("\n")
		}
		text.WriteString(";\n")
	}
	return text.String()
}
