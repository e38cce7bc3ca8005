package backfill

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/time/rate"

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
	result      Result
}

// page is a run of consecutive rows.
type page struct {
	rows int
	last key
	// due counts the rows still to do. firstDue holds the first few, and lastDue the last.
	due      int64
	firstDue []key
	lastDue  key
	// present counts the matching rows that have their copy.
	present int64
}

func (s *sweep) run(ctx context.Context) error {
	s.size = batchSize{rows: 1, most: 1}
	if err := s.retry(ctx, func() error { return s.prepare(ctx) }); err != nil {
		return err
	}
	if !s.options.DryRun && !s.options.Check {
		if err := s.change(ctx); err != nil {
			return err
		}
	}
	return s.check(ctx)
}

// prepare reads the catalog, and has the server check the statements before any runs.
func (s *sweep) prepare(ctx context.Context) (err error) {
	if s.sql, err = newStatements(ctx, s.db, s.options); err != nil {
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
	return s.estimate(ctx)
}

func (s *sweep) estimate(ctx context.Context) error {
	if s.total = s.sql.table.estimate; s.total > 0 || s.options.Progress == nil {
		return nil
	}
	rows, err := s.db.Texts(ctx, fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d) AS counted", s.sql.table, maxCounted))
	if err != nil {
		return err
	}
	if s.total, err = strconv.ParseInt(rows[0][0], 10, 64); s.total == maxCounted {
		s.total = 0
	}
	return err
}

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
			if p, err = s.read(ctx, after, end); err != nil {
				return err
			}
			return visit(p)
		})
		if err != nil {
			return s.locate(ctx, p, err)
		}
		read += int64(p.rows)
		if s.options.Progress != nil {
			s.options.Progress(Progress{Checking: checking, Read: read, Total: max(s.total, 0)})
		}
		if p.rows < s.size.rows {
			return nil
		}
		after = p.last
		s.size.succeeded()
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
		p.rows++
		p.last = clone(row[:len(end)])
		switch due := row[len(end)]; {
		case isTrue(due):
			p.lastDue = p.last
			if p.due++; p.due <= maxSamples {
				p.firstDue = append(p.firstDue, p.last)
			}
		case due != nil:
			p.present++
		}
	})
	return p, err
}

// change is the pass that writes.
func (s *sweep) change(ctx context.Context) error {
	most, limit := s.options.Batch, rate.Inf
	if r := s.options.Rate; r > 0 {
		most, limit = min(most, r), rate.Limit(r)
	}
	limiter := rate.NewLimiter(limit, most)
	limiter.AllowN(time.Now(), most) // the first batch pays like the others
	return s.walk(ctx, false, most, func(p page) error {
		if p.due == 0 {
			s.result.Present += p.present
			return nil
		}
		if err := s.checkKeyIsStable(ctx, p); err != nil {
			return err
		}
		changed, err := s.write(ctx, p)
		if err != nil {
			return err
		}
		return limiter.WaitN(ctx, min(int(changed), most))
	})
}

// write commits one batch. If the answer to COMMIT is lost, the batch is simply
// tried again, since the rows that it changed no longer match. Where some do, that
// could change them twice, so the batch is left to the coverage check.
func (s *sweep) write(ctx context.Context, p page) (changed int64, err error) {
	var unsettled int64
	err = s.db.Transact(ctx, func() (err error) {
		changed, err = s.sql.write(p.firstDue[0], p.lastDue).each(ctx, s.db, func(row [][]byte) {
			if isTrue(row[0]) {
				unsettled++
			}
		})
		return err
	})
	if errors.Is(err, client.ErrUnconfirmed) {
		s.result.Unconfirmed++
		if unsettled > 0 {
			s.result.Unsettled += unsettled
			return changed, nil
		}
	}
	if err != nil {
		return 0, err
	}
	s.result.Batches++
	s.result.Changed += changed
	s.result.Unsettled += unsettled
	if s.sql.copy != nil {
		s.result.Present += p.present + max(0, p.due-changed)
	}
	return changed, nil
}

func (s *sweep) checkKeyIsStable(ctx context.Context, p page) error {
	if s.keyIsStable || s.options.Select == "" || p.due == 0 {
		return nil
	}
	var q query
	where := s.sql.matching(&q, p.firstDue[0], p.lastDue)
	q.sql = s.sql.copy.unstable(s.sql.from, where)
	found, err := q.each(ctx, s.db, func([][]byte) {})
	if found > 0 {
		return errUnstableKey
	}
	s.keyIsStable = err == nil
	return err
}

// check is the pass that counts the rows still to do. It goes by pages too,
// because a count of a large table would outlast a transaction.
func (s *sweep) check(ctx context.Context) error {
	var samples []key
	err := s.walk(ctx, true, max(s.options.Batch, DefaultBatch), func(p page) error {
		if err := s.checkKeyIsStable(ctx, p); err != nil {
			return err
		}
		s.result.Remaining += p.due
		samples = append(samples, p.firstDue[:min(len(p.firstDue), maxSamples-len(samples))]...)
		return nil
	})
	if err != nil {
		return err
	}
	return s.retry(ctx, func() (err error) {
		s.result.Samples, err = s.show(ctx, samples...)
		return err
	})
}

func (s *sweep) show(ctx context.Context, keys ...key) (shown []string, err error) {
	for _, k := range keys {
		if _, err := s.sql.show(k).each(ctx, s.db, func(row [][]byte) { shown = append(shown, string(row[0])) }); err != nil {
			return nil, err
		}
	}
	return shown, nil
}

// locate adds the batch's keys to the server's error, if it can still tell them.
func (s *sweep) locate(ctx context.Context, p page, err error) error {
	if p.due == 0 || client.SQLState(err) == "" || s.db.Lost() {
		return err
	}
	if keys, _ := s.show(ctx, p.firstDue[0], p.lastDue); len(keys) == 2 {
		return fmt.Errorf("in the batch of %s from %s to %s: %w", s.result.Key, keys[0], keys[1], err)
	}
	return err
}
