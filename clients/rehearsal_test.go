package clients

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
)

// These tests check rehearse's model of a tool against the tool itself: a folder
// must have errors in a rehearsal exactly if deploying it fails.

const (
	tableA = "CREATE TABLE IF NOT EXISTS a (id int PRIMARY KEY);"
	tableB = "CREATE TABLE IF NOT EXISTS b (id int PRIMARY KEY);"
	rowOfA = "INSERT INTO a VALUES (1) ON CONFLICT DO NOTHING;"
	body   = "CREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE sql AS $$\nSELECT 1;\n$$;"
)

type folder map[string]string

func (f folder) write(t *testing.T) (dir string) {
	dir = t.TempDir()
	for name, text := range f {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func compareVerdicts(t *testing.T, deployErr error, args ...string) {
	t.Helper()
	// This case must pass, or the others might all fail for a reason of their own.
	if strings.HasSuffix(t.Name(), "/two_DML") {
		check(t, deployErr)
	}
	out, err := command(t, binary, append([]string{"rehearse"}, args...)...).CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	if (err == nil) != (deployErr == nil) {
		t.Errorf("the deploy ends with %v, but rehearse %q with %v:\n%s", deployErr, args[:len(args)-1], err, out)
	}
}

func TestRehearsalAgreesWithGoose(t *testing.T) {
	const (
		up, down   = "-- +goose Up\n", "\n-- +goose Down\n"
		bare       = "-- +goose NO TRANSACTION\n" + up
		begin, end = "-- +goose StatementBegin\n", "\n-- +goose StatementEnd\n"
	)
	for name, text := range map[string]string{
		"DDL":                      up + tableB,
		"two DML":                  up + rowOfA + "\n" + rowOfA,
		"nothing":                  up,
		"two lines":                bare + tableB + "\n" + rowOfA,
		"one line":                 bare + tableB + " " + rowOfA,
		"comment after a space":    bare + tableB + " -- b\n" + rowOfA,
		"comment without a space":  bare + tableB + "-- b\n" + rowOfA,
		"block":                    bare + begin + tableB + "\n" + rowOfA + end,
		"body":                     bare + body,
		"body in a block":          bare + begin + body + end,
		"own transaction":          bare + "BEGIN;\n" + tableB + "\n" + rowOfA + "\nCOMMIT;",
		"commit inside":            up + "COMMIT;\n" + tableB + "\nBEGIN;",
		"no last semicolon":        bare + "SELECT 1",
		"none in the down part":    bare + "SELECT 1;" + down + "SELECT 1",
		"semicolon in a comment":   bare + "/* first;\n*/ SELECT 1;",
		"last comment":             bare + "SELECT 1;\n\n-- the end\n",
		"last comment after space": bare + "SELECT 1;\n \n-- the end\n",
		"indented annotation":      bare + "SELECT 1;\n  -- +goose Down\n",
		"no annotation":            "SELECT 1;",
		"CRLF":                     "-- +goose NO TRANSACTION\r\n-- +goose up\r\n" + tableB + "\r\n" + rowOfA + "\r\n",
		"byte order mark":          "\ufeff" + bare + tableB,
		"psql":                     bare + "\\restrict key\nSELECT 1;",
	} {
		t.Run(name, func(t *testing.T) {
			dir := folder{"1_a.sql": bare + tableA, "2_b.sql": text, "0_ignored.sql": bare + "TRUNCATE a;", "3-ignored.sql": bare + "TRUNCATE a;"}.write(t)
			compareVerdicts(t, deployWithGoose(t, dir, false), dir)
			compareVerdicts(t, deployWithGoose(t, dir, true), "--transaction", "statement", dir)
		})
	}
}

func deployWithGoose(t *testing.T, dir string, isolateDDL bool) error {
	db, err := sql.Open("pgx", startServer(t))
	check(t, err)
	defer db.Close()
	// goose can create its table of versions on DSQL only under isolation.
	first, err := goose.NewProvider(goose.DialectAuroraDSQL, db, os.DirFS(dir), goose.WithIsolateDDL(true))
	check(t, err)
	_, err = first.GetDBVersion(t.Context())
	check(t, err)
	provider, err := goose.NewProvider(goose.DialectAuroraDSQL, db, os.DirFS(dir), goose.WithIsolateDDL(isolateDDL))
	check(t, err)
	_, err = provider.Up(t.Context())
	return err
}

func TestRehearsalAgreesWithGolangMigrate(t *testing.T) {
	for name, text := range map[string]string{
		"DDL":              tableB,
		"two DDL":          tableB + "\n" + tableA,
		"DDL and DML":      tableB + "\n" + rowOfA,
		"two DML":          rowOfA + "\n" + rowOfA,
		"own transactions": "BEGIN;\n" + tableB + "\nCOMMIT;\nBEGIN;\n" + rowOfA + "\nCOMMIT;",
		"commit between":   tableB + "\nCOMMIT;\n" + rowOfA,
		"before a BEGIN":   tableB + "\nBEGIN;\n" + rowOfA + "\nCOMMIT;",
		"body":             body,
		"no semicolon":     "SELECT 1",
		"nothing":          "-- nothing",
		"byte order mark":  "\ufeff" + tableB,
		"psql":             "SELECT 1 AS one \\gset",
	} {
		t.Run(name, func(t *testing.T) {
			dir := folder{"1_a.up.sql": tableA, "2_b.up.pgsql": text, "3.up.sql": "TRUNCATE a", "4_c.UP.sql": "TRUNCATE a"}.write(t)
			source, err := iofs.New(os.DirFS(dir), ".")
			check(t, err)
			url := startServer(t, "CREATE TABLE schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL)")
			migrator, err := migrate.NewWithInstance("iofs", source, "dsql", locklessDriver{ctx: t.Context(), conn: connect(t, url)})
			check(t, err)
			compareVerdicts(t, migrator.Up(), dir)
		})
	}
}

// locklessDriver sends a file as one query, as golang-migrate's postgres driver
// does. That one cannot connect to DSQL, because it takes an advisory lock.
type locklessDriver struct {
	database.Driver // Up does not call the other methods
	ctx             context.Context
	conn            *pgx.Conn
}

func (locklessDriver) Lock() error   { return nil }
func (locklessDriver) Unlock() error { return nil }

func (d locklessDriver) Run(migration io.Reader) error {
	text, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	return d.conn.PgConn().Exec(d.ctx, string(text)).Close()
}

func (d locklessDriver) SetVersion(version int, dirty bool) error {
	_, err := d.conn.Exec(d.ctx, "INSERT INTO schema_migrations VALUES ($1, $2) ON CONFLICT (version) DO UPDATE SET dirty = $2", version, dirty)
	return err
}

func (d locklessDriver) Version() (version int, dirty bool, err error) {
	err = d.conn.QueryRow(d.ctx, "SELECT version, dirty FROM schema_migrations ORDER BY 1 DESC LIMIT 1").Scan(&version, &dirty)
	if errors.Is(err, pgx.ErrNoRows) {
		return database.NilVersion, false, nil
	}
	return version, dirty, err
}
