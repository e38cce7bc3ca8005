package table

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/storage"
)

// ErrStop ends a scan early, without an error.
var ErrStop = errors.New("table: stop the scan")

func scan(from storage.Reader, space storage.Space, r storage.Range, yield func(key, value string) error) error {
	if err := from.Scan(space, r, yield); !errors.Is(err, ErrStop) {
		return err
	}
	return nil
}

// load returns a descriptor, or nil. It returns known if that is still right.
func load(from storage.Reader, name string, known *Table) (*Table, error) {
	stored, ok, err := from.Get(storage.DynamoTableSpace, name)
	if !ok || err != nil {
		return nil, err
	}
	if known != nil && known.stored == stored {
		return known, nil
	}
	t := &Table{stored: stored}
	if err := json.Unmarshal([]byte(stored), t); err != nil {
		return nil, fmt.Errorf("decoding the descriptor of the table %s: %w", name, err)
	}
	for i := range t.Indexes {
		t.Indexes[i].derive(t)
	}
	return t, nil
}

func save(txn *catalog.Txn, t *Table) error {
	stored, err := json.Marshal(t)
	if err != nil {
		return fmt.Errorf("encoding the descriptor of the table %s: %w", t.Name, err)
	}
	txn.Store.Put(storage.DynamoTableSpace, t.Name, string(stored), storage.KeyWrite)
	return nil
}

// Table returns the table of that name, or nil.
func (tx *Txn) Table(name string) (*Table, error) {
	cached, _ := tx.db.decoded.Load(name)
	known, _ := cached.(*Table)
	t, err := load(tx.txn.Store, name, known)
	if t != nil && t != known {
		tx.db.decoded.Store(name, t)
	}
	return t, err
}

// Names returns the first names of tables that come after a given one.
func (tx *Txn) Names(after string, limit int) ([]string, error) {
	var names []string
	err := scan(tx.txn.Store, storage.DynamoTableSpace, storage.Range{Start: after + "\x00"}, func(name, _ string) error {
		names = append(names, name)
		if len(names) == limit {
			return ErrStop
		}
		return nil
	})
	return names, err
}

// NewSpace returns a space that has never been used.
func (tx *Txn) NewSpace() storage.Space { return storage.Space(tx.txn.NewOID()) }

// Save stores a new or changed descriptor.
func (tx *Txn) Save(t *Table) error { return save(tx.txn, t) }

// Drop removes a table, with its items and indexes.
func (tx *Txn) Drop(t *Table) {
	store := tx.txn.Store
	store.Delete(storage.DynamoTableSpace, t.Name, storage.KeyWrite)
	store.DropSpace(t.Items)
	store.DropSpace(t.Sizes)
	for _, x := range t.Indexes {
		store.DropSpace(x.Entries)
		tx.db.buckets.Delete(x.Entries)
	}
	tx.db.decoded.Delete(t.Name)
}
