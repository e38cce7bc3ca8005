package build

import (
	"cmp"
	"context"
	"encoding/binary"
	"math/bits"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	// Fewer refs than radixMin sort faster by insertion.
	radixMin = 40
	// Fewer refs than parallelMin are not worth a goroutine.
	parallelMin = 2048
	digitBytes  = 8
)

// sorter is a radix sort from the most significant end. It works on eight cached
// bytes of each key at a time, so that it rarely touches the keys themselves, and
// each pass starts at the first bit in which its keys differ, so that a shared
// prefix costs one pass for each eight bytes.
type sorter struct {
	*entries
	ctx   context.Context
	group errgroup.Group
}

// sort orders the refs by key, on every core.
func (e *entries) sort(ctx context.Context) error {
	if slices.IsSortedFunc(e.refs, e.compareKeys) {
		return nil
	}
	s := &sorter{entries: e, ctx: ctx}
	s.group.SetLimit(runtime.GOMAXPROCS(0) - 1)
	s.load(e.refs, 0)
	s.sort(e.refs, make([]ref, len(e.refs)), 0)
	return cmp.Or(s.group.Wait(), context.Cause(ctx))
}

func (e *entries) compareKeys(a, b ref) int { return strings.Compare(e.key(&a), e.key(&b)) }

// load caches each key's bytes from depth on, padded with zeros. It reports
// whether any key is that long.
func (s *sorter) load(refs []ref, depth int) (more bool) {
	for i := range refs {
		var digits [digitBytes]byte
		if key := s.key(&refs[i]); depth < len(key) {
			copy(digits[:], key[depth:])
			more = true
		}
		refs[i].digits = binary.BigEndian.Uint64(digits[:])
	}
	return more
}

// sort orders refs whose keys agree before depth, and whose digits are from there.
func (s *sorter) sort(refs, scratch []ref, depth int) {
	if len(refs) >= parallelMin && breathe(s.ctx) != nil {
		return
	}
	for len(refs) >= radixMin {
		var differing uint64
		for i := range refs {
			differing |= refs[i].digits ^ refs[0].digits
		}
		if differing != 0 {
			s.split(refs, scratch, depth, uint(max(bits.Len64(differing)-8, 0)))
			return
		}
		if depth += digitBytes; !s.load(refs, depth) {
			slices.SortFunc(refs, s.compareKeys) // they differ only in trailing zeros
			return
		}
	}
	s.insertionSort(refs)
}

func (s *sorter) insertionSort(refs []ref) {
	for i := 1; i < len(refs); i++ {
		r, j := refs[i], i
		for ; j > 0; j-- {
			if prev := &refs[j-1]; prev.digits < r.digits || prev.digits == r.digits && s.key(prev) < s.key(&r) {
				break
			}
			refs[j] = refs[j-1]
		}
		refs[j] = r
	}
}

// split distributes refs by the eight bits of their digits at shift, and sorts
// each bucket.
func (s *sorter) split(refs, scratch []ref, depth int, shift uint) {
	var next [256]int
	for i := range refs {
		next[byte(refs[i].digits>>shift)]++
	}
	start := 0
	for digit, count := range next {
		next[digit], start = start, start+count
	}
	for i := range refs {
		at := &next[byte(refs[i].digits>>shift)]
		scratch[*at] = refs[i]
		*at++
	}
	copy(refs, scratch)
	start = 0
	for _, end := range next {
		if end-start > 1 {
			s.dispatch(refs[start:end], scratch[start:end], depth)
		}
		start = end
	}
}

// dispatch sorts a bucket on another goroutine if a core is free, and else on this one.
func (s *sorter) dispatch(refs, scratch []ref, depth int) {
	if len(refs) >= parallelMin && s.group.TryGo(guard(func() error { s.sort(refs, scratch, depth); return nil })) {
		return
	}
	s.sort(refs, scratch, depth)
}
