package sql

import (
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/dsql-local/dsql-local/internal/rules"
)

// admission holds a database's clients to DSQL's quotas on connections.
type admission struct {
	open atomic.Int32
	// arrivals is nil unless their rate is limited.
	arrivals *rate.Limiter
}

// admit counts a new connection, or refuses it.
func (db *Database) admit() error {
	if err := db.NextConnectionFault(); err != nil {
		return err
	}
	a := &db.admission
	if a.arrivals != nil && !a.arrivals.AllowN(db.Now(), 1) {
		return rules.ConnectionRate.Err()
	}
	if a.open.Add(1) > rules.MaxConnections {
		a.open.Add(-1)
		return rules.ConnectionCount.Err()
	}
	return nil
}
