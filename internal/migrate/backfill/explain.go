package backfill

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// planNode is a node of EXPLAIN's JSON. PostgreSQL puts a scan's condition in
// Filter, and DSQL in the Filters of a node below it.
type planNode struct {
	Table       string `json:"Relation Name"`
	IndexCond   string `json:"Index Cond"`
	RecheckCond string `json:"Recheck Cond"`
	Filter      string
	Filters     string
	Plans       []planNode
}

// warnOfScans says so if the condition reads a whole table for each row, which
// makes the run quadratic. Not knowing that is no reason to stop.
func (s *sweep) warnOfScans(ctx context.Context) {
	rows, err := s.db.Texts(ctx, fmt.Sprintf("EXPLAIN (FORMAT JSON) SELECT %s FROM %s", s.sql.where, s.sql.from))
	var plans []struct{ Plan planNode }
	if err != nil || json.Unmarshal([]byte(rows[0][0]), &plans) != nil || len(plans) == 0 {
		return
	}
	for _, node := range plans[0].Plan.Plans {
		if table := node.scanForEachRowOf(s.sql.qualifier); table != "" {
			s.db.Notify(fmt.Sprintf("the condition scans all of %s for each row, which is slow; index the columns that its subquery compares", table))
		}
	}
}

// scanForEachRowOf returns a table that is read without an index, under a filter
// that refers to the outer row.
func (n planNode) scanForEachRowOf(outer string) string {
	if n.Table != "" && n.IndexCond+n.RecheckCond == "" && n.refersTo(outer) {
		return n.Table
	}
	for _, below := range n.Plans {
		if table := below.scanForEachRowOf(outer); table != "" {
			return table
		}
	}
	return ""
}

func (n planNode) refersTo(outer string) bool {
	tokens := parse.Tokens(n.Filter + " " + n.Filters)
	for i := 1; i < len(tokens); i++ {
		if tokens[i].Text == "." && tokens[i-1].Name() == outer {
			return true
		}
	}
	return len(n.Plans) > 0 && n.Plans[0].Table == "" && n.Plans[0].refersTo(outer)
}
