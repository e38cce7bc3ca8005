package memory

import (
	"encoding/binary"
	"iter"
	"sync"

	"github.com/dsql-local/dsql-local/storage"
)

var _ storage.ParallelStaging = (*staging)(nil)

// LoadFirst packs each share into leaves on a goroutine of its own.
func (s *staging) LoadFirst(shares []iter.Seq2[string, string]) {
	packers := make([]*merger, len(shares))
	var packing sync.WaitGroup
	for i, share := range shares {
		packing.Go(func() {
			packers[i] = &merger{tracker: s.tracker}
			packers[i].pack(share)
		})
	}
	packing.Wait()
	for _, m := range packers {
		if len(m.parts) > 0 {
			first := m.parts[0].page
			m.parts[0].bound = first.key(0, first.len())
		}
		s.parts, s.tree.len = append(s.parts, m.parts...), s.tree.len+m.grown
	}
	s.tree.root = s.root()
}

// pack adds full leaves that hold ascending keys, and counts those in m.grown.
func (m *merger) pack(sorted iter.Seq2[string, string]) {
	d := &m.draft
	endLeaf := func() {
		if n := len(d.starts); n > 0 {
			m.addLeaf(d.page(0, n), len(m.parts) > 0)
			m.grown += n
			d.reset()
		}
	}
	for key, value := range sorted {
		if len(d.body)+binary.MaxVarintLen16+len(key)+len(value) > leafBytes {
			endLeaf()
		}
		d.add(key, value)
	}
	endLeaf()
}
