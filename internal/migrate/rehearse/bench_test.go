package rehearse_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

// BenchmarkHistory rehearses a project's whole history, with all its jobs held and a
// query for each file. Its time should grow as the number of files does.
func BenchmarkHistory(b *testing.B) {
	const file = `CREATE TABLE IF NOT EXISTS t%d (id int PRIMARY KEY, a int, b int);
		CREATE INDEX ASYNC IF NOT EXISTS a%[1]d ON t%[1]d (a);
		CREATE UNIQUE INDEX ASYNC IF NOT EXISTS b%[1]d ON t%[1]d (b);
		INSERT INTO t%[1]d VALUES (1, 1, 1) ON CONFLICT DO NOTHING`
	for _, files := range []int{50, 500} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			dir, queries := b.TempDir(), filepath.Join(b.TempDir(), "queries.sql")
			contents := map[string][]byte{}
			for i := range files {
				contents[filepath.Join(dir, fmt.Sprintf("%d.sql", i))] = fmt.Appendf(nil, file, i)
				contents[queries] = fmt.Appendf(contents[queries], "UPDATE t%d SET b = $2 WHERE a = $1;\n", i)
			}
			for path, text := range contents {
				if err := os.WriteFile(path, text, 0o644); err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				report, err := rehearse.Run(b.Context(), rehearse.Options{Paths: []string{dir}, Queries: []string{queries}})
				if err != nil || !report.Summary.Passed(false) {
					b.Fatal(report, err)
				}
			}
		})
	}
}
