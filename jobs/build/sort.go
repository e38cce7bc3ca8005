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
	// scratchRefs is the most refs that a goroutine has room to copy. More are moved in place.
	scratchRefs = 1 << 16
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
	// idle has the scratch of each core that is free.
	idle chan []ref
}

// sort orders the refs by key, on every core.
func (e *entries) sort(ctx context.Context) error {
	if slices.IsSortedFunc(e.refs, e.compareKeys) {
		return nil
	}
	cores := min(runtime.GOMAXPROCS(0), 1+len(e.refs)/parallelMin)
	s := &sorter{entries: e, ctx: ctx, idle: make(chan []ref, cores)}
	for range cores {
		s.idle <- make([]ref, min(len(e.refs), scratchRefs))
	}
	s.sort(e.refs, <-s.idle, 0)
	return cmp.Or(s.group.Wait(), context.Cause(ctx))
}

func (e *entries) compareKeys(a, b ref) int { return strings.Compare(e.key(&a), e.key(&b)) }

// load caches each key's bytes from depth on. It reports whether any key is that long.
func (s *sorter) load(refs []ref, depth int) (more bool) {
	for i := range refs {
		s.fetch(refs, i)
		key := s.key(&refs[i])
		refs[i].digits, more = digitsOf(key[min(depth, len(key)):]), more || depth < len(key)
	}
	return more
}

// digitsOf returns the first bytes of a key, padded with zeros.
func digitsOf(key string) uint64 {
	if len(key) >= digitBytes {
		return binary.BigEndian.Uint64([]byte(key[:digitBytes]))
	}
	var digits [digitBytes]byte
	copy(digits[:], key)
	return binary.BigEndian.Uint64(digits[:])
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
		depth += digitBytes
		if !s.load(refs, depth) {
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
	// Each bucket is filled from next up to its end.
	var next, ends [256]int
	for i := range refs {
		ends[byte(refs[i].digits>>shift)]++
	}
	start := 0
	for digit, count := range ends {
		next[digit], ends[digit], start = start, start+count, start+count
	}
	if len(refs) > len(scratch) {
		permute(refs, &next, &ends, shift)
	} else {
		for i := range refs {
			at := &next[byte(refs[i].digits>>shift)]
			scratch[*at] = refs[i]
			*at++
		}
		copy(refs, scratch)
	}
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			s.dispatch(refs[start:end], scratch, depth)
		}
		start = end
	}
}

// permute fills the buckets in place. Each swap puts one ref where it belongs. The
// ref that it displaces waits for the next round, so no swap depends on the last.
func permute(refs []ref, next, ends *[256]int, shift uint) {
	for *next != *ends {
		for digit, end := range ends {
			for i := next[digit]; i < end; i++ {
				at := &next[byte(refs[i].digits>>shift)]
				refs[i], refs[*at] = refs[*at], refs[i]
				*at++
			}
		}
	}
}

// dispatch sorts a bucket on another goroutine if a core is free, and else on this one.
func (s *sorter) dispatch(refs, scratch []ref, depth int) {
	if len(refs) >= parallelMin {
		select {
		case own := <-s.idle:
			s.group.Go(guard(func() error {
				s.sort(refs, own, depth)
				s.idle <- own
				return nil
			}))
			return
		default:
		}
	}
	s.sort(refs, scratch, depth)
}
