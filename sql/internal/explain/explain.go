// Package explain shows a plan with the nodes of Aurora DSQL, and what running
// it would cost there. Scans, the choice of index and the bytes behind the DPUs
// are real. The cost figures only rank one plan against another.
package explain

import (
	"hash/fnv"
	"io"
	"time"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Options are the checked options of one EXPLAIN.
type Options struct {
	// Analyze runs the statement. GenericPlan allows it parameters without values.
	Analyze, GenericPlan bool

	verbose, costs, timing, summary bool
	// format is text, json or yaml.
	format string
}

// ParseOptions checks a statement's options.
func ParseOptions(stmt *pg.ExplainStmt) (*Options, error) {
	o, given := &Options{costs: true, format: "text"}, map[string]bool{}
	// There are no buffers, no log and no planner settings to report.
	var wal, nothing bool
	switches := map[string]*bool{
		"analyze": &o.Analyze, "generic_plan": &o.GenericPlan, "verbose": &o.verbose, "costs": &o.costs,
		"timing": &o.timing, "summary": &o.summary, "wal": &wal, "buffers": &nothing, "settings": &nothing,
	}
	for _, node := range stmt.Options {
		def := node.GetDefElem()
		given[def.Defname] = true
		to := switches[def.Defname]
		if to == nil {
			if err := o.setFormat(def); err != nil {
				return nil, err
			}
			continue
		}
		value, ok := parse.OptionBool(def)
		if !ok {
			return nil, pgerr.New(pgerrcode.SyntaxError, "%s requires a Boolean value", def.Defname)
		}
		*to = value
	}
	o.timing = o.timing || o.Analyze && !given["timing"]
	o.summary = o.summary || o.Analyze && !given["summary"]
	switch {
	case wal && !o.Analyze:
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, "EXPLAIN option WAL requires ANALYZE")
	case o.timing && !o.Analyze:
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, "EXPLAIN option TIMING requires ANALYZE")
	case o.GenericPlan && o.Analyze:
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, "EXPLAIN options ANALYZE and GENERIC_PLAN cannot be used together")
	}
	return o, nil
}

func (o *Options) setFormat(def *pg.DefElem) error {
	switch format := def.Arg.GetString_().GetSval(); {
	case def.Defname != "format":
		return pgerr.New(pgerrcode.SyntaxError, `unrecognized EXPLAIN option "%s"`, def.Defname).At(def.Location)
	case def.Arg == nil:
		return pgerr.New(pgerrcode.SyntaxError, "format requires a parameter")
	case format == "text" || format == "json" || format == "yaml":
		o.format = format
		return nil
	case format == "xml":
		return pgerr.NotImplemented("EXPLAIN in the format XML")
	default:
		return pgerr.New(pgerrcode.InvalidParameterValue, `unrecognized value for EXPLAIN option "format": "%s"`, format).At(def.Location)
	}
}

// Field describes the one column of the result.
func (o *Options) Field() types.Field {
	f := types.NewField("QUERY PLAN", types.Text)
	if o.format == "json" {
		f.Type = types.JSON
	}
	return f
}

// report is all that an EXPLAIN shows.
type report struct {
	*Options
	root                *item
	planning, execution time.Duration
	usage               usage
}

// Run yields the explanation of an optimized statement, which under ANALYZE it
// runs first. Planning is how long the statement took to bind and optimize.
func Run(env *fn.Env, txn *table.Txn, o *Options, s *plan.Statement, params []types.Value, planning time.Duration, yield func(row []types.Value) error) error {
	r := &report{Options: o, planning: planning}
	var profile exec.Profile
	if o.Analyze {
		var err error
		profile, err = r.analyze(env, txn, s, params)
		if err != nil {
			return err
		}
	}
	r.root = describe(env, o, s, profile)
	var lines []string
	switch o.format {
	case "json":
		lines = []string{jsonText(r.document())}
	case "yaml":
		lines = []string{r.asYAML()}
	default:
		lines = r.asText()
	}
	for _, line := range lines {
		if err := yield([]types.Value{types.NewString(line)}); err != nil {
			return err
		}
	}
	return nil
}

func (r *report) analyze(env *fn.Env, txn *table.Txn, s *plan.Statement, params []types.Value) (exec.Profile, error) {
	program, profile, err := exec.CompileProfiled(s)
	if err != nil {
		return nil, err
	}
	before, start := txn.Usage(), time.Now()
	if _, err := program.Run(env, txn, params, nil); err != nil {
		return nil, err
	}
	r.execution = time.Since(start)
	r.usage = usage{r.planning + r.execution, txn.Usage().Since(before)}
	// A write yields a row for each that it wrote, but shows only those that it returns.
	if !s.ReturnsRows {
		profile[s.Root].Rows = 0
	}
	return profile, nil
}

// identifier names the plan's shape with 13 characters, as DSQL names a query.
func (r *report) identifier() string {
	h := fnv.New64a()
	var add func(*item)
	add = func(it *item) {
		_, _ = io.WriteString(h, it.title)
		for _, child := range it.children {
			add(child)
		}
	}
	add(r.root)
	return jobs.IDEncoding.EncodeToString(h.Sum(nil))
}
