package table

// A COPY adds its rows at once, but their entries in valid indexes a batch at a time,
// sorted. Nothing can tell: the batch is stored before any other statement runs, and
// a duplicate in it takes the place of any error that a later row has caused.

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/storage"
)

// batchBytes bounds the entries that are not yet stored, nor charged to the budget.
const batchBytes = 1 << 20

// Source is the data of a COPY.
type Source interface {
	// Line numbers the current row.
	Line() int
	// Locate adds a line's place to the error that it has caused.
	Locate(err error, line int) error
}

type batch struct {
	source  Source
	writer  *Writer
	indexes []*batchedIndex
	bytes   int
	// failure is the error of storing the batch, with its place.
	failure error
}

type batchedIndex struct {
	*index
	build.Additions
	// lines has the source's line for each entry.
	lines      []int
	duplicates bool
}

// Batch calls insertAll, which may only insert the rows of a source into one table.
func (s *Statement) Batch(source Source, insertAll func() error) error {
	b := &batch{source: source}
	s.batch, s.txn.batch = b, b
	defer func() { s.batch, s.txn.batch = nil, nil }()
	err := insertAll()
	late := b.store()
	if pgerr.Is(late, pgerrcode.UniqueViolation) {
		return late
	}
	return cmp.Or(err, late)
}

// CompleteIndexes must precede a statement, which may be inside a COPY.
func (t *Txn) CompleteIndexes() error {
	if t == nil || t.batch == nil {
		return nil
	}
	return t.batch.store()
}

// add takes a new row's entry.
func (b *batch) add(w *Writer, x *index, v *version) error {
	if has, err := w.computeEntry(x, v.row); !has {
		return err
	}
	i := slices.IndexFunc(b.indexes, func(p *batchedIndex) bool { return p.index == x })
	if i < 0 {
		i, b.writer, b.indexes = len(b.indexes), w, append(b.indexes, &batchedIndex{index: x})
	}
	p := b.indexes[i]
	b.bytes += p.Add(&w.entry, v.key)
	p.lines = append(p.lines, b.source.Line())
	if b.bytes < batchBytes {
		return nil
	}
	return b.store()
}

func (b *batch) store() error {
	if b.failure == nil && b.bytes > 0 {
		b.bytes = 0 // first, for the text of an error may take a function, and so a statement
		b.failure = b.sortAndPut()
	}
	return b.failure
}

func (b *batch) sortAndPut() error {
	w := b.writer
	view := w.store.View()
	var sorting errgroup.Group
	for _, p := range b.indexes {
		sorting.Go(func() error { return jobs.Guard(func() error { return p.sort(w, view) }) })
	}
	if err := sorting.Wait(); err != nil {
		return err
	}
	if slices.ContainsFunc(b.indexes, func(p *batchedIndex) bool { return p.duplicates }) {
		return b.firstDuplicate()
	}
	for _, p := range b.indexes {
		for key, value := range p.Sorted() {
			if unique, counts := build.UniqueKey(key, value); counts {
				w.stmt.txn.claims.Add(p.space, unique, true)
			}
			w.putEntry(p.index, storedEntry{key, value})
		}
		p.Reset()
		p.lines = p.lines[:0]
	}
	return w.stmt.txn.checkWrites()
}

func (p *batchedIndex) sort(w *Writer, view storage.Reader) (err error) {
	p.duplicates, err = p.Sort(w.stmt.env.Context, view, p.space)
	return err
}

// firstDuplicate returns the error that storing each entry at once would have met.
func (b *batch) firstDuplicate() error {
	w := b.writer
	var first struct {
		index  *index
		line   int
		rowKey string
	}
	for _, x := range w.indexes {
		i := slices.IndexFunc(b.indexes, func(p *batchedIndex) bool { return p.index == x && p.duplicates })
		if i < 0 {
			continue
		}
		line, rowKey, err := b.indexes[i].findDuplicate(w.store)
		if err != nil {
			return err
		}
		if first.index == nil || line < first.line {
			first.index, first.line, first.rowKey = x, line, rowKey
		}
	}
	v, _, err := w.fetch(first.rowKey, nil)
	if err != nil {
		return err
	}
	return b.source.Locate(w.errDuplicate(w.stmt.env, first.index, v.row), first.line)
}

// findDuplicate returns the first row whose key the index or an earlier row has.
func (p *batchedIndex) findDuplicate(from storage.Reader) (line int, rowKey string, err error) {
	lines, seen := p.lines, map[string]bool{}
	for key, value := range p.AsAdded() {
		line, lines = lines[0], lines[1:]
		unique, counts := build.UniqueKey(key, value)
		if !counts {
			continue
		}
		if _, taken, err := p.holder(from, unique); taken || seen[unique] || err != nil {
			return line, key[len(unique):], err
		}
		seen[unique] = true
	}
	return 0, "", build.ErrDuplicate // Sort has seen one, so this is not reached
}
