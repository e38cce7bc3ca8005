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
type read struct {
	table, alias, index string
	// ordered is set where the index gives only the order, until a LIMIT is reached.
	ordered bool
}

// worseThan reports whether a scan goes through rows that another is spared.
func (a read) worseThan(b read) bool {
	return b.index != "" && (a.index == "" || a.ordered && !b.ordered)
}

func (p plan) String() string {
	if p.err != nil {
		return "fails: " + p.err.Message
	}
	var parts []string
	for _, read := range p.reads {
		switch {
		case read.index == "":
			parts = append(parts, "full scan of "+read.table)
		case read.ordered:
			parts = append(parts, read.table+" in the order of index "+read.index)
		default:
			parts = append(parts, read.table+" by index "+read.index)
		}
	}
	if parts == nil {
		return "scans no table"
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
		reads = append(reads, read{n.Table, n.Alias, n.Index, n.Condition == ""})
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
