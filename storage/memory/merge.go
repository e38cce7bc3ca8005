package memory

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/storage"
)

// A commit copies one path for each key that it changes, so small nodes make
// commits cheap, and large ones reads. Nodes have no spare room, so there is
// nothing to gain from joining small ones; only empty ones go.
const (
	leafBytes = 1024
	fanout    = 21 // the most children that fit in 512 bytes
)

// part is a new node, with the bound that its parent will have for it. The first
// of the parts that replace a node inherits that node's.
type part struct {
	bound string
	node
}

// merger makes new trees from old ones and sorted writes. It has each new leaf
// tracked, and its other fields are scratch.
type merger struct {
	tracker *budget.Tracker
	draft   draft
	parts   []part
	writes  []storage.Write
	grown   int
}

// apply returns t with the writes made, which are in ascending order.
func (m *merger) apply(t tree, writes []storage.Write) tree {
	if len(writes) == 0 {
		return t
	}
	m.grown = 0
	m.merge(t.root, writes)
	return tree{m.root(), t.len + m.grown}
}

// root takes all parts, and returns one node that holds them.
func (m *merger) root() (root node) {
	for len(m.parts) > 1 {
		m.group(m.take(nil, 0))
	}
	if len(m.parts) == 1 {
		root = m.pop()
	}
	for root.children != nil && root.page.len() == 1 {
		root = root.children[0]
	}
	return root
}

func (m *merger) pop() node {
	last := len(m.parts) - 1
	n := m.parts[last].node
	m.parts = slices.Delete(m.parts, last, last+1)
	return n
}

// take moves the parts from an index on to dst.
func (m *merger) take(dst []part, from int) []part {
	dst = append(dst, m.parts[from:]...)
	m.parts = slices.Delete(m.parts, from, len(m.parts))
	return dst
}

// merge adds the parts that replace a node: none, one or many.
func (m *merger) merge(old node, writes []storage.Write) {
	old.touch()
	if old.children == nil {
		m.mergeLeaf(old.page, writes)
		return
	}
	n, base := node{old.page, new(*old.children)}, len(m.parts)
	// Once a child has split or gone, reshaped stands for those before settled.
	var reshaped []part
	settled := 0
	for i := 0; len(writes) > 0; {
		i = n.find(writes[0].Key, i)
		count := n.share(i, writes)
		m.merge(n.children[i], writes[:count])
		writes = writes[count:]
		if len(m.parts) == base+1 {
			n.children[i] = m.pop()
			continue
		}
		if len(m.parts) > base {
			m.parts[base].bound = n.page.key(i, n.page.len())
		}
		reshaped, settled = m.take(n.appendParts(reshaped, settled, i), base), i+1
	}
	if settled == 0 {
		m.parts = append(m.parts, part{node: n})
		return
	}
	m.group(n.appendParts(reshaped, settled, n.page.len()))
}

// share returns how many writes belong in child i, given that the first does.
func (n node) share(i int, writes []storage.Write) int {
	size := n.page.len()
	if i+1 == size {
		return len(writes)
	}
	next, count := n.page.key(i+1, size), 1
	for count < len(writes) && writes[count].Key < next {
		count++
	}
	return count
}

func (n node) appendParts(dst []part, from, to int) []part {
	size := n.page.len()
	dst = slices.Grow(dst, size+2-from)
	for i := from; i < to; i++ {
		dst = append(dst, part{n.page.key(i, size), n.children[i]})
	}
	return dst
}

// group adds branches of even size that hold the parts.
func (m *merger) group(parts []part) {
	for d := &m.draft; len(parts) > 0; {
		children, size := &[fanout]node{parts[0].node}, 1
		d.reset()
		d.add("", "")
		for most := evenShare(len(parts), fanout); size < most && len(d.body) <= maxStart; size++ {
			children[size] = parts[size].node
			d.add(parts[size].bound, "")
		}
		m.parts = append(m.parts, part{parts[0].bound, node{d.page(0, size), children}})
		parts = parts[size:]
	}
}

// evenShare returns the size of the fewest equal shares of total that stay within most.
func evenShare(total, most int) int {
	shares := (total + most - 1) / most
	return (total + shares - 1) / shares
}

func (m *merger) mergeLeaf(leaf page, writes []storage.Write) {
	d, n, done := &m.draft, leaf.len(), 0
	d.reset()
	for _, w := range writes {
		i, found := leaf.search(w.Key, done, n)
		d.copy(leaf, done, i, n)
		if found {
			i++
		}
		done = i
		if !w.Delete {
			d.add(w.Key, w.Value)
		}
	}
	d.copy(leaf, done, n, n)
	m.grown += len(d.starts) - n
	for from, base := 0, len(m.parts); from < len(d.starts); {
		// Leaves get even shares, and only a lone entry makes one too large.
		limit, to := d.starts[from]+evenShare(len(d.body)-d.starts[from], leafBytes), from+1
		for to < len(d.starts) && d.starts[to] < limit && d.start(to+1)-d.starts[from] <= leafBytes {
			to++
		}
		m.addLeaf(d.page(from, to), len(m.parts) > base)
		from = to
	}
}

// addLeaf adds a part for a leaf. If it follows another, its bound is the shortest
// key that tells them apart.
func (m *merger) addLeaf(leaf page, follows bool) {
	// A leaf also stands for its share of the branches, and for the allocator's rounding.
	m.tracker.Track(string(leaf), len(leaf)/12+48)
	var bound string
	if follows {
		before := m.parts[len(m.parts)-1].page
		last, first := before.key(before.len()-1, before.len()), leaf.key(0, leaf.len())
		shared := 0
		for shared < len(last) && last[shared] == first[shared] {
			shared++
		}
		bound = first[:shared+1]
	}
	m.parts = append(m.parts, part{bound, node{page: leaf}})
}
