package backfill

import (
	"context"
	"hash/maphash"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// A condition that reads what the sweep writes may match further rows after each
// batch. "The three oldest" would take the whole table. So the rows that match such
// a condition are noted before the first write, and only those are written.

// readsOwnWrites reports whether the condition reads a table that the sweep or its
// foreign keys write, or a view, which may stand for one.
func (s *sweep) readsOwnWrites(ctx context.Context) (bool, error) {
	if s.sql.copy != nil {
		return false, nil
	}
	written := []string{s.sql.table.oid}
	for _, k := range s.sql.foreignKeys {
		written = append(written, k.table.oid)
	}
	condition, _ := parse.Expr(s.sql.where) // Validate has parsed it
	for _, name := range parse.Find[*pg.RangeVar](condition) {
		rows, err := s.db.Texts(ctx, "SELECT oid, relkind FROM pg_catalog.pg_class WHERE oid = pg_catalog.to_regclass($1)", parse.NameOf(name).String())
		if err != nil {
			return false, err
		}
		if len(rows) > 0 && (slices.Contains(written, rows[0][0]) || rows[0][1] == "v") {
			return true, nil
		}
	}
	return false, nil
}

// firstMatches holds the keys of the rows that matched before the first write, at
// eight bytes each.
type firstMatches struct {
	seed   maphash.Seed
	hashes []uint64
	closed bool
}

// admits reports whether a row that matches now may be written. Until the set is
// closed, every row may, and is added to it.
func (m *firstMatches) admits(k key) bool {
	if m == nil {
		return true
	}
	hash := maphash.Comparable(m.seed, digestOf(k))
	if !m.closed {
		m.hashes = append(m.hashes, hash)
		return true
	}
	_, found := slices.BinarySearch(m.hashes, hash)
	return found
}

func (m *firstMatches) close() {
	if m != nil {
		slices.Sort(m.hashes)
		m.closed = true
	}
}
