package catalog

// SequenceCache is the block of a sequence's values that one connection has
// reserved. Connections draw on their own blocks, so with a CACHE above 1 their
// values interleave out of order, and a connection that ends leaves a gap.
type SequenceCache struct {
	// of is the descriptor under which the block was reserved: ALTER SEQUENCE voids it.
	of         *Sequence
	last, stop int64
}

// Next returns the block's next value, and reserves a new block when it has none.
func (c *SequenceCache) Next(txn *Txn, s *Sequence) (int64, error) {
	if c.of == s && c.last != c.stop {
		c.last += s.Increment
		return c.last, nil
	}
	first, stop, err := txn.reserve(s)
	if err == nil {
		*c = SequenceCache{of: s, last: first, stop: stop}
	}
	return first, err
}

// blockEnd returns the last value of a block that starts at first. A block stops
// at the sequence's bound, even if the sequence cycles.
func (s *Sequence) blockEnd(first int64) int64 {
	// Unsigned, the distance between any two values fits.
	room, step := uint64(s.Max-first), uint64(s.Increment)
	if s.Increment < 0 {
		room, step = uint64(first-s.Min), uint64(-s.Increment)
	}
	return first + s.Increment*int64(min(room/step, uint64(max(s.Cache, 1)-1)))
}
