package exec

import (
	"bytes"
	"hash/maphash"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

var hashSeed = maphash.MakeSeed()

// keyTable numbers distinct keys from 0, in the order of their arrival. It is
// an open-addressed table without pointers, which the collector need not scan.
type keyTable struct {
	account
	// A slot is 0, or 32 bits of hash above the key's number plus one.
	slots []uint64
	// Key i is text[ends[i-1]:ends[i]].
	text []byte
	ends []int
}

const (
	minKeySlots = 16
	keyOverhead = 2 * wordSize
)

func (t *keyTable) len() int { return len(t.ends) }

func (t *keyTable) key(i int) []byte {
	if i == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[i-1]:t.ends[i]]
}

// probe returns the key's number, or -1 and the slot in which it belongs.
func (t *keyTable) probe(key []byte, hash uint32) (number, slot int) {
	mask := len(t.slots) - 1
	for slot = int(hash) & mask; t.slots[slot] != 0; slot = (slot + 1) & mask {
		if s := t.slots[slot]; uint32(s>>32) == hash && bytes.Equal(t.key(int(uint32(s))-1), key) {
			return int(uint32(s)) - 1, slot
		}
	}
	return -1, slot
}

// find returns the key's number, or -1.
func (t *keyTable) find(key []byte) int {
	if len(t.ends) == 0 {
		return -1
	}
	number, _ := t.probe(key, uint32(maphash.Bytes(hashSeed, key)))
	return number
}

// insert returns the key's number, and whether it is new.
func (t *keyTable) insert(r *run, key []byte) (number int, added bool) {
	if 2*len(t.ends) >= len(t.slots) {
		t.grow()
	}
	hash := uint32(maphash.Bytes(hashSeed, key))
	number, slot := t.probe(key, hash)
	if number >= 0 {
		return number, false
	}
	t.add(r, len(key)+keyOverhead)
	t.text = append(t.text, key...)
	t.ends = append(t.ends, len(t.text))
	t.slots[slot] = uint64(hash)<<32 | uint64(len(t.ends))
	return len(t.ends) - 1, true
}

func (t *keyTable) grow() {
	old := t.slots
	t.slots = make([]uint64, max(2*len(old), minKeySlots))
	mask := len(t.slots) - 1
	for _, s := range old {
		if s == 0 {
			continue
		}
		slot := int(s>>32) & mask
		for t.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		t.slots[slot] = s
	}
}

func (t *keyTable) reset(r *run) {
	t.release(r)
	if len(t.slots) > minKeySlots {
		*t = keyTable{}
		return
	}
	clear(t.slots)
	t.text, t.ends = t.text[:0], t.ends[:0]
}

// tuple is a list of expressions that are evaluated together.
type tuple struct {
	exprs []expr
	types []*types.Type
	at    span
	// column is the frame's own slot, if the tuple is just one column.
	column span
}

func (c *compiler) tuple(exprs []plan.Expr) *tuple {
	t := &tuple{exprs: c.exprs(exprs), at: c.scratch(len(exprs)), types: make([]*types.Type, len(exprs))}
	for i, e := range exprs {
		t.types[i] = e.Type()
		if column, ok := e.(*plan.Column); ok && len(exprs) == 1 {
			t.column = span{int(column.ID), int(column.ID) + 1}
		}
	}
	return t
}

// peek is eval for a caller that only reads the values, and before the frame changes.
func (t *tuple) peek(r *run) []types.Value {
	if t.column.end > 0 || len(t.exprs) == 0 {
		return t.column.in(r)
	}
	return t.eval(r)
}

// eval returns the values, which last until the next call.
func (t *tuple) eval(r *run) []types.Value {
	values := t.at.in(r)
	bytes := 0
	for i, e := range t.exprs {
		values[i] = e(r)
		bytes = widen(bytes, values[i])
	}
	return values
}

// encode returns bytes that are equal for rows that are not distinct. They last
// until the next expression is evaluated.
func (r *run) encode(of []*types.Type, values []types.Value) []byte {
	r.key = appendKeys(r.key[:0], of, values)
	return r.key
}

func appendKeys(dst []byte, of []*types.Type, values []types.Value) []byte {
	for i, t := range of {
		dst = t.AppendKey(dst, values[i], false)
	}
	return dst
}

func hasNull(values []types.Value) bool {
	for _, v := range values {
		if v.IsNull() {
			return true
		}
	}
	return false
}
