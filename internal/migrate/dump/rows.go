package dump

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/parse"
)

const (
	// A COPY of the script stays well within DSQL's 3,000 rows and 10 MiB.
	rowsPerCopy  = 2500
	bytesPerCopy = 2 << 20
	// A page is one query. Its size doubles while a page takes less than quickPage.
	firstPage, largestPage = 1000, 256_000
	quickPage              = 2 * time.Second
	// A table without a key is one query, which starts in a transaction no older than this.
	keylessAge = time.Minute
)

// writeData writes the rows, and then the positions of the sequences, which are
// thus past every value in the rows.
func writeData(ctx context.Context, out script, view *snapshot, s *schema) error {
	for _, t := range s.tablesWithRows() {
		w := &tableWriter{out: out, table: t, isHistory: deploy.IsHistory(t.columns)}
		if err := w.write(ctx, view); err != nil {
			return fmt.Errorf("reading the rows of %s: %w", t.name, err)
		}
	}
	if view.used > 0 {
		note := fmt.Sprintf("the rows are not of one snapshot, but of %d: a transaction lasts 300 s at most, and ends with its connection", view.used+1)
		fmt.Fprintf(out, "\n-- Note: %s.\n", note)
		view.db.Notify(note)
	}
	var positions []string
	for _, name := range s.sequences() {
		err := view.read(ctx, func() error {
			rows, err := view.db.Texts(ctx, "SELECT last_value, is_called::text FROM "+name)
			for _, row := range rows {
				positions = append(positions, fmt.Sprintf("SELECT pg_catalog.setval(%s, %s, %s)", parse.QuoteLiteral(name), row[0], row[1]))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("reading the position of %s: %w", name, err)
		}
	}
	out.section(positions)
	return nil
}

// tableWriter streams a table's rows into the script.
type tableWriter struct {
	out       script
	table     *object
	isHistory bool
	// mayNeedEscapes says of each column whether its text can hold a byte that COPY escapes.
	mayNeedEscapes []bool
	// last is the key of the last row written, as text, and keyTypes are its types.
	last     [][]byte
	keyTypes []uint32
	written  int64
	// rows and bytes measure the open COPY, and line is a buffer for one row.
	rows, bytes int
	line        []byte
}

var errKeyless = errors.New("the table has no primary key to go on from, and reading it in one transaction has failed")

func (w *tableWriter) write(ctx context.Context, view *snapshot) error {
	keyless := len(w.table.key) == 0
	if keyless && time.Since(view.began) > keylessAge {
		view.end()
	}
	for size, more := firstPage, true; more; {
		start := time.Now()
		err := view.read(ctx, func() error {
			if keyless && w.written > 0 {
				return errKeyless
			}
			read, err := w.page(ctx, view, size)
			more = read == size && !keyless
			return err
		})
		if err != nil {
			return err
		}
		if err := w.out.Flush(); err != nil {
			return err
		}
		if time.Since(start) < quickPage {
			size = min(2*size, largestPage)
		}
	}
	w.endCopy()
	return nil
}

// page writes the rows that follow the last one.
func (w *tableWriter) page(ctx context.Context, view *snapshot, size int) (read int, err error) {
	t := w.table
	rows := view.db.ExecParams(ctx, w.query(size), w.last, w.keyTypes, nil, nil)
	for ; rows.NextRow(); read++ {
		values := rows.Values()
		if w.written == 0 {
			w.learnTypes(rows.FieldDescriptions())
		}
		for i, value := range values[len(t.columns):] {
			w.last[i] = append(w.last[i][:0], value...)
		}
		w.writeRow(values[:len(t.columns)])
		w.written++
		if w.written%rowsPerCopy == 0 {
			view.db.Progress("dumping %s: %d rows", t.name, w.written)
		}
	}
	_, err = rows.Close()
	return read, err
}

// plainTypes are the common types whose text has no backslash, tab or line break.
var plainTypes = []uint32{
	pgtype.BoolOID, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID,
	pgtype.UUIDOID, pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID,
}

func (w *tableWriter) learnTypes(fields []pgconn.FieldDescription) {
	for i, field := range fields {
		if i < len(w.table.columns) {
			w.mayNeedEscapes = append(w.mayNeedEscapes, !slices.Contains(plainTypes, field.DataTypeOID))
		} else {
			w.keyTypes, w.last = append(w.keyTypes, field.DataTypeOID), append(w.last, []byte{}) // nil would be NULL
		}
	}
}

// query reads the key after the columns, since a generated one is not among them.
func (w *tableWriter) query(size int) string {
	t := w.table
	var key, params []string
	for i, column := range t.key {
		key, params = append(key, "t."+column), append(params, fmt.Sprintf("$%d", i+1))
	}
	query := fmt.Sprintf("SELECT %s FROM %s AS t", list(slices.Concat(t.columns, key)), t.name)
	if len(key) == 0 {
		return query
	}
	if w.last != nil {
		query += fmt.Sprintf(" WHERE (%s) > (%s)", list(key), list(params))
	}
	return fmt.Sprintf("%s ORDER BY %s LIMIT %d", query, list(key), size)
}

func list(items []string) string { return strings.Join(items, ", ") }

func (w *tableWriter) writeRow(values [][]byte) {
	if w.isHistory {
		w.writeHistoryRow(values)
		return
	}
	w.line = w.appendRow(w.line[:0], values)
	// The entries of unique constraints count too, each at some multiple of its key.
	weight := len(w.line) * (1 + 2*w.table.uniques)
	if w.rows == rowsPerCopy || w.bytes+weight > bytesPerCopy {
		w.endCopy()
	}
	if w.rows == 0 {
		fmt.Fprintf(w.out, "\nCOPY %s%s FROM stdin;\n", w.table.name, w.columnList())
	}
	_, _ = w.out.Write(w.line) // Flush reports errors
	w.rows, w.bytes = w.rows+1, w.bytes+weight
}

func (w *tableWriter) columnList() string {
	if len(w.table.columns) == 0 {
		return ""
	}
	return " (" + list(w.table.columns) + ")"
}

func (w *tableWriter) endCopy() {
	if w.rows > 0 {
		fmt.Fprintln(w.out, `\.`)
	}
	w.rows, w.bytes = 0, 0
}

// writeHistoryRow leaves out the lease, whose name is empty. The other rows give
// way to the one that migrate keeps for this very script.
func (w *tableWriter) writeHistoryRow(values [][]byte) {
	if len(values[0]) == 0 {
		return
	}
	var literals []string
	for _, value := range values {
		if value == nil {
			literals = append(literals, "NULL")
		} else {
			literals = append(literals, parse.QuoteLiteral(string(value)))
		}
	}
	fmt.Fprintf(w.out, "INSERT INTO %s%s VALUES (%s) ON CONFLICT DO NOTHING;\n", w.table.name, w.columnList(), list(literals))
}

// copyEscapes holds the letter that stands for a byte in COPY's text format.
var copyEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func (w *tableWriter) appendRow(line []byte, values [][]byte) []byte {
	for i, value := range values {
		if i > 0 {
			line = append(line, '\t')
		}
		switch {
		case value == nil:
			line = append(line, `\N`...)
		case w.mayNeedEscapes[i]:
			line = appendEscaped(line, value)
		default:
			line = append(line, value...)
		}
	}
	return append(line, '\n')
}

func appendEscaped(line, value []byte) []byte {
	start := 0
	for i, b := range value {
		if letter := copyEscapes[b]; letter != 0 {
			line = append(append(line, value[start:i]...), '\\', letter)
			start = i + 1
		}
	}
	return append(line, value[start:]...)
}
