// Package dump writes a database as a script that keeps to DSQL's rules, so that
// it loads with --init and into a real cluster alike. It only reads, and sends
// only SQL that a real cluster takes.
package dump

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// Options say what to dump.
type Options struct {
	Server     client.Options
	SchemaOnly bool
	// Tables, if any, are the only ones whose rows are dumped. Of the other
	// objects, the script then has those that these need.
	Tables []string
}

// settings make values and definitions read the same in any session. With an
// empty search path, the server qualifies every name.
var settings = []string{
	"SET client_encoding = 'UTF8'",
	"SET datestyle = 'ISO, MDY'",
	"SET intervalstyle = postgres",
	"SET timezone = 'UTC'",
	"SET extra_float_digits = 3",
	emptySearchPath,
}

const emptySearchPath = "SET search_path = ''"

// script buffers the output, and keeps its first error for Flush.
type script struct{ *bufio.Writer }

func (s script) section(statements []string) {
	if len(statements) > 0 {
		fmt.Fprintln(s)
	}
	for _, statement := range statements {
		fmt.Fprintf(s, "%s;\n", normalize(statement))
	}
}

// Write writes the script. Its last line marks it as whole, and is missing after an error.
func Write(ctx context.Context, w io.Writer, o Options) error {
	db, err := client.Connect(ctx, o.Server)
	if err != nil {
		return err
	}
	defer db.Close()
	chosen, err := findTables(ctx, db, o.Tables)
	if err != nil {
		return err
	}
	view := &snapshot{db: db}
	var schema *schema
	err = view.read(ctx, func() (err error) {
		view.used = 0 // an attempt that has failed has written nothing
		schema, err = readSchema(ctx, db, chosen)
		return err
	})
	if err != nil {
		return err
	}

	out := script{bufio.NewWriterSize(w, 1<<16)}
	fmt.Fprintln(out, migrate.DumpHeader)
	out.section(settings)
	schema.writeBeforeRows(out)
	if !o.SchemaOnly {
		if err := writeData(ctx, out, view, schema); err != nil {
			return err
		}
	}
	schema.writeAfterRows(out)
	fmt.Fprintf(out, "\n%s complete\n", migrate.DumpHeader)
	return out.Flush()
}

// findTables resolves names by the user's own search path, and returns oids.
func findTables(ctx context.Context, db *client.Conn, names []string) (oids []string, err error) {
	for _, name := range names {
		rows, err := db.Query(ctx, "SELECT oid FROM pg_catalog.pg_class WHERE oid = $1::text::regclass AND relkind IN ('r', 'v') AND relnamespace IN "+userSchemas, name)
		if err != nil {
			return nil, fmt.Errorf("--table: %w", err)
		}
		if len(rows) == 0 {
			return nil, fmt.Errorf("--table: %s is not one of the database's own tables or views", name)
		}
		oids = append(oids, rows[0][0])
	}
	return oids, nil
}

// Source dumps a database into memory, for loading. Its errors call the dump by name.
func Source(ctx context.Context, name string, server client.Options) (*migrate.Source, error) {
	var text strings.Builder
	if err := Write(ctx, &text, Options{Server: server}); err != nil {
		return nil, err
	}
	return migrate.ReadText(name, text.String())
}
