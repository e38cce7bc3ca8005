package dsqltest_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func Example() {
	t := new(standIn) // in a test, its *testing.T
	defer t.end()

	db := dsqltest.New(t)
	db.Exec(t, "CREATE TABLE users (id int PRIMARY KEY, email text)")
	db.Exec(t, "INSERT INTO users VALUES ($1, $2)", 1, "one@example.com")

	var email string
	err := db.Pool().QueryRow(t.Context(), "SELECT email FROM users").Scan(&email)
	fmt.Println(email, err)
	// Output: one@example.com <nil>
}

func ExampleTemplate() {
	t := new(standIn) // in a test, its *testing.T
	defer t.end()

	schema := dsqltest.NewTemplate(dsqltest.Migrations(os.DirFS("testdata"), "migrations"))
	first, second := schema.Fork(t), schema.Fork(t)
	first.Exec(t, "DELETE FROM users")

	for _, db := range []*dsqltest.DB{first, second} {
		_, err := db.Pool().Exec(t.Context(), "INSERT INTO users VALUES (2, 'one@example.com')")
		fmt.Println(err)
	}
	// Output:
	// <nil>
	// ERROR: duplicate key value violates unique constraint "users_email" (SQLSTATE 23505)
}

func ExampleFunc() {
	t := new(standIn) // in a test, its *testing.T
	defer t.end()

	schema := dsqltest.NewTemplate(dsqltest.Func(func(ctx context.Context, url string) error {
		conn, err := pgx.Connect(ctx, url)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		if _, err := conn.Exec(ctx, "CREATE TABLE users (id int PRIMARY KEY, email text)"); err != nil {
			return err
		}
		_, err = conn.Exec(ctx, "CREATE INDEX ASYNC by_email ON users (email)")
		return err
	}))

	job := schema.Fork(t).Jobs(t)[0]
	fmt.Println(job.ObjectName, job.Status)
	// Output: public.by_email completed
}

func ExampleDB_RunJob() {
	t := new(standIn) // in a test, its *testing.T
	defer t.end()

	db := dsqltest.New(t)
	db.Exec(t, "CREATE TABLE seats (id int PRIMARY KEY, seat int); INSERT INTO seats VALUES (1, 14)")
	db.PauseJobs(t)
	id := db.Submit(t, "CREATE UNIQUE INDEX ASYNC sold_once ON seats (seat)")

	// The index does not hold the first row yet, so a duplicate of it gets in.
	db.RunJob(t, id, dsqltest.PhaseBackfill)
	db.Exec(t, "INSERT INTO seats VALUES (2, 14)")

	job := db.RunJob(t, id, dsqltest.PhaseDone)
	fmt.Println(job.Status, "in", job.Phase, db.Duplicates(t, "sold_once"))
	// Output: failed in validate [{(seat)=(14) 2}]
}

func ExampleDB_FailCommits() {
	t := new(standIn) // in a test, its *testing.T
	defer t.end()

	db := dsqltest.New(t)
	db.Exec(t, "CREATE TABLE seats (id int PRIMARY KEY)")
	db.FailCommits(t, 1, dsqltest.OC000)

	for range 2 {
		_, err := db.Pool().Exec(t.Context(), "INSERT INTO seats VALUES (1)")
		fmt.Println(err)
	}
	// Output:
	// ERROR: change conflicts with another transaction (OC000) (SQLSTATE 40001)
	// <nil>
}

func ExampleDB_AdvanceClock() {
	t := new(standIn) // in a test, its *testing.T
	defer t.end()

	db := dsqltest.New(t)
	db.Exec(t, `CREATE TABLE offers (id int PRIMARY KEY, expires timestamptz);
		INSERT INTO offers VALUES (1, now() + '7 days')`)
	db.AdvanceClock(t, 8*24*time.Hour)

	var expired bool
	err := db.Pool().QueryRow(t.Context(), "SELECT expires < now() FROM offers").Scan(&expired)
	fmt.Println(expired, err)
	// Output: true <nil>
}
