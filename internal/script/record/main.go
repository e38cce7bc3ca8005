// Command record fills .case files with the answers of PostgreSQL 16, or checks
// the answers that they hold.
//
//	record [-check] (-url URL | -bin DIR) PATH...
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/dsql-local/dsql-local/internal/pgtest"
	"github.com/dsql-local/dsql-local/internal/script"
)

func main() {
	check := flag.Bool("check", false, "compare the answers and change no file")
	url := flag.String("url", "", "a running PostgreSQL 16, with the C locale and a superuser named admin")
	bin := flag.String("bin", "", "a directory with PostgreSQL 16's programs, to start a server from")
	flag.Parse()
	if flag.NArg() == 0 || (*url == "") == (*bin == "") {
		fmt.Fprintln(os.Stderr, "usage: record [-check] (-url URL | -bin DIR) PATH...")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := run(*url, *bin, *check, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(url, bin string, check bool, roots []string) error {
	if bin != "" {
		started, stop, err := pgtest.Start(bin)
		if err != nil {
			return err
		}
		defer stop()
		url = started
	}
	db := func([]string) (string, func(), error) { return pgtest.NewDatabaseWithRoles(url) }
	action := (*script.File).Record
	if check {
		action = (*script.File).Check
	}
	var errs []error
	for _, root := range roots {
		paths, err := script.Find(root)
		errs = append(errs, err)
		for _, path := range paths {
			f, err := script.Read(path)
			if err == nil {
				err = action(f, db)
			}
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
