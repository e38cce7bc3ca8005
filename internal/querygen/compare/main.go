// Compare runs generated queries on dsql-local with and without indexes, and on
// PostgreSQL 16 if it is given one. It prints the differences, shortest first.
//
//	go run ./internal/querygen/compare -queries 100000 -url postgres://admin@127.0.0.1:5433/postgres
//	go run ./internal/querygen/compare -queries 0 -stories 2000 -url postgres://admin@127.0.0.1:5433/postgres
//	go run ./internal/querygen/compare -queries 2000 -rows 1000 -url postgres://admin@127.0.0.1:5433/postgres
//	go run ./internal/querygen/compare -seed 17 -setup
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/querygen"
)

// queriesPerSeed and storiesPerSeed say how many run on each schema.
const (
	queriesPerSeed = 500
	storiesPerSeed = 50
)

func main() {
	url := flag.String("url", "", "a PostgreSQL 16 server on which to create databases")
	seed := flag.Uint64("seed", 1, "the first seed")
	queries := flag.Int("queries", 10000, "how many queries to run")
	stories := flag.Int("stories", 0, "how many stories of definitions and later DDL to run after them")
	rows := flag.Int("rows", 0, "also time the queries beside PostgreSQL, on skewed tables of so many rows and of four times as many")
	setup := flag.Bool("setup", false, "print the first seed's tables, rows and indexes, and run nothing")
	flag.Parse()
	if *setup {
		g := querygen.New(*seed)
		fmt.Println(strings.Join(append(g.Indexed, g.SkewedRows(*rows)...), ";\n") + ";")
		return
	}
	if *rows > 0 && *url == "" {
		log.Fatal("-rows needs -url")
	}
	var o querygen.Outcome
	var err error
	for ; o.Queries < *queries && err == nil; *seed++ {
		count := min(queriesPerSeed, *queries-o.Queries)
		if *rows > 0 {
			err = o.CheckTimes(context.Background(), *seed, count, *rows, *url)
		} else {
			err = o.Check(context.Background(), *seed, count, *url)
		}
	}
	for left := *stories; left > 0 && err == nil; left -= storiesPerSeed {
		err = o.CheckStories(context.Background(), *seed, min(storiesPerSeed, left), *url)
		*seed++
	}
	slices.SortStableFunc(o.Differences, func(a, b querygen.Difference) int { return len(a.SQL) - len(b.SQL) })
	for _, d := range o.Differences {
		fmt.Println(d)
	}
	for _, slow := range o.Slow {
		fmt.Println(slow)
	}
	fmt.Printf("%d queries: %d differ, %d agree with rows, %d fail alike, %d fail on PostgreSQL alone\n",
		o.Queries, len(o.Differences), o.WithRows, o.Failed, o.Unjudged)
	if err != nil {
		log.Fatal(err)
	}
	if len(o.Differences)+len(o.Slow) > 0 {
		os.Exit(1)
	}
}
