package backfill

import (
	"context"
	"fmt"
	"hash/maphash"
	"strconv"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

const (
	// maxSamples is how many remaining keys a Result names.
	maxSamples = 10
	// maxCounted bounds the count that stands in for a missing estimate.
	maxCounted = 2_000_000
)

// sweep is the state of one run.
type sweep struct {
	options Options
	db      *client.Conn
	sql     *statements
	size    batchSize
	// total estimates the table's rows.
	total int64
	// keyIsStable is set once a copy's new key has proved to follow from its row.
	keyIsStable bool
	// comparing is set once an update has left rows that match. From then on each
	// batch reads its rows first, to tell whether it has changed those.
	comparing bool
	// firstMatches, if set, holds the only rows that may be written.
	firstMatches *firstMatches
	// doubt is set from a COMMIT without an answer until its page is done.
	doubt  *doubt
	result Result
}

// page is a run of consecutive rows.
type page struct {
	rows int
	last key
	// isCut is set if the page ends early, at a row that matches and may not be written.
	isCut bool
	// Each matching row is in one of these. Only a copy has any that are not due.
	due, tooLong keySet
	copied       []copiedRow
}

// copiedRow is a row whose new key, here as text, is in the target.
type copiedRow struct {
	key    key
	newKey string
}

// keySet counts rows, and holds the keys of the first few and of the last.
type keySet struct {
	count int64
	first []key
	last  key
}

func (s *keySet) add(k key) { s.addAll(keySet{1, []key{k}, k}) }

func (s *keySet) addAll(more keySet) {
	if more.count > 0 {
		s.count, s.last = s.count+more.count, more.last
		s.first = append(s.first, more.first[:min(len(more.first), maxSamples-len(s.first))]...)
	}
}

func (s *sweep) run(ctx context.Context) error {
	s.size = batchSize{rows: 1, most: 1}
	if err := s.retry(ctx, func() error { return s.prepare(ctx) }); err != nil {
		return err
	}
	s.warnOfScans(ctx)
	if !s.options.DryRun && !s.options.Check {
		if err := s.survey(ctx); err != nil {
			return err
		}
		if err := s.change(ctx); err != nil {
			return err
		}
	}
	s.firstMatches = nil
	return s.check(ctx)
}

// prepare reads the catalog, and has the server check the statements before any runs.
func (s *sweep) prepare(ctx context.Context) (err error) {
	o := s.options
	if o.Marker != "" {
		o, err = o.withMarker(ctx, s.db)
		if err != nil {
			return err
		}
	}
	s.sql, err = newStatements(ctx, s.db, o)
	if err != nil {
		return err
	}
	s.result.Key = "(" + list(namesOf(s.sql.table.key)) + ")"
	blank := make(key, len(s.sql.keys))
	queries := []query{s.sql.page(nil, blank, 1)}
	if !s.options.Check {
		queries = []query{s.sql.write(blank, blank), queries[0]}
		s.result.Statement = queries[0].sql
	}
	for _, q := range queries {
		if _, err := s.db.Prepare(ctx, "", q.sql, q.types); err != nil {
			return err
		}
	}
	mayMatchMore, err := s.readsOwnWrites(ctx)
	if err != nil {
		return err
	}
	if mayMatchMore {
		s.firstMatches = &firstMatches{seed: maphash.MakeSeed()}
	}
	return s.estimate(ctx)
}

func (s *sweep) estimate(ctx context.Context) error {
	s.total = s.sql.table.estimate
	if s.total > 0 || s.options.Progress == nil {
		return nil
	}
	rows, err := s.db.Texts(ctx, fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d) AS counted", s.sql.table, maxCounted))
	if err != nil {
		return err
	}
	s.total, err = strconv.ParseInt(rows[0][0], 10, 64)
	if s.total == maxCounted {
		s.total = 0
	}
	return err
}

// readSize is the size of a page in the passes that only read.
func (s *sweep) readSize() int { return max(s.options.Batch, DefaultBatch) }

// walk hands visit the table's pages in order; if it fails, the page is read again.
// It ends at the key that was greatest at its start, so inserts cannot outrun it.
func (s *sweep) walk(ctx context.Context, checking bool, most int, visit func(page) error) error {
	var after, end key
	err := s.retry(ctx, func() error {
		_, err := s.sql.lastKey().each(ctx, s.db, func(row [][]byte) { end = clone(row) })
		return err
	})
	if err != nil || end == nil {
		return err
	}
	s.size = batchSize{rows: most, most: most}
	for read := int64(0); ; {
		var p page
		err := s.retry(ctx, func() (err error) {
			p, err = s.read(ctx, after, end)
			if err != nil {
				return err
			}
			return visit(p)
		})
		if err != nil {
			return s.locate(ctx, p, err)
		}
		read += int64(p.rows)
		s.report(Progress{Checking: checking, Read: read, Total: max(s.total, 0)})
		if p.rows < s.size.rows && !p.isCut {
			return nil
		}
		after = p.last
		s.size.succeeded()
	}
}

func (s *sweep) report(p Progress) {
	switch {
	case s.options.Progress != nil:
		s.options.Progress(p)
	case p.Checking:
		s.db.Progress("checking %s: %d rows read", s.sql.table, p.Read)
	default:
		s.db.Progress("sweeping %s: %d rows read, %d changed", s.sql.table, p.Read, s.result.Changed)
	}
}

// clone keeps an empty string apart from NULL, which is nil.
func clone(row [][]byte) key {
	k := make(key, len(row))
	for i, value := range row {
		k[i] = append([]byte{}, value...)
	}
	return k
}

func isTrue(value []byte) bool { return len(value) == 1 && value[0] != 0 }

func (s *sweep) read(ctx context.Context, after, end key) (p page, err error) {
	_, err = s.sql.page(after, end, s.size.rows).each(ctx, s.db, func(row [][]byte) {
		if p.isCut {
			return
		}
		p.rows++
		p.last = clone(row[:len(end)])
		switch more := row[len(end):]; {
		case !isTrue(more[0]):
		case s.sql.copy != nil:
			s.sql.copy.place(&p, more[1:])
		case s.firstMatches.admits(p.last):
			p.due.add(p.last)
		default:
			p.isCut = p.due.count > 0 // a write covers all from the first due row to the last
		}
	})
	return p, err
}

// show has the server write the first keys of a set as text.
func (s *sweep) show(ctx context.Context, keys keySet) (Rows, error) {
	rows := Rows{Count: keys.count}
	for _, k := range keys.first {
		_, err := s.sql.show(k).each(ctx, s.db, func(row [][]byte) { rows.Samples = append(rows.Samples, string(row[0])) })
		if err != nil {
			return rows, err
		}
	}
	return rows, nil
}

// locate adds the batch's keys to the server's error, if it can still tell them.
func (s *sweep) locate(ctx context.Context, p page, err error) error {
	if p.due.count == 0 || client.SQLState(err) == "" || s.db.Lost() {
		return err
	}
	bounds, showErr := s.show(ctx, keySet{first: []key{p.due.first[0], p.due.last}})
	if showErr != nil {
		return err
	}
	return fmt.Errorf("in the batch of %s from %s to %s: %w", s.result.Key, bounds.Samples[0], bounds.Samples[1], err)
}
