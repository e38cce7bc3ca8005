package socket

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// pollTime is about what a few wake-ups of a sleeping thread cost.
	pollTime = 100 * time.Microsecond
	// maxPause is the most reads that go without polling after polls that found nothing.
	maxPause = 256
	// minAlone is how many waits in a row make a connection count as alone. One of several
	// busy clients often gets a few, while the others wait for a core.
	minAlone = 16
)

// lastToWait is the poller of the connection that most lately found nothing to read.
var lastToWait atomic.Pointer[poller]

// poller decides whether a read keeps trying for a moment before its thread sleeps.
//
// A test or a migration is mostly one client, which sends its next message as soon as it
// has an answer, and waking the server's thread then takes longer than most statements.
// Polling wastes a core, so it is only for a connection that is alone in being busy,
// and it pauses for longer each time that it finds nothing.
type poller struct {
	// skip counts the reads that are left of the current pause.
	skip, pause int
}

// poll calls try until that succeeds, which it reports, or until polling no longer pays.
func (p *poller) poll(try func() bool) bool {
	isAlone := lastToWait.Swap(p) == p
	if !isAlone {
		p.skip = max(p.skip, minAlone)
	}
	if p.skip > 0 {
		p.skip--
		return false
	}
	if runtime.GOMAXPROCS(0) == 1 {
		return false
	}
	for began := time.Now(); time.Since(began) < pollTime; {
		if try() {
			p.pause /= 2
			return true
		}
	}
	p.pause = min(2*p.pause+1, maxPause)
	p.skip = p.pause
	return false
}
