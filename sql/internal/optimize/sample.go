package optimize

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

const (
	sampleRows = 1024
	// maxSamples bounds the tables of one database whose samples are kept, and
	// maxSpreads the lists of columns that one sample remembers.
	maxSamples = 128
	maxSpreads = 64
	// A sampled row of more than maxRowBytes loses its values of more than maxValueBytes.
	maxRowBytes   = 1024
	maxValueBytes = 96
	// witnessCount is how many sampled rows are read again, to see if the table has changed.
	witnessCount = 8
	// splitParts divides evenly among most numbers of workers.
	splitParts = 24
)

// Samples holds rows picked at random from the tables of one database, from which the
// optimizer estimates. The zero value is ready, and is safe for concurrent use.
type Samples struct {
	once   sync.Once
	tables *lru.Cache[catalog.OID, *sample]
}

// sample is some encoded rows of a table, which then had size rows.
type sample struct {
	rows []string
	size int
	// few is the part of rows that is enough for a statement which reads no other table.
	few []string
	// widths has each column's mean bytes. The partial columns have lost values.
	widths    []float64
	partial   []bool
	witnesses []witness
	// splits are keys that divide a large table into splitParts.
	splits []string

	mu      sync.Mutex
	spreads map[string]spread
}

// witness is a sampled row's key, and the hash of its value.
type witness struct {
	key  string
	hash uint64
}

var hashSeed = maphash.MakeSeed()

// of returns a sample that fits the table as data has it, with size rows.
func (s *Samples) of(env *fn.Env, data storage.Reader, t *catalog.Table, size int) *sample {
	s.once.Do(func() { s.tables = pgerr.Must(lru.New[catalog.OID, *sample](maxSamples)) })
	if old, ok := s.tables.Get(t.ID); ok && old.isCurrent(data, t, size) {
		return old
	}
	s.forgetDropped(env.Catalog)
	fresh := &sample{size: size, widths: make([]float64, len(t.Columns)), partial: make([]bool, len(t.Columns)), spreads: map[string]spread{}}
	values, bytes := make([]types.Value, len(t.Columns)), 0
	var keys []string
	pgerr.Check(storage.Sample(data, storage.Space(t.ID), sampleRows, func(key, row string) {
		if len(fresh.rows)%max(min(size, sampleRows)/witnessCount, 1) == 0 {
			fresh.witnesses = append(fresh.witnesses, witness{strings.Clone(key), maphash.String(hashSeed, row)})
		}
		keys, bytes = append(keys, key), bytes+fresh.add(row, values)
	}))
	fresh.few = thinned(fresh.rows, size)
	if size >= parallelRows && len(keys) >= splitParts {
		slices.Sort(keys)
		for i := 1; i < splitParts; i++ {
			fresh.splits = append(fresh.splits, strings.Clone(keys[i*len(keys)/splitParts]))
		}
	}
	// The sample serves this statement even if the budget is spent.
	if err := fn.Keep(env, fresh, bytes); err == nil {
		s.tables.Add(t.ID, fresh)
	}
	return fresh
}

// thinned returns about as many of a sample's rows as the square root of its table's size.
// A condition that none of them meets keeps so few rows that an index on it is the best
// choice, even under an ORDER BY with a LIMIT. A small table keeps its exact counts.
func thinned(rows []string, size int) (few []string) {
	if size <= sampleRows {
		return rows
	}
	step := max(len(rows)/max(int(math.Sqrt(float64(size))), sampleRows/8), 1)
	for i := 0; i < len(rows); i += step {
		few = append(few, rows[i])
	}
	return few
}

// forgetDropped frees the samples of the tables that a catalog lacks.
func (s *Samples) forgetDropped(c *catalog.Catalog) {
	for _, id := range s.tables.Keys() {
		if c.Object(id) == nil {
			s.tables.Remove(id)
		}
	}
}

// add keeps a copy of a row, and returns its size. The values are scratch.
func (s *sample) add(row string, values []types.Value) int {
	if err := types.DecodeRow(row, values); err != nil {
		return 0 // A query that reads the row reports it.
	}
	for i, v := range values {
		bytes, _ := v.Memory()
		s.widths[i] += float64(len(bytes)) / float64(max(min(s.size, sampleRows), 1))
		if len(row) > maxRowBytes && len(bytes) > maxValueBytes {
			values[i], s.partial[i] = types.Null, true
		}
	}
	kept := string(types.AppendRow(make([]byte, 0, min(len(row), maxRowBytes)), values))
	s.rows = append(s.rows, kept)
	return len(kept) + types.Null.Size()
}

// isCurrent reports whether the table has kept its columns, its size to within a
// quarter, and most of its rows.
func (s *sample) isCurrent(data storage.Reader, t *catalog.Table, size int) bool {
	if len(s.widths) != len(t.Columns) || 4*max(size, s.size) > 5*min(size, s.size) {
		return false
	}
	if txn, ok := data.(*storage.Txn); ok && txn.Snapshot().Len(storage.Space(t.ID)) > size/2 {
		data = txn.Snapshot() // That is what storage.Sample would read.
	}
	changed := 0
	for _, w := range s.witnesses {
		row, _, err := data.Get(storage.Space(t.ID), w.key)
		pgerr.Check(err)
		if maphash.String(hashSeed, row) != w.hash {
			changed++
		}
	}
	return 2*changed <= len(s.witnesses)
}

// knows reports whether the sample has all values of the columns at some positions.
func (s *sample) knows(positions []int) bool {
	return len(s.rows) > 0 && !slices.ContainsFunc(positions, func(p int) bool { return s.partial[p] })
}

// spread says how a table's rows spread over the values of some columns.
type spread struct {
	distinct float64
	// share is the part of the table that has the value of a random row. It exceeds
	// 1/distinct as far as some values are commoner than others.
	share float64
}

// spreadOf returns the spread of the columns at some positions, which are in order.
func (s *sample) spreadOf(positions []int) spread {
	var name []rune
	for _, p := range positions {
		name = append(name, rune(p))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	result, known := s.spreads[string(name)]
	if !known {
		result = s.measure(positions)
		if len(s.spreads) == maxSpreads {
			clear(s.spreads)
		}
		s.spreads[string(name)] = result
	}
	return result
}

func (s *sample) measure(positions []int) spread {
	slots, values := make([]int32, slices.Max(positions)+1), make([]types.Value, len(positions)+1)
	for i, p := range positions {
		slots[p] = int32(i + 1)
	}
	counts, nulls := make(map[uint64]float64, len(s.rows)), 0.0
	var key []byte
	for _, row := range s.rows {
		pgerr.Check(types.DecodeColumns(row, slots, values))
		if slices.ContainsFunc(values[1:], types.Value.IsNull) {
			nulls++
			continue
		}
		key = types.AppendRow(key[:0], values)
		counts[maphash.Bytes(hashSeed, key)]++
	}
	var once, pairs float64
	for _, count := range counts {
		pairs += count * (count - 1)
		if count == 1 {
			once++
		}
	}
	n, size := float64(len(s.rows)), float64(max(s.size, len(s.rows)))
	if nulls == n {
		return spread{distinct: size, share: 1 / size}
	}
	// This is the estimator Duj1 of Haas and Stokes, over the rows that have a value.
	valued := n - nulls
	distinct := valued * float64(len(counts)) / (valued - once + once*n/size)
	equals := 1 + (size-1)*pairs/max(n*(n-1), 1)
	return spread{distinct: distinct, share: equals / size}
}
