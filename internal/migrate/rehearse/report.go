package rehearse

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/parse"
)

type (
	// Code names a kind of finding.
	Code = finding.Code
	// Finding is one thing that would go wrong.
	Finding = finding.Finding
)

// The findings; docs/rehearse.md describes each.
const (
	Refused                = finding.Refused
	TransactionRule        = finding.TransactionRule
	Quota                  = finding.Quota
	DuplicateKeys     Code = "duplicate-keys"
	InvalidConstraint Code = "invalid-constraint"
	UnfinishedIndex        = finding.UnfinishedIndex
	QueryBroken       Code = "query-broken"
	Failed                 = finding.Failed
	NotImplemented         = finding.NotImplemented
	UniquenessGap     Code = "uniqueness-gap"
	IndexDroppedEarly Code = "index-dropped-early"
	IndexNameReused   Code = "index-name-reused"
	NotRerunnable     Code = "not-rerunnable"
	UnboundedWrite         = finding.UnboundedWrite
	FullScan               = finding.FullScan
	ResultTypeChanged Code = "result-type-changed"
	FileSkipped       Code = "file-skipped"
	DownFails         Code = "down-fails"
	SilentChange      Code = "silent-change"
	Unproven          Code = "unproven"
)

var (
	errorCodes   = []Code{Refused, TransactionRule, Quota, DuplicateKeys, InvalidConstraint, UnfinishedIndex, QueryBroken, Failed, NotImplemented}
	warningCodes = []Code{
		UniquenessGap, IndexDroppedEarly, IndexNameReused, NotRerunnable, UnboundedWrite, FullScan,
		ResultTypeChanged, FileSkipped, DownFails, SilentChange, Unproven,
	}
)

// Codes returns the code of every kind of finding.
func Codes() []Code { return slices.Concat(errorCodes, warningCodes) }

func levelOf(c Code) finding.Level {
	if slices.Contains(errorCodes, c) {
		return finding.Error
	}
	return finding.Warning
}

// Report is the outcome of a rehearsal. Its JSON form is that of --format json.
type Report struct {
	// Tool is the one that the files were run as. It is empty if there were none.
	Tool string `json:"tool"`
	// Notices say what the verdict rests on. They quote no row.
	Notices []string `json:"notices"`
	// Findings are in the order of their statements. Allowed holds those that a
	// flag or a comment has accepted.
	Findings []Finding       `json:"findings"`
	Allowed  []Finding       `json:"allowed"`
	Timeline []Event         `json:"timeline"`
	Queries  []Query         `json:"queries"`
	Summary  finding.Summary `json:"summary"`
}

// findingKey is what two findings share if one only repeats the other.
type findingKey struct {
	code                  Code
	file, message, source string
	line                  int
}

// add records a finding at a statement, and returns it. Each statement gets a
// finding once, however often a migrator retries it; for a repeat the result is nil.
func (r *rehearsal) add(at *place, f Finding) *Finding {
	f.File, f.Line, f.Source, f.Order = at.file, at.line, at.text, at.order
	f.Level = cmp.Or(f.Level, levelOf(f.Code))
	f.IsAllowed = f.IsAllowed || slices.Contains(r.options.Allow, f.Code) || slices.Contains(at.allowed, f.Code)
	key := findingKey{f.Code, f.File, f.Message, f.Source, f.Line}
	if f.File == finding.CommandFile {
		key.line = 0
	}
	if r.reported[key] {
		return nil
	}
	r.reported[key], r.findings = true, append(r.findings, &f)
	return &f
}

// EventKind says what an Event is about.
type EventKind string

// The kinds of event.
const (
	StepEvent EventKind = "step"
	JobEvent  EventKind = "job"
	PlanEvent EventKind = "plan"
	NoteEvent EventKind = "note"
)

// Event is a line of the timeline. File and Line are those of its statement:
// for a job the one that started it, for a plan the application's.
type Event struct {
	Kind    EventKind `json:"kind"`
	File    string    `json:"file,omitempty"`
	Line    int       `json:"line,omitempty"`
	Message string    `json:"message"`
}

// Query is a statement of the application, with how it reads its tables before
// the migration and after the last job.
type Query struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	SQL    string `json:"sql"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// finishReport leaves no list nil, so that none is null in JSON.
func (r *rehearsal) finishReport() *Report {
	report := &Report{
		Tool: r.report.Tool, Notices: append([]string{}, r.report.Notices...),
		Timeline: append([]Event{}, r.report.Timeline...), Queries: []Query{}, Summary: finding.Summary{Statements: r.steps},
	}
	report.Findings, report.Allowed = report.Summary.Sort(r.findings)
	for _, q := range r.app.queries {
		report.Queries = append(report.Queries, Query{q.file, q.line, parse.HidePasswords(q.text), q.first.String(), q.plan.String()})
	}
	return report
}
