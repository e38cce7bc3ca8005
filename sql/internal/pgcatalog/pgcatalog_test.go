package pgcatalog

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/pgtest"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the files under recorded")

// Oids from 12000 are given out by initdb, and differ between builds. The few
// functions of information_schema get free ones in their place.
const functions = `
	SELECT CASE WHEN p.oid < 12000 THEN p.oid::int ELSE 6900 + row_number() OVER (PARTITION BY pronamespace ORDER BY p.oid) END,
		left(nspname, 1), proname, prokind, provolatile, proisstrict, proretset, prorettype,
		array_to_string(ARRAY(
			SELECT concat_ws(' ', type, CASE WHEN mode <> 'i' OR name <> '' THEN coalesce(mode, 'i') END,
				nullif(name, ''), pg_get_function_arg_default(p.oid, n::int))
			FROM unnest(coalesce(proallargtypes, proargtypes::oid[]), proargmodes, proargnames) WITH ORDINALITY a(type, mode, name, n)
			ORDER BY n), '|')
	FROM pg_proc p JOIN pg_namespace s ON s.oid = pronamespace
	WHERE p.oid < 12000 OR nspname = 'information_schema' ORDER BY 1`

const relations = `
	SELECT CASE WHEN c.oid < 12000 THEN c.oid ELSE 0 END, left(nspname, 1), relname, relkind, (
		SELECT string_agg(attname || ':' || coalesce(base.typname, t.typname), ' ' ORDER BY attnum)
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
		WHERE attrelid = c.oid AND attnum > 0)
	FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace
	WHERE relkind IN ('r', 'v') ORDER BY nspname DESC, relname`

// wholeCatalogs has the condition that picks the rows of each catalog whose
// columns are all recorded. Of the catalogs' own row types, pg_type keeps those
// that functions take.
var wholeCatalogs = map[string]string{
	"pg_aggregate": "true", "pg_cast": "true", "pg_operator": "true", "pg_range": "true", "pg_type": "oid < 10000",
}

func TestRecordingsAreCurrent(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), pgtest.Server(t))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	queries := map[string]string{"functions": functions, "relations": relations}
	for name, condition := range wholeCatalogs {
		var columns string
		err := conn.QueryRow(t.Context(), `
			SELECT string_agg(attname || CASE atttypid WHEN 'regproc'::regtype THEN '::oid' ELSE '' END, ', ' ORDER BY attnum)
			FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0`, name).Scan(&columns)
		if err != nil {
			t.Fatal(err)
		}
		queries[name] = fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY 1", columns, name, condition)
	}
	for name, query := range queries {
		var answer bytes.Buffer
		if _, err := conn.PgConn().CopyTo(t.Context(), &answer, "COPY ("+query+") TO STDOUT"); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		path := "recorded/" + name + ".tsv"
		if *rewrite {
			if err := os.WriteFile(path, answer.Bytes(), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		recorded, err := os.ReadFile(path)
		if err != nil || !bytes.Equal(bytes.ReplaceAll(recorded, []byte("\r\n"), []byte("\n")), answer.Bytes()) {
			t.Errorf("%s is not what PostgreSQL answers (%v); run this test with -rewrite", path, err)
		}
	}
}
