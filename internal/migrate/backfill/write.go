package backfill

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// survey is the pass before the first write, where one is needed. It refuses
// cascades, gathers the first matches, and moves a copy's sequences before the
// application can draw a key that is yet to be copied.
func (s *sweep) survey(ctx context.Context) error {
	guarded := len(s.sql.foreignKeys) > 0 && !s.options.Cascade
	if !guarded && s.firstMatches == nil && len(s.sql.sequences()) == 0 {
		return nil
	}
	var cascades []Cascade
	err := s.walk(ctx, true, s.readSize(), func(p page) error {
		found, err := s.countCascades(ctx, p)
		if err == nil {
			cascades = addCascades(cascades, found)
		}
		return err
	})
	s.firstMatches.close()
	if err == nil && guarded && len(cascades) > 0 {
		return refuseCascades(cascades)
	}
	return err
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
		if err := s.checkKeyIsStable(ctx, p); err != nil {
			return err
		}
		for _, q := range s.sql.sequences() {
			if err := q.advance(ctx, s.db); err != nil {
				return err
			}
		}
		s.resolveDoubt(p)
		if p.due.count == 0 {
			s.doubt = nil
			s.result.Present += int64(len(p.copied))
			return nil
		}
		changed, err := s.commitBatch(ctx, p)
		if err != nil {
			return err
		}
		return limiter.WaitN(ctx, min(int(changed), most))
	})
}

// batch is what one transaction has done.
type batch struct {
	changed, unchanged int64
	cascades           []Cascade
	// unsettled are the rows that the update has changed, and that still match.
	unsettled keySet
}

// ErrUnsettled stops a run whose update does not take its rows out of the condition.
var ErrUnsettled = errors.New("the condition still matches rows that the update has changed, so another run would change them again")

// errMustCompare rolls back a batch after which some rows still match, so that it
// can be made again with their old values at hand.
var errMustCompare = errors.New("rows still match")

// commitBatch writes a page. If the outcome of COMMIT is unknown, the page can
// simply be tried again, since no row that it has changed still matches.
func (s *sweep) commitBatch(ctx context.Context, p page) (changed int64, err error) {
	// What is read before the write must be of the write's own snapshot, which on
	// PostgreSQL is not the default.
	begin := "BEGIN"
	if s.comparing || len(s.sql.foreignKeys) > 0 {
		begin = "BEGIN ISOLATION LEVEL REPEATABLE READ"
	}
	var b batch
	err = s.db.Transact(ctx, begin, func() error { return s.write(ctx, p, &b) })
	switch {
	case errors.Is(err, errMustCompare):
		s.comparing = true
		return s.commitBatch(ctx, p)
	case errors.Is(err, ErrUnsettled):
		rows, _ := s.show(ctx, b.unsettled) // the keys are only an aid
		return 0, fmt.Errorf("%w.\n  %s = %s\nTheir batch is rolled back. Make the condition false for a row that is done, or record those with --marker",
			err, s.result.Key, strings.Join(rows.Samples, ", "))
	case errors.Is(err, client.ErrUnconfirmed):
		s.result.Unconfirmed++
		s.doubt = &doubt{b, p.due, s.size.rows}
	}
	if err != nil {
		return 0, err
	}
	if d := s.doubt; d != nil && d.unchanged == 0 && d.changed == b.changed && d.due.first[0].equals(p.due.first[0]) {
		s.result.Unconfirmed-- // its rows were still to do, so it had not committed
	}
	s.doubt = nil
	s.count(b)
	if s.sql.copy != nil {
		s.result.Present += int64(len(p.copied)) + max(0, p.due.count-b.changed)
	}
	return b.changed, nil
}

func (s *sweep) count(b batch) {
	s.result.Batches++
	s.result.Changed += b.changed
	s.result.Unchanged += b.unchanged
	s.result.Cascades = addCascades(s.result.Cascades, b.cascades)
}

// doubt is a batch whose COMMIT has had no answer, with the page that it was for.
type doubt struct {
	batch
	due      keySet
	pageSize int
}

// resolveDoubt counts that batch if the page, read again, shows its rows to be done.
func (s *sweep) resolveDoubt(p page) {
	d := s.doubt
	if d == nil || d.unchanged > 0 || d.pageSize != s.size.rows {
		return
	}
	for _, k := range d.due.first {
		if slices.ContainsFunc(p.due.first, k.equals) {
			return
		}
	}
	s.doubt = nil
	s.result.Unconfirmed--
	s.count(d.batch)
	if s.sql.copy != nil {
		s.result.Present -= d.changed // they are about to be counted as present
	}
}

func (s *sweep) write(ctx context.Context, p page, b *batch) (err error) {
	b.cascades, err = s.countCascades(ctx, p)
	if err != nil {
		return err
	}
	if len(b.cascades) > 0 && !s.options.Cascade {
		return refuseCascades(b.cascades) // they have come since the survey
	}
	if s.sql.set != "" {
		return s.update(ctx, p, b)
	}
	b.changed, err = s.sql.write(p.due.first[0], p.due.last).each(ctx, s.db, nil)
	return err
}

// update asks afterwards which rows still match. RETURNING could not tell, as a
// subquery there sees the table as it was.
func (s *sweep) update(ctx context.Context, p page, b *batch) (err error) {
	matching, width := s.sql.assignedValues(p.due.first[0], p.due.last), len(s.sql.keys)
	before := map[digest]digest{}
	if s.comparing {
		_, err = matching.each(ctx, s.db, func(row [][]byte) { before[digestOf(row[:width])] = digestOf(row[width:]) })
		if err != nil {
			return err
		}
	}
	b.changed, err = s.sql.write(p.due.first[0], p.due.last).each(ctx, s.db, nil)
	if err != nil {
		return err
	}
	left, err := matching.each(ctx, s.db, func(row [][]byte) {
		switch old, updated := before[digestOf(row[:width])]; {
		case old == digestOf(row[width:]):
			b.unchanged++
		case updated:
			b.unsettled.add(clone(row[:width]))
		}
	})
	switch {
	case err == nil && left > 0 && !s.comparing:
		return errMustCompare
	case err == nil && b.unsettled.count > 0:
		return ErrUnsettled
	}
	return err
}

// digest stands for some values, which may be large.
type digest [sha256.Size]byte

func digestOf(values [][]byte) digest {
	hash := sha256.New()
	for _, value := range values {
		length := uint64(len(value))
		if value != nil {
			length++ // NULL alone is 0
		}
		hash.Write(binary.AppendUvarint(nil, length))
		hash.Write(value)
	}
	return digest(hash.Sum(nil))
}
