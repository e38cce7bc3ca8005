package clients

import (
	"strings"
	"testing"
)

// Four clients move money among few accounts, and pgbench retries their conflicts.
func TestPgbench(t *testing.T) {
	pgbench := findProgram(t, "pgbench", "(PostgreSQL) 16.")
	for _, protocol := range []string{"simple", "extended", "prepared"} {
		t.Run(protocol, func(t *testing.T) {
			url := startServer(t,
				"CREATE TABLE account (id int PRIMARY KEY, balance bigint NOT NULL)",
				"CREATE TABLE transfer (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), payer int, payee int, amount int)",
				"INSERT INTO account SELECT id, 0 FROM generate_series(1, 20) id")
			out := output(t, command(t, pgbench, "--no-vacuum", "--file=testdata/pgbench/transfer.sql", "--protocol="+protocol,
				"--client=4", "--transactions=100", "--max-tries=1000", "--random-seed=1", url))
			if !strings.Contains(out, "actually processed: 400/400") {
				t.Errorf("transactions are missing:\n%s", out)
			}
			equal(t, "transfers", queryText(t, url, "SELECT count(*)::text FROM transfer"), []string{"400"})
			equal(t, "accounts that disagree with their transfers", queryText(t, url, `
				SELECT id::text FROM account a
				WHERE balance <> (SELECT coalesce(sum(amount), 0) FROM transfer WHERE payee = a.id)
				               - (SELECT coalesce(sum(amount), 0) FROM transfer WHERE payer = a.id)`), []string{})
		})
	}
}
