package rehearse

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// plan is how a query reads its tables, or why it cannot.
type plan struct {
	reads []read
	err   *pgconn.PgError
}

// read is a scan of a table. Its index is "" if it goes through every row.
type read struct{ table, alias, index string }

func (p plan) String() string {
	if p.err != nil {
		return "fails: " + p.err.Message
	}
	var parts []string
	for _, read := range p.reads {
		if read.index == "" {
			parts = append(parts, "full scan of "+read.table)
		} else {
			parts = append(parts, read.table+" by index "+read.index)
		}
	}
	if parts == nil {
		return "reads no table"
	}
	return list(parts)
}

// planNode is the part of EXPLAIN's JSON that tells how a table is read.
type planNode struct {
	Type      string `json:"Node Type"`
	Table     string `json:"Relation Name"`
	Alias     string
	Index     string `json:"Index Name"`
	Condition string `json:"Index Cond"`
	Plans     []planNode
}

// reads counts a scan of a whole index as a full scan, unless a LIMIT stops it.
func (n planNode) reads(limited bool) (reads []read) {
	switch n.Type {
	case "Full Scan", "Index Scan", "Index Only Scan":
		if n.Condition == "" && !limited {
			n.Index = ""
		}
		reads = append(reads, read{n.Table, n.Alias, n.Index})
	case "Limit":
		limited = true
	case "Sort", "Aggregate", "Hash":
		limited = false
	}
	for _, child := range n.Plans {
		reads = append(reads, child.reads(limited)...)
	}
	return reads
}

const explain = "EXPLAIN (GENERIC_PLAN, FORMAT JSON) "

func (r *rehearsal) planOf(q *query) plan {
	rows, err := r.monitor.try(explain + q.text)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		e.Position = max(e.Position-int32(len(explain)), 0)
		return plan{err: e}
	}
	var plans []struct{ Plan planNode }
	if err == nil {
		err = json.Unmarshal([]byte(rows[0][0]), &plans)
	}
	if err != nil {
		r.fail(fmt.Errorf("planning %s: %w", q.place, err))
		return plan{}
	}
	return plan{reads: plans[0].Plan.reads(false)}
}
