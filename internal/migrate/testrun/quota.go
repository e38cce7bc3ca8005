package testrun

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// Peaks are the transactions that came nearest to each of DSQL's quotas.
type Peaks struct {
	Rows         Peak `json:"rows"`
	Bytes        Peak `json:"bytes"`
	Milliseconds Peak `json:"milliseconds"`
}

// Peak is a figure, and the statement that did most to reach it.
type Peak struct {
	Value     int    `json:"value"`
	Statement string `json:"statement"`
}

// quota is one of DSQL's limits on a transaction.
type quota struct {
	rule  *rules.Rule
	limit int
	// peak picks its peak, and describe words a figure.
	peak     func(*Peaks) *Peak
	describe func(int) string
}

var quotas = []quota{
	{rules.RowLimit, rules.MaxRowsWritten, func(p *Peaks) *Peak { return &p.Rows }, func(rows int) string {
		return fmt.Sprintf("wrote %s of the %d allowed", plural.Count(rows, "row"), rules.MaxRowsWritten)
	}},
	{rules.TransactionSize, rules.MaxTransactionSize, func(p *Peaks) *Peak { return &p.Bytes }, func(bytes int) string {
		return fmt.Sprintf("wrote %.2f MiB of the %d allowed", float64(bytes)/(1<<20), rules.MaxTransactionSize>>20)
	}},
	{rules.TransactionAge, rules.MaxTransactionSeconds * 1000, func(p *Peaks) *Peak { return &p.Milliseconds }, func(ms int) string {
		return fmt.Sprintf("took %.2f s of the %d allowed", float64(ms)/1000, rules.MaxTransactionSeconds)
	}},
}

func (p *Peaks) raise(to Peaks) {
	for _, q := range quotas {
		if q.peak(&to).Value > q.peak(p).Value {
			*q.peak(p) = *q.peak(&to)
		}
	}
}

func (p *Peaks) notices() (lines []string) {
	for _, q := range quotas {
		if peak := q.peak(p); peak.Value > 0 {
			lines = append(lines, "Peak: "+q.describe(peak.Value)+": "+finding.AbridgeSQL(peak.Statement))
		}
	}
	return lines
}

// checkQuotas warns of a transaction past half of a quota. One past the whole has met its error.
func (e *examination) checkQuotas(t *activity.Transaction) {
	text := heaviest(t).Text()
	own := Peaks{Peak{t.MaxRows, text}, Peak{t.MaxBytes, text}, Peak{int(t.MaxAge / time.Millisecond), text}}
	e.Peaks.raise(own)
	for _, q := range quotas {
		if value := q.peak(&own).Value; value > q.limit/2 && value <= q.limit {
			e.add(q.rule.ID+text, value*100/q.limit, finding.Finding{
				Code: NearQuota, Message: "a transaction " + q.describe(value), Statements: []string{text}, Hint: q.rule.Hint,
			})
		}
	}
}

// heaviest returns the statement of a transaction that writes most, or else its first.
func heaviest(t *activity.Transaction) *activity.Statement {
	return slices.MaxFunc(t.Statements, func(a, b *activity.Statement) int { return cmp.Compare(a.BytesWritten, b.BytesWritten) })
}
