package deploy_test

import (
	"context"
	"flag"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/dsqltest"
	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/server"
)

var stride = flag.Int("stride", 53, "strike at every Nth message of a run; 1 tries them all")

// everyKind has every kind of step. Each would fail, or show, if it ran twice.
var everyKind = []string{
	"1.sql", `CREATE SCHEMA app;
		SET search_path = app;
		CREATE TABLE t (id int PRIMARY KEY, n int, old int);
		CREATE TABLE log (what text);
		INSERT INTO t SELECT n, n FROM generate_series(1, 20) n;
		BEGIN; UPDATE t SET n = n + 1; INSERT INTO log VALUES ('block'); COMMIT;
		BEGIN; INSERT INTO log VALUES ('undone'); ROLLBACK;
		SELECT max(n) AS most FROM t \gset
		ALTER TABLE t ADD w int;
		-- dsql-local: backfill
		UPDATE t SET w = n * 2, n = n + 100 WHERE w IS NULL;
		CREATE INDEX ASYNC ON t (n);
		CREATE UNIQUE INDEX ASYNC one ON t (w) \gset
		CALL sys.wait_for_job(:'job_id');
		INSERT INTO log VALUES (:'most'), (length(:'job_id'));
		COPY log FROM stdin;` + "\ncopied\n\\.\n",
	"2.sql", `ALTER TABLE app.t ADD CHECK (n > 0) NOT VALID;
		ALTER TABLE ASYNC app.t VALIDATE CONSTRAINT t_n_check;
		ALTER TABLE app.t ADD UNIQUE USING INDEX one;
		ALTER TABLE app.t DROP old;
		BEGIN; ALTER TABLE app.t RENAME w TO twice; COMMIT;
		CREATE ROLE reader LOGIN;
		GRANT SELECT ON app.t TO reader;
		AWS IAM GRANT reader TO 'arn:aws:iam::123456789012:role/app';
		AWS IAM REVOKE reader FROM 'arn:aws:iam::123456789012:role/app';
		CREATE PROCEDURE note() LANGUAGE sql AS $$ INSERT INTO app.log VALUES ('called') $$;
		CALL note();
		DROP PROCEDURE note;
		DO $$ BEGIN INSERT INTO app.log VALUES ('done'); END $$;
		DO $$ BEGIN EXECUTE 'CREATE INDEX ASYNC ON app.' || 't (id, n)'; END $$;
		ANALYZE app.t`,
}

const (
	state = `SELECT (SELECT sum(n) || ' ' || sum(twice) FROM app.t), (SELECT string_agg(what, ' ' ORDER BY what) FROM app.log),
		(SELECT string_agg(indexrelid::regclass || ':' || indisvalid, ' ' ORDER BY indexrelid) FROM pg_index WHERE indrelid = 'app.t'::regclass),
		(SELECT string_agg(conname || ':' || convalidated, ' ' ORDER BY conname) FROM pg_constraint WHERE conrelid = 'app.t'::regclass),
		has_table_privilege('reader', 'app.t', 'SELECT'), (SELECT count(*) FROM sys.iam_pg_role_mappings),
		(SELECT count(checksum) FROM dsql_local_migrations)`
	finalState = "[[2230 460 21 26 block called copied done app.t_pkey:true app.t_n_idx:true app.one:true app.t_id_n_idx:true one:true t_n_check:true t_pkey:true t 0 2]]"
)

