package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/dsql-local/dsql-local/migrate"
	"github.com/dsql-local/dsql-local/sql"
)

const initVariable = "DSQL_LOCAL_INIT"

// pathList is a repeatable flag. Unlike the library's lists it does not split at
// commas, which a path may hold.
type pathList []string

func (p *pathList) Set(path string) error {
	*p = append(*p, path)
	return nil
}

func (p *pathList) String() string { return "" }
func (p *pathList) Get() any       { return *p }

func initFlag(paths *pathList) cli.Flag {
	return &cli.GenericFlag{
		Name: "init", Value: paths, Local: true,
		Usage: "before serving, load `PATH`: a SQL file, a plain pg_dump or a migration folder; repeatable; with --data-dir, only into a new one [$" + initVariable + "]",
	}
}

// orVariable returns the paths of --init, or else those of the variable, which
// lists them as PATH does.
func (p *pathList) orVariable() []string {
	if len(*p) == 0 {
		return filepath.SplitList(os.Getenv(initVariable))
	}
	return *p
}

// load reads all the paths before it runs any.
func load(ctx context.Context, db *sql.Database, log *slog.Logger, paths []string) error {
	var sources []*migrate.Source
	for _, path := range paths {
		source, err := migrate.ReadPath(path)
		if err != nil {
			return fmt.Errorf("--init: %w", err)
		}
		if len(source.Files) == 0 {
			log.Warn("the folder of --init is empty", "path", path)
		}
		sources = append(sources, source)
	}
	if _, err := migrate.Load(ctx, db, log, sources...); err != nil {
		return fmt.Errorf("--init: %w", err)
	}
	return nil
}
