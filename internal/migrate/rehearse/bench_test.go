package rehearse_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

// BenchmarkHistory rehearses a project's whole history, with all its jobs held.
func BenchmarkHistory(b *testing.B) {
	const file = `CREATE TABLE IF NOT EXISTS t%d (id int PRIMARY KEY, a int, b int);
		CREATE INDEX ASYNC IF NOT EXISTS a%[1]d ON t%[1]d (a);
		CREATE UNIQUE INDEX ASYNC IF NOT EXISTS b%[1]d ON t%[1]d (b);
		INSERT INTO t%[1]d VALUES (1, 1, 1) ON CONFLICT DO NOTHING`
	dir := b.TempDir()
	for i := range 100 {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.sql", i)), fmt.Appendf(nil, file, i), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		if report, err := rehearse.Run(b.Context(), rehearse.Options{Paths: []string{dir}}); err != nil || !report.Passed(false) {
			b.Fatal(report, err)
		}
	}
}
