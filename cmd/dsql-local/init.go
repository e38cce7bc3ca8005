package main

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/sql"
)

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
