package main

import (
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	// An answer ends with what the shell should add: 0 files, 4 nothing, 16 folders.
	for args, want := range map[string]string{
		"completion bash":                     "complete -o",
		"completion zsh":                      "compdef",
		"completion fish":                     "complete -c",
		"completion pwsh":                     "Register-ArgumentCompleter",
		"__complete ":                         "rehearse",
		"__complete --job":                    "--job-delay",
		"__complete --auth ":                  "none\ntoken\n:4",
		"__complete --log-level ":             "debug\n",
		"__complete --listen ":                ":4",
		"__complete --init ":                  ":0",
		"__complete --data-dir ":              ":16",
		"__complete rehearse ":                ":0",
		"__complete rehearse --bas":           "--baseline",
		"__complete rehearse --format ":       "github\njson\ntext\n:4",
		"__complete rehearse --transaction ":  "statement\nfile\n:4",
		"__complete rehearse --runner-waits ": "never\n",
		"__complete rehearse --allow ":        "uniqueness-gap\n",
	} {
		if out, err := process(t, nil, strings.Split(args, " ")...).Output(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s printed %q, %v; want %q in it", args, out, err, want)
		}
	}
	if out, err := process(t, nil, "__complete", "rehearse", "--", "echo", "ran", "").CombinedOutput(); err != nil || strings.Contains(string(out), "ran") {
		t.Errorf("completing a migrator's arguments printed %q, %v", out, err)
	}
}

func TestHelpShowsExamples(t *testing.T) {
	for _, args := range []string{"--help", "rehearse --help", "backfill --help", "token --help", "migrate --help", "wait --help", "dump --help", "dynamodb-backfill --help"} {
		out, err := process(t, nil, strings.Fields(args)...).Output()
		if help := string(out); err != nil || !strings.Contains(help, "Example") || strings.Contains(help, "--stale-catalog") != (args == "--help") {
			t.Errorf("%s printed %v:\n%s", args, err, out)
		}
	}
}
