package jobs

import "sync"

// loneClient keeps jobs that have no delay from failing a client that is alone.
//
// Such a job changes the catalog moments after the statement that submitted it, just
// when a migration tool has sent its next one, which would then fail with OC001. So
// while exactly one client's transaction is open, a job waits to record its next
// phase, and a client that is alone waits for that record before it begins another.
// The work within a phase runs beside clients as usual.
type loneClient struct {
	mu sync.Mutex
	// open counts clients' transactions, and recording the jobs that have been let in.
	open, recording int
	// waiting has a channel for each job that is held. Closing it lets the job in.
	waiting map[chan struct{}]struct{}
	// recorded is signalled when recording falls.
	recorded sync.Cond
}

// newLoneClient returns nil for a runner that needs none. A hook may itself act as a
// client in the middle of a record, and so must not be kept waiting for it.
func newLoneClient(config Config) *loneClient {
	if config.Delay > 0 || config.Hook != nil {
		return nil
	}
	l := &loneClient{waiting: map[chan struct{}]struct{}{}}
	l.recorded.L = &l.mu
	return l
}

// ClientBegins must be called before a client's transaction takes its snapshot.
func (r *Runner) ClientBegins() {
	l := r.lone
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.open == 0 && l.recording > 0 {
		l.recorded.Wait()
	}
	l.count(1)
}

// ClientEnds must be called once that transaction has ended.
func (r *Runner) ClientEnds() {
	l := r.lone
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count(-1)
}

func (l *loneClient) count(change int) {
	l.open += change
	if l.open == 1 {
		return
	}
	for admitted := range l.waiting {
		l.admit(admitted)
	}
}

func (l *loneClient) admit(admitted chan struct{}) {
	delete(l.waiting, admitted)
	l.recording++
	close(admitted)
}

// enter returns a channel that is closed once a job may write its record.
func (l *loneClient) enter() (admitted chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	admitted = make(chan struct{})
	l.waiting[admitted] = struct{}{}
	l.count(0)
	return admitted
}

// leave undoes enter, whether or not the job was let in.
func (l *loneClient) leave(admitted chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, isWaiting := l.waiting[admitted]; isWaiting {
		delete(l.waiting, admitted)
		return
	}
	l.recording--
	l.recorded.Broadcast()
}

// yieldToLoneClient waits until the job may write its record, after which it must
// call done. A job that someone waits for, or has interrupted, does not wait.
func (t *task) yieldToLoneClient(job Job) (done func()) {
	r := t.runner
	if r.lone == nil {
		return func() {}
	}
	admitted := r.lone.enter()
	done = func() { r.lone.leave(admitted) }
	for {
		r.mu.Lock()
		isHurried, changed := t.awaited || job.Phase.before(t.goal), t.changed
		r.mu.Unlock()
		if isHurried {
			return done
		}
		select {
		case <-changed:
		case <-admitted:
			return done
		case <-t.ctx.Done():
			return done
		}
	}
}
