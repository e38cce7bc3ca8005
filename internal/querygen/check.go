package querygen

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// Difference is a query to which two servers gave different answers.
type Difference struct {
	Seed uint64
	SQL  string
	// Reference names the server that dsql-local with indexes differs from.
	Reference string
	Got, Want string
}

func (d Difference) String() string {
	return fmt.Sprintf("seed %d: %s;\n  got:  %s\n  want: %s (%s)", d.Seed, d.SQL, d.Got, d.Want, d.Reference)
}

// Outcome is what came of some queries.
type Outcome struct {
	// Of the Queries, WithRows returned any, and Failed failed on every server
	// alike. Unjudged ones failed on PostgreSQL alone, as it may.
	Queries, WithRows, Failed, Unjudged int
	Differences                         []Difference
	// Slow is filled by CheckTimes, which counts as WithRows all that agree and are not slow.
	Slow []Slow
}

// answer is a result as text: its column names and types, and then its rows.
type answer struct {
	lines []string
	err   *pgconn.PgError
}

// Check runs a seed's first queries on dsql-local with indexes and without, and
// on the PostgreSQL server at postgres unless that is empty.
func (o *Outcome) Check(ctx context.Context, seed uint64, queries int, postgres string) error {
	g := New(seed)
	list := make([]Query, queries)
	for i := range list {
		list[i] = g.Query()
	}
	return o.compare(ctx, seed, g, list, postgres)
}

// CheckStories is Check for a seed's first stories.
func (o *Outcome) CheckStories(ctx context.Context, seed uint64, stories int, postgres string) error {
	g := New(seed)
	var list []Query
	for range stories {
		list = append(list, g.Story()...)
	}
	return o.compare(ctx, seed, g, list, postgres)
}

func (o *Outcome) compare(ctx context.Context, seed uint64, g *Generator, queries []Query, postgres string) error {
	servers := new(servers)
	defer servers.close()
	if err := servers.open(ctx, g, postgres); err != nil {
		return fmt.Errorf("seed %d: %w", seed, err)
	}
	for _, q := range queries {
		answers := make([]answer, len(servers.conns))
		for i, conn := range servers.conns {
			var err error
			answers[i], err = ask(ctx, conn, q)
			if err != nil {
				return fmt.Errorf("seed %d: %s: %w", seed, q.SQL, err)
			}
		}
		o.judge(seed, q, answers)
	}
	return nil
}

func (o *Outcome) judge(seed uint64, q Query, answers []answer) {
	o.Queries++
	got := answers[0]
	for i, want := range answers[1:] {
		reference := []string{"without indexes", "PostgreSQL"}[i]
		if reference == "PostgreSQL" && got.err == nil && want.err != nil && excusable(want.err.Code) {
			o.Unjudged++
			return
		}
		if a, b := firstDifference(got, want); a != b {
			o.Differences = append(o.Differences, Difference{seed, q.String(), reference, a, b})
			return
		}
	}
	if got.err != nil {
		o.Failed++
	} else if len(got.lines) > 1 {
		o.WithRows++
	}
}

// excusable reports whether PostgreSQL may give an error to a sound query. It
// cannot plan every FULL JOIN, may compute a value that is not needed, and finds
// a second row in its own plan for min or max under WITH TIES.
func excusable(code string) bool {
	return code == pgerrcode.FeatureNotSupported || pgerrcode.IsDataException(code) || code == pgerrcode.CardinalityViolation
}

// firstDifference returns equal strings if there is none.
func firstDifference(a, b answer) (string, string) {
	if a.err != nil && b.err != nil && a.err.Code == b.err.Code {
		return "", ""
	}
	i := 0
	for i < min(len(a.lines), len(b.lines)) && a.lines[i] == b.lines[i] {
		i++
	}
	return a.describe(i), b.describe(i)
}

func (a answer) describe(line int) string {
	if a.err != nil {
		return a.err.Error()
	}
	return fmt.Sprintf("%d rows; line %d is %s", len(a.lines)-1, line, append(a.lines, "missing")[line])
}

// foldable matches the forms that PostgreSQL reduces to one operand if the others
// are constant. It then reports that operand's type modifier, and we report none.
var foldable = regexp.MustCompile(`CASE|coalesce|greatest|least|nullif`)

func ask(ctx context.Context, conn *pgconn.PgConn, q Query) (answer, error) {
	reader := conn.ExecParams(ctx, q.SQL, nil, nil, nil, nil)
	var header []string
	for _, f := range reader.FieldDescriptions() {
		if foldable.MatchString(q.SQL + q.Reads) {
			f.TypeModifier = -1
		}
		header = append(header, fmt.Sprintf("%s:%d(%d)", f.Name, f.DataTypeOID, f.TypeModifier))
	}
	lines := []string{strings.Join(header, " ")}
	for reader.NextRow() {
		var line []byte
		for _, v := range reader.Values() {
			if v == nil {
				line = append(line, "NULL "...)
			} else {
				line = append(strconv.AppendQuote(line, string(v)), ' ')
			}
		}
		lines = append(lines, string(line))
	}
	_, err := reader.Close()
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer{err: e}, nil
	}
	if !q.Ordered {
		slices.Sort(lines[1:])
	}
	return answer{lines: lines}, err
}
