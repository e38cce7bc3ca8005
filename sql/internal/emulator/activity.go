package emulator

import (
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// column is a column of a view of the database's record, whose rows are Ts.
type column[T any] struct {
	name  string
	t     *types.Type
	value func(T) types.Value
}

func textColumn[T any](name string, value func(T) string) column[T] {
	return column[T]{name, types.Text, func(row T) types.Value { return textOrNull(value(row)) }}
}

func countColumn[T any](name string, value func(T) int) column[T] {
	return column[T]{name, types.Int8, func(row T) types.Value { return types.NewInt(int64(value(row))) }}
}

func dpuColumn(name string, value func(*activity.Statement) float64) column[*activity.Statement] {
	return column[*activity.Statement]{name, types.Float8, func(s *activity.Statement) types.Value { return types.NewFloat(value(s)) }}
}

func addActivityView[T any](r *fn.Registry, name string, rows func(*activity.Record) []T, columns ...column[T]) {
	view := &fn.SystemTable{Meta: catalog.Meta{Schema: catalog.EmulatorID, Name: name}, IsView: true}
	for _, c := range columns {
		view.Columns = append(view.Columns, field(c.name, c.t))
	}
	view.Rows = func(env *fn.Env, yield statement.RowFunc) error {
		c, err := callerOf(env)
		if err != nil {
			return err
		}
		values := make([]types.Value, len(columns))
		for _, row := range rows(c.conn.Controls().Log().Record()) {
			for i, c := range columns {
				values[i] = c.value(row)
			}
			if err := yield(values); err != nil {
				return err
			}
		}
		return nil
	}
	r.AddTable(view)
}

// registerActivity adds the views of what the database's clients have done.
func registerActivity(r *fn.Registry) {
	type (
		stmt     = *activity.Statement
		txn      = *activity.Transaction
		conflict = *activity.Conflict
	)
	addActivityView(r, "statements", func(record *activity.Record) []stmt { return record.Statements },
		textColumn("query", stmt.Text),
		countColumn("calls", func(s stmt) int { return s.Calls }),
		countColumn("rows", func(s stmt) int { return int(s.Rows) }),
		countColumn("rows_read", func(s stmt) int { return s.RowsRead }),
		countColumn("rows_written", func(s stmt) int { return s.RowsWritten }),
		dpuColumn("compute_dpu", func(s stmt) float64 { return s.Compute.Seconds() }),
		dpuColumn("read_dpu", stmt.ReadDPU),
		dpuColumn("write_dpu", stmt.WriteDPU),
		textColumn("plan", func(s stmt) string { return s.Plan.String() }),
	)
	addActivityView(r, "transactions", func(record *activity.Record) []txn { return record.Transactions },
		textColumn("statements", func(t txn) string {
			texts := make([]string, len(t.Statements))
			for i, s := range t.Statements {
				texts[i] = s.Text()
			}
			return strings.Join(texts, "; ")
		}),
		countColumn("calls", func(t txn) int { return t.Calls }),
		countColumn("commits", func(t txn) int { return t.Commits }),
		countColumn("conflicts", func(t txn) int { return t.Conflicts }),
		countColumn("unretried", func(t txn) int { return t.Unretried }),
		countColumn("max_rows", func(t txn) int { return t.MaxRows }),
		countColumn("max_bytes", func(t txn) int { return t.MaxBytes }),
		column[txn]{"max_age", types.Interval, func(t txn) types.Value {
			return types.NewInterval(datetime.Interval{Micros: int64(t.MaxAge / time.Microsecond)})
		}},
	)
	addActivityView(r, "conflicts", func(record *activity.Record) []conflict { return record.Conflicts },
		textColumn("table_name", func(c conflict) string { return c.Table }),
		textColumn("key", func(c conflict) string { return c.Key }),
		countColumn("count", func(c conflict) int { return c.Count }),
		textColumn("query", func(c conflict) string { return c.Loser.Text() }),
		textColumn("rival_query", func(c conflict) string { return c.Winner.Text() }),
	)
}
