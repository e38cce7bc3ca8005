// Package jobs runs background work that a transaction has asked for. It keeps
// the records, the phases, the pace and the clock; what a job does is up to the
// [Kind] that the caller registers.
//
// A job's record is a row of the transaction that submits it, so a rollback
// leaves no job. After that only the runner writes the record, so no client
// ever conflicts with it. The record is all that a job needs: after a fork or a
// restart, its current phase simply runs again.
package jobs

import (
	"encoding/base32"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/dsql-local/dsql-local/catalog"
)

var (
	// ErrMalformedID reports text that cannot be a job's id.
	ErrMalformedID = errors.New("jobs: malformed job id")
	// ErrUnknown reports a job that never existed, or that has been purged.
	ErrUnknown = errors.New("jobs: no such job")
	// ErrEnded reports an order that came after the job's end.
	ErrEnded = errors.New("jobs: the job has already ended")
	// ErrStopped reports that the runner stopped before the job got as far as asked.
	ErrStopped = errors.New("jobs: the runner has stopped")
)

// ID identifies a job: a random UUID in lower-case base 32.
type ID string

// IDEncoding is how DSQL spells the ids of jobs, sessions and queries.
var IDEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func newID() ID {
	id := uuid.New()
	return ID(IDEncoding.EncodeToString(id[:]))
}

// ParseID checks the form of a job's id.
func ParseID(text string) (ID, error) {
	raw, err := IDEncoding.DecodeString(text)
	if err != nil || len(raw) != len(uuid.UUID{}) || len(text) != IDEncoding.EncodedLen(len(raw)) {
		return "", ErrMalformedID
	}
	return ID(text), nil
}

// Type names a kind of job.
type Type string

// Status is a job's state as clients see it.
type Status string

// The statuses. The last three are ends.
const (
	StatusSubmitted  Status = "submitted"
	StatusProcessing Status = "processing"
	StatusCompleted  Status = "completed"
	StatusFailed     Status = "failed"
	StatusCancelled  Status = "cancelled"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s != StatusSubmitted && s != StatusProcessing }

// Phase is how far a job has got. A job that fails or is cut short keeps the
// phase in which that happened.
type Phase string

// The phases, which every job passes in this order.
const (
	PhaseSubmitted Phase = "submitted"
	PhaseBackfill  Phase = "backfill"
	PhaseValidate  Phase = "validate"
	PhaseActivate  Phase = "activate"
	PhaseDone      Phase = "done"
)

var phases = []Phase{PhaseSubmitted, PhaseBackfill, PhaseValidate, PhaseActivate, PhaseDone}

// Valid reports whether p is one of the phases.
func (p Phase) Valid() bool { return slices.Contains(phases, p) }

// before counts the empty phase as earlier than all.
func (p Phase) before(q Phase) bool { return slices.Index(phases, p) < slices.Index(phases, q) }

func (p Phase) next() Phase { return phases[slices.Index(phases, p)+1] }

// Job is a job's record.
type Job struct {
	ID      ID     `json:"id"`
	Type    Type   `json:"type"`
	Status  Status `json:"status"`
	Phase   Phase  `json:"phase"`
	Details string `json:"details,omitempty"`
	Target  Target `json:"target"`
	// Submitted is when the job was asked for, and Updated when it last
	// changed; that is zero until it starts.
	Submitted time.Time `json:"submitted"`
	Updated   time.Time `json:"updated,omitzero"`
	// RowsDone and RowsTotal are what [Runner.Progress] gave at that change.
	RowsDone  int64 `json:"rowsDone,omitempty"`
	RowsTotal int64 `json:"rowsTotal,omitempty"`
}

// Target says what a job works on. The runner only stores and logs it.
type Target struct {
	// External marks an object that is not in the SQL catalog, and so has a job
	// that sys.jobs leaves out.
	External bool `json:"external,omitempty"`
	// Class is the system catalog that lists Object.
	Class  catalog.OID `json:"class"`
	Object catalog.OID `json:"object"`
	// Table is the table that Object belongs to, or is.
	Table catalog.OID `json:"table,omitempty"`
	// Name and TableName are as of submission, and outlive a DROP.
	Name      string `json:"name,omitempty"`
	TableName string `json:"tableName,omitempty"`
	// Others are further objects that the job covers.
	Others []catalog.OID `json:"others,omitempty"`
}

// Outcome is how a job ends.
type Outcome struct {
	Status  Status
	Details string
}
