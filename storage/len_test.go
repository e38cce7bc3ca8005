package storage_test

import (
	"fmt"
	"testing"

	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/memory"
)

func TestLenFollowsALongTransaction(t *testing.T) {
	const space = 1
	key := func(i int) string { return fmt.Sprintf("%05d", i) }
	store := storage.Open(memory.New())
	txn := store.Begin()
	for i := range 1000 {
		txn.Put(space, key(i), "", storage.KeyWrite)
	}
	if got := txn.Len(space); got != 1000 {
		t.Errorf("after 1000 inserts Len is %d", got)
	}
	if err := txn.Commit(); err != nil {
		t.Fatal(err)
	}
	txn = store.Begin()
	defer txn.Rollback()
	for i := range 500 {
		txn.Delete(space, key(i), storage.KeyWrite)
	}
	for i := 500; i < 3000; i++ {
		txn.Put(space, key(i), "", storage.KeyWrite)
	}
	if got := txn.Len(space); got < 2300 || got > 2700 {
		t.Errorf("Len is %d, far from 2500", got)
	}
}
