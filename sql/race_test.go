package sql_test

import (
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

func TestOnlyWritersThatRaceConflict(t *testing.T) {
	const writers, writes, increment = 4, 250, "UPDATE counter SET n = n + 1 WHERE id = 1"
	url := testserver.Start(t)
	conns := make([]*pgx.Conn, writers)
	for i := range conns {
		conns[i] = testserver.Connect(t, url)
	}
	for _, text := range []string{"CREATE TABLE counter (id int PRIMARY KEY, n int)", "INSERT INTO counter VALUES (1, 0)"} {
		if _, err := conns[0].Exec(t.Context(), text); err != nil {
			t.Fatal(err)
		}
	}
	var conflicts atomic.Int64
	var group errgroup.Group
	for _, conn := range conns {
		group.Go(func() error {
			for range writes {
				if _, err := conn.Exec(t.Context(), increment); stateOf(err) == "40001" {
					conflicts.Add(1)
				} else if err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || conflicts.Load() < writers*writes/4 {
		t.Errorf("%d of %d racing writes conflicted: %v", conflicts.Load(), writers*writes, err)
	}
	for i := range writes {
		if _, err := conns[i%writers].Exec(t.Context(), increment); err != nil {
			t.Fatalf("a writer that took its turn: %v", err)
		}
	}
	var total, recorded int64
	err := conns[0].QueryRow(t.Context(), "SELECT n, (SELECT sum(count)::bigint FROM emulator.conflicts) FROM counter").Scan(&total, &recorded)
	if err != nil || recorded != conflicts.Load() || total != (writers+1)*writes-recorded {
		t.Errorf("the counter is %d after %d conflicts, of which %d are recorded: %v", total, conflicts.Load(), recorded, err)
	}
}

func TestQuotasOnConnections(t *testing.T) {
	for _, c := range []struct {
		options sql.Options
		least   int
		refusal *rules.Rule
	}{
		{sql.Options{}, rules.MaxConnections, rules.ConnectionCount},
		{sql.Options{LimitConnectionRate: true}, rules.MaxConnectionBurst, rules.ConnectionRate},
	} {
		_, db := testserver.StartWith(t, c.options)
		login := sql.Login{User: sql.AdminUser, Database: sql.DatabaseName}
		var open []*sql.Conn
		conn, err := db.Connect(login, nil)
		for ; err == nil && len(open) <= rules.MaxConnections; conn, err = db.Connect(login, nil) {
			open = append(open, conn)
		}
		if len(open) < c.least || !c.refusal.Raised(err) {
			t.Fatalf("after %d connections: %v", len(open), err)
		}
		for _, conn := range open {
			conn.Close()
		}
		if err := db.AdvanceClock(1e9); err != nil {
			t.Fatal(err)
		}
		if _, err := db.Connect(login, nil); err != nil {
			t.Errorf("a second later, with all closed: %v", err)
		}
	}
}
