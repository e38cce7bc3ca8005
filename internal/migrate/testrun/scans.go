package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// checkScans warns of each full scan that an index would spare a statement.
func (e *examination) checkScans(s *activity.Statement) {
	for _, read := range s.Plan.Reads {
		create := createIndex(read.Table, read.Keys)
		if len(read.Keys) > 0 && !isHistory(read.Table) && e.helps(create, s) {
			e.advise(s, create, "this scans all of "+read.Table)
		}
		if read.IsBoundedByRow && !isHistory(read.Table) {
			e.advise(s, "Bound the row's first column too, as in a >= $1 AND (a, b) > ($1, $2).",
				"DSQL filters by a comparison of rows, so this scans "+read.Table+" from one end")
		}
	}
}

func createIndex(table string, keys []string) string {
	return fmt.Sprintf("CREATE INDEX ASYNC ON %s (%s);", table, strings.Join(keys, ", "))
}

func (e *examination) advise(s *activity.Statement, cure, message string) {
	e.add(cure, s.Calls, finding.Finding{
		Code: finding.FullScan, Statements: textsOf(s), Hint: cure,
		Message: fmt.Sprintf("%s (%s)", message, plural.Count(s.Calls, "call")),
	})
}

// trial is an index for a statement, in one state of the schema.
type trial struct {
	catalog       *catalog.Catalog
	create, query string
}

// verdicts remembers trials, since the forks of a template all have the same.
var verdicts = pgerr.Must(lru.New[trial, bool](1000))

// helps reports whether the statement has fewer full scans once the index is built.
func (e *examination) helps(create string, s *activity.Statement) bool {
	key := trial{e.catalog, create, s.Text()}
	helps, isKnown := verdicts.Get(key)
	if !isKnown {
		before, after, err := e.try(create, s)
		helps = err == nil && after.FullScans() < before.FullScans()
		verdicts.Add(key, helps)
	}
	return helps
}

// try returns a statement's plan without an index and with it. It fails if DSQL
// refuses the index, or if the statement's tables are gone.
func (e *examination) try(create string, s *activity.Statement) (before, after *activity.Plan, err error) {
	ctx := context.Background()
	fork, err := e.db.Fork(sql.Options{})
	if err != nil {
		return nil, nil, err
	}
	defer fork.Close()
	fork.Jobs().SetMode(jobs.OnDemand)
	login := sql.Login{User: sql.AdminUser, Database: sql.DatabaseName, Reliable: true, Settings: map[string]string{"search_path": s.SearchPath}}
	conn, err := fork.Connect(login, silentClient{})
	if err != nil {
		return nil, nil, err
	}
	defer conn.Close()
	before, err = planOf(ctx, conn, s)
	if err != nil {
		return nil, nil, err
	}
	// The record leaves the schema public out of a table's name.
	for _, text := range []string{"SET search_path = public", create, "RESET search_path"} {
		if err := conn.Query(ctx, text); err != nil {
			return nil, nil, err
		}
	}
	if _, err := fork.Jobs().WaitAll(ctx); err != nil {
		return nil, nil, err
	}
	after, err = planOf(ctx, conn, s)
	return before, after, err
}

func planOf(ctx context.Context, conn *sql.Conn, s *activity.Statement) (*activity.Plan, error) {
	prepare := prepareClients
	if s.Caller != nil {
		prepare = prepareInner
	}
	if err := prepare(ctx, conn, s); err != nil {
		return nil, err
	}
	prepared, err := conn.Statement("")
	if err != nil {
		return nil, err
	}
	return cmp.Or(prepared.Plan(), new(activity.Plan)), nil
}

func prepareClients(ctx context.Context, conn *sql.Conn, s *activity.Statement) error {
	oids := make([]uint32, len(s.ParamTypes))
	for i, t := range s.ParamTypes {
		oids[i] = uint32(t.OID)
	}
	return conn.Prepare(ctx, "", s.Example, oids)
}

// maxVariables bounds the names that are replaced in one statement.
const maxVariables = 100

// prepareInner prepares a statement of a function. Its variables are unknown names
// outside that, so a parameter takes the place of each.
func prepareInner(ctx context.Context, conn *sql.Conn, s *activity.Statement) error {
	text, parameters := renumbered(s.Example)
	for {
		err := conn.Prepare(ctx, "", text, nil)
		e, isServers := errors.AsType[*pgerr.Error](err)
		isVariable := isServers && e.Offset > 0 && e.Offset <= len(text) && (e.Code == pgerrcode.UndefinedColumn || e.Code == pgerrcode.UndefinedTable)
		if !isVariable || parameters >= maxVariables {
			return err
		}
		before, rest := text[:e.Offset-1], text[e.Offset-1:]
		name := parse.Tokens(rest)
		for len(name) > 2 && name[1].Text == "." {
			name = name[2:]
		}
		parameters++
		text = fmt.Sprintf("%s$%d%s", before, parameters, rest[name[0].End():])
	}
}

// renumbered counts a text's parameters from 1, since one that is skipped would have no type.
func renumbered(text string) (_ string, parameters int) {
	var result strings.Builder
	tokens, done := parse.Tokens(text), 0
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].Text == "$" {
			parameters++
			fmt.Fprint(&result, text[done:tokens[i].Offset], parameters)
			done = tokens[i].End()
		}
	}
	return result.String() + text[done:], parameters
}

// silentClient is the client of statements that need no COPY, and whose results are of no interest.
type silentClient struct{ sql.Client }

func (silentClient) Describe(sql.Description)               {}
func (silentClient) Row([]types.Value, *types.Format) error { return nil }
func (silentClient) Complete(sql.Tag)                       {}
func (silentClient) Notice(*pgerr.Error)                    {}
