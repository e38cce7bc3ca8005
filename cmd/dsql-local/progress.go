package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
)

// backfillBar draws one progress bar for each pass over the table.
type backfillBar struct {
	unit     string
	bar      *progressbar.ProgressBar
	checking bool
}

// progress returns the function that draws the bar, or nil unless standard error is a terminal.
func (b *backfillBar) progress() func(backfill.Progress) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return b.show
}

// notify takes the bar away before it prints a message.
func (b *backfillBar) notify(message string) {
	b.clear()
	notifyUser(message)
}

// show ignores errors: a terminal that has gone must not end the sweep.
func (b *backfillBar) show(p backfill.Progress) {
	total := int64(-1) // a spinner
	if p.Total > 0 {
		total = max(p.Total, p.Read+1) // the estimate may be low, and a full bar is final
	}
	if b.bar == nil || b.checking != p.Checking {
		b.clear()
		name := "sweeping"
		b.checking = p.Checking
		if b.checking {
			name = "checking"
		}
		b.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(name),
			progressbar.OptionShowIts(), progressbar.OptionSetItsString(b.unit), progressbar.OptionFullWidth(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetRenderBlankState(true))
	}
	if total > b.bar.GetMax64() && p.Total > 0 {
		b.bar.ChangeMax64(total)
	}
	_ = b.bar.Set64(p.Read)
}

func (b *backfillBar) clear() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}
