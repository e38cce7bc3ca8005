// Package spacemap is an engine's directory of spaces, which each snapshot has a
// copy of.
package spacemap

import "github.com/dsql-local/dsql-local/storage"

const (
	fanoutBits = 5
	fanout     = 1 << fanoutBits
)

// Map is a hash table of fixed size, in two levels so that a commit copies only
// two short arrays, however many spaces there are. Assignment makes an
// independent copy. A space that is not listed has the zero T.
type Map[T comparable] [fanout]*[fanout]*listing[T]

// listing is an immutable list of the spaces that share a slot.
type listing[T comparable] struct {
	space storage.Space
	value T
	next  *listing[T]
}

func slot(space storage.Space) (upper, lower uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := uint64(space) * goldenRatio >> (64 - 2*fanoutBits)
	return hash / fanout, hash % fanout
}

// Get returns a space's value.
func (m *Map[T]) Get(space storage.Space) (none T) {
	upper, lower := slot(space)
	if m[upper] == nil {
		return none
	}
	for l := m[upper][lower]; l != nil; l = l.next {
		if l.space == space {
			return l.value
		}
	}
	return none
}

// Set changes m itself, and nothing that m shares with its copies.
func (m *Map[T]) Set(space storage.Space, value T) {
	upper, lower := slot(space)
	level := new([fanout]*listing[T])
	if m[upper] != nil {
		*level = *m[upper]
	}
	var list *listing[T]
	for l := level[lower]; l != nil; l = l.next {
		if l.space != space {
			list = &listing[T]{l.space, l.value, list}
		}
	}
	var none T
	if value != none {
		list = &listing[T]{space, value, list}
	}
	level[lower], m[upper] = list, level
}
