// Package convert rewrites a PostgreSQL schema, given as a dump or as migrations,
// into one that Aurora DSQL takes.
//
// It cuts each file into units, each a statement with the text before it. The
// rewriter first settles what needs the whole schema in view. Each unit then runs on
// a scratch database, and is mended until that takes it. The files are put together
// again from their units, written, and rehearsed.
package convert

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/sql"
)

// Options says what to convert.
type Options struct {
	// Paths are dumps, SQL files and migration folders, in the order in which they run.
	Paths []string
	// Out is the folder that gets the output.
	Out string
	// Tool names the program that applies the files. By default they show it.
	Tool string
}

// Run converts a schema, and rehearses the result. An error means that it could
// not; what needs a person is in the report.
func Run(ctx context.Context, o Options) (*Report, error) {
	if len(o.Paths) == 0 || o.Out == "" {
		return nil, errors.New("give the PATH of a dump, a SQL file or a migration folder, and with --out a folder for the result")
	}
	in, err := readInput(o)
	if err != nil {
		return nil, err
	}
	if err := in.checkOutputIsNew(); err != nil {
		return nil, err
	}
	if err := in.convert(ctx); err != nil {
		return nil, err
	}
	if err := in.writeOutput(); err != nil {
		return nil, err
	}
	report := in.report()
	if err := report.rehearse(ctx, in); err != nil {
		return nil, fmt.Errorf("rehearsing the output, which has been written: %w", err)
	}
	return report, nil
}

// convert rewrites the migrations. What a DO block runs bears on earlier and later statements, and
// only running it tells. So if there are such blocks, copies of the migrations are converted first.
func (in *input) convert(ctx context.Context) error {
	if slices.ContainsFunc(in.migrations, (*part).hasPlainBlock) {
		if err := convertAll(ctx, lists.Map(in.migrations, (*part).trialCopy), in.tool); err != nil {
			return err
		}
	}
	return convertAll(ctx, in.migrations, in.tool)
}

func convertAll(ctx context.Context, migrations []*part, tool migrate.Tool) error {
	var ups, downs [][]*rewrite.Draft
	for _, m := range migrations {
		m.prepare()
		ups = append(ups, m.lastingDrafts())
		if m.down != nil {
			m.down.prepare()
			rewrite.Foresee([][]*rewrite.Draft{m.down.drafts()}, nil)
			downs = append(downs, m.down.drafts())
		}
	}
	rewrite.Foresee(ups, downs)

	db, err := sql.Open(sql.Options{})
	if err != nil {
		return err
	}
	s, err := openScratch(ctx, db)
	if err != nil {
		return err
	}
	defer s.close()
	c := newConverter(s, tool)
	for _, m := range migrations {
		c.convertPart(m)
		if m.down != nil {
			c.convertDown(m.down)
		}
	}
	for _, m := range migrations {
		c.warnOfBodies(m)
	}
	return s.fault()
}
