package sql_test

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/dsql-local/dsql-local/internal/script"
	"github.com/dsql-local/dsql-local/internal/service"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/storage/disk"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the scripts under testdata/dsql with our answers")

// TestScripts runs every script under testdata. Package script describes them.
func TestScripts(t *testing.T) { runScripts(t, sql.Open, *rewrite) }

// TestDiskEngine runs them again, with builds in many runs. The file system is in
// memory, which spares the syncs.
func TestDiskEngine(t *testing.T) {
	runScripts(t, func(options sql.Options) (*sql.Database, error) {
		engine, err := disk.Open("data", disk.Options{FS: vfs.NewMem(), RunBytes: 200})
		if err == nil {
			err = engine.Complete()
		}
		if err != nil {
			return nil, err
		}
		return sql.OpenOn(engine, options)
	}, false)
}

func runScripts(t *testing.T, from service.Source, rewrite bool) {
	paths, err := script.Find("testdata")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d scripts: %v", len(paths), err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), "testdata/"), ".case")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, err := script.Read(path)
			if err != nil {
				t.Fatal(err)
			}
			run := f.Check
			if rewrite && strings.HasPrefix(name, "dsql/") {
				run = f.Record
			}
			if err := run(func(flags []string) (string, func(), error) { return testserver.OpenFrom(from, flags) }); err != nil {
				t.Error("\n", err)
			}
		})
	}
}
