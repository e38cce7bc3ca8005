package activity

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxExample is the length at which a statement's text is cut.
const maxExample = 32 << 10

// Statement stands for all that differ only in their values.
type Statement struct {
	// Example is the first call's text. It ran with these types of parameters and
	// this search_path. With IsCut, it is only the start of the text.
	Example    string
	IsCut      bool
	ParamTypes []*types.Type
	SearchPath string

	Calls int
	// Rows counts those that it returned or, for a write, changed.
	Rows int64
	Usage
	Compute time.Duration
	// Plan is that of its last call. Indexes and Writes name the indexes that any of
	// its calls has read, and the tables written, by the functions that it calls too.
	Plan            *Plan
	Indexes, Writes []string
	// Fills and updates are as in a Plan, for all of those.
	Fills   []string
	updates bool
	// Inner are the statements that its functions have run on tables. They have only a text and a
	// plan, and never change. A reader may set the Caller of its own copy of one.
	Inner  []*Statement
	Caller *Statement
	// IsSetup marks one that ran once, on empty tables, between a client's DDL statements.
	IsSetup bool

	// number is its place in the record.
	number int
	text   func() string
}

// Text returns the statement with parameters in place of values, or "" for nil.
func (s *Statement) Text() string {
	if s == nil {
		return ""
	}
	return s.text()
}

// LogValue implements slog.LogValuer, so that only a line that is printed pays for the text.
func (s *Statement) LogValue() slog.Value {
	const most = 500
	return slog.StringValue(types.Clip(s.Text(), most))
}

// Name returns the name by which the record knows a table or an index. It is
// qualified unless the schema is public.
func Name(c *catalog.Catalog, o catalog.Object) string {
	name := parse.Name{Name: o.Header().Name}
	if o.Header().Schema != catalog.PublicID {
		name.Schema = c.SchemaName(o)
	}
	return name.String()
}

// Plan is how a statement reads and writes users' tables. It is immutable.
type Plan struct {
	Reads  []Read
	Writes []string
	// Fills names the tables that it adds rows to, other than by an upsert. Updates is set by an UPDATE or an upsert.
	Fills   []string
	Updates bool
	// Routines has the bare names of the users' functions that it calls.
	Routines []string
}

// Read is one scan of a table.
type Read struct {
	// Index is empty for a table without a primary key.
	Table, Index string
	// IsFull says that it may pass over any number of rows. Keys are then those of an index that
	// might bound it, if the statement suggests any.
	IsFull    bool
	Keys      []string
	IsPartial bool
	// IsBoundedByRow says that only a comparison of rows bounds it, which is a filter on DSQL.
	IsBoundedByRow bool
}

// FullScans counts the reads that are full.
func (p *Plan) FullScans() (count int) {
	for _, read := range p.Reads {
		if read.IsFull {
			count++
		}
	}
	return count
}

func (p *Plan) String() string {
	if p == nil {
		return ""
	}
	var parts []string
	for _, read := range p.Reads {
		switch {
		case read.IsFull:
			parts = append(parts, "full scan of "+read.Table)
		case read.Index == "":
			parts = append(parts, "first rows of "+read.Table)
		default:
			parts = append(parts, read.Table+" by index "+read.Index)
		}
	}
	return strings.Join(parts, ", ")
}

// Call is one run of a statement.
type Call struct {
	Text string
	// Args are of the types Params.
	Params []*types.Type
	Args   []types.Value
	Plan   *Plan
	// InBlock is set between BEGIN and COMMIT.
	InBlock bool
}

// statement returns the entry for a call, or nil if there is no room for it.
func (r *Recorder) statement(call Call) *Statement {
	example := types.Clip(call.Text, maxExample)
	bare := withoutComments(example)
	r.literals = parse.AppendLiterals(r.literals[:0], bare)
	r.key = parse.AppendWithout(r.key[:0], bare, r.literals)
	if len(example) < len(call.Text) {
		r.key = r.key[:min(len(r.key), 256)] // Long statements are mostly inserts of many rows.
	}
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.statements[string(r.key)]; s != nil {
		return s
	}
	if l.statementBytes+len(example) > maxStatementBytes {
		l.record.Omitted++
		return nil
	}
	return entry(l, &l.statements, &l.record.Statements, maxStatements, string(r.key), func() *Statement {
		s := r.newStatement(call)
		s.number = len(l.record.Statements)
		return s
	})
}

// withoutComments also trims a statement. A tracer writes another comment into each call.
func withoutComments(text string) string {
	if strings.Contains(text, "/*") || strings.Contains(text, "--") {
		var bare strings.Builder
		done := 0
		for _, comment := range parse.Comments(text) {
			if comment.Offset >= done {
				bare.WriteString(text[done:comment.Offset])
				done = comment.Offset + len(comment.Text)
			}
		}
		text = bare.String() + text[done:]
	}
	return strings.Trim(text, "; \t\r\n")
}

// newStatement needs the log's lock.
func (r *Recorder) newStatement(call Call) *Statement {
	example := strings.Clone(types.Clip(call.Text, maxExample))
	r.log.statementBytes += len(example)
	plan := cmp.Or(call.Plan, new(Plan))
	// Only a literal tells the planner that a partial index will do.
	keepsLiterals := slices.ContainsFunc(plan.Reads, func(read Read) bool { return read.IsPartial })
	return &Statement{
		Example: example, IsCut: len(example) < len(call.Text), ParamTypes: call.Params, SearchPath: r.searchPath(),
		text: sync.OnceValue(func() string { return parse.Generalize(example, keepsLiterals, plan.Routines...) }),
	}
}

// notePlan needs the log's lock.
func (s *Statement) notePlan(p *Plan) {
	for _, read := range p.Reads {
		s.Indexes = with(s.Indexes, read.Index)
	}
	for _, table := range p.Writes {
		s.Writes = with(s.Writes, table)
	}
	for _, table := range p.Fills {
		s.Fills = with(s.Fills, table)
	}
	s.updates = s.updates || p.Updates
}

// with adds an item, unless that is empty or listed. It leaves the list's memory alone, since copies of the record share it.
func with[T comparable](list []T, item T) []T {
	var empty T
	if item == empty || slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}
