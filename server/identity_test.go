package server_test

import (
	"testing"

	"github.com/jackc/pgproto3/v2"

	"github.com/dsql-local/dsql-local/server"
)

func TestWhatAClusterSaysOfItself(t *testing.T) {
	c := login(t, start(t, server.Options{}).URL())
	for statement, want := range map[string]string{
		"SHOW server_version":        "16.15",
		"SHOW server_version_num":    "160015",
		"SHOW server_encoding":       "UTF8",
		"SHOW timezone":              "UTC",
		"SHOW transaction_isolation": "repeatable read",
		"SELECT version(), current_database(), current_schema(), 'a' > 'B'":                                          "PostgreSQL 16 postgres public t",
		"SELECT rolname, rolsuper FROM pg_roles JOIN pg_namespace ON nspowner = pg_roles.oid AND nspname = 'public'": "admin f",
	} {
		c.send(query(statement))
		c.next() // the columns
		c.expect("row " + want)
		c.untilReady()
	}
	c.send(query("SHOW lc_collate"))
	c.expect("ERROR 42704")
}

func TestWhichRolesMayConnect(t *testing.T) {
	for _, options := range []server.Options{{}, {RequireToken: true}} {
		s := start(t, options)
		admin := dialTLS(t, s)
		admin.send(admin.startup())
		if options.RequireToken {
			admin.send(&pgproto3.PasswordMessage{Password: server.UnsignedToken("admin")})
		}
		admin.untilReady()
		for _, statement := range []string{
			"CREATE ROLE mapped LOGIN", "CREATE ROLE unmapped LOGIN",
			"AWS IAM GRANT mapped TO 'arn:aws:iam::111122223333:role/app'", "CREATE ROLE team",
		} {
			admin.send(query(statement))
			admin.next()
			admin.expect("ready I")
		}
		for role, admitted := range map[string]bool{"mapped": true, "unmapped": !options.RequireToken, "team": false, "absent": false} {
			refusal := try(t, s, server.UnsignedToken(role), "user="+role)
			if !admitted {
				wantRefusal(t, refusal, "login-denied", "28000", accessDenied, "AWS IAM GRANT")
			} else if refusal != nil {
				t.Errorf("%s: %v", role, refusal)
			}
		}
	}
}
