package memory

import "github.com/dsql-local/dsql-local/storage"

// stagedWrites is how many ascending writes a staging merges at a time.
const stagedWrites = 2048

// staging is a tree, and the writes that have not been merged into it yet.
type staging struct {
	merger
	tree tree
}

func (s *staging) Load(key, value string) error {
	return s.Write(storage.Write{Key: key, Value: value})
}

func (s *staging) Write(w storage.Write) error {
	if n := len(s.writes); n == stagedWrites || n > 0 && w.Key <= s.writes[n-1].Key {
		s.flush()
	}
	s.writes = append(s.writes, w)
	return nil
}

func (s *staging) flush() tree {
	s.tree, s.writes = s.apply(s.tree, s.writes), s.writes[:0]
	return s.tree
}

func (s *staging) Discard() {}
