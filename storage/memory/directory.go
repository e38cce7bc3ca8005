package memory

import "github.com/dsql-local/dsql-local/storage"

const (
	fanoutBits = 5
	fanout     = 1 << fanoutBits
)

// directory finds a space's tree. It is a hash table of fixed size, in two
// levels so that a commit copies only two short arrays, however many spaces
// there are.
type directory [fanout]*[fanout]*listing

// listing is an immutable list of the spaces that share a slot.
type listing struct {
	space storage.Space
	keys  *tree
	next  *listing
}

func slot(space storage.Space) (upper, lower uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := uint64(space) * goldenRatio >> (64 - 2*fanoutBits)
	return hash / fanout, hash % fanout
}

// get returns nil for a space that holds no keys.
func (d *directory) get(space storage.Space) *tree {
	upper, lower := slot(space)
	if d[upper] == nil {
		return nil
	}
	for l := d[upper][lower]; l != nil; l = l.next {
		if l.space == space {
			return l.keys
		}
	}
	return nil
}

// set changes d itself, and nothing that d shares with the directory that it was
// copied from.
func (d *directory) set(space storage.Space, keys *tree) {
	upper, lower := slot(space)
	level := new([fanout]*listing)
	if d[upper] != nil {
		*level = *d[upper]
	}
	var list *listing
	for l := level[lower]; l != nil; l = l.next {
		if l.space != space {
			list = &listing{l.space, l.keys, list}
		}
	}
	if keys.Len() > 0 {
		list = &listing{space, keys, list}
	}
	level[lower], d[upper] = list, level
}
