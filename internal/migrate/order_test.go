package migrate_test

import (
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

func TestAMigrationIsFoundByItsVersion(t *testing.T) {
	const none = -1
	for _, c := range []struct {
		folder, version string
		want            int
	}{
		{"V1_1__a.sql V1_2__b.sql", "1.2", 1},
		{"V1.1__a.sql V1__b.sql", "V1", 1},
		{"2024-01-01-000000_a 2024-02-01-000000_b", "2024-02-01-000000", 1},
		{"1_a.sql 2_2fa.sql", "2", 1},
		{"0000_a.sql 0001_b.sql", "0", 0},
		{"2024-01-01_a.sql 2024-02-01_b.sql", "2024", none},
		{"1_a.sql 1_b.sql", "1", none},
		{"1_a.sql 20_b.sql", "2", none},
		{"a.sql", "", none},
	} {
		var files []migrate.File
		for name := range strings.FieldsSeq(c.folder) {
			files = append(files, migrate.File{Path: "m/" + name, Name: name})
		}
		got, err := migrate.Index(files, c.version)
		if err != nil {
			got = none
		}
		if got != c.want {
			t.Errorf("%s in %s: got %d, %v; want %d", c.version, c.folder, got, err, c.want)
		}
	}
}
