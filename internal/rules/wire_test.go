package rules_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

// scenarios has, by id, the tests of the rules that one query cannot meet, and of
// each quota at its limit and one past it. They start from rules.Fixture.
var scenarios = map[string]func(*client){
	"row-limit":         rowLimit,
	"transaction-size":  transactionSize,
	"transaction-age":   transactionAge,
	"idle-failed-block": idleFailedBlock,
	"row-size":          rowSize,
	"value-size":        valueSize,
	"key-size":          keySize,
	"query-memory":      queryMemory,
	"message-size":      messageSize,
	"declared-size":     declaredSize,
	"declared-key-size": declaredKeySize,
	"key-columns":       keyColumns,
	"columns":           columns,
	"view-size":         viewSize,
	"statistics-target": statisticsTarget,
	"schemas":           objectQuota(10, "CREATE SCHEMA o%d", "DROP SCHEMA o0"),
	"tables":            objectQuota(999, "CREATE TABLE o%d ()", "DROP TABLE o0"),
	"views":             objectQuota(5000, "CREATE VIEW o%d AS SELECT 1", "DROP VIEW o0"),
	"sequences":         objectQuota(5000, "CREATE SEQUENCE o%d CACHE 1", "DROP SEQUENCE o0"),
	"indexes":           objectQuota(23, "CREATE INDEX ASYNC o%d ON t (v)", "DROP INDEX o0"),
	"statistics":        objectQuota(5, "CREATE STATISTICS o%d ON id, v FROM t", "DROP STATISTICS o0"),
	"index-columns":     objectQuota(252, "ALTER TABLE t ADD o%d int", "ALTER TABLE t DROP o0"),
	"connection-count":  connectionCount,
	"connection-rate":   connectionRate,
	"no-tls":            login{action: "DbConnectAdmin", settings: "sslmode=disable"}.refused,
	"no-sni":            login{action: "DbConnectAdmin", sni: true}.refused,
	"token-form":        login{settings: "password=secret"}.refused,
	"token-expired":     login{action: "DbConnectAdmin", age: time.Hour, hint: "Signature expired: "}.refused,
	"token-early":       login{action: "DbConnectAdmin", age: -time.Hour}.refused,
	"token-action":      login{action: "DbConnect", hint: "Wrong user to action mapping. user: admin, action: DbConnect"}.refused,
	"login-denied":      login{action: "DbConnect", settings: "user=nobody"}.refused,
	"other-database":    login{action: "DbConnectAdmin", settings: "dbname=app"}.refused,
	"index-not-valid": func(c *client) {
		c.run("CREATE UNIQUE INDEX ASYNC i ON t (v)")
		c.refused("ALTER TABLE t ADD UNIQUE USING INDEX i")
	},
	"malformed-arn": func(c *client) {
		c.run("CREATE ROLE r LOGIN")
		c.refused("AWS IAM GRANT r TO 'r'")
	},
	"iam-needs-login": func(c *client) {
		c.run("CREATE ROLE r")
		c.refused("AWS IAM GRANT r TO 'arn:aws:iam::123456789012:role/r'")
	},
	"iam-unmapped": func(c *client) {
		c.run("CREATE ROLE r LOGIN")
		c.refused("AWS IAM REVOKE r FROM 'arn:aws:iam::123456789012:role/r'")
	},
	"drop-mapped-role": func(c *client) {
		c.run("CREATE ROLE r LOGIN")
		c.run("AWS IAM GRANT r TO 'arn:aws:iam::123456789012:role/r'")
		c.refused("DROP ROLE r")
	},
}

// TestEveryRule fails for a rule that neither its example nor its scenario meets.
func TestEveryRule(t *testing.T) {
	for _, rule := range rules.All() {
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			if rule.Example == "" && scenarios[rule.ID] == nil {
				t.Fatal("the rule needs an Example, or an entry in scenarios")
			}
			if rule.Example != "" {
				start(t, rule).refused("%s", rule.Example)
			}
			if scenario := scenarios[rule.ID]; scenario != nil {
				c := start(t, rule)
				if scenario(c); !c.met {
					t.Error("the scenario never met its rule")
				}
			}
		})
	}
}

// client is a connection to a new database, on which one rule is tested.
type client struct {
	*testing.T
	conn *pgx.Conn
	url  string
	db   *sql.Database
	rule *rules.Rule
	met  bool
}

func start(t *testing.T, rule *rules.Rule) *client {
	c := &client{T: t, rule: rule}
	c.url, c.db = testserver.StartWith(t, sql.Options{JobDelay: time.Hour})
	c.reconnect()
	for _, statement := range rules.Fixture {
		c.run("%s", statement)
	}
	return c
}

func (c *client) reconnect() { c.conn = testserver.Connect(c.T, c.url) }

func (c *client) run(format string, args ...any) {
	c.Helper()
	if _, err := c.conn.Exec(c.Context(), fmt.Sprintf(format, args...)); err != nil {
		c.Fatal(err)
	}
}

func (c *client) refused(format string, args ...any) pgconn.PgError {
	c.Helper()
	_, err := c.conn.Exec(c.Context(), fmt.Sprintf(format, args...))
	return c.meets(err)
}

// meets checks that err is the rule's, with its code, words and hint.
func (c *client) meets(err error) pgconn.PgError {
	c.Helper()
	got, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		c.Fatalf("got %v, want %s", err, c.rule.Message)
	}
	verbs := strings.NewReplacer("%s", ".+", "%d", `\d+`)
	message := regexp.MustCompile("^" + verbs.Replace(regexp.QuoteMeta(c.rule.Message)) + "$")
	hinted := strings.HasPrefix(got.Hint, strings.TrimSuffix(c.rule.Hint, ".")) // a hint may go on
	if got.Code != c.rule.Code || !message.MatchString(got.Message) || !hinted || got.Routine != c.rule.ID {
		c.Fatalf("got %v, hint %q, rule %q", got, got.Hint, got.Routine)
	}
	c.met = true
	return *got
}

func (c *client) equal(got, want string) {
	c.Helper()
	if got != want {
		c.Errorf("got %q, want %q", got, want)
	}
}

func (c *client) text(query string) (value string) {
	c.Helper()
	if err := c.conn.QueryRow(c.Context(), query).Scan(&value); err != nil {
		c.Fatal(err)
	}
	return value
}
