package dsqltest_test

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/dsqltest"
)

const mebibyte = 1 << 20

func small(t *testing.T) *dsqltest.DB {
	db := dsqltest.New(t, dsqltest.MaxMemory(32*mebibyte), dsqltest.JobDelay(0))
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, note text)")
	return db
}

// insert adds a thousand rows of so many bytes.
func insert(batch, bytes int) string {
	return fmt.Sprintf("INSERT INTO t SELECT g, lpad(g::text, %d) FROM generate_series(%d, %d) g", bytes, batch*1000, batch*1000+999)
}

func TestTheTestsOwnMemoryDoesNotCount(t *testing.T) {
	db := small(t)
	own := make([]byte, 1<<30)
	want(t, "garbage of 200 MB", try(t, db, "SELECT sum(length(repeat('a', 2000000 + g))) FROM generate_series(1, 100) g"), "ok")
	want(t, "parts of one value", try(t, db,
		"SELECT sum(octet_length(substr(v, g))) FROM (SELECT repeat('a', 4000000)::bytea v OFFSET 0) s, generate_series(1, 100) g"), "ok")
	runtime.KeepAlive(own)
}

func TestWorkPastTheBudgetIsRefusedAndGivesItBack(t *testing.T) {
	db := small(t)
	for what, sql := range map[string]string{
		"value":     "SELECT repeat('a', 40000000)",
		"constants": "SELECT repeat('a', 12000000), repeat('b', 12000000), repeat('c', 12000000)",
		"substring": "SELECT rtrim(g || repeat(' ', 5000000)) FROM generate_series(1, 10) g ORDER BY 1",
		"array":     "SELECT ARRAY(SELECT generate_series(1, 2000000))",
		"sort":      "SELECT g FROM generate_series(1, 2000000) g ORDER BY -g",
		"aggregate": "SELECT length(string_agg(repeat('a', 1000), '')) FROM generate_series(1, 12000)",
		"pieces":    "SELECT cardinality(string_to_array(repeat('a,', 600000), ','))",
		"lexemes":   "SELECT length(to_tsvector('simple', string_agg('w' || g, ' '))) FROM generate_series(1, 90000) g",
		"literal":   "SELECT '" + strings.Repeat("a", 4_000_000) + "'",
		"write set": insert(0, 50_000),
		"message":   "SELECT '" + strings.Repeat("a", 10_000_000) + "'",
		"tree":      "SELECT 1 IN (1" + strings.Repeat(",1", 100_000) + ")",
	} {
		want(t, what, try(t, db, sql), pgerrcode.OutOfMemory)
		want(t, "after the "+what, try(t, db, "SELECT length(repeat('a', 24000000))"), "ok")
	}
}

func TestDefinitionsCount(t *testing.T) {
	db := small(t)
	create := func(n int) string {
		return try(t, db, fmt.Sprintf("CREATE FUNCTION f%d() RETURNS text LANGUAGE sql AS $$SELECT '%s'$$", n, strings.Repeat("a", 15_000)))
	}
	last := "ok"
	for n := 0; n < 1500 && last == "ok"; n++ {
		last = create(n)
	}
	want(t, "the last function", last, pgerrcode.OutOfMemory)
	for n := range 100 {
		want(t, "a DROP", try(t, db, fmt.Sprint("DROP FUNCTION f", n)), "ok")
	}
	want(t, "a function in their place", create(0), "ok")
}

func TestOthersGoOnBesideOpenTransactions(t *testing.T) {
	db := small(t)
	var open []pgx.Tx
	for batch, err := 0, error(nil); err == nil; batch++ {
		var tx pgx.Tx
		tx, err = db.Pool().Begin(t.Context())
		if err != nil || batch > 20 {
			t.Fatalf("transaction %d: %v", batch, err)
		}
		open = append(open, tx)
		_, err = tx.Exec(t.Context(), insert(batch, 5000))
	}
	want(t, "a small write", try(t, db, "INSERT INTO t VALUES (-1)"), "ok")
	for _, tx := range open {
		_ = tx.Rollback(t.Context())
	}
	want(t, "a large write", try(t, db, insert(0, 5000)), "ok")
}

