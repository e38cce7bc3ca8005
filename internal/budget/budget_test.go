package budget

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const mebibyte = 1 << 20

func wantAbout(t *testing.T, tracker *Tracker, want int) {
	t.Helper()
	tracker.Collect()
	if got := tracker.Bytes(); got < want-want/10 || got > want+want/10 {
		t.Errorf("the count is %d, want about %d", got, want)
	}
}

func TestATrackerIgnoresLiterals(t *testing.T) {
	const (
		a       = "0123456789012345678901234567890123456789012345678901234567890123456789"
		b       = a + a + a + a + a + a + a + a
		c       = b + b + b + b + b + b + b + b
		literal = c + c + c + c + c + c + c + c // It is long enough to be sampled.
	)
	var tracker Tracker
	if tracker.Track(literal, 0) || tracker.Bytes() != 0 {
		t.Errorf("a literal counts as %d bytes", tracker.Bytes())
	}
}

func TestATrackerCountsLiveBytesOnce(t *testing.T) {
	for _, size := range []int{40, 1000, 1024, 70_000, 4 * mebibyte} {
		var tracker Tracker
		kept := make([]string, 64*mebibyte/size)
		for i := range kept {
			kept[i] = strings.Repeat("x", size)
			tracker.Track(kept[i], 0)
			if tracker.Track(kept[i][size/2:], 0) {
				t.Fatal("a part of a string counted again")
			}
		}
		wantAbout(t, &tracker, 64*mebibyte)
		clear(kept[len(kept)/2:])
		wantAbout(t, &tracker, 32*mebibyte)
		runtime.KeepAlive(kept)
		wantAbout(t, &tracker, 0)
	}
}

func TestLargeWorkLeavesRoomForSmall(t *testing.T) {
	b := New(64 * mebibyte)
	large, small := Account{Budget: b}, Account{Budget: b}
	if err := large.Add(56 * mebibyte); err != nil {
		t.Fatal(err)
	}
	if err := large.Add(100 * mebibyte); !IsShortage(err) {
		t.Errorf("large work past seven eighths got %v", err)
	}
	if err := small.Add(4 * mebibyte); err != nil {
		t.Errorf("small work got %v", err)
	}
	if err := b.CheckGrowth(); err != nil {
		t.Errorf("growth beside that work got %v", err)
	}
	Keep(b, &small, 61*mebibyte)
	if err := b.CheckGrowth(); !IsShortage(err) {
		t.Errorf("growth past fifteen sixteenths got %v", err)
	}
	large.Release()
	small.Release()
	if left := b.reserved.Load(); left != 0 {
		t.Errorf("%d bytes stay reserved", left)
	}
}

func TestABuildWaitsForWorkButNotForStoredData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(64 * mebibyte)
		work := Account{Budget: b}
		_ = work.Add(55 * mebibyte)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if err := b.AwaitRoom(ctx, 4*mebibyte); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("beside a statement, the wait ended with %v", err)
		}
		work.Release()
		stored := new([64]byte)
		Keep(b, stored, 55*mebibyte)
		if err := b.AwaitRoom(t.Context(), 4*mebibyte); !IsShortage(err) {
			t.Errorf("beside stored data, the wait ended with %v", err)
		}
		runtime.KeepAlive(stored)
		if err := b.AwaitRoom(t.Context(), 4*mebibyte); err != nil {
			t.Errorf("once that was freed, the wait ended with %v", err)
		}
	})
}

func TestStepsWaitForScratchSpace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(64 * mebibyte)
		release, err := b.AwaitScratch(t.Context(), 1000*mebibyte)
		if err != nil {
			t.Fatalf("a lone step got %v", err)
		}
		if _, err := b.AwaitScratch(t.Context(), 2*mebibyte); err != nil {
			t.Errorf("a small step beside it got %v", err)
		}
		if _, err := b.AwaitScratch(t.Context(), 8*mebibyte); !IsShortage(err) {
			t.Errorf("a wait without end got %v", err)
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := b.AwaitScratch(cancelled, 8*mebibyte); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled wait got %v", err)
		}
		time.AfterFunc(time.Second, release)
		if _, err := b.AwaitScratch(t.Context(), 8*mebibyte); err != nil {
			t.Errorf("once the first step had ended, the wait got %v", err)
		}
	})
}
