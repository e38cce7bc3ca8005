package memory

import (
	"unsafe"

	"github.com/dsql-local/dsql-local/internal/prefetch"
	"github.com/dsql-local/dsql-local/storage"
)

// tree is an immutable B+tree. A change makes new nodes along its path, and
// shares all others.
type tree struct {
	root node
	len  int
}

// node is a leaf, whose page has its entries, or a branch, whose page has a bound
// for each child. A child holds the keys from its bound up to the next; the first
// bound is empty. The zero node is an empty leaf.
type node struct {
	page     page
	children *[fanout]node
}

// find returns the child of a branch, from low on, in which a key belongs.
func (n node) find(key string, low int) int {
	i, found := n.page.search(key, low+1, n.page.len())
	if found {
		return i
	}
	return i - 1
}

// touch starts to fetch the whole node from memory, where a search or a scan would
// wait for one cache line after another.
func (n node) touch() {
	prefetch.String(string(n.page[:min(len(n.page), 2*leafBytes)]))
	if n.children != nil {
		prefetch.String(unsafe.String((*byte)(unsafe.Pointer(n.children)), unsafe.Sizeof(*n.children)))
	}
}

func (n node) get(key string) (string, bool) {
	for n.touch(); n.children != nil; n.touch() {
		n = n.children[n.find(key, 0)]
	}
	size := n.page.len()
	i, found := n.page.search(key, 0, size)
	if !found {
		return "", false
	}
	_, value := n.page.entry(i, size)
	return value, true
}

func (n node) scan(r storage.Range, yield func(key, value string) error) error {
	if n.children == nil {
		return n.page.scan(r, yield)
	}
	first, last := 0, n.page.len()-1
	if r.Start != "" {
		first = n.find(r.Start, 0)
	}
	if r.End != "" {
		last = n.find(r.End, first)
	}
	i, step := first, 1
	if r.Reverse {
		i, step = last, -1
	}
	n.children[i].touch()
	for left := last - first; left >= 0; i, left = i+step, left-1 {
		// A scan that has sought its start may want no more than one key.
		if left > 0 && (i != first || r.Start == "") {
			n.children[i+step].touch()
		}
		// Only the outer children need to look for the range's ends.
		part := storage.Range{Reverse: r.Reverse}
		if i == first {
			part.Start = r.Start
		}
		if i == last {
			part.End = r.End
		}
		if err := n.children[i].scan(part, yield); err != nil {
			return err
		}
	}
	return nil
}

func (p page) scan(r storage.Range, yield func(key, value string) error) error {
	n := p.len()
	from, to := 0, n
	if r.Start != "" {
		from, _ = p.search(r.Start, 0, n)
	}
	if r.End != "" {
		to, _ = p.search(r.End, from, n)
	}
	if r.Reverse {
		for i := to - 1; i >= from; i-- {
			if err := yield(p.entry(i, n)); err != nil {
				return err
			}
		}
		return nil
	}
	// Each entry starts where the last one ended.
	for end := p.start(from, n); from < to; from++ {
		key, value := p.keyAt(end)
		end = p.start(from+1, n)
		if err := yield(string(p[key:value]), string(p[value:end])); err != nil {
			return err
		}
	}
	return nil
}