func TestSmallCommitsGoOnWhileOthersAreRefused(t *testing.T) {
	db := small(t)
	var greedy sync.WaitGroup
	var running atomic.Int64
	for _, sql := range []string{
		"SELECT repeat('a', 100000000)", "SELECT repeat('a', 20000000) || 'b'", insert(1, 50_000),
		"SELECT g FROM generate_series(1, 2000000) g ORDER BY -g",
	} {
		running.Add(1)
		greedy.Go(func() {
			defer running.Add(-1)
			for range 5 {
				want(t, sql, try(t, db, sql), pgerrcode.OutOfMemory)
			}
		})
	}
	for running.Load() > 0 && !t.Failed() {
		want(t, "a small write", try(t, db, "INSERT INTO t VALUES (-1) ON CONFLICT (id) DO UPDATE SET note = ''"), "ok")
	}
	greedy.Wait()
}

func TestARefusedMessageKeepsItsConnection(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), small(t).URL())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	large := strings.Repeat("a", 10_000_000)
	_, inBind := conn.Exec(t.Context(), "SELECT $1::text", large)
	_, inParse := conn.Exec(t.Context(), "SELECT $1::text -- "+large, "")
	_, inCopy := conn.PgConn().CopyFrom(t.Context(), strings.NewReader(large+large), "COPY t (note) FROM STDIN")
	for _, err := range []error{inBind, inParse, inCopy} {
		if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != pgerrcode.OutOfMemory {
			t.Errorf("a large message got %.200v", err)
		}
	}
	if _, err := conn.Exec(t.Context(), "SELECT $1::text", large[:1_000_000]); err != nil {
		t.Errorf("the next statement got %v", err)
	}
}

func TestAFullDatabaseCanBeReadAndEmptied(t *testing.T) {
	t.Parallel()
	db := small(t)
	batches := 0
	for try(t, db, insert(batches, 500)) == "ok" && batches < 100 {
		batches++
	}
	if batches < 45 || batches > 60 {
		t.Errorf("32 MiB held %d thousand rows of 500 bytes", batches)
	}
	want(t, "rows", column(t, db, "SELECT count(*) / 1000 FROM t"), fmt.Sprint(batches))
	job := db.RunJob(t, db.Submit(t, "CREATE INDEX ASYNC by_note ON t (note)"), dsqltest.PhaseDone)
	if job.Status != dsqltest.StatusFailed || !strings.Contains(job.Details, "--max-memory") {
		t.Errorf("an index that cannot fit ended as %+v", job)
	}
	db.Exec(t, "DROP INDEX by_note")
	// A fork shares the rows, which count once, and for as long as either has them.
	t.Run("fork", func(t *testing.T) {
		want(t, "a delete in a fork", try(t, db.Fork(t), "DELETE FROM t WHERE id < 1000"), "ok")
	})
	for batch := range 10 {
		db.Exec(t, "DELETE FROM t WHERE id < $1", batch*1000)
	}
	want(t, "a write after deletes", try(t, db, insert(0, 500)), "ok")
	db.Exec(t, "DROP TABLE t")
	for _, job := range db.Jobs(t) {
		db.RunJob(t, job.ID, dsqltest.PhaseDone)
	}
	want(t, "a large value after a drop", try(t, db, "SELECT length(repeat('a', 24000000))"), "ok")
}

