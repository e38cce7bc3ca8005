package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
)

// Config sets up a [Runner]. Only Kinds is required.
type Config struct {
	Kinds map[Type]Kind
	// Delay is the least time that a job takes when nobody waits for it. It stays
	// submitted for the first half, and processing for the second.
	Delay  time.Duration
	Mode   Mode
	Clock  *Clock
	Logger *slog.Logger
	Hook   Hook
	// Dormant leaves the database's open jobs alone until [Runner.Wake], or until an
	// order names one. It suits a fork, which nobody may ever use.
	Dormant bool
}

// Runner runs one database's jobs, each on a goroutine of its own. It is safe
// for concurrent use.
type Runner struct {
	db     *catalog.Database
	config Config
	ctx    context.Context // ends at Close
	stop   context.CancelFunc
	group  sync.WaitGroup
	lone   *loneClient

	mu   sync.Mutex
	mode Mode
	// dormant is set while open jobs may have no task.
	dormant bool
	tasks   map[ID]*task // a job leaves only after its end is published
}

// NewRunner returns a runner, which resumes the database's open jobs unless it is
// dormant. The caller must close it.
func NewRunner(db *catalog.Database, config Config) (*Runner, error) {
	if config.Clock == nil {
		config.Clock = new(Clock)
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	r := &Runner{db: db, config: config, lone: newLoneClient(config), mode: config.Mode, dormant: true, tasks: map[ID]*task{}}
	r.ctx, r.stop = context.WithCancel(context.Background())
	if config.Dormant {
		return r, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r, r.resume()
}

// Wake tells a dormant runner that its database is in use. Jobs that could not move
// in the runner's mode go on costing nothing.
func (r *Runner) Wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mode == Running {
		r.resumeOrLog()
	}
}

func (r *Runner) resumeOrLog() {
	if err := r.resume(); err != nil {
		r.config.Logger.Error("jobs could not be resumed", "error", err)
	}
}

// resume starts each open job that has no task. The caller holds r.mu.
func (r *Runner) resume() error {
	if !r.dormant || r.ctx.Err() != nil {
		return nil
	}
	txn := r.db.Begin()
	defer txn.Rollback()
	open, err := listOpen(txn.Store)
	if err != nil {
		return err
	}
	for _, job := range open {
		if r.tasks[job.ID] == nil {
			r.launch(job)
		}
	}
	r.dormant = false
	return nil
}

// Close stops every job where it stands, and returns when their goroutines have
// ended. The jobs stay open, for another runner to resume.
func (r *Runner) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.group.Wait()
}

// Reset stops every job, and calls restore while none runs. It then goes on in the
// given mode, with the jobs that are open in what was restored.
func (r *Runner) Reset(mode Mode, restore func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.tasks) > 0 {
		var changed chan struct{}
		for _, t := range r.tasks {
			t.interrupt(ErrStopped)
			changed = t.changed
		}
		r.mu.Unlock()
		<-changed
		r.mu.Lock()
	}
	err := restore()
	r.mode, r.dormant = mode, true
	if mode == Running {
		r.resumeOrLog()
	}
	return err
}

// Clock returns the database's clock.
func (r *Runner) Clock() *Clock { return r.config.Clock }

// Submit writes a new job's record in txn. The job starts if txn commits.
func (r *Runner) Submit(txn *catalog.Txn, typ Type, target Target) (ID, error) {
	if _, ok := r.config.Kinds[typ]; !ok {
		return "", fmt.Errorf("jobs: no kind of job is registered as %s", typ)
	}
	job := Job{
		ID: newID(), Type: typ, Status: StatusSubmitted, Phase: PhaseSubmitted,
		Target: target, Submitted: r.config.Clock.Now(),
	}
	if err := put(txn, job); err != nil {
		return "", err
	}
	txn.AfterCommit(func() {
		r.log(slog.LevelInfo, job)
		r.mu.Lock()
		defer r.mu.Unlock()
		_, _, err := r.find(job.ID)
		if err != nil && r.ctx.Err() == nil && !errors.Is(err, ErrUnknown) { // A reset may have come first.
			r.config.Logger.Error("job could not start", "job", job.ID, "error", err)
		}
	})
	return job.ID, nil
}

// find returns an open job's task, or else the ended job. A record is visible
// a moment before its submitter gets to start the task, so whoever comes first
// starts it. The caller holds r.mu.
func (r *Runner) find(id ID) (*task, Job, error) {
	if t, ok := r.tasks[id]; ok {
		return t, t.job, nil
	}
	if r.ctx.Err() != nil {
		return nil, Job{}, ErrStopped
	}
	txn := r.db.Begin()
	defer txn.Rollback()
	job, err := Get(txn.Store, id)
	if err != nil || job.Status.Ended() {
		return nil, job, err
	}
	return r.launch(job), job, nil
}

// launch starts a job's goroutine. The caller holds r.mu.
func (r *Runner) launch(job Job) *task {
	// A restart sets back a clock that was moved forward, and the job must not wait for it.
	if now := r.config.Clock.Now(); now.Before(job.Submitted) {
		job.Submitted = now
	}
	t := &task{runner: r, job: job, changed: make(chan struct{})}
	t.progress.done.Store(job.RowsDone)
	t.progress.total.Store(job.RowsTotal)
	t.ctx, t.interrupt = context.WithCancelCause(r.ctx)
	kind, known := r.config.Kinds[job.Type]
	t.kind = kind
	if !known {
		t.interrupt(fmt.Errorf("this version cannot run jobs of type %s", job.Type))
	}
	r.tasks[job.ID] = t
	r.group.Go(func() { t.run(job) })
	return t
}

func (r *Runner) log(level slog.Level, job Job) {
	attrs := []slog.Attr{
		slog.String("job", string(job.ID)), slog.String("type", string(job.Type)),
		slog.String("object", job.Target.Name), slog.String("phase", string(job.Phase)),
	}
	if job.Details != "" {
		attrs = append(attrs, slog.String("details", job.Details))
	}
	r.config.Logger.LogAttrs(context.Background(), level, "job "+string(job.Status), attrs...)
}
