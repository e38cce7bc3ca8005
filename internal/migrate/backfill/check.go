package backfill

import (
	"context"
	"hash/maphash"
	"slices"
)

// check is the pass that counts the rows still to do. It goes by pages too,
// because a count of a large table would outlast a transaction.
func (s *sweep) check(ctx context.Context) error {
	var due, tooLong keySet
	newKeys := keyHashes{seed: maphash.MakeSeed()}
	err := s.walk(ctx, true, s.readSize(), func(p page) error {
		if err := s.checkKeyIsStable(ctx, p); err != nil {
			return err
		}
		if s.options.DryRun {
			cascades, err := s.countCascades(ctx, p)
			if err != nil {
				return err
			}
			s.result.Cascades = addCascades(s.result.Cascades, cascades)
		}
		due.addAll(p.due)
		tooLong.addAll(p.tooLong)
		if len(p.copied) > 0 && !s.sql.copy.keepsKey {
			newKeys.add(p.copied)
		}
		return nil
	})
	if err != nil {
		return err
	}
	colliding, err := s.findCollisions(ctx, newKeys)
	if err != nil {
		return err
	}
	return s.retry(ctx, func() (err error) {
		for rows, keys := range map[*Rows]keySet{&s.result.Remaining: due, &s.result.TooLong: tooLong, &s.result.Colliding: colliding} {
			*rows, err = s.show(ctx, keys)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// keyHashes holds the new keys of a copy, at eight bytes each. The server could
// not group a large table by them within its limits on memory and time.
type keyHashes struct {
	seed   maphash.Seed
	hashes []uint64
}

func (k *keyHashes) add(rows []copiedRow) {
	for _, row := range rows {
		k.hashes = append(k.hashes, maphash.String(k.seed, row.newKey))
	}
}

func (k *keyHashes) repeated() map[uint64]bool {
	slices.Sort(k.hashes)
	repeated := map[uint64]bool{}
	for i := 1; i < len(k.hashes); i++ {
		if k.hashes[i] == k.hashes[i-1] {
			repeated[k.hashes[i]] = true
		}
	}
	return repeated
}

// findCollisions returns the rows that share their new key. If a hash came twice,
// it reads the table again, for the rows and to compare the keys themselves.
func (s *sweep) findCollisions(ctx context.Context, newKeys keyHashes) (colliding keySet, err error) {
	repeated := newKeys.repeated()
	if len(repeated) == 0 {
		return colliding, nil
	}
	// first holds the first row of each new key, and nil once that has been counted.
	first := map[string]key{}
	err = s.walk(ctx, true, s.readSize(), func(p page) error {
		for _, row := range p.copied {
			if !repeated[maphash.String(newKeys.seed, row.newKey)] {
				continue
			}
			earlier, seen := first[row.newKey]
			if !seen {
				first[row.newKey] = row.key
				continue
			}
			if earlier != nil {
				colliding.add(earlier)
				first[row.newKey] = nil
			}
			colliding.add(row.key)
		}
		return nil
	})
	return colliding, err
}

func (s *sweep) checkKeyIsStable(ctx context.Context, p page) error {
	if s.keyIsStable || s.options.Select == "" || p.due.count == 0 {
		return nil
	}
	var q query
	where := s.sql.matching(&q, p.due.first[0], p.due.last)
	q.sql = s.sql.copy.unstable(s.sql.from, where)
	found, err := q.each(ctx, s.db, nil)
	if found > 0 {
		return errUnstableKey
	}
	s.keyIsStable = err == nil
	return err
}
