// Package budget keeps one count of the memory that a server's work takes, and
// refuses work that would pass a limit. It never reads the size of the heap, so
// what else the process allocates does not count.
//
// Memory is counted in two ways. What has one owner and a clear end, such as a sort
// or a write set, is reserved in an [Account] and given back. What is shared, such
// as stored rows, plans and computed values, is handed to the [Tracker], and counts
// until the garbage collector has freed it.
package budget

import (
	"sync/atomic"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// MinLimit is the least limit that leaves a server room to work.
const MinLimit = 16 << 20

// Budget is a limit on memory, and the count against it. It is safe for concurrent use.
//
// Work stops short of the limit by its kind, so that whoever fills the budget leaves
// room for the others. Large work may take seven eighths. Small commits may add rows
// up to fifteen sixteenths. The rest is for small statements, which can then still
// read and delete.
type Budget struct {
	Tracker
	limit    int
	reserved atomic.Int64
	// building is the part of reserved that builds hold, and turns hands it out.
	building atomic.Int64
	turns    *semaphore.Weighted
	// moving is the bytes that are no longer reserved, and may not be tracked yet.
	moving atomic.Int64
	// headroom sums that of all accounts.
	headroom atomic.Int64
	scratch  *semaphore.Weighted
}

// New returns a budget of so many bytes.
func New(limit int) *Budget {
	b := &Budget{limit: limit}
	b.turns = semaphore.NewWeighted(int64(2 * b.MaxTurn()))
	b.scratch = semaphore.NewWeighted(int64(b.maxScratch()))
	return b
}

// Limit returns the size of the budget, in bytes.
func (b *Budget) Limit() int { return b.limit }

// Check fails if the count leaves no room for work that holds so many bytes. Those
// bytes have been counted already.
func (b *Budget) Check(held int) error { return b.reserve(0, b.ceilingFor(held)) }

// CheckGrowth fails if what is stored leaves no room for more. What running work has
// reserved is left out, since that returns, and has a ceiling of its own.
func (b *Budget) CheckGrowth() error {
	ceiling := b.limit - b.limit/16
	if b.Bytes() <= ceiling {
		return nil
	}
	b.Collect()
	if b.Bytes() <= ceiling-b.limit/64 {
		return nil
	}
	return b.shortage(0)
}

func (b *Budget) ceilingFor(held int) int {
	if held <= min(b.limit/16, 4<<20) {
		return b.besideBuilds(b.limit)
	}
	return b.largeCeiling()
}

func (b *Budget) largeCeiling() int { return b.limit - b.limit/8 - int(b.moving.Load()) }

// besideBuilds raises a ceiling by the memory that builds work in, which soon returns.
func (b *Budget) besideBuilds(ceiling int) int { return ceiling + int(b.building.Load()) }

// reserve adds bytes to the count if that then stays under a ceiling, if need be once
// the garbage is collected. Bytes that are refused never count, so they fail nobody else.
func (b *Budget) reserve(bytes, ceiling int) error {
	for collected := false; ; {
		before := b.reserved.Load()
		after := int(before) + bytes
		switch {
		case after+b.Bytes() <= ceiling:
			if bytes == 0 || b.reserved.CompareAndSwap(before, int64(after)) {
				return nil
			}
		case collected || after > ceiling:
			return b.shortage(bytes)
		default:
			b.Collect()
			// A collection must win some room, or the next one would follow at once.
			collected, ceiling = true, ceiling-b.limit/64
		}
	}
}

func (b *Budget) shortage(refused int) *pgerr.Error {
	return pgerr.New(pgerrcode.OutOfMemory, "out of memory").
		WithDetail("The server's budget is %d MiB. Stored rows, plans and values take %d MiB, and running work asks for %d MiB.",
			b.limit>>20, b.Bytes()>>20, (int(b.reserved.Load())+refused)>>20).
		WithHint("Raise --max-memory (MaxMemory in dsqltest), end open transactions, or keep the data in a --data-dir.")
}

// IsShortage reports whether err says that memory has run out.
func IsShortage(err error) bool { return pgerr.Is(err, pgerrcode.OutOfMemory) }

// accountStep is how much an account reserves at a time. It holds up to one step
// unreserved, so small work never touches the shared count.
const accountStep = 32 << 10

// Account is the memory that one piece of work has reserved. One goroutine uses it
// at a time, and must release it.
type Account struct {
	Budget         *Budget
	held, reserved int
	headroom       int
}

// Held returns how many bytes the work holds.
func (a *Account) Held() int { return a.held }

// Add counts more bytes, or fewer. Bytes that are refused must be given back like
// any others. Giving back never fails.
func (a *Account) Add(bytes int) error {
	a.held += bytes
	switch more := a.held/accountStep*accountStep - a.reserved; {
	case more < 0:
		a.Budget.reserved.Add(int64(more))
		a.reserved += more
	case more > 0 && bytes >= 0:
		if err := a.Budget.reserve(more, a.Budget.ceilingFor(a.held)); err != nil {
			return err
		}
		a.reserved += more
	}
	return nil
}

// Move gives back the bytes that were reserved for a value, and has track count the value
// in their place. Large work cannot take them meanwhile, nor small work see them twice.
func (a *Account) Move(bytes int, track func()) {
	if bytes >= accountStep {
		a.Budget.moving.Add(int64(bytes))
		defer a.Budget.moving.Add(int64(-bytes))
	}
	_ = a.Add(-bytes) // Giving back never fails.
	track()
}

// NeedHeadroom says that the work may briefly take so many bytes that nobody counts. That
// is only a guess, so it is refused only beside other such work, and refuses nothing else.
func (a *Account) NeedHeadroom(bytes int) error {
	if bytes <= a.headroom {
		return nil
	}
	b := a.Budget
	total := int(b.headroom.Add(int64(bytes - a.headroom)))
	a.headroom = bytes
	if total > bytes && total > b.largeCeiling() {
		a.releaseHeadroom()
		return b.shortage(total)
	}
	return nil
}

func (a *Account) releaseHeadroom() {
	if a.headroom > 0 {
		a.Budget.headroom.Add(int64(-a.headroom))
		a.headroom = 0
	}
}

// Release gives back all that the work holds.
func (a *Account) Release() {
	_ = a.Add(-a.held)
	a.releaseHeadroom()
}
