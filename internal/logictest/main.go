// Logictest runs every sqllogictest file (*.test) below a folder, each on a new
// dsql-local, and prints the records that fail.
//
//	go run ./internal/logictest FOLDER
package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: logictest FOLDER")
		os.Exit(2)
	}
	total, err := runFolder(os.Args[1], os.Stdout)
	if err != nil {
		fmt.Fprintln(os.Stderr, "logictest:", err)
		os.Exit(2)
	}
	fmt.Printf("%d queries, %d statements, %d failed, %d skipped\n", total.queries, total.statements, total.failed, total.skipped)
	if total.failed > 0 {
		os.Exit(1)
	}
}

// tally counts records.
type tally struct{ queries, statements, failed, skipped int }

func runFolder(folder string, report io.Writer) (total tally, err error) {
	err = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".test" {
			return err
		}
		return runFile(path, &total, report)
	})
	if err == nil && total == (tally{}) {
		err = fmt.Errorf("%s has no records in files named *.test", folder)
	}
	return total, err
}

func runFile(path string, total *tally, report io.Writer) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	records, err := parseRecords(string(text))
	if err != nil {
		return fmt.Errorf("%s:%w", path, err)
	}
	url, stop, err := testserver.Open(nil)
	if err != nil {
		return err
	}
	defer stop()
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	labels := map[string]string{}
	for _, r := range records {
		switch {
		case r.skip:
			total.skipped++
			continue
		case r.columns == "":
			total.statements++
		default:
			total.queries++
		}
		if err := r.check(ctx, conn, labels); err != nil {
			total.failed++
			_, _ = fmt.Fprintf(report, "%s:%d: %v\n%s\n\n", path, r.line, err, r.sql)
		}
	}
	return nil
}
