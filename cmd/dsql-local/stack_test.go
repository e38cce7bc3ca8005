package main

import (
	"runtime"
	"strings"
	"testing"
)

func TestDeepStatementsNeedNoLargeStack(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's ulimit")
	}
	// The hard limit is mostly "unlimited", under which glibc gives a thread 2 MiB.
	for _, limit := range []string{"-s $(ulimit -Hs)", "-s 256", "-s 8192"} {
		server := startCapped(t, limit)
		for _, statement := range []string{
			"CREATE VIEW deep_view AS SELECT 1" + strings.Repeat("+1", 2000),
			"SELECT 1" + strings.Repeat("+1", 3900),
			"SELECT " + nested(1200, "abs(", "1", ")"),
			"SELECT " + series(3000, "%d", " UNION SELECT "),
			"SELECT 1" + strings.Repeat("+1", 60),
		} {
			if err := server.conn.Exec(t.Context(), statement).Close(); err != nil {
				t.Fatalf("ulimit %s: %.40s: %v", limit, statement, err)
			}
		}
	}
}
