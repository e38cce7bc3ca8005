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
// functions that have one get a free one in its place.
const functions = `
	SELECT CASE WHEN p.oid < 12000 THEN p.oid::int ELSE 6900 + row_number() OVER (PARTITION BY p.oid < 12000 ORDER BY proname) END,
		left(nspname, 1), proname, prokind, provolatile, proisstrict, proretset, prorettype,
		array_to_string(ARRAY(
			SELECT rtrim(format('%s %s %s %s', type, CASE WHEN mode <> 'i' THEN mode END, name, pg_get_function_arg_default(p.oid, n::int)))
			FROM unnest(coalesce(proallargtypes, proargtypes::oid[]), proargmodes, proargnames) WITH ORDINALITY a(type, mode, name, n)
			ORDER BY n), '|'),
		prolang, CASE WHEN prolang <> 14 AND prosrc <> proname THEN prosrc ELSE '' END, procost, prorows, prosupport::oid,
		proparallel, proleakproof, has_function_privilege('public', p.oid, 'EXECUTE')
	FROM pg_proc p JOIN pg_namespace s ON s.oid = pronamespace
	ORDER BY 1`

const relations = `
	SELECT CASE WHEN c.oid < 12000 THEN c.oid ELSE 0 END, left(nspname, 1), relname, relkind,
		has_any_column_privilege('public', c.oid, 'SELECT'), (
		SELECT string_agg(attname || ':' || coalesce(base.typname, t.typname), ' ' ORDER BY attnum)
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
		WHERE attrelid = c.oid AND attnum > 0)
	FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace
	WHERE relkind IN ('r', 'v') AND relpersistence = 'p' ORDER BY nspname DESC, relname`

const indexes = `SELECT relname FROM pg_class WHERE relkind = 'i' AND relnamespace = 'pg_catalog'::regnamespace ORDER BY 1`

// The parameters that a role may not examine hold paths of the server's machine.
const (
	listExaminable = `SET ROLE pg_checkpoint; CREATE TEMP TABLE examinable AS SELECT name FROM pg_settings; RESET ROLE`
	parameters     = `
		SELECT name, e IS NOT NULL, CASE WHEN e IS NOT NULL AND name !~ '^server_version' THEN coalesce(boot_val, '') ELSE '' END,
			coalesce(unit, ''), category, context, vartype, coalesce(min_val, ''), coalesce(max_val, ''), array_to_string(coalesce(enumvals, '{}'), '|')
		FROM pg_settings LEFT JOIN examinable e USING (name) ORDER BY 1`
)

// wholeCatalogs has the condition that picks the rows of each catalog whose
// columns are all recorded. DSQL's one index method has the oid of btree. Of the
// catalogs' own row types, pg_type keeps those with lasting oids, and their arrays.
var wholeCatalogs = map[string]string{
	"pg_aggregate": "true", "pg_cast": "true", "pg_conversion": "true", "pg_operator": "true", "pg_range": "true",
	"pg_type":    "oid < 10000 OR typelem BETWEEN 1 AND 9999",
	"pg_opclass": "opcmethod = 403", "pg_opfamily": "opfmethod = 403", "pg_amop": "amopmethod = 403",
	"pg_amproc":     "amprocfamily IN (SELECT oid FROM pg_opfamily WHERE opfmethod = 403)",
	"pg_tablespace": "true", "pg_ts_parser": "true", "pg_ts_template": "oid < 10000",
	"pg_ts_config": "cfgname = 'simple'", "pg_ts_dict": "dictname = 'simple'", "pg_ts_config_map": "mapcfg = 'simple'::regconfig",
}

func TestRecordingsAreCurrent(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), pgtest.Server(t))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), listExaminable); err != nil {
		t.Fatal(err)
	}
	queries := map[string]string{"functions": functions, "relations": relations, "indexes": indexes, "parameters": parameters}
	for name, condition := range wholeCatalogs {
		var columns string
		err := conn.QueryRow(t.Context(), `
			SELECT string_agg(attname || CASE atttypid WHEN 'regproc'::regtype THEN '::oid' ELSE '' END, ', ' ORDER BY attnum)
			FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0`, name).Scan(&columns)
		if err != nil {
			t.Fatal(err)
		}
		queries[name] = fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY 1, 2", columns, name, condition)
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
