// Package jsondoc reads, navigates and prints JSON in the two forms that SQL
// has: Text, which keeps its spelling, and Node, the binary form of jsonb.
package jsondoc

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const (
	// MaxDepth bounds the nesting of containers, and so every recursion over a Node.
	MaxDepth = 5000
	// maxSize bounds the bytes of a Node.
	maxSize = 128 << 20
)

// Kind is the type of a JSON value. Kinds are numbered in the order in which
// jsonb sorts them, and are stored on disk.
type Kind byte

// The kinds.
const (
	KindNull Kind = iota
	KindString
	KindNumber
	KindBool
	KindArray
	KindObject
)

// String returns the name that json_typeof gives.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// IsScalar reports whether k is neither an array nor an object.
func (k Kind) IsScalar() bool { return k < KindArray }

// Node is a jsonb value in its stored encoding: a Kind byte and a payload.
//
//	null     nothing
//	string   its UTF-8 bytes
//	number   its text as a numeric, without exponent
//	boolean  the word false or true
//	array    height (2 bytes), n (4), n end offsets (4 each), n items
//	object   the same, with a bare key and a Node in turn as items
//
// Numbers in the header are little-endian, and offsets count from the first
// item. Keys are unique, and sorted by length and then by bytes. A child is a
// substring of its parent, so navigating copies nothing.
type Node string

// The constant nodes.
const (
	Null        Node = "\x00"
	False       Node = "\x03false"
	True        Node = "\x03true"
	EmptyArray  Node = "\x04\x01\x00\x00\x00\x00\x00"
	EmptyObject Node = "\x05\x01\x00\x00\x00\x00\x00"
)

const headerSize = 7

// Member is a key of an object with its value.
type Member struct {
	Key   string
	Value Node
}

// The errors of a document that passes a limit.
var (
	ErrTooDeep  = pgerr.ErrStackDepth.WithDetail("JSON may nest at most %d levels deep.", MaxDepth)
	ErrTooLarge = pgerr.New(pgerrcode.ProgramLimitExceeded, "total size of jsonb elements exceeds the maximum of %d bytes", maxSize)
)

// NewString returns a JSON string.
func NewString(s string) Node { return Node(string(rune(KindString)) + s) }

// NewArray returns an array of the given elements.
func NewArray(elements []Node) (Node, error) {
	height := 0
	for _, e := range elements {
		height = max(height, e.height())
	}
	return newContainer(KindArray, height+1, len(elements), func(i int) string { return string(elements[i]) })
}

// NewObject returns an object in which the last member with each key counts.
// It reorders members.
func NewObject(members []Member) (Node, error) {
	slices.SortStableFunc(members, func(a, b Member) int { return compareKeys(a.Key, b.Key) })
	kept, height := members[:0], 0
	for i, m := range members {
		if i+1 == len(members) || members[i+1].Key != m.Key {
			kept, height = append(kept, m), max(height, m.Value.height())
		}
	}
	return newContainer(KindObject, height+1, 2*len(kept), func(i int) string {
		if i%2 == 0 {
			return kept[i/2].Key
		}
		return string(kept[i/2].Value)
	})
}

func newContainer(kind Kind, height, count int, item func(int) string) (Node, error) {
	size := headerSize + 4*count
	for i := range count {
		size += len(item(i))
	}
	switch {
	case height > MaxDepth:
		return "", ErrTooDeep
	case size > maxSize:
		return "", ErrTooLarge
	}
	var b strings.Builder
	var scratch [headerSize]byte
	le := binary.LittleEndian
	b.Grow(size)
	b.Write(le.AppendUint32(le.AppendUint16(append(scratch[:0], byte(kind)), uint16(height)), uint32(count)))
	end := 0
	for i := range count {
		end += len(item(i))
		b.Write(le.AppendUint32(scratch[:0], uint32(end)))
	}
	for i := range count {
		b.WriteString(item(i))
	}
	return Node(b.String()), nil
}

func compareKeys(a, b string) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

// Kind returns the type of n.
func (n Node) Kind() Kind { return Kind(n[0]) }

// Content returns what the ->> operator gives for n, which is not null: a
// string's characters, or else its JSON text.
func (n Node) Content() string {
	if n.Kind().IsScalar() {
		return string(n[1:])
	}
	return n.String()
}

// Len returns the number of elements or members of a container.
func (n Node) Len() int {
	if n.Kind() == KindObject {
		return n.items() / 2
	}
	return n.items()
}

// Index returns an array's element, counting from the end if i is negative.
func (n Node) Index(i int) (Node, bool) {
	if i < 0 {
		i += n.items()
	}
	if i < 0 || i >= n.items() {
		return "", false
	}
	return n.item(i), true
}

// Field returns an object's value for a key.
func (n Node) Field(key string) (Node, bool) {
	i, found := sort.Find(n.Len(), func(i int) int { return compareKeys(key, string(n.item(2*i))) })
	if !found {
		return "", false
	}
	return n.item(2*i + 1), true
}

// Elements yields the elements of an array.
func (n Node) Elements() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i := range n.items() {
			if !yield(n.item(i)) {
				return
			}
		}
	}
}

// Members yields the keys and values of an object.
func (n Node) Members() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for i := range n.Len() {
			if !yield(string(n.item(2*i)), n.item(2*i+1)) {
				return
			}
		}
	}
}

func (n Node) height() int {
	if n.Kind().IsScalar() {
		return 0
	}
	return int(binary.LittleEndian.Uint16([]byte(n[1:3])))
}

func (n Node) items() int { return n.number(3) }

func (n Node) item(i int) Node {
	base, start := headerSize+4*n.items(), 0
	if i > 0 {
		start = n.number(headerSize + 4*(i-1))
	}
	return n[base+start : base+n.number(headerSize+4*i)]
}

func (n Node) number(at int) int { return int(binary.LittleEndian.Uint32([]byte(n[at : at+4]))) }
