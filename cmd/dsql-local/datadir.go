package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/storage/disk"
)

// open returns the database to serve, with --init loaded if it is new.
func (c *config) open(ctx context.Context, options sql.Options) (db *sql.Database, err error) {
	log, paths := c.Logger, c.init
	complete := func() error { return nil }
	if c.dataDir == "" {
		db, err = sql.Open(options)
	} else {
		var engine *disk.Engine
		engine, err = disk.Open(c.dataDir, disk.Options{Logger: log, Memory: options.Memory, OnFailure: exitOnDiskFailure})
		if err != nil {
			return nil, fmt.Errorf("--data-dir: %w", err)
		}
		if !engine.IsNew() && len(paths) > 0 {
			log.Info("skipped --init, because the data directory is not new", "data-dir", c.dataDir)
			paths = nil
		}
		limitHeap(options.Memory.Limit() - engine.BufferBytes())
		returnLargeBlocks()
		spareProcessorForSync()
		complete = engine.Complete
		db, err = sql.OpenOn(engine, options)
	}
	if err != nil {
		return nil, err
	}
	err = load(ctx, db, log, paths)
	if err == nil {
		err = complete()
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// spareProcessorForSync gives Go's scheduler one more processor. While clients commit, one
// thread is always in a sync, which ends before the scheduler would take its processor away.
func spareProcessorForSync() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
}

// exitOnDiskFailure closes nothing first: that would wait for the disk, and the
// directory is made to survive a stop at any moment.
func exitOnDiskFailure(cause error) {
	what, advice := "the disk of --data-dir has failed or is full", "Every acknowledged commit is saved. Free some space or mend the disk, and start again."
	if errors.Is(cause, disk.ErrDamaged) {
		what, advice = "--data-dir cannot be read", "Restore the directory from a copy, or delete it to start afresh."
	}
	fmt.Fprintf(os.Stderr, "dsql-local: stopping, because %s: %v\n%s\n", what, cause, advice)
	os.Exit(1)
}
