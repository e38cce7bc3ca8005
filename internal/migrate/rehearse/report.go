package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Code names a kind of finding.
type Code string

// The findings; docs/rehearse.md describes each.
const (
	Refused           Code = "refused"
	TransactionRule   Code = "transaction-rule"
	Quota             Code = "quota"
	DuplicateKeys     Code = "duplicate-keys"
	InvalidConstraint Code = "invalid-constraint"
	UnfinishedIndex   Code = "unfinished-index"
	QueryBroken       Code = "query-broken"
	Failed            Code = "failed"
	NotImplemented    Code = "not-implemented"
	UniquenessGap     Code = "uniqueness-gap"
	IndexDroppedEarly Code = "index-dropped-early"
	IndexNameReused   Code = "index-name-reused"
	NotRerunnable     Code = "not-rerunnable"
	UnboundedWrite    Code = "unbounded-write"
	FullScan          Code = "full-scan"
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

// Level is how grave a finding is.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

func (c Code) level() Level {
	if slices.Contains(errorCodes, c) {
		return Error
	}
	return Warning
}

func (c Code) check() error {
	all := Codes()
	if slices.Contains(all, c) {
		return nil
	}
	return fmt.Errorf("there is no finding %q; the codes are %s", c, strings.Trim(fmt.Sprint(all), "[]"))
}

// Report is the outcome of a rehearsal. Its JSON form is that of --format json.
type Report struct {
	// Tool is the one that the files were run as. It is empty if there were none.
	Tool string `json:"tool"`
	// Notices say what the verdict rests on. They quote no row.
	Notices []string `json:"notices"`
	// Findings are in the order of their statements. Allowed holds those that a
	// flag or a comment has accepted.
	Findings []Finding `json:"findings"`
	Allowed  []Finding `json:"allowed"`
	Timeline []Event   `json:"timeline"`
	Queries  []Query   `json:"queries"`
	Summary  Summary   `json:"summary"`
}

// Summary counts the statements that were sent, and the findings not allowed.
type Summary struct {
	Statements int `json:"statements"`
	Errors     int `json:"errors"`
	Warnings   int `json:"warnings"`
}

// Finding is one thing that would go wrong.
type Finding struct {
	Code  Code  `json:"code"`
	Level Level `json:"level"`
	// File and Line are where the statement starts. For a migrator's statement
	// they are CommandFile and the statement's number.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// SQLState, Rule and Detail come from the server's error, if there was one.
	SQLState string `json:"sqlstate,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Detail   string `json:"detail,omitempty"`
	// Rows describes the first rows at fault.
	Rows []string `json:"rows,omitempty"`

	// redacted stands in for a Message that may quote a row's values.
	redacted string
	// source is the statement's text, and position the character at fault, from 1.
	source   string
	position int
	order    int
	allowed  bool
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
	f.File, f.Line, f.source, f.order = at.file, at.line, at.text, at.order
	f.Level = cmp.Or(f.Level, f.Code.level())
	f.allowed = f.allowed || slices.Contains(r.options.Allow, f.Code) || slices.Contains(at.allowed, f.Code)
	key := findingKey{f.Code, f.File, f.Message, f.source, f.Line}
	if f.File == CommandFile {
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

// Passed reports whether there is no error and, if strict, no warning either.
func (r *Report) Passed(strict bool) bool {
	return r.Summary.Errors == 0 && (!strict || r.Summary.Warnings == 0)
}

// finishReport leaves no list nil, so that none is null in JSON.
func (r *rehearsal) finishReport() *Report {
	report := &Report{
		Tool: r.report.Tool, Notices: append([]string{}, r.report.Notices...), Findings: []Finding{}, Allowed: []Finding{},
		Timeline: append([]Event{}, r.report.Timeline...), Queries: []Query{}, Summary: Summary{Statements: r.steps},
	}
	slices.SortStableFunc(r.findings, func(a, b *Finding) int { return cmp.Compare(a.order, b.order) })
	for _, f := range r.findings {
		if f.allowed {
			report.Allowed = append(report.Allowed, *f)
			continue
		}
		report.Findings = append(report.Findings, *f)
		if f.Level == Error {
			report.Summary.Errors++
		} else {
			report.Summary.Warnings++
		}
	}
	for _, q := range r.app.queries {
		report.Queries = append(report.Queries, Query{q.file, q.line, q.text, q.first.String(), q.plan.String()})
	}
	return report
}
