package migrate_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

// FuzzRead checks that any file gives an error that names it, or statements at
// their true lines, and that a byte order mark and CRLF change neither.
func FuzzRead(f *testing.F) {
	f.Add("-- +goose NO TRANSACTION\n-- +goose Up\n-- +goose StatementBegin\nSELECT ';';\nSELECT $$\n$$\n-- +goose StatementEnd\n-- +goose Down\nDROP")
	f.Add("-- migrate:up transaction:false\nCREATE INDEX ASYNC ON t (a) /* ; */\n-- migrate:down\n")
	f.Add("\\restrict x\n\\set ON_ERROR_STOP on\nCOPY t FROM stdin;\né\t'\n\\.\nSELECT 1")
	f.Fuzz(func(t *testing.T, text string) {
		source, err := read("m.sql", files{"m.sql": text})
		if e, ok := errors.AsType[*migrate.Error](err); err != nil && (!ok || e.File != "m.sql") {
			t.Fatalf("refused with %#v", err)
		}
		if err != nil || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		statements, lines := source.Files[0].Statements, strings.Split(text, "\n")
		for _, s := range statements {
			if first, _, _ := strings.Cut(s.Text, "\n"); !strings.Contains(lines[s.Line-1], first) {
				t.Fatalf("%q is not at line %d", s.Text, s.Line)
			}
		}
		saved, err := read("m.sql", files{"m.sql": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")})
		if err != nil || !slices.EqualFunc(statements, saved.Files[0].Statements, func(a, b migrate.Statement) bool {
			return a.Text == b.Text && a.Data == b.Data && a.Line == b.Line && a.Joined == b.Joined
		}) {
			t.Fatalf("the file reads otherwise as Windows saves it (error: %v)", err)
		}
	})
}
