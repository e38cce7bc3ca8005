package storage

// overlay reads a snapshot with a transaction's writes laid over it.
type overlay struct {
	under Reader
	sets  writeSets
}

// Get implements [Reader].
func (o *overlay) Get(space Space, key string) (string, bool, error) {
	if w := o.sets.find(space); w != nil {
		if e := w.get(key); e.op != opLock || w.cleared {
			return e.value, e.op == opPut, nil
		}
	}
	return o.under.Get(space, key)
}

// Scan implements [Reader].
func (o *overlay) Scan(space Space, r Range, yield func(key, value string) error) error {
	w := o.sets.find(space)
	if w == nil || !w.changes {
		return o.under.Scan(space, r, yield)
	}
	first, ok := w.next(r)
	if !ok && !w.cleared {
		return o.under.Scan(space, r, yield)
	}
	m := merge{set: *w, r: r, yield: yield, own: first, more: ok}
	if !w.cleared {
		if err := o.under.Scan(space, r, m.visit); err != nil {
			return err
		}
	}
	for m.more {
		if err := m.emit(); err != nil {
			return err
		}
	}
	return nil
}

// lenSamples bounds the writes that Len looks up. A planner asks before every
// statement, so counting them all would make a long transaction quadratic.
const lenSamples = 32

// Len implements [Reader]. Beyond a few writes, it goes by a sample of them.
func (o *overlay) Len(space Space) int {
	w := o.sets.find(space)
	if w == nil {
		return o.under.Len(space)
	}
	n := 0
	if !w.cleared {
		n = o.under.Len(space)
	}
	total := w.entries.Len()
	for i, step := 0, total/lenSamples+1; i < total; i += step {
		key, e, _ := w.entries.GetAt(i)
		_, had, _ := o.under.Get(space, key)
		had = had && !w.cleared
		switch {
		case e.op == opPut && !had:
			n += min(step, total-i)
		case e.op == opDelete && had:
			n -= min(step, total-i)
		}
	}
	return max(n, 0)
}

// merge weaves a write set into a scan of the snapshot. It seeks each write
// anew, so yield may write to the set without derailing the scan.
type merge struct {
	set   writeSet
	r     Range
	yield func(key, value string) error
	own   Write // the next write, if more
	more  bool
}

func (m *merge) visit(key, value string) error {
	for m.more && (m.own.Key == key || m.own.Key < key != m.r.Reverse) {
		shadows := m.own.Key == key
		if err := m.emit(); err != nil || shadows {
			return err
		}
	}
	return m.yield(key, value)
}

func (m *merge) emit() error {
	if !m.own.Delete {
		if err := m.yield(m.own.Key, m.own.Value); err != nil {
			return err
		}
	}
	m.own, m.more = m.set.after(m.own.Key, m.r)
	return nil
}
