package memory

import (
	"github.com/tidwall/btree"

	"github.com/dsql-local/dsql-local/storage"
)

// snapshot is an immutable state. It lists only the spaces that hold keys.
type snapshot struct {
	spaces *btree.Map[storage.Space, *tree]
}

func (s snapshot) Get(space storage.Space, key string) (string, bool, error) {
	keys, ok := s.spaces.Get(space)
	if !ok {
		return "", false, nil
	}
	value, ok := keys.Get(key)
	return value, ok, nil
}

func (s snapshot) Scan(space storage.Space, r storage.Range, yield func(key, value string) error) error {
	keys, ok := s.spaces.Get(space)
	if !ok {
		return nil
	}
	var err error
	visit := func(key, value string) bool {
		if r.End != "" && key >= r.End {
			return r.Reverse // descending, End itself may come first
		}
		if r.Reverse && key < r.Start {
			return false
		}
		err = yield(key, value)
		return err == nil
	}
	switch {
	case !r.Reverse:
		keys.Ascend(r.Start, visit)
	case r.End == "":
		keys.Reverse(visit)
	default:
		keys.Descend(r.End, visit)
	}
	return err
}

func (s snapshot) Len(space storage.Space) int {
	if keys, ok := s.spaces.Get(space); ok {
		return keys.Len()
	}
	return 0
}

func (s snapshot) Release() {}
