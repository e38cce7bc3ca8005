package rules_test

import (
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// login is an attempt on a server that demands a token.
type login struct {
	// settings override those of a connection that would succeed.
	settings string
	action   string
	age      time.Duration
	sni      bool
	// hint, if set, starts DSQL's own hint, which takes the place of the rule's.
	hint string
}

func (l login) token() string {
	signed := time.Now().UTC().Add(-l.age)
	return fmt.Sprintf("localhost/?Action=%s&X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=KEY/%s/us-east-1/dsql/aws4_request"+
		"&X-Amz-Date=%s&X-Amz-Expires=900&X-Amz-SignedHeaders=host&X-Amz-Signature=%s",
		l.action, signed.Format("20060102"), signed.Format("20060102T150405Z"), strings.Repeat("0", 64))
}

func (l login) refused(c *client) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		c.Fatal(err)
	}
	defer server.Start(c.db, listener, server.Options{RequireToken: true, RequireSNI: l.sni}).Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	_, err = pgconn.Connect(c.Context(), fmt.Sprintf(
		"host=127.0.0.1 port=%s user=admin dbname=postgres sslmode=require password='%s' %s", port, l.token(), l.settings))
	if l.hint != "" {
		own := *c.rule
		own.Hint, c.rule = l.hint, &own
	}
	c.equal(c.meets(err).Severity, "FATAL")
}

// The scenarios use up a quota without sockets, of which a process may have too few.
var admin = sql.Login{User: sql.AdminUser, Database: sql.DatabaseName}

func connectionCount(c *client) {
	for range rules.MaxConnections - 1 { // the client has one
		conn, err := c.db.Connect(admin, nil)
		if err != nil {
			c.Fatal(err)
		}
		defer conn.Close()
	}
	_, err := pgconn.Connect(c.Context(), c.url)
	c.equal(c.meets(err).Severity, "FATAL")
}

func connectionRate(c *client) {
	url, db := testserver.StartWith(c.T, sql.Options{LimitConnectionRate: true})
	// The allowance grows back, so the client may get in before one try finds it empty.
	for range 1000 {
		for range rules.MaxConnections {
			conn, err := db.Connect(admin, nil)
			if err != nil {
				break
			}
			conn.Close()
		}
		conn, err := pgconn.Connect(c.Context(), url)
		if err != nil {
			c.equal(c.meets(err).Severity, "FATAL")
			return
		}
		_ = conn.Close(c.Context())
	}
}
