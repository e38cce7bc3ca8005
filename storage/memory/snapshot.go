package memory

import (
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/internal/spacemap"
)

// snapshot is an immutable state.
type snapshot struct {
	spaces *spacemap.Map[*tree]
}

func (s snapshot) Get(space storage.Space, key string) (string, bool, error) {
	keys := s.spaces.Get(space)
	if keys == nil {
		return "", false, nil
	}
	value, ok := keys.Get(key)
	return value, ok, nil
}

func (s snapshot) Scan(space storage.Space, r storage.Range, yield func(key, value string) error) error {
	keys := s.spaces.Get(space)
	if keys == nil {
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
	if keys := s.spaces.Get(space); keys != nil {
		return keys.Len()
	}
	return 0
}

func (s snapshot) Release() {}
