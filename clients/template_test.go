package clients

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func gooseUp(ctx context.Context, url string) error {
	db, err := sql.Open("pgx", url)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectAuroraDSQL, db, os.DirFS("testdata/goose"), goose.WithIsolateDDL(true))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return errors.Join(err, db.Close())
}

func TestTemplateFromGoose(t *testing.T) {
	for name, c := range map[string]struct {
		step    dsqltest.Step
		pending bool
	}{
		"goose itself": {dsqltest.Func(gooseUp), false},
		"its folder":   {dsqltest.Migrations(os.DirFS("testdata"), "goose"), true},
	} {
		t.Run(name, func(t *testing.T) {
			template := dsqltest.NewTemplate(c.step)
			template.Fork(t).Exec(t, "DELETE FROM account")
			url := template.Fork(t).URL()
			equal(t, "accounts", queryText(t, url, "SELECT email FROM account ORDER BY 1"), []string{"a@example.com", "b@example.com"})
			equal(t, "the index is valid", queryText(t, url, "SELECT indisvalid::text FROM pg_index WHERE indexrelid = 'account_email'::regclass"), []string{"true"})
			pending, err := newGoose(t, url, goose.DialectAuroraDSQL, goose.WithIsolateDDL(true)).HasPending(t.Context())
			check(t, err)
			equal(t, "goose has migrations to apply", pending, c.pending)
		})
	}
}
