package build

import (
	"context"
	"encoding/binary"
	"iter"
	"runtime"
	"slices"

	"github.com/dsql-local/dsql-local/internal/prefetch"
)

// entries is an index's contents on their way to storage. The bytes lie in a few
// blocks and the refs hold no pointers, which spares the garbage collector.
type entries struct {
	// A block has for each entry a header, the key and the value.
	blocks []string
	refs   []ref
}

// ref locates an entry.
type ref struct {
	// digits caches eight bytes of the key, for the sort.
	digits        uint64
	block, offset uint32
}

const (
	refBytes = 16
	// A header is the lengths of the key and of the value, in four bytes each.
	headerBytes = 8
	// fetchAhead is how many entries a stream asks memory for before it needs them.
	fetchAhead = 16
)

// appendEntry adds an entry to a block.
func appendEntry(block []byte, e *Entry, rowKey string) []byte {
	start := len(block)
	block, keyLen := e.Append(append(block, make([]byte, headerBytes)...), rowKey)
	binary.LittleEndian.PutUint32(block[start:], uint32(keyLen))
	binary.LittleEndian.PutUint32(block[start+4:], uint32(len(block)-start-headerBytes-keyLen))
	return block
}

func firstEntry(block string) (key, value string) {
	lengths := binary.LittleEndian.Uint64([]byte(block[:headerBytes]))
	key = block[headerBytes:][:uint32(lengths)]
	return key, block[headerBytes+len(key):][:lengths>>32]
}

// newEntries finds the entries of blocks, which hold so many.
func newEntries(blocks []string, count int) *entries {
	e := &entries{blocks, make([]ref, 0, count)}
	for i, block := range blocks {
		for offset := 0; offset < len(block); {
			key, value := firstEntry(block[offset:])
			e.refs = append(e.refs, ref{digitsOf(key), uint32(i), uint32(offset)})
			offset += headerBytes + len(key) + len(value)
		}
	}
	return e
}

// from returns an entry's block, from that entry on.
func (e *entries) from(r *ref) string { return e.blocks[r.block][r.offset:] }

func (e *entries) key(r *ref) string {
	key, _ := firstEntry(e.from(r))
	return key
}

// fetch asks for the start of the entry that is fetchAhead after refs[i]. Sorted
// entries lie all over memory.
func (e *entries) fetch(refs []ref, i int) {
	i += fetchAhead
	if i < len(refs) {
		rest := e.from(&refs[i])
		prefetch.String(rest[:min(len(rest), 65)]) // two cache lines
	}
}

// shares cuts the stream into one part for each core that it can keep busy.
func (e *entries) shares(ctx context.Context) (shares []iter.Seq2[string, string]) {
	for refs := range slices.Chunk(e.refs, max(parallelMin, len(e.refs)/runtime.GOMAXPROCS(0)+1)) {
		shares = append(shares, (&entries{e.blocks, refs}).stream(ctx))
	}
	return shares
}

// stream yields the entries in the order of refs. It stops early if ctx ends.
func (e *entries) stream(ctx context.Context) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for i := range e.refs {
			e.fetch(e.refs, i)
			if (i+1)%reportEvery == 0 && breathe(ctx) != nil || !yield(firstEntry(e.from(&e.refs[i]))) {
				return
			}
		}
	}
}
