package memory

import "github.com/dsql-local/dsql-local/storage"

// tree is an immutable B+tree. A change makes new nodes along its path, and
// shares all others.
type tree struct {
	root node
	len  int
}

// node is a branch, or else a leaf. The zero node is empty.
type node struct {
	leaf   page
	branch *branch
}

type branch struct {
	// bounds has a key for each child but the first, whose own is empty. A child
	// holds the keys from its bound up to the next.
	bounds   page
	children []node
}

// find returns the child, from low on, in which a key belongs.
func (b *branch) find(key string, low int) int {
	i, found := b.bounds.search(key, low+1, len(b.children))
	if found {
		return i
	}
	return i - 1
}

func (n node) get(key string) (string, bool) {
	for n.branch != nil {
		n = n.branch.children[n.branch.find(key, 0)]
	}
	n.leaf.touch()
	size := n.leaf.len()
	i, found := n.leaf.search(key, 0, size)
	if !found {
		return "", false
	}
	_, value := n.leaf.entry(i, size)
	return value, true
}

func (n node) scan(r storage.Range, yield func(key, value string) error) error {
	if n.branch == nil {
		return n.leaf.scan(r, yield)
	}
	b := n.branch
	first, last := 0, len(b.children)-1
	if r.Start != "" {
		first = b.find(r.Start, 0)
	}
	if r.End != "" {
		last = b.find(r.End, first)
	}
	for i := range last + 1 - first {
		if i += first; r.Reverse {
			i = last + first - i
		}
		// Only the outer children need to look for the range's ends.
		part := storage.Range{Reverse: r.Reverse}
		if i == first {
			part.Start = r.Start
		}
		if i == last {
			part.End = r.End
		}
		if err := b.children[i].scan(part, yield); err != nil {
			return err
		}
	}
	return nil
}

func (p page) scan(r storage.Range, yield func(key, value string) error) error {
	p.touch()
	n := p.len()
	from, to := 0, n
	if r.Start != "" {
		from, _ = p.search(r.Start, 0, n)
	}
	if r.End != "" {
		to, _ = p.search(r.End, from, n)
	}
	for i := range to - from {
		if i += from; r.Reverse {
			i = to - 1 + from - i
		}
		if err := yield(p.entry(i, n)); err != nil {
			return err
		}
	}
	return nil
}
