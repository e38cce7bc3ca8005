// Command bench measures dsql-local beside a PostgreSQL 16 that is tuned for
// tests, and then by itself, and prints the figures as Markdown.
//
//	go run ./internal/bench -bin /usr/lib/postgresql/16/bin
//	go run ./internal/bench -run 'index|copy' -rounds 9
//	go run ./internal/bench -rows 10000 -rounds 1 -seconds 1
//
// Each workload gets new servers, which take turns and must agree on its result.
// An error or a disagreement fails the command.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/dsql-local/dsql-local/internal/pgtest"
)

// config holds the flags.
type config struct {
	binary, bin           string
	rows, rounds, seconds int
}

func main() {
	var c config
	flag.StringVar(&c.binary, "binary", "", "the `PATH` of dsql-local; by default it is built")
	flag.StringVar(&c.bin, "bin", os.Getenv(pgtest.BinVariable), "the `DIR` of PostgreSQL 16's programs, or set "+pgtest.BinVariable)
	flag.IntVar(&c.rows, "rows", 1_000_000, "the rows of a large table")
	flag.IntVar(&c.rounds, "rounds", 5, "the turns that each server takes at a workload")
	flag.IntVar(&c.seconds, "seconds", 3, "the length of each run of pgbench")
	pattern := flag.String("run", "", "run only what this `REGEXP` matches, of: "+strings.Join(names(), ", "))
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, c, *pattern)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func names() (all []string) {
	for _, w := range workloads {
		all = append(all, w.name)
	}
	for _, s := range solos {
		all = append(all, s.name)
	}
	return all
}

func run(ctx context.Context, c config, pattern string) error {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	paired := slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return !chosen.MatchString(w.name) })
	alone := slices.DeleteFunc(slices.Clone(solos), func(s solo) bool { return !chosen.MatchString(s.name) })
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; see -help", flag.Arg(0))
	case len(paired)+len(alone) == 0:
		return fmt.Errorf("-run matches none of %s", strings.Join(names(), ", "))
	case min(c.rows, c.rounds, c.seconds) < 1:
		return errors.New("-rows, -rounds and -seconds must be at least 1")
	case len(paired) > 0 && c.bin == "":
		return fmt.Errorf("name the folder of PostgreSQL 16's programs with -bin or %s", pgtest.BinVariable)
	}
	if c.binary == "" {
		dir, err := os.MkdirTemp("", "bench")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		c.binary = filepath.Join(dir, "dsql-local")
		if _, err := output(exec.CommandContext(ctx, "go", "build", "-o", c.binary, "github.com/dsql-local/dsql-local/cmd/dsql-local")); err != nil {
			return err
		}
	}
	fmt.Printf("Medians of up to %d rounds, with the least and the most, on %s.\n", c.rounds, hardware())
	return errors.Join(printWorkloads(ctx, c, paired), printSolos(ctx, c, alone))
}

// output runs a program, and returns what it printed.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