// proxy passes bytes on to a server, and asks intercept about each piece that a
// client sends. That may send it, and says whether the client is then cut off.
func proxy(t *testing.T, address string, intercept func(piece []byte, send func()) (cut bool)) (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer server.Close()
		// An answer is held back until intercept has decided.
		var deciding sync.Mutex
		go func() {
			defer client.Close()
			for buffer := make([]byte, 1<<16); ; {
				n, err := server.Read(buffer)
				if err != nil {
					return
				}
				deciding.Lock()
				_, _ = client.Write(buffer[:n])
				deciding.Unlock()
			}
		}()
		for buffer := make([]byte, 1<<16); ; {
			n, err := client.Read(buffer)
			if err != nil {
				return
			}
			deciding.Lock()
			if intercept(buffer[:n], func() { _, _ = server.Write(buffer[:n]) }) {
				_ = client.Close()
			}
			deciding.Unlock()
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// blow is what befalls a run at one of its messages.
type blow struct{ delivered, fatal bool }

// strike deploys everyKind with a blow at the nth message, and reports whether
// there were that many. After a fatal one, nothing more of that run gets through.
func strike(t *testing.T, n int, b blow) (struck bool) {
	db := dsqltest.New(t, dsqltest.AuthToken(), dsqltest.ConflictRate(0.2), dsqltest.Seed(uint64(n)))
	dsn := func(port int) string {
		return fmt.Sprintf("host=127.0.0.1 port=%d dbname=%s user=admin sslmode=require password='%s'", port, db.Database(), server.UnsignedToken("admin"))
	}
	p := projectOn(t, dsn(db.Port()), everyKind...)
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	var messages atomic.Int64
	victim := p.options
	victim.Lease = 50 * time.Millisecond
	victim.Server.DSN = dsn(proxy(t, net.JoinHostPort("127.0.0.1", fmt.Sprint(db.Port())), func(_ []byte, send func()) bool {
		at := int(messages.Add(1))
		if at < n || at == n && b.delivered || at > n && !b.fatal {
			send()
		}
		if at == n && b.fatal {
			kill()
		}
		return at == n || at > n && b.fatal
	}))
	_, err := p.run(ctx, victim)
	// Only a first connection is not tried again.
	if err != nil && !b.fatal && !strings.Contains(err.Error(), "failed to connect") {
		t.Errorf("the run has not survived the loss of message %d: %v", n, err)
	}
	p.options.Lease = victim.Lease
	if _, err := p.run(t.Context(), p.options); err != nil {
		t.Fatalf("after %+v at message %d: %v", b, n, err)
	}
	if got := p.query(state); got != finalState {
		t.Errorf("after %+v at message %d:\ngot  %s\nwant %s", b, n, got, finalState)
	}
	return int(messages.Load()) >= n
}

func TestKilledAtAnyMoment(t *testing.T) {
	for i, b := range []blow{{false, true}, {true, true}, {false, false}, {true, false}} {
		t.Run(fmt.Sprintf("%+v", b), func(t *testing.T) {
			t.Parallel()
			for n, struck := 1+i*5%*stride, true; struck && !t.Failed(); n += *stride {
				t.Run(fmt.Sprint(n), func(t *testing.T) { struck = strike(t, n, b) })
			}
		})
	}
}

func TestRunnersTakeTurns(t *testing.T) {
	p := projectOn(t, testserver.Start(t, "--conflict-rate=0.2"), everyKind...)
	p.options.Lease = 2 * time.Second
	names := make([]string, 3)
	var runners sync.WaitGroup
	for i := range names {
		runners.Go(func() {
			var err error
			names[i], err = p.run(t.Context(), p.options)
			if err != nil {
				t.Error(err)
			}
		})
	}
	runners.Wait()
	if got := strings.Join(names, ""); got != "1.sql 2.sql" {
		t.Errorf("the runners have applied %q", names)
	}
	p.want(state, finalState)
}

// behind returns the project's options with a proxy before its server.
func (p *project) behind(intercept func(piece []byte, send func()) (cut bool)) deploy.Options {
	o := p.options
	port := proxy(p.T, p.db.Conn().RemoteAddr().String(), intercept)
	o.Server.DSN = fmt.Sprintf("postgres://admin@127.0.0.1:%d/postgres?sslmode=disable", port)
	return o
}

// A runner stalls just before a message, and wakes once another has done all the work.
func TestRunnerThatWasThoughtDeadDoesNoHarm(t *testing.T) {
	for _, message := range []string{"CREATE INDEX ASYNC ON", "ADD CHECK", "UPDATE t SET n", "pg_statistic_ext", "COMMIT"} {
		p := newProject(t, everyKind...)
		var stall sync.Once
		sleeper := p.behind(func(piece []byte, send func()) bool {
			if strings.Contains(string(piece), message) {
				stall.Do(func() {
					successor := p.options
					successor.Lease = 50 * time.Millisecond
					p.query("CALL emulator.advance_clock('1 second')")
					if _, err := p.run(t.Context(), successor); err != nil {
						t.Error(err)
					}
				})
			}
			send()
			return false
		})
		if _, err := p.run(t.Context(), sleeper); err == nil {
			t.Errorf("%s: the first runner has not noticed", message)
		}
		p.want(state, finalState)
	}
}

func TestUnknownOutcomeIsLeftToTheUser(t *testing.T) {
	for answer, delivered := range map[string]bool{deploy.Skip: true, deploy.Rerun: false} {
		p := newProject(t, "1.sql", "CREATE TABLE t (n int);\nINSERT INTO t SELECT generate_series(1, 3000)")
		var inserts atomic.Int32
		cut := p.behind(func(piece []byte, send func()) bool {
			if strings.Contains(string(piece), "generate_series(1, 3000)") {
				inserts.Add(1)
			}
			atCommit := inserts.Load() == 2 && strings.Contains(string(piece), "COMMIT")
			if !atCommit || delivered {
				send()
			}
			return atCommit
		})
		if _, err := p.run(t.Context(), cut); err == nil {
			t.Fatal("the run has passed")
		}
		p.fails("1.sql:2: this statement has been begun")
		p.options.UnknownOutcome = answer
		p.applies("1.sql")
		p.want("SELECT count(*) FROM t", "[[3000]]")
	}
}
