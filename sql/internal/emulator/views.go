package emulator

import (
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/sysview"
)

// registerViews adds the views of the database's jobs, and of what its clients have done.
func registerViews(r *fn.Registry) {
	addView(r, "statements", statementRows)
	addView(r, "transactions", transactionRows)
	addView(r, "conflicts", conflictRows)
	addView(r, "jobs", jobRows)
}

func addView[Row any](r *fn.Registry, name string, list func(caller) ([]Row, error)) {
	sysview.AddLiveView(r, catalog.EmulatorID, name, func(env *fn.Env) ([]Row, error) {
		c, err := callerOf(env)
		if err != nil {
			return nil, err
		}
		return list(c)
	})
}

func (c caller) record() *activity.Record { return c.conn.Controls().Log().Record() }

type statementRow struct {
	Query                              string
	Calls, Rows, RowsRead, RowsWritten int
	ComputeDPU, ReadDPU, WriteDPU      float64
	Plan                               string
}

func statementRows(c caller) (rows []statementRow, _ error) {
	for _, s := range c.record().Statements {
		rows = append(rows, statementRow{
			s.Text(), s.Calls, int(s.Rows), s.RowsRead, s.RowsWritten, s.Compute.Seconds(), s.ReadDPU(), s.WriteDPU(), s.Plan.String(),
		})
	}
	return rows, nil
}

type transactionRow struct {
	Statements                                              string
	Calls, Commits, Conflicts, Unretried, MaxRows, MaxBytes int
	MaxAge                                                  time.Duration
}

func transactionRows(c caller) (rows []transactionRow, _ error) {
	for _, t := range c.record().Transactions {
		texts := lists.Map(t.Statements, (*activity.Statement).Text)
		rows = append(rows, transactionRow{strings.Join(texts, "; "), t.Calls, t.Commits, t.Conflicts, t.Unretried, t.MaxRows, t.MaxBytes, t.MaxAge})
	}
	return rows, nil
}

type conflictRow struct {
	TableName, Key    string
	Count             int
	Query, RivalQuery string
}

func conflictRows(c caller) (rows []conflictRow, _ error) {
	for _, conflict := range c.record().Conflicts {
		rows = append(rows, conflictRow{conflict.Table, conflict.Key, conflict.Count, conflict.Loser.Text(), conflict.Winner.Text()})
	}
	return rows, nil
}

type jobRow struct {
	JobID, JobType, ObjectName, Status, Phase string
	RowsDone, RowsTotal                       int64
	Details                                   string
}

func jobRows(c caller) (rows []jobRow, _ error) {
	states, err := jobStates(c.Context)
	for _, s := range states {
		rows = append(rows, jobRow{string(s.ID), string(s.Type), s.ObjectName, string(s.Status), string(s.Phase), s.RowsDone, s.RowsTotal, s.Details})
	}
	return rows, err
}
