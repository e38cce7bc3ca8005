package jobs

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/storage"
)

// retention is how long an ended job stays, at least.
const retention = 30 * time.Minute

// JobSpace maps an id to its record, as JSON. JobQueueSpace maps one of these
// two keys to the id, so that neither a fork nor a purge decodes a record that
// it has no use for:
//
//	"open" id
//	"ended" big-endian Unix microseconds, id
//
// No write needs an intent: a record has one writer at a time, and two purges of
// one job agree.
const (
	openPrefix  = "open"
	endedPrefix = "ended"
)

func endedKey(at time.Time, id ID) string {
	return string(binary.BigEndian.AppendUint64([]byte(endedPrefix), uint64(max(at.UnixMicro(), 0)))) + string(id)
}

func put(txn *catalog.Txn, job Job) error {
	record, err := json.Marshal(job)
	if err != nil {
		return fmt.Errorf("encoding job %s: %w", job.ID, err)
	}
	id := string(job.ID)
	txn.Store.Put(storage.JobSpace, id, string(record), storage.NoIntent)
	switch {
	case job.Status == StatusSubmitted:
		txn.Store.Put(storage.JobQueueSpace, openPrefix+id, id, storage.NoIntent)
	case job.Status.Ended():
		txn.Store.Delete(storage.JobQueueSpace, openPrefix+id, storage.NoIntent)
		txn.Store.Put(storage.JobQueueSpace, endedKey(job.Updated, job.ID), id, storage.NoIntent)
	}
	return nil
}

// purge deletes the jobs that ended more than the retention before now.
func purge(txn *catalog.Txn, now time.Time) error {
	expired := storage.Range{Start: endedPrefix, End: endedKey(now.Add(-retention), "")}
	return txn.Store.View().Scan(storage.JobQueueSpace, expired, func(key, id string) error {
		txn.Store.Delete(storage.JobQueueSpace, key, storage.NoIntent)
		txn.Store.Delete(storage.JobSpace, id, storage.NoIntent)
		return nil
	})
}

func decode(record string) (Job, error) {
	var job Job
	if err := json.Unmarshal([]byte(record), &job); err != nil {
		return Job{}, fmt.Errorf("decoding a job's record: %w", err)
	}
	return job, nil
}

// Get returns one job as a snapshot has it, or [ErrUnknown].
func Get(from storage.Reader, id ID) (Job, error) {
	record, ok, err := from.Get(storage.JobSpace, string(id))
	if err != nil {
		return Job{}, err
	}
	if !ok {
		return Job{}, ErrUnknown
	}
	return decode(record)
}

// List returns every job of a snapshot, in the order of submission.
func List(from storage.Reader) ([]Job, error) {
	var all []Job
	err := from.Scan(storage.JobSpace, storage.Range{}, func(_, record string) error {
		job, err := decode(record)
		all = append(all, job)
		return err
	})
	slices.SortStableFunc(all, func(a, b Job) int { return a.Submitted.Compare(b.Submitted) })
	return all, err
}

func listOpen(from storage.Reader) ([]Job, error) {
	var open []Job
	err := from.Scan(storage.JobQueueSpace, storage.Prefix(openPrefix), func(_, id string) error {
		job, err := Get(from, ID(id))
		open = append(open, job)
		return err
	})
	return open, err
}
