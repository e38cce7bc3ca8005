package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// hardware describes the machine. Only Linux names the processor.
func hardware() string {
	text := fmt.Sprintf("%s/%s with %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	info, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
		text += " (" + string(model[1]) + ")"
	}
	return text
}

func (c config) title(text string) string {
	return strings.ReplaceAll(text, "{rows}", english.Sprint(c.rows))
}

// printWorkloads prints each row as soon as it is measured. A workload that
// fails stops no other.
func printWorkloads(ctx context.Context, c config, chosen []workload) (failures error) {
	if len(chosen) == 0 {
		return nil
	}
	version, err := output(exec.CommandContext(ctx, filepath.Join(c.bin, "postgres"), "--version"))
	if err != nil {
		return err
	}
	fmt.Printf("\n| Workload | dsql-local | PostgreSQL %s | Times as fast |\n|---|--:|--:|--:|\n",
		strings.TrimPrefix(version, "postgres (PostgreSQL) "))
	for _, w := range chosen {
		switch figures, err := w.measure(ctx, c); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			failures = errors.Join(failures, fmt.Errorf("%s: %w", w.name, err))
		default:
			fmt.Println(c.title(w.row(figures)))
		}
	}
	return failures
}

func (w workload) row(figures [2]series) string {
	return fmt.Sprintf("| %s | %s | %s | %s |", w.title, figures[0].summary(w.unit), figures[1].summary(w.unit), number(w.ratio(figures)))
}

func printSolos(ctx context.Context, c config, chosen []solo) (failures error) {
	if len(chosen) == 0 || ctx.Err() != nil {
		return nil
	}
	fmt.Print("\n| By itself | dsql-local |\n|---|--:|\n")
	for _, o := range chosen {
		switch all, err := o.repeat(ctx, c); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			failures = errors.Join(failures, fmt.Errorf("%s: %w", o.name, err))
		default:
			for i, f := range o.figures {
				fmt.Println(c.title(f.row(all[i])))
			}
		}
	}
	return failures
}

func (f figure) row(values series) string {
	return fmt.Sprintf("| %s | %s |", f.title, values.summary(f.unit))
}
