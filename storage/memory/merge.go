package memory

import (
	"slices"

	"github.com/dsql-local/dsql-local/storage"
)

// A commit copies one path for each key that it changes, so small nodes make
// commits cheap, and large ones reads. Nodes have no spare room, so there is
// nothing to gain from joining small ones; only empty ones go.
const (
	leafBytes = 1536
	fanout    = 24
)

// part is a new node, with the bound that its parent will have for it. The first
// of the parts that replace a node inherits that node's.
type part struct {
	bound string
	node
}

// merger makes new trees from old ones and sorted writes. Its fields are scratch.
type merger struct {
	draft  draft
	parts  []part
	writes []storage.Write
	grown  int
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
	for root.branch != nil && len(root.branch.children) == 1 {
		root = root.branch.children[0]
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
func (m *merger) merge(n node, writes []storage.Write) {
	if n.branch == nil {
		m.mergeLeaf(n.leaf, writes)
		return
	}
	old, base := n.branch, len(m.parts)
	b := &branch{old.bounds, slices.Clone(old.children)}
	// Once a child has split or gone, reshaped stands for those before settled.
	var reshaped []part
	settled := 0
	for i := 0; len(writes) > 0; {
		i = b.find(writes[0].Key, i)
		count := b.share(i, writes)
		m.merge(b.children[i], writes[:count])
		if writes = writes[count:]; len(m.parts) == base+1 {
			b.children[i] = m.pop()
			continue
		}
		if len(m.parts) > base {
			m.parts[base].bound = b.bounds.key(i, len(b.children))
		}
		reshaped, settled = m.take(b.appendParts(reshaped, settled, i), base), i+1
	}
	if settled == 0 {
		m.parts = append(m.parts, part{node: node{branch: b}})
		return
	}
	m.group(b.appendParts(reshaped, settled, len(b.children)))
}

// share returns how many writes belong in child i, given that the first does.
func (b *branch) share(i int, writes []storage.Write) int {
	if i+1 == len(b.children) {
		return len(writes)
	}
	next, count := b.bounds.key(i+1, len(b.children)), 1
	for count < len(writes) && writes[count].Key < next {
		count++
	}
	return count
}

func (b *branch) appendParts(dst []part, from, to int) []part {
	dst = slices.Grow(dst, len(b.children)+2-from)
	for i := from; i < to; i++ {
		dst = append(dst, part{b.bounds.key(i, len(b.children)), b.children[i]})
	}
	return dst
}

// group adds branches of even size that hold the children.
func (m *merger) group(children []part) {
	for d := &m.draft; len(children) > 0; {
		size := evenShare(len(children), fanout)
		b := &branch{children: make([]node, 0, size)}
		d.reset()
		for i := 0; i < size && len(d.body) <= maxStart; i++ {
			if b.children = append(b.children, children[i].node); i == 0 {
				d.add("", "")
			} else {
				d.add(children[i].bound, "")
			}
		}
		b.bounds = d.page(0, len(b.children))
		m.parts = append(m.parts, part{children[0].bound, node{branch: b}})
		children = children[len(b.children):]
	}
}

// evenShare returns the size of the fewest equal shares of total that stay within most.
func evenShare(total, most int) int {
	shares := (total + most - 1) / most
	return (total + shares - 1) / shares
}

func (m *merger) mergeLeaf(leaf page, writes []storage.Write) {
	leaf.touch()
	d, n, done := &m.draft, leaf.len(), 0
	d.reset()
	for _, w := range writes {
		i, found := leaf.search(w.Key, done, n)
		if d.copy(leaf, done, i, n); found {
			i++
		}
		if done = i; !w.Delete {
			d.add(w.Key, w.Value)
		}
	}
	d.copy(leaf, done, n, n)
	m.grown += len(d.starts) - n
	for from, base := 0, len(m.parts); from < len(d.starts); {
		// An entry larger than a leaf gets one of its own.
		limit, to := d.starts[from]+evenShare(len(d.body)-d.starts[from], leafBytes), from+1
		for to < len(d.starts) && d.starts[to] < limit && d.start(to+1)-d.starts[to] <= leafBytes {
			to++
		}
		m.addLeaf(d.page(from, to), len(m.parts) > base)
		from = to
	}
}

// addLeaf adds a part for a leaf. If it follows another, its bound is the shortest
// key that tells them apart.
func (m *merger) addLeaf(leaf page, follows bool) {
	var bound string
	if follows {
		before := m.parts[len(m.parts)-1].leaf
		last, first := before.key(before.len()-1, before.len()), leaf.key(0, leaf.len())
		shared := 0
		for shared < len(last) && last[shared] == first[shared] {
			shared++
		}
		bound = first[:shared+1]
	}
	m.parts = append(m.parts, part{bound, node{leaf: leaf}})
}
