package memory

import (
	"math/rand/v2"

	"github.com/dsql-local/dsql-local/storage"
)

// maxRestarts bounds the time of a pick in a tree that deletes have thinned out.
const maxRestarts = 32

// Pick implements storage.Picker. It descends as though each branch below the root
// were full, and starts again where a child is missing, so that all leaves are
// equally likely.
func (s snapshot) Pick(space storage.Space, random *rand.Rand) (key, value string) {
	root := s.spaces.Get(space).root
	n := root
	for restarts := 0; n.children != nil; {
		slots := fanout
		if n.children == root.children || restarts == maxRestarts {
			slots = n.page.len()
		}
		if i := random.IntN(slots); i < n.page.len() {
			n = n.children[i]
		} else {
			n, restarts = root, restarts+1
		}
	}
	size := n.page.len()
	return n.page.entry(random.IntN(size), size)
}
