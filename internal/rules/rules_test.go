package rules_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

func TestRowsAreComplete(t *testing.T) {
	date, seen := regexp.MustCompile(`^\d{4}-\d\d(-\d\d)?$`), map[string]bool{}
	for _, rule := range rules.All() {
		if seen[rule.ID] || rule.Construct == "" || rule.Evidence == "" || !date.MatchString(rule.Seen) || !strings.HasSuffix(rule.Hint, ".") {
			t.Errorf("repeated or incomplete: %+v", rule)
		}
		seen[rule.ID] = true
	}
}

// The parts of a message that vary, and the near neighbours that must pass.
func TestCheck(t *testing.T) {
	for statement, want := range map[string]string{
		"NOTIFY c":                                         "unsupported statement: Notify",
		"CREATE TYPE r AS RANGE (subtype = int)":           "unsupported statement: CreateRange",
		"CREATE TABLESPACE s LOCATION 'x'":                 "unsupported statement: CreateTableSpace",
		"CREATE MATERIALIZED VIEW m AS SELECT 1":           "unsupported statement: CreateTableAs",
		"SELECT 1 INTO u UNION SELECT 2":                   "unsupported statement: CreateTableAs",
		"EXPLAIN CREATE TABLE u AS SELECT 1":               "unsupported statement: CreateTableAs",
		"ROLLBACK TO SAVEPOINT s":                          "unsupported transaction statement: ROLLBACK TO",
		"SET TRANSACTION ISOLATION LEVEL READ COMMITTED":   "Unsupported isolation level: READ COMMITTED",
		"CREATE TABLE u PARTITION OF t DEFAULT":            "PARTITION OF clause not supported for CREATE TABLE",
		"ALTER TABLE t ALTER v SET COMPRESSION lz4":        "unsupported ALTER TABLE ALTER COLUMN ... SET COMPRESSION statement",
		"ALTER TABLE t ALTER v SET STATISTICS 1":           "unsupported ALTER TABLE ALTER COLUMN ... SET STATISTICS statement",
		"ALTER TABLE t ENABLE ROW LEVEL SECURITY":          "unsupported ALTER TABLE ENABLE ROW SECURITY statement",
		"ALTER TABLE t ADD a int, ADD b int NOT NULL":      "ALTER TABLE ADD COLUMN with constraint not supported",
		"ALTER DOMAIN d ADD CHECK (true)":                  "ADD CONSTRAINT clause not supported for ALTER DOMAIN",
		"CREATE SCHEMA s CREATE TEMP TABLE u ()":           "TEMPORARY or TEMP table not supported for CREATE TABLE",
		"SELECT 1; CREATE INDEX ASYNC ON t USING btree(v)": "USING not supported for CREATE INDEX",

		`CREATE INDEX ASYNC ON t /* USING */ ("using")`:           "",
		"CREATE TABLE u (a int UNIQUE REFERENCES t DEFERRABLE)":   "",
		"CREATE TABLE u (a int PRIMARY KEY NOT DEFERRABLE)":       "",
		"ALTER TABLE async ADD a int NULL":                        "",
		"ALTER VIEW v SET (security_barrier)":                     "",
		"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY":         "",
		"SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY":    "",
		"COMMIT AND NO CHAIN":                                     "",
		"DEALLOCATE ALL":                                          "",
		"CREATE ROLE r LOGIN NOSUPERUSER":                         "",
		"ALTER SYSTEM SET dsql.enable_batched_nestloop = 'false'": "",
	} {
		stmts, err := parse.Script(statement)
		if err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
		got := ""
		if err := rules.Check(stmts[len(stmts)-1]); err != nil {
			got = strings.TrimSuffix(err.Error(), " (SQLSTATE 0A000)")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", statement, got, want)
		}
	}
}
