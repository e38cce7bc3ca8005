// Package layers tests that imports point one way.
package layers

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/dsql-local/dsql-local/"

// layers lists the product's packages from the top. A name that ends in a
// slash stands for all the packages below that folder.
var layers = []string{
	"cmd/",
	"dsqltest",
	"internal/migrate/convert",
	"internal/migrate/rehearse",
	"internal/migrate/testrun",
	"internal/migrate/growth",
	"internal/migrate/finding",
	"internal/migrate/rewrite",
	"internal/migrate/scratch",
	"internal/migrate/dump",
	"internal/migrate/bodies",
	"internal/migrate/deploy",
	"internal/migrate",
	"internal/redirect",
	"internal/migrate/dynamofill",
	"internal/migrate/backfill",
	"internal/migrate/wait",
	"internal/migrate/offenders",
	"internal/migrate/iam",
	"internal/migrate/client",
	"internal/migrate/plural",
	"internal/service",
	"server",
	"server/",
	"sql",
	"sql/internal/emulator",
	"sql/internal/plpgsql",
	"sql/internal/statement",
	"sql/internal/restore",
	"sql/internal/ddl",
	"sql/internal/settings",
	"sql/internal/sysview",
	"sql/internal/explain",
	"sql/internal/copyfmt",
	"sql/internal/schemajob",
	"sql/internal/optimize",
	"sql/internal/exec",
	"sql/internal/bind",
	"sql/internal/deparse",
	"sql/internal/table",
	"sql/internal/plan",
	"sql/internal/resolve",
	"sql/internal/fn/",
	"sql/internal/fn",
	"sql/internal/pgcatalog",
	"internal/activity",
	"internal/rules",
	"internal/parse",
	"jobs/build",
	"jobs",
	"catalog",
	"sql/types/charset",
	"sql/types",
	"sql/types/",
	"storage/disk",
	"storage/memory",
	"storage/internal/",
	"storage",
	"internal/budget",
	"sql/pgerr",
	"internal/prefetch",
	"internal/ascii",
	"internal/lists",
}

// layerOf returns a package's place in layers, or -1 if it has none.
func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer string) bool {
		return pkg == layer || strings.HasSuffix(layer, "/") && strings.HasPrefix(pkg, layer)
	})
}

// mayImport also keeps DynamoDB, which stands beside the SQL engine on jobs and
// storage, from importing that engine.
func mayImport(pkg, imported string) bool {
	if strings.HasPrefix(pkg, "server/dynamo") && strings.HasPrefix(imported, "sql") {
		return false
	}
	return layerOf(imported) >= layerOf(pkg)
}

func TestPackagesImportOnlyThoseBelowThem(t *testing.T) {
	t.Chdir("../..")
	checked := 0
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		dir := filepath.ToSlash(path)
		if err != nil || !entry.IsDir() || layerOf(dir) < 0 {
			return err
		}
		pkg, _ := build.ImportDir(path, 0) // A folder without Go files has no imports.
		for _, importPath := range pkg.Imports {
			imported, isOurs := strings.CutPrefix(importPath, module)
			if !isOurs {
				continue
			}
			checked++
			if !mayImport(dir, imported) {
				t.Errorf("%s imports %s, which is not listed below it", dir, imported)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
