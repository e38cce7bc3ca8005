package server_test

import (
	"bytes"
	"errors"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/server"
)

const accessDenied = "unable to accept connection, access denied"

// tokenOf returns admin's token of the given age, good for 900 seconds, with
// pairs of old and new text replaced.
func tokenOf(age time.Duration, edits ...string) string {
	date := time.Now().Add(-age).UTC().Format("20060102T150405Z")
	return strings.NewReplacer(edits...).Replace("127.0.0.1/?Action=DbConnectAdmin&X-Amz-Algorithm=AWS4-HMAC-SHA256" +
		"&X-Amz-Credential=KEYID%2F" + date[:8] + "%2Fus-east-1%2Fdsql%2Faws4_request&X-Amz-Date=" + date +
		"&X-Amz-Expires=900&X-Amz-SignedHeaders=host&X-Amz-Signature=5ec2e7")
}

// try connects through pgx with further settings, and returns the refusal or nil.
func try(t *testing.T, s *server.Server, password, settings string) *pgconn.PgError {
	t.Helper()
	if !strings.Contains(settings, "sslmode") {
		settings = strings.TrimPrefix(settings+"&sslmode=require", "&")
	}
	config, err := pgconn.ParseConfig(s.URL() + "?" + settings)
	if err != nil {
		t.Fatal(err)
	}
	config.Password = password
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal
	}
	if err == nil {
		err = errors.Join(conn.Ping(t.Context()), conn.Close(t.Context()))
	}
	if err != nil {
		t.Fatal(err)
	}
	return nil
}

var sessionDetail = regexp.MustCompile(`^Session Id: [a-z2-7]{26}$`)

func wantRefusal(t *testing.T, got *pgconn.PgError, rule, code, message, hint string) {
	t.Helper()
	if got == nil || got.Severity != "FATAL" || got.Routine != rule || got.Code != code || got.Message != message ||
		!regexp.MustCompile(hint).MatchString(got.Hint) || !sessionDetail.MatchString(got.Detail) {
		t.Errorf("want %s with the hint %s, got %#v", rule, hint, got)
	}
}

func TestAcceptedTokens(t *testing.T) {
	s := start(t, server.Options{RequireToken: true})
	for _, token := range []string{
		server.UnsignedToken("admin"),
		tokenOf(0),
		tokenOf(900 * time.Second),
		tokenOf(-4 * time.Minute),
		tokenOf(6*24*time.Hour, "=900", "=604800"),
		tokenOf(0, "/?", "?", "%2F", "/"),
		tokenOf(0, "127.0.0.1", "[::1]:5432"),
		tokenOf(0, "Action=DbConnectAdmin&", "") + "&Action=DbConnectAdmin",
		tokenOf(0) + "&X-Amz-Security-Token=" + strings.Repeat("a%2B%2F", 2000),
	} {
		if refusal := try(t, s, token, ""); refusal != nil {
			t.Errorf("%.300s: %v, %s", token, refusal, refusal.Hint)
		}
	}
}

func TestRefusedTokens(t *testing.T) {
	s := start(t, server.Options{RequireToken: true})
	for _, tc := range []struct{ token, settings, rule, hint string }{
		{"", "", "token-form", "does not have the form"},
		{"postgres", "", "token-form", "does not have the form"},
		{tokenOf(0, "127.0.0.1", ""), "", "token-form", "does not have the form"},
		{tokenOf(0) + "%zz", "", "token-form", "does not have the form"},
		{`"` + tokenOf(0) + `"`, "", "token-form", "does not have the form"},
		{"https://" + tokenOf(0), "", "token-form", "begins with a scheme"},
		{tokenOf(0, "DbConnectAdmin", "connect"), "", "token-form", "needs one Action"},
		{tokenOf(0) + "&Action=DbConnect", "", "token-form", "needs one Action"},
		{tokenOf(0, "SHA256", "SHA1"), "", "token-form", "X-Amz-Algorithm"},
		{tokenOf(0, "dsql", "rds-db"), "", "token-form", "X-Amz-Credential"},
		{tokenOf(0, "us-east-1", ""), "", "token-form", "X-Amz-Credential"},
		{tokenOf(0, "X-Amz-Date=", "X-Amz-Date=20260231T000000Z&Was="), "", "token-form", "not in the calendar"},
		{tokenOf(0, "=900", "=0"), "", "token-form", "from 1 to 604800"},
		{tokenOf(0, "=900", "=604801"), "", "token-form", "from 1 to 604800"},
		{tokenOf(0, "=900", "=99999999999999999999"), "", "token-form", "from 1 to 604800"},
		{tokenOf(0, "=host", "="), "", "token-form", "X-Amz-SignedHeaders"},
		{tokenOf(0, "5ec2e7", ""), "", "token-form", "X-Amz-Signature"},
		{tokenOf(906 * time.Second), "", "token-expired", `^Signature expired: \d{8}T\d{6}Z is now earlier than`},
		{tokenOf(-6 * time.Minute), "", "token-early", "clock"},
		{tokenOf(0, "DbConnectAdmin", "DbConnect"), "", "token-action", "^Wrong user to action mapping. user: admin, action: DbConnect$"},
		{tokenOf(0), "user=app", "token-action", "^Wrong user to action mapping. user: app, action: DbConnectAdmin$"},
		{"postgres", "dbname=other", "token-form", "does not have the form"},
	} {
		wantRefusal(t, try(t, s, tc.token, tc.settings), tc.rule, "08006", accessDenied, tc.hint)
	}
}

