package jobs

import (
	"github.com/dsql-local/dsql-local/storage"
)

const (
	// minTurn is the memory that a backfill may use without waiting for its turn.
	minTurn = 1 << 20
	// An entry may hold a row's columns twice, in its key and in its value. So it is
	// guessed to take twice the average of the first sampleRows rows, and entryOverhead.
	sampleRows    = 64
	entryOverhead = 32
)

// turn is the memory in which a backfill sorts its entries.
type turn struct {
	bytes int
	// release is nil if the memory is too little to count.
	release func()
}

// needsTurn reports whether a job must get its memory before its next step. It does
// so before it leaves PhaseSubmitted, so clients see a waiting build as submitted.
func (t *task) needsTurn(job Job) bool {
	return t.turn.bytes == 0 && t.kind.Backfill != nil && job.Phase.before(PhaseValidate)
}

// takeTurn waits for as much memory as the job's backfill can use.
func (t *task) takeTurn(job Job) error {
	memory := t.runner.db.Budget()
	bytes, err := t.estimate(storage.Space(job.Target.Table))
	if err != nil {
		return err
	}
	if bytes <= minTurn {
		t.turn = turn{bytes: minTurn}
		return nil
	}
	bytes = min(bytes, memory.MaxTurn())
	release, err := memory.TakeTurn(t.ctx, bytes)
	if err == nil {
		t.turn = turn{bytes, release}
	}
	return err
}

func (t *task) estimate(rows storage.Space) (int, error) {
	txn := t.runner.db.Begin()
	defer txn.Rollback()
	sampled, bytes := 0, 0
	_, _, _, err := storage.Find(txn.Store, rows, storage.Range{}, func(key, value string) bool {
		sampled++
		bytes += 2*(len(key)+len(value)) + entryOverhead
		return sampled == sampleRows
	})
	return min(bytes/max(sampled, 1)*txn.Store.Len(rows), txn.Store.RunBytes()), err
}

func (t *task) endTurn() {
	if t.turn.release != nil {
		t.turn.release()
	}
	t.turn = turn{}
}
