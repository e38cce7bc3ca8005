package fn

import (
	"context"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

const (
	// maxComputed bounds the computed values that one statement keeps, however large
	// the server's budget is.
	maxComputed = 768 << 20
	// SmallValue is the size up to which a value is not worth metering.
	SmallValue = 128
	// Growing is how many times its length a buffer takes while it grows, with its spare
	// room and the copies that it has outgrown.
	Growing = 3
	// A function may take scratchFactor times its argument's size before its result is
	// counted, as when text becomes JSON. That matters during a call from largeValue on,
	// and for the rest of the statement, which may aggregate or send it, from hugeValue on.
	scratchFactor = 32
	largeValue    = 64 << 10
	hugeValue     = 2 << 20
)

var errOutOfMemory = pgerr.New(pgerrcode.OutOfMemory, "out of memory").
	WithDetail("Values computed since the statement began take more than %d MiB.", maxComputed>>20).
	WithHint("This limit on one statement holds whatever --max-memory is.")

// Meter charges one statement's memory to the server's budget. Rows that the
// statement holds are reserved. A computed value may also stay alive as a constant,
// an operand, an aggregate's state or the whole of a substring. Only the garbage
// collector knows which do, so those are tracked.
type Meter struct {
	budget.Account
	// Unlimited lifts the bound on one statement, but not the budget.
	Unlimited bool
	// Made sums the sizes of the values that the statement has computed, kept or not.
	Made int
	// expected is reserved for the value that a function is making.
	expected int
	// own tracks the values that this statement has added to the budget, if any.
	own *budget.Tracker
	// hasScratch is set during a call of WithScratch.
	hasScratch bool
}

// ForWorker returns a meter for another goroutine of the same statement.
func (m *Meter) ForWorker() *Meter {
	return &Meter{Account: budget.Account{Budget: m.Budget}, Unlimited: m.Unlimited, hasScratch: m.hasScratch}
}

// Reset gives the statement's memory back.
func (m *Meter) Reset() {
	m.Release()
	m.Made, m.expected, m.own = 0, 0, nil
}

// Hold reserves bytes for the statement or, if they are negative, gives them back.
func (e *Env) Hold(bytes int) error {
	if e.Meter == nil {
		return nil
	}
	return e.Meter.Add(bytes)
}

// Expect is for a function whose result can be far larger than its arguments. It
// reserves so many bytes until the result is computed, so that many statements
// cannot all allocate theirs at once.
func (e *Env) Expect(bytes int) error {
	if e == nil || e.Meter == nil || bytes <= SmallValue {
		return nil
	}
	more := bytes - e.Meter.expected
	e.Meter.expected = bytes
	return e.Meter.Add(more)
}

// IsLarge reports whether a call with this argument needs [Env.WithScratch].
func IsLarge(v types.Value) bool { return v.Size() >= largeValue }

// StringBytes sums the strings among a call's arguments. Arrays and records have been taken apart already.
func StringBytes(args ...types.Value) (size int) {
	for _, v := range args {
		bytes, _ := v.Memory()
		size += len(bytes)
	}
	return size
}

// WithScratch makes a call that may take apart strings of that size, once there is room
// for that. The calls inside it do not wait, as they might wait for itself.
func (e *Env) WithScratch(size int, call func() (types.Value, error)) (types.Value, error) {
	m := e.Meter
	if size < largeValue || m == nil || m.hasScratch {
		return call()
	}
	release, err := m.Budget.AwaitScratch(e.Context, scratchFactor*size)
	if err != nil {
		return types.Null, err
	}
	m.hasScratch = true
	defer func() {
		m.hasScratch = false
		release()
	}()
	return call()
}

// Keep charges so many bytes in all for as long as their owner lives, which may be
// longer than the statement runs.
func Keep[T any](e *Env, owner *T, bytes int) error {
	if e.Meter == nil {
		return nil
	}
	budget.Keep(e.Meter.Budget, owner, bytes)
	return e.Meter.Budget.Check(bytes)
}

// Computed notes a value that the statement has made. It fails if there is no room
// for the value, or if the statement has been cancelled.
func (e *Env) Computed(v types.Value) error {
	if e.Meter != nil && v.Size() > SmallValue {
		if err := e.Meter.add(v); err != nil {
			return err
		}
	}
	return e.Interrupted()
}

func (m *Meter) add(v types.Value) error {
	m.Made += v.Size()
	var isNew bool
	m.Move(m.expected, func() { isNew = m.track(v) })
	m.expected = 0
	if v.Size() >= hugeValue {
		if err := m.NeedHeadroom(scratchFactor * v.Size()); err != nil {
			return err
		}
	}
	if !isNew {
		return nil
	}
	if m.own.Bytes() > maxComputed && !m.Unlimited {
		m.own.Collect()
		if m.own.Bytes() > maxComputed-maxComputed/16 {
			return errOutOfMemory
		}
	}
	return m.Budget.Check(m.Held() + v.Size())
}

// track reports whether a value has any memory that the budget did not know of.
func (m *Meter) track(v types.Value) bool {
	memory, items := v.Memory()
	if items != nil {
		memory = budget.MemoryOf(items)
	}
	isNew := m.Budget.Track(memory, 0)
	if isNew {
		if m.own == nil {
			m.own = new(budget.Tracker)
		}
		m.own.Track(memory, 0)
	}
	if v.Size()-len(memory) <= SmallValue {
		return isNew
	}
	for _, item := range items {
		if m.track(item) {
			isNew = true
		}
	}
	return isNew
}

// Interrupted returns the cause of the statement's cancellation, or nil. Every
// loop whose length the input decides looks at it.
func (e *Env) Interrupted() error {
	if e.Context == nil || e.Context.Err() == nil {
		return nil
	}
	return context.Cause(e.Context)
}
