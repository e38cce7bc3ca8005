package script

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// Database provides an empty database and a function that disposes of it.
type Database func(flags []string) (url string, stop func(), err error)

type protocol string

const (
	simple         protocol = "simple protocol"
	extendedText   protocol = "extended protocol"
	extendedBinary protocol = "extended protocol, binary results"
)

var (
	simpleOnly = regexp.MustCompile(`;\s*\S|\$\d`)
	// Drivers misread text in the styles that these settings choose.
	outputStyle = regexp.MustCompile(`(?i)extra_float_digits|datestyle|intervalstyle`)
	jobVariable = regexp.MustCompile(`\$job\d*\b`)
)

// Check runs the script in both protocols. The error lists every answer that
// differs from the recorded one.
func (f *File) Check(db Database) error {
	text, err := f.run(db, simple, nil)
	if err := errors.Join(f.compare(text, simple), err); err != nil {
		return err
	}
	return f.checkExtended(db, text)
}

// Record saves the script with the answers of db, and then checks that the
// extended protocol gives the same.
func (f *File) Record(db Database) error {
	text, err := f.run(db, simple, nil)
	if err != nil {
		return err
	}
	for i, s := range f.steps {
		s.want = text[i].lines
	}
	if err := f.write(); err != nil {
		return err
	}
	saved, err := Read(f.Path)
	if err != nil {
		return err
	}
	return saved.checkExtended(db, text)
}

func (f *File) checkExtended(db Database, text []outcome) error {
	p := extendedBinary
	if slices.ContainsFunc(f.steps, func(s *step) bool { return outputStyle.MatchString(s.sql) }) {
		p = extendedText
	}
	got, err := f.run(db, p, text)
	return errors.Join(f.compare(got, p), err)
}

func (f *File) compare(got []outcome, p protocol) error {
	var errs []error
	for i, o := range got {
		if s := f.steps[i]; !slices.Equal(o.lines, s.want) {
			errs = append(errs, fmt.Errorf("%s:%d (%s)\n%s%s %s\nwant:\n%s\ngot:\n%s",
				f.Path, s.line, p, s.conn, s.verb, s.sql, indent(s.want), indent(o.lines)))
		}
	}
	return errors.Join(errs...)
}

func indent(lines []string) string { return "    " + strings.Join(lines, "\n    ") }

type outcome struct {
	answer answer
	lines  []string
}

// run returns the outcomes of the steps that it could run. For binary results
// it needs those of the simple protocol.
func (f *File) run(db Database, p protocol, text []outcome) ([]outcome, error) {
	url, stop, err := db(f.Flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	defer stop()
	r := runner{url: url, users: f.users, protocol: p, clients: map[string]*client{}, waiting: map[string]bool{}}
	defer r.close()
	types := pgtype.NewMap()
	var outcomes []outcome
	for i, s := range f.steps {
		a, err := r.do(s)
		if err != nil {
			return outcomes, fmt.Errorf("%s:%d (%s): %w", f.Path, s.line, p, err)
		}
		if p == extendedBinary {
			a.toText(text[i].answer, types)
		}
		outcomes = append(outcomes, outcome{a, r.hideJobs(a.lines(f.show))})
	}
	for name, waiting := range r.waiting {
		if waiting {
			return outcomes, fmt.Errorf("%s: the last %[2]s& has no %[2]s<", f.Path, name)
		}
	}
	return outcomes, nil
}

// runner holds the connections and job ids of one run.
type runner struct {
	url      string
	users    map[string]string
	protocol protocol
	clients  map[string]*client
	waiting  map[string]bool
	jobs     []string
}

func (r *runner) close() {
	for _, c := range r.clients {
		c.close()
	}
}

func (r *runner) do(s *step) (answer, error) {
	if r.waiting[s.conn] != (s.verb == join) {
		return answer{}, fmt.Errorf("each %[1]s& must be followed by one %[1]s< before %[1]s is used again", s.conn)
	}
	r.waiting[s.conn] = s.verb == start
	if s.verb != join {
		if err := r.send(s); err != nil || s.verb == start {
			return answer{}, err
		}
	}
	a, err := r.clients[s.conn].wait()
	for _, res := range a.results {
		if len(res.columns) == 1 && res.columns[0].name == "job_id" && len(res.rows) == 1 && !strings.HasPrefix(res.tag, "SELECT") {
			r.jobs = append(r.jobs, string(res.rows[0][0]))
		}
	}
	return a, err
}

func (r *runner) send(s *step) error {
	if r.clients[s.conn] == nil {
		c, err := dial(r.urlFor(s.conn))
		if err != nil {
			return err
		}
		r.clients[s.conn] = c
	}
	sql, p := jobVariable.ReplaceAllStringFunc(s.sql, r.jobID), r.protocol
	if simpleOnly.MatchString(sql) {
		p = simple
	}
	return r.clients[s.conn].send(sql, s.copyIn, p)
}

// urlFor returns the URL with which a connection logs in.
func (r *runner) urlFor(conn string) string {
	u, err := url.Parse(r.url)
	if err != nil || r.users[conn] == "" {
		return r.url
	}
	u.User = url.User(r.users[conn])
	return u.String()
}

func (r *runner) jobID(variable string) string {
	n, err := strconv.Atoi(strings.TrimPrefix(variable, "$job"))
	if err != nil {
		n = len(r.jobs)
	}
	if n < 1 || n > len(r.jobs) {
		return variable
	}
	return r.jobs[n-1]
}

// hideJobs replaces job ids, which are random, with their variables.
func (r *runner) hideJobs(lines []string) []string {
	for n, id := range r.jobs {
		variable := "$job"
		if n+1 < len(r.jobs) {
			variable += strconv.Itoa(n + 1)
		}
		for i := range lines {
			lines[i] = strings.ReplaceAll(lines[i], id, variable)
		}
	}
	return lines
}
