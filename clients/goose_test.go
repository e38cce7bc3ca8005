package clients

import (
	"database/sql"
	"os"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

func newGoose(t *testing.T, url string, dialect goose.Dialect, options ...goose.ProviderOption) *goose.Provider {
	db, err := sql.Open("pgx", url)
	check(t, err)
	provider, err := goose.NewProvider(dialect, db, os.DirFS("testdata/goose"), options...)
	check(t, err)
	t.Cleanup(func() { check(t, provider.Close()) })
	return provider
}

func TestGooseUpAndDown(t *testing.T) {
	url := startServer(t)
	provider := newGoose(t, url, goose.DialectAuroraDSQL, goose.WithIsolateDDL(true))
	applied, err := provider.Up(t.Context())
	check(t, err)
	version, err := provider.GetDBVersion(t.Context())
	check(t, err)
	equal(t, "migrations applied, and version", []int64{int64(len(applied)), version}, []int64{3, 3})
	equal(t, "accounts", queryText(t, url, "SELECT email FROM account WHERE plan IS NULL ORDER BY 1"), []string{"a@example.com", "b@example.com"})
	equal(t, "jobs", queryText(t, url, "SELECT object_name || ' ' || status FROM sys.jobs"), []string{"public.account_email submitted"})

	_, err = provider.DownTo(t.Context(), 0)
	check(t, err)
	equal(t, "tables", queryText(t, url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"), []string{"goose_db_version"})
}

// Without isolation, goose records a version in the transaction of its DDL.
func TestGooseFailsAsOnDSQL(t *testing.T) {
	_, err := newGoose(t, startServer(t), goose.DialectAuroraDSQL).Up(t.Context())
	equal(t, "error", sqlState(err), "0A000")
}