func TestPlansDoNotFillTheBudget(t *testing.T) {
	db := small(t)
	conn, err := pgx.Connect(t.Context(), db.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	for _, bytes := range []int{200_000, 3_000_000} {
		for i := range 50_000_000 / bytes {
			sql := fmt.Sprintf("SELECT id AS c%d FROM t WHERE note = repeat('a', %d)", i, bytes)
			if err := conn.PgConn().Exec(t.Context(), sql).Close(); err != nil {
				t.Fatalf("%s: %v", sql, err)
			}
		}
	}
	for i := range 20 {
		db.Exec(t, fmt.Sprintf("CREATE FUNCTION f%d() RETURNS bigint LANGUAGE sql AS $$SELECT count(*) FROM t WHERE note = repeat('a', 3000000)$$", i))
	}
	for i := range 20 {
		if err := conn.PgConn().Exec(t.Context(), fmt.Sprintf("SELECT f%d()", i)).Close(); err != nil {
			t.Fatalf("function %d: %v", i, err)
		}
	}
}

func TestBuildsTakeTurnsAndSortInRuns(t *testing.T) {
	db := small(t)
	for batch := range 40 {
		db.Exec(t, insert(batch, 12))
	}
	db.PauseJobs(t)
	for i := range 6 {
		db.Submit(t, fmt.Sprintf("CREATE INDEX ASYNC i%d ON t (reverse(note))", i))
	}
	// Two builds fill the builds' memory, but one that is paused holds none.
	for _, job := range db.Jobs(t)[:3] {
		db.RunJob(t, job.ID, dsqltest.PhaseBackfill)
	}
	db.ResumeJobs(t)
	for i, job := range db.Jobs(t) {
		want(t, "status", string(db.RunJob(t, job.ID, dsqltest.PhaseDone).Status), "completed")
		want(t, "mismatches", fmt.Sprint(db.CheckIndex(t, fmt.Sprint("i", i))), "[]")
	}
}

func TestAnIdleConnectionKeepsNoArguments(t *testing.T) {
	db := small(t)
	for range 40 {
		conn := connect(t, db.URL())
		if _, err := conn.Exec(t.Context(), "SELECT length($1::text)", strings.Repeat("a", mebibyte)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCallsOnLargeValuesTakeTurns(t *testing.T) {
	db := small(t)
	db.Exec(t, "INSERT INTO t SELECT g, repeat('a ', 200000) FROM generate_series(1, 3) g")
	// Each of these calls has another inside it, which must not wait for the first.
	db.Exec(t, "CREATE FUNCTION digest(v text) RETURNS text LANGUAGE plpgsql AS $$BEGIN RETURN md5(v); END$$")
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			want(t, "function", try(t, db, "SELECT digest(note) FROM t"), "ok")
			want(t, "rows", try(t, db, "SELECT md5(note || piece) FROM t, string_to_table(note, ',') piece"), "ok")
		})
	}
	clients.Wait()
}

func TestTheHeapStaysWithinWhatTheProcessCanGet(t *testing.T) {
	dsqltest.New(t)
	if os.Getenv("GOMEMLIMIT") == "" && debug.SetMemoryLimit(-1) == math.MaxInt64 {
		t.Error("the garbage collector has no limit")
	}
}

func TestRepliesOfDynamoDBCount(t *testing.T) {
	url := small(t).DynamoDBURL()
	call := func(operation, body string, status int) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode != status {
			t.Fatalf("%s got the status %d, want %d", operation, response.StatusCode, status)
		}
	}
	call("CreateTable", `{"TableName": "notes", "BillingMode": "PAY_PER_REQUEST", "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
		"AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "N"}]}`, http.StatusOK)
	var keys []string
	for id := range 25 {
		keys = append(keys, fmt.Sprintf(`{"id": {"N": "%d"}}`, id))
		call("PutItem", fmt.Sprintf(`{"TableName": "notes", "Item": {"id": {"N": "%d"}, "note": {"S": "%s"}}}`, id, strings.Repeat("a", 380_000)), http.StatusOK)
	}
	const batch = `{"RequestItems": {"notes": {"Keys": [%s]}}}`
	call("BatchGetItem", fmt.Sprintf(batch, strings.Join(keys, ",")), http.StatusInternalServerError)
	call("BatchGetItem", fmt.Sprintf(batch, strings.Join(keys[:5], ",")), http.StatusOK)
}
