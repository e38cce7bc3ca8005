package exec

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/dsql-local/dsql-local/sql/types"
)

var hashSeed, wordSeed = maphash.MakeSeed(), rand.Uint64()

// keyTable numbers distinct keys from 0, in the order of their arrival. It is
// an open-addressed table without pointers, which the collector need not scan.
type keyTable struct {
	account
	slots []keySlot
	count int
	// text has each key that is no word, after its length. When it is full it joins
	// fullTexts, since one long text would leave ever larger gaps in the heap as it grew.
	text      []byte
	fullTexts [][]byte
	// dense replaces slots after compact. It has the number in each integer's slot, from least on.
	dense []int32
	least int64
}

// keySlot holds a key of one word, such as an integer or a timestamp, in itself.
type keySlot struct {
	// content is that word, or else the number of the key's text, and in the lower half its offset there.
	content uint64
	// hash is odd for a word, and even for any other key.
	hash uint32
	// number is 0 in an empty slot, and else one more than the key's.
	number int32
}

func (s keySlot) isWord() bool { return s.hash&1 != 0 }

const (
	minKeySlots = 16
	keySlotSize = 2 * wordSize
	keyOverhead = 2 * wordSize
	fullText    = 1 << 20
)

func (t *keyTable) len() int { return t.count }

func slotFor(key []byte) keySlot {
	if len(key) != 1+wordSize || key[0] != types.KeyNotNull {
		return keySlot{hash: uint32(maphash.Bytes(hashSeed, key)) &^ 1}
	}
	return slotForWord(binary.BigEndian.Uint64(key[1:]))
}

func slotForWord(word uint64) keySlot {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(word^wordSeed, odd)
	return keySlot{content: word, hash: uint32((high^low)*odd>>32) | 1}
}

// probe returns the key's slot, or the empty one in which it belongs.
func (t *keyTable) probe(key []byte, want keySlot) *keySlot {
	for i, mask := int(want.hash>>1), len(t.slots)-1; ; i++ {
		switch s := &t.slots[i&mask]; {
		case s.number == 0:
			return s
		case s.hash != want.hash:
		case s.isWord() && s.content == want.content, !s.isWord() && bytes.Equal(t.key(s), key):
			return s
		}
	}
}

func (t *keyTable) key(s *keySlot) []byte {
	text := t.text
	if number := int(s.content >> 32); number < len(t.fullTexts) {
		text = t.fullTexts[number]
	}
	held := text[uint32(s.content):]
	return held[4:][:binary.LittleEndian.Uint32(held)]
}

// find returns the key's number, or -1.
func (t *keyTable) find(key []byte) int {
	if t.count == 0 {
		return -1
	}
	return int(t.probe(key, slotFor(key)).number) - 1
}

// insert returns the key's number, and whether it is new.
func (t *keyTable) insert(r *run, key []byte) (number int, added bool) {
	return t.insertSlot(r, key, slotFor(key), len(key))
}

// insertInteger and findInteger spare the encoding. A table that gets integers so must
// get them in no other way.
func (t *keyTable) insertInteger(r *run, n int64) (number int, added bool) {
	return t.insertSlot(r, nil, slotForWord(uint64(n)), 1+wordSize)
}

func (t *keyTable) findInteger(n int64) int {
	if t.dense != nil {
		if offset := uint64(n - t.least); offset < uint64(len(t.dense)) {
			return int(t.dense[offset]) - 1
		}
		return none
	}
	return int(t.probe(nil, slotForWord(uint64(n))).number) - 1
}

// compact speeds up findInteger, if the keys lie close together as serial ids do. The
// table then takes no more keys until it is reset.
func (t *keyTable) compact() {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, s := range t.slots {
		if s.number != 0 {
			least, most = min(least, int64(s.content)), max(most, int64(s.content))
		}
	}
	// The array then takes no more memory than the slots that it replaces.
	if t.count < minKeySlots || uint64(most-least) >= uint64(4*len(t.slots)) {
		return
	}
	t.dense, t.least = make([]int32, most-least+1), least
	for _, s := range t.slots {
		if s.number != 0 {
			t.dense[int64(s.content)-least] = s.number
		}
	}
	t.slots = nil
}

func (t *keyTable) insertSlot(r *run, key []byte, want keySlot, size int) (number int, added bool) {
	if 2*t.count >= len(t.slots) {
		t.grow(r)
	}
	s := t.probe(key, want)
	if s.number != 0 {
		return int(s.number) - 1, false
	}
	t.addReal(r, size+keyOverhead, 2*len(key)) // The text has room to grow.
	if !want.isWord() {
		if len(t.text) >= fullText {
			t.text, t.fullTexts = nil, append(t.fullTexts, t.text)
		}
		want.content = uint64(len(t.fullTexts))<<32 | uint64(len(t.text))
		t.text = append(binary.LittleEndian.AppendUint32(t.text, uint32(len(key))), key...)
	}
	t.count++
	*s, s.number = want, int32(t.count)
	return t.count - 1, true
}

// grow reserves the new slots before it makes them. The old ones stay reserved, since
// the next slots will not fit in their place.
func (t *keyTable) grow(r *run) {
	old := t.slots
	count := max(2*len(old), minKeySlots)
	t.addReal(r, 0, count*keySlotSize)
	t.slots = make([]keySlot, count)
	for _, s := range old {
		if s.number == 0 {
			continue
		}
		i, mask := int(s.hash>>1), len(t.slots)-1
		for t.slots[i&mask].number != 0 {
			i++
		}
		t.slots[i&mask] = s
	}
}

func (t *keyTable) reset(r *run) {
	t.release(r)
	if len(t.slots) > minKeySlots || t.dense != nil {
		*t = keyTable{}
		return
	}
	clear(t.slots)
	t.text, t.fullTexts, t.count = t.text[:0], nil, 0
}
