package main

import (
	"bytes"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/service"
	"github.com/dsql-local/dsql-local/server"
)

func TestBadSecurityFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--auth s3cret":                            "--auth must be none or token",
		"--auth token --password s3cret":           "--password cannot go with --auth token",
		"-password=s3cret":                         "see --help",
		"---password=s3cret":                       "see --help",
		"--pasword=s3cret":                         "see --help",
		"--require-sni":                            "--require-sni needs --auth token",
		"--tls-cert a":                             "--tls-cert and --tls-key go together",
		"--tls-key a":                              "--tls-cert and --tls-key go together",
		"--tls-cert a --tls-key b --tls-dir c":     "cannot go with --tls-cert",
		"--tls-cert a --tls-key b --tls-name c":    "cannot go with --tls-cert",
		"--tls-cert absent.pem --tls-key main.go":  "absent.pem: no such file",
		"--tls-cert main.go --tls-key security.go": "cannot use the certificate main.go with the key security.go",
		"--tls-dir main.go":                        "--tls-dir: ",
		"--tls-name db:5432":                       "must be a host name or an IP address",
	} {
		out, err := process(t, nil, strings.Fields(args)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "s3cret") {
			t.Errorf("%s: %v, %s", args, err, out)
		}
	}
}

func TestHelpKeepsThePassword(t *testing.T) {
	out, err := process(t, []string{"DSQL_LOCAL_PASSWORD=s3cret"}, "--help").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "DSQL_LOCAL_PASSWORD") || strings.Contains(string(out), "s3cret") {
		t.Errorf("%v, %s", err, out)
	}
}

func TestWarningBeyondLoopback(t *testing.T) {
	for _, c := range []struct {
		ip    string
		flags server.Options
		want  string
	}{
		{"127.0.0.1", server.Options{}, ""},
		{"::1", server.Options{}, ""},
		{"::", server.Options{}, "set --password"},
		{"192.0.2.1", server.Options{RequireToken: true}, "checks no signature"},
		{"0.0.0.0", server.Options{Password: "s3cret"}, ""},
	} {
		var log bytes.Buffer
		flags := config{Config: service.Config{Server: c.flags, Logger: slog.New(slog.NewTextHandler(&log, nil))}}
		flags.warnIfOpen(&net.TCPAddr{IP: net.ParseIP(c.ip)})
		if got := log.String(); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s, %+v: the log is %q", c.ip, c.flags, got)
		}
	}
}

func TestTheLogHasNoPasswordOfARole(t *testing.T) {
	t.Parallel()
	server := serveDir(t, t.TempDir(), "--log-level", "debug")
	if _, err := tryQuery(t, server.connect(), "ALTER ROLE admin PASSWORD 's3cret'"); err == nil {
		t.Error("the password was accepted")
	}
	server.stop()
	if log := server.log.String(); strings.Contains(log, "s3cret") || strings.Count(log, "ALTER ROLE admin PASSWORD") != 2 {
		t.Errorf("the log is:\n%s", log)
	}
}
