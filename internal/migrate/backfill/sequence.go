package backfill

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// sequence numbers a column of a copy's target. The copy brings its own values
// for that column, so the sequence must be moved past them.
type sequence struct {
	column, name string
	descending   bool
	least, most  int64
	// seen is the furthest value that has been read, and passed the furthest
	// that the sequence is known to be past.
	seen, passed *int64
}

func readSequences(ctx context.Context, db *client.Conn, t *table, filled []string) (sequences []*sequence, err error) {
	for _, c := range t.columns {
		if !slices.Contains(filled, c.name) || !c.identity && c.defaultSequence() == "" {
			continue
		}
		rows, err := db.Texts(ctx, `SELECT seqrelid::regclass, seqincrement < 0, seqmin, seqmax FROM pg_catalog.pg_sequence
			WHERE seqrelid = coalesce(nullif($1, ''), pg_catalog.pg_get_serial_sequence($2, $3))::regclass`, c.defaultSequence(), t.String(), c.name)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			least, leastErr := strconv.ParseInt(row[2], 10, 64)
			most, mostErr := strconv.ParseInt(row[3], 10, 64)
			if err := cmp.Or(leastErr, mostErr); err != nil {
				return nil, err
			}
			sequences = append(sequences, &sequence{column: c.name, name: row[0], descending: row[1] == "t", least: least, most: most})
		}
	}
	return sequences, nil
}

// defaultSequence returns the sequence of a default that is a call of nextval, or "".
func (c column) defaultSequence() string {
	tree, _ := parse.Expr(c.expression) // nil if there is none
	if name := parse.SequenceOf(tree.GetFuncCall()); name.Name != "" {
		return name.String()
	}
	return ""
}

// see notes a value of the column. One that the sequence never gives is of no concern.
func (q *sequence) see(text []byte) {
	value, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil || value < q.least || value > q.most {
		return
	}
	if q.seen == nil || q.descending && value < *q.seen || !q.descending && value > *q.seen {
		q.seen = &value
	}
}

// advance moves the sequence past the values seen, and never back.
func (q *sequence) advance(ctx context.Context, db *client.Conn) error {
	if q.seen == q.passed {
		return nil
	}
	behind := "<="
	if q.descending {
		behind = ">="
	}
	move := fmt.Sprintf("SELECT pg_catalog.setval($1::text::regclass, $2::bigint) FROM %s WHERE last_value %s $2::bigint", q.name, behind)
	if _, err := db.Texts(ctx, move, q.name, strconv.FormatInt(*q.seen, 10)); err != nil {
		return fmt.Errorf("moving the sequence %s past the copied values: %w", q.name, err)
	}
	q.passed = q.seen
	return nil
}
