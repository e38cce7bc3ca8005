package rehearse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

// The SQL that a refusal's hint shows must pass as a migration, and for a statement
// of several steps also when it is run again.
func TestRewritesInHintsPass(t *testing.T) {
	for statement, canRunTwice := range map[string]bool{
		`CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS "Odd; name" ON users USING btree (nick DESC, id) WHERE age > 0`: true,
		`ALTER TABLE users ADD "it's" text NOT NULL DEFAULT 'a''b' CHECK ("it's" <> '') `:                               true,
		"ALTER TABLE users ADD t int DEFAULT 1 REFERENCES teams ON DELETE SET NULL DEFERRABLE":                          true,
		"ALTER TABLE users ADD token uuid DEFAULT gen_random_uuid() UNIQUE":                                             true,
		"ALTER TABLE users ALTER nick SET NOT NULL":                                                                     true,
		"ALTER TABLE users ADD CONSTRAINT c CHECK (id > 0)":                                                             true,
		"ALTER TABLE teams ADD UNIQUE (code) INCLUDE (id)":                                                              true,
		"TRUNCATE users": true,
		"DELETE FROM users a USING users b WHERE a.nick = b.nick AND a.ctid > b.ctid":                                true,
		"CREATE UNLOGGED TABLE IF NOT EXISTS n (id serial PRIMARY KEY, v text COLLATE \"C\") WITH (fillfactor = 70)": true,
		"CREATE SEQUENCE IF NOT EXISTS s AS integer":                                                                 true,
		"CREATE TYPE mood AS ENUM ('it''s', 'ok')":                                                                   false,
	} {
		t.Run(statement, func(t *testing.T) {
			var cure string
			for _, f := range files(statement).run(t).Findings {
				if _, after, found := strings.Cut(f.Hint, ":\n"); found && f.Code == rehearse.Refused {
					cure = after
				}
			}
			if cure == "" {
				t.Fatal("no hint shows a rewrite")
			}
			cured := files(cure).waiting(rehearse.Statement).allowing(rehearse.UnboundedWrite)
			if canRunTwice {
				cured.files = append(cured.files, cure)
			}
			expect(t, cured.run(t), "")
		})
	}
}

func TestALongChainOfKeysGetsAShortCure(t *testing.T) {
	chain := "CREATE TABLE t0 (id int PRIMARY KEY);"
	for i := range 30 {
		chain += fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY, up int REFERENCES t%d ON DELETE CASCADE);", i+1, i)
	}
	hint := files("DELETE FROM t0").on(chain).run(t).Findings[0].Hint
	if strings.Count(hint, "dsql-local backfill") != 13 || !strings.Contains(hint, "does to t13 counts too") {
		t.Errorf("got %s", hint)
	}
}
