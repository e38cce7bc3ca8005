package pgcatalog_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/pgtest"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql/types"
)

// setup gives PostgreSQL a function that writes an argument of any declared type.
const setup = `
	CREATE FUNCTION pg_temp.arg(t oid) RETURNS text RETURN 'NULL::' || CASE
		WHEN t::regtype::text LIKE 'any%multirange' THEN 'int4multirange'
		WHEN t::regtype::text LIKE 'any%range' THEN 'int4range'
		WHEN t::regtype::text IN ('anyarray', 'anycompatiblearray') THEN 'int4[]'
		WHEN t::regtype::text ~ '^"?any' THEN 'int4'
		ELSE format_type(t, -1) END`

// probes has queries that write a statement for each of PostgreSQL's built-in objects.
var probes = map[string]string{
	"functions": `
		SELECT format('SELECT %s.%I(%s)%s', pronamespace::regnamespace, proname,
			CASE WHEN prokind = 'a' AND pronargs = 0 THEN '*' ELSE array_to_string(args[:direct], ', ') END,
			CASE WHEN prokind = 'w' THEN ' OVER ()' WHEN aggkind <> 'n' THEN format(' WITHIN GROUP (ORDER BY %s)', args[pronargs]) END)
		FROM pg_proc p LEFT JOIN pg_aggregate ON aggfnoid = p.oid,
			LATERAL (SELECT CASE WHEN aggkind <> 'n' THEN aggnumdirectargs ELSE pronargs END) d(direct),
			LATERAL (SELECT array_agg(CASE WHEN n = pronargs AND provariadic NOT IN (0, t) THEN 'VARIADIC ' ELSE '' END || pg_temp.arg(t) ORDER BY n)
				FROM unnest(proargtypes::oid[]) WITH ORDINALITY a(t, n)) a(args)
		WHERE p.oid < 16384 AND has_function_privilege('public', p.oid, 'EXECUTE')`,
	"operators": `
		SELECT format('SELECT %s %s %s', pg_temp.arg(nullif(oprleft, 0)), oprname, pg_temp.arg(oprright)) FROM pg_operator`,
	"casts": `SELECT format('SELECT (%s)::%s', pg_temp.arg(castsource), format_type(casttarget, -1)) FROM pg_cast`,
	"types": `
		SELECT format('SELECT NULL::%s.%I IS NULL', typnamespace::regnamespace, typname) FROM pg_type`,
	"relations":          `SELECT format('SELECT * FROM %s', oid::regclass) FROM pg_class WHERE relkind IN ('r', 'v')`,
	"names of relations": `SELECT format('SELECT %L::regclass', relname) FROM pg_class WHERE relnamespace = 'pg_catalog'::regnamespace`,
	"system columns": `
		SELECT format('SELECT %s FROM %s', attname, attrelid::regclass) FROM pg_attribute
		WHERE attnum < 0 AND attrelid IN ('pg_class'::regclass, 'pg_trigger'::regclass)`,
}

// Whatever PostgreSQL can prepare, we prepare with the same columns, or refuse by
// one of DSQL's rules, or call a gap of ours.
func TestNoGapLooksLikeAMistake(t *testing.T) {
	theirs, ours := testserver.Connect(t, pgtest.Server(t)), testserver.Connect(t, testserver.Start(t))
	if _, err := theirs.Exec(t.Context(), setup); err != nil {
		t.Fatal(err)
	}
	for kind, query := range probes {
		compared, gaps := 0, 0
		for _, statement := range texts(t, theirs, query) {
			want, err := describe(t, theirs, statement)
			if err != nil { // Such as a function that takes the type internal.
				continue
			}
			compared++
			got, err := describe(t, ours, statement)
			if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Routine != "" {
				gaps++
			} else if err != nil || !strings.HasPrefix(got, want) { // DSQL's pg_index has one more column.
				t.Errorf("%s: got %s (%v), want %s", statement, got, err, want)
			}
		}
		if compared == gaps {
			t.Errorf("none of the %s works", kind)
		}
		t.Logf("%s: %d of %d are gaps or refused", kind, gaps, compared)
	}
}

// A look-up by name or by oid finds an object even if we cannot run it.
func TestBuiltinsHaveTheirNames(t *testing.T) {
	theirs, ours := testserver.Connect(t, pgtest.Server(t)), testserver.Connect(t, testserver.Start(t))
	for reg, objects := range map[string]string{
		"regprocedure": "pg_proc WHERE oid < 6900", "regoperator": "pg_operator", "regtype": "pg_type WHERE oid < 10000",
		"regclass": "pg_class WHERE relkind = 'r' AND relnamespace = 11",
	} {
		query := fmt.Sprintf("SELECT format('%%s %%s %%s', oid, oid::%[1]s, to_%[1]s(oid::%[1]s::text)::oid) FROM %s ORDER BY oid", reg, objects)
		got, want := texts(t, ours, query), texts(t, theirs, query)
		if len(got) != len(want) {
			t.Fatalf("%s: got %d rows, want %d", objects, len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Errorf("%s: got %s, want %s", reg, got[i], want[i])
			}
		}
	}
}

func texts(t *testing.T, conn *pgx.Conn, query string) []string {
	t.Helper()
	rows, _ := conn.Query(t.Context(), query) // CollectRows returns the error.
	list, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return list
}

// describe lists a statement's columns. A catalog's column of a type that we lack
// is text here, so only those of the types that both sides have are told apart.
func describe(t *testing.T, conn *pgx.Conn, statement string) (string, error) {
	description, err := conn.PgConn().Prepare(t.Context(), "", statement, nil)
	if err != nil {
		return "", err
	}
	columns := ""
	for _, field := range description.Fields {
		id := types.OID(field.DataTypeOID)
		switch {
		case field.TableOID == 0:
		case types.ByOID(id) == nil:
			id = types.Text.OID
		case id == types.AnyArray.OID:
			id = types.Text.ArrayOf().OID
		}
		columns += fmt.Sprintf("%s:%d ", field.Name, id)
	}
	return columns, nil
}
