package schemajob

import (
	"fmt"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/storage"
)

// Duplicates yields each key that a unique index holds more than once, in the
// form (a, b)=(1, 2), with its count.
func Duplicates(env *fn.Env, txn *table.Txn, x *catalog.Index, yield func(key string, count int) error) error {
	return build.Duplicates(env.Context, txn.Store.View(), storage.Space(x.ID), func(d build.Duplicate) error {
		key, _, err := txn.ShowKey(env, x, d.RowKey)
		if err != nil {
			return err
		}
		return yield(key, d.Count)
	})
}

// CheckIndex yields each disagreement between an index and its table, with the
// row's key in the index or, where it has none, its stored key in hexadecimal.
func CheckIndex(env *fn.Env, txn *table.Txn, x *catalog.Index, yield func(problem build.Problem, key string) error) error {
	if x.Primary {
		return nil
	}
	spec := build.Index{
		Rows: storage.Space(x.Table), Entries: storage.Space(x.ID),
		NewEncoder: func() (build.Encoder, error) { return txn.Encoder(env, x) },
	}
	return build.Check(env.Context, txn.Store.View(), spec, func(f build.Fault) error {
		key, found, err := txn.ShowKey(env, x, f.RowKey)
		if !found || err != nil {
			key = fmt.Sprintf(`\x%x`, f.RowKey)
		}
		return yield(f.Problem, key)
	})
}