func TestRefusalsOfAGoodToken(t *testing.T) {
	s := start(t, server.Options{RequireToken: true})
	wantRefusal(t, try(t, s, tokenOf(0), "sslmode=disable"),
		"no-tls", "08P01", "unable to accept connection, SSL is mandatory. AWS Authentication is required.", "sslmode=require")
	wantRefusal(t, try(t, s, tokenOf(0), "dbname=other"),
		"other-database", "55000", `database "other" is not currently accepting connections`, "one database")
	wantRefusal(t, try(t, s, server.UnsignedToken("app"), "user=app"), "login-denied", "28000", accessDenied, "AWS IAM GRANT")
	wantRefusal(t, try(t, s, tokenOf(0), "statement_timeout=1"),
		"setting", "0A000", `setting configuration parameter "statement_timeout" not supported`, "Leave it out")
	wantRefusal(t, try(t, s, tokenOf(0), "app.tenant=1"), "", "42704", `unrecognized configuration parameter "app.tenant"`, "")
}

func TestRequireSNI(t *testing.T) {
	s := start(t, server.Options{RequireToken: true, RequireSNI: true})
	wantRefusal(t, try(t, s, tokenOf(0), ""), "no-sni", "08P01", "unable to accept connection, sni was not received", "host name")
	c := dialTLS(t, s)
	c.send(c.startup(), &pgproto3.PasswordMessage{Password: tokenOf(0)})
	c.expect("AuthenticationCleartextPassword; AuthenticationOk")
}

func TestPassword(t *testing.T) {
	s := start(t, server.Options{Password: "sésame"})
	for _, mode := range []string{"sslmode=disable", "sslmode=require"} {
		if refusal := try(t, s, "sésame", mode); refusal != nil {
			t.Errorf("%s: %v", mode, refusal)
		}
		for _, wrong := range []string{"", "sésam", "sésame ", tokenOf(0)} {
			wantRefusal(t, try(t, s, wrong, mode), "", "28P01", `password authentication failed for user "admin"`, "")
		}
	}
	wantRefusal(t, try(t, s, "guess", "user=absent&dbname=absent"), "", "28P01", `password authentication failed for user "absent"`, "")
}

func TestAnswersThatAreNoPassword(t *testing.T) {
	s := start(t, server.Options{Password: "a"})
	for message, want := range map[string]string{
		"Q\x00\x00\x00\x06":           "FATAL 08P01; closed",
		"p\x00\x00\x00\x04":           "FATAL 08P01; closed",
		"p\x00\x01\x00\x00":           "FATAL 08P01; closed",
		"p\x00\x00\x00\x05a":          "FATAL 08P01; closed",
		"p\x00\x00\x00\x08a\x00b\x00": "FATAL 08P01; closed",
		"X\x00\x00\x00\x04":           "closed",
		"p\x00\x00\x00\x06a\x00":      "AuthenticationOk",
	} {
		c := dial(t, s.URL())
		c.send(c.startup())
		c.expect("AuthenticationCleartextPassword")
		c.write([]byte(message))
		c.expect(want)
	}
}

func TestStartupPacketLimit(t *testing.T) {
	s := start(t, server.Options{})
	c := dial(t, s.URL())
	empty, _ := c.startup("options", "").Encode(nil)
	c.send(c.startup("options", strings.Repeat(" ", 9_999-len(empty))))
	c.expect("AuthenticationOk")

	c = dial(t, s.URL())
	c.write([]byte{0, 0, 10_000 >> 8, 10_000 & 0xff})
	msg, err := c.wire.Receive()
	if e, ok := msg.(*pgproto3.ErrorResponse); !ok || e.Code != "08P01" || e.Message != "invalid length of startup packet" || !sessionDetail.MatchString(e.Detail) {
		t.Errorf("got %+v, %v", msg, err)
	}
}

// These are the answers of a cluster.
func TestImpossibleLengths(t *testing.T) {
	wantError := func(options server.Options, greeting, bytes, want string) {
		t.Helper()
		c := dial(t, start(t, options).URL())
		if greeting != "" {
			c.send(c.startup())
			c.expect(greeting)
		}
		c.write([]byte(bytes))
		for {
			msg, err := c.wire.Receive()
			refusal, refused := msg.(*pgproto3.ErrorResponse)
			if refused && refusal.Message != want || err != nil && want != "" {
				t.Errorf("%q: got %+v (%v), want %q", bytes, msg, err, want)
			}
			if refused || err != nil {
				return
			}
		}
	}
	wantError(server.Options{}, "AuthenticationOk", "Q\x00\x00\x00\x03", "invalid message length")
	wantError(server.Options{Password: "a"}, "AuthenticationCleartextPassword", "p\x00\x01\x00\x00", "invalid message length")
	wantError(server.Options{RequireToken: true}, "", "\x00\x01\x00\x00", rules.NoTLS.Message)
	wantError(server.Options{}, "", "\x00\x00\x00\x07", "")
}

func TestSecretsStayOutOfTheLog(t *testing.T) {
	for _, options := range []server.Options{{RequireToken: true}, {Password: "5ec2e7"}} {
		var log bytes.Buffer
		options.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		s := start(t, options)
		for _, password := range []string{"5ec2e7", "5ec2e7?5ec2e7%zz", tokenOf(0), tokenOf(time.Hour), tokenOf(0, "DbConnectAdmin", "5ec2e7")} {
			_ = try(t, s, password, "")
		}
		s.Close()
		if text := log.String(); strings.Count(text, "refused a connection") != 4 || strings.Count(text, "refused") != 4 ||
			strings.Contains(text, "5ec2e7") || strings.Contains(text, "KEYID") {
			t.Errorf("the log is:\n%s", text)
		}
	}
}
