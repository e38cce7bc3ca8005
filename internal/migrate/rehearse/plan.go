package rehearse

import (
	"encoding/json"

	"github.com/jackc/pgx/v5/pgconn"
)

// plan is how a query reads its tables and what it returns, or why it fails.
type plan struct {
	reads      []read
	columns    []pgconn.FieldDescription
	parameters []uint32
	filled     []filledColumn
	err        *pgconn.PgError
	// hasRun is set once the query has succeeded with our samples for its parameters, or failed only on a key.
	hasRun bool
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

// planOf prepares a query, as a driver does, and asks how it would read its tables.
func (c *client) planOf(q *query) plan {
	if c.r.stopped() || c.refusal != nil {
		return plan{err: c.refusal}
	}
	described, err := c.conn.Prepare(c.r.ctx, "", q.Text, nil)
	if err != nil {
		return plan{err: c.failureOf(q.step, err)}
	}
	p := plan{columns: described.Fields, parameters: described.ParamOIDs}
	if !q.is("SELECT", "INSERT", "UPDATE", "DELETE", "VALUES", "TABLE") {
		return p
	}
	rows, err := c.try(explain + q.Text)
	var plans []struct{ Plan planNode }
	if err == nil {
		err = json.Unmarshal([]byte(rows[0][0]), &plans)
	}
	if err == nil {
		p.reads = plans[0].Plan.reads(false)
		return p
	}
	p.err = c.failureOf(q.step, err)
	if p.err != nil {
		p.err.Position = max(p.err.Position-int32(len(explain)), 0)
	}
	return p
}
