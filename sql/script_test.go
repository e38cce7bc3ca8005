package sql_test

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/script"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the scripts under testdata/dsql with our answers")

// TestScripts runs every script under testdata. Package script describes them.
func TestScripts(t *testing.T) {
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
			if *rewrite && strings.HasPrefix(name, "dsql/") {
				run = f.Record
			}
			if err := run(testserver.Open); err != nil {
				t.Error("\n", err)
			}
		})
	}
}
