package main

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// engine is the name by which skipif and onlyif know us.
const engine = "postgresql"

// record is a statement, or a query if it has columns.
type record struct {
	line        int
	sql         string
	skip, fails bool
	// columns has a letter for each: I for integer, R for real, T for text.
	columns, sort, label string
	want                 []string
}

// parseRecords reads the records of a file, which blank lines separate.
func parseRecords(text string) (records []record, err error) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n")+"\n", "\n")
	var r record
	for i := 0; i < len(lines); i++ {
		command, _, _ := strings.Cut(lines[i], "#")
		words := append(strings.Fields(command), "", "", "", "")
		switch words[0] {
		case "", "hash-threshold":
			continue
		case "skipif", "onlyif":
			r.skip = r.skip || (words[1] == engine) == (words[0] == "skipif")
			continue
		case "halt":
			if !r.skip {
				return records, nil
			}
			r = record{}
			continue
		case "statement":
			r.fails = words[1] == "error"
		case "query":
			r.columns, r.sort, r.label = words[1], words[2], words[3]
		default:
			return nil, fmt.Errorf("%d: unknown record %q", i+1, words[0])
		}
		body := lines[i+1 : i+slices.Index(lines[i:], "")]
		r.line, i = i+1, i+len(body)
		if at := slices.Index(body, "----"); at >= 0 {
			body, r.want = body[:at], body[at+1:]
		}
		r.sql = strings.Join(body, "\n")
		records, r = append(records, r), record{}
	}
	return records, nil
}

// check runs a record. Queries that share a label must share their result.
func (r record) check(ctx context.Context, conn *pgconn.PgConn, labels map[string]string) error {
	results, err := conn.Exec(ctx, r.sql).ReadAll()
	switch {
	case r.fails && err == nil:
		return errors.New("the statement did not fail")
	case r.fails:
		return nil
	case err != nil || r.columns == "":
		return err
	case len(results) != 1:
		return fmt.Errorf("got %d results", len(results))
	}
	got, err := r.values(results[0].Rows)
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%d values hashing to %x", len(got), md5.Sum([]byte(strings.Join(append(got, ""), "\n"))))
	if earlier, ok := labels[r.label]; ok && r.label != "" && earlier != digest {
		return fmt.Errorf("got %s, but %s had %s", digest, r.label, earlier)
	}
	labels[r.label] = digest
	if !slices.Equal(r.want, got) && !slices.Equal(r.want, []string{digest}) {
		return fmt.Errorf("got %q, want %q", got, r.want)
	}
	return nil
}

// values returns a result as the format lists it.
func (r record) values(result [][][]byte) ([]string, error) {
	rows := make([][]string, len(result))
	for i, row := range result {
		if len(row) != len(r.columns) {
			return nil, fmt.Errorf("got %d columns, want %d", len(row), len(r.columns))
		}
		for j, v := range row {
			rows[i] = append(rows[i], render(r.columns[j], v))
		}
	}
	if r.sort == "rowsort" {
		slices.SortFunc(rows, slices.Compare)
	}
	values := slices.Concat(rows...)
	if r.sort == "valuesort" {
		slices.Sort(values)
	}
	return values, nil
}

func render(column byte, v []byte) string {
	text := string(v)
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case v == nil:
		return "NULL"
	case text == "":
		return "(empty)"
	case column == 'I' && (text == "t" || text == "f"):
		return strconv.Itoa(strings.Index("ft", text))
	case column == 'I' && err == nil && strings.ContainsAny(text, ".e"):
		return strconv.FormatInt(int64(number), 10)
	case column == 'R' && err == nil:
		return strconv.FormatFloat(number, 'f', 3, 64)
	}
	for i, c := range v {
		if c < ' ' || c > '~' {
			v[i] = '@'
		}
	}
	return string(v)
}
