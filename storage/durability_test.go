package storage_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/memory"
)

// slowDisk is an engine whose syncs end when the test says, and which counts its
// open snapshots.
type slowDisk struct {
	storage.Engine
	syncs chan chan error
	open  atomic.Int64
}

type countedSnapshot struct {
	storage.Snapshot
	open *atomic.Int64
}

func (s countedSnapshot) Release() { s.open.Add(-1) }

func (d *slowDisk) Snapshot() storage.Snapshot {
	d.open.Add(1)
	return countedSnapshot{d.Engine.Snapshot(), &d.open}
}

func (d *slowDisk) Sync() error {
	outcome := make(chan error)
	d.syncs <- outcome
	return <-outcome
}

// start commits a write as far as its sync. The result ends that sync, and
// returns what the commit does.
func (d *slowDisk) start(s *storage.Store, key string) func(error) error {
	txn, done := s.Begin(), make(chan error)
	put(key, "1")(txn)
	go func() { done <- txn.Commit() }()
	sync := <-d.syncs
	return func(err error) error {
		sync <- err
		return <-done
	}
}

func TestCommitsArePublishedOnceDurable(t *testing.T) {
	disk := &slowDisk{Engine: memory.New(), syncs: make(chan chan error)}
	s := storage.Open(disk)
	first := disk.start(s, "a")
	second := disk.start(s, "b") // does not wait for the first sync
	expect(t, s)

	must(t, second(nil))
	expect(t, s, "a=1", "b=1")
	must(t, first(nil))
	expect(t, s, "a=1", "b=1")
	if n := disk.open.Load(); n != 1 {
		t.Errorf("%d snapshots are open, want only the newest", n)
	}
}

func TestAFailedSyncStopsTheStore(t *testing.T) {
	disk := &slowDisk{Engine: memory.New(), syncs: make(chan chan error)}
	s := storage.Open(disk)
	full := errors.New("disk full")
	if err := disk.start(s, "a")(full); !errors.Is(err, full) {
		t.Errorf("the commit returned %v", err)
	}
	txn := s.Begin()
	put("b", "1")(txn)
	if err := txn.Commit(); !errors.Is(err, full) {
		t.Errorf("the next commit returned %v", err)
	}
	expect(t, s)
}

func TestALoserHearsOnlyOnceTheWinnerIsVisible(t *testing.T) {
	disk := &slowDisk{Engine: memory.New(), syncs: make(chan chan error)}
	s := storage.Open(disk)
	winner := disk.start(s, "a")
	loser := disk.start(s, "a")
	expect(t, s)
	if err := loser(nil); !errors.Is(err, storage.ErrConflict) {
		t.Errorf("a write over an unpublished commit returned %v", err)
	}
	expect(t, s, "a=1")
	must(t, winner(nil))
	if n := disk.open.Load(); n != 1 {
		t.Errorf("%d snapshots are open, want only the newest", n)
	}
}
