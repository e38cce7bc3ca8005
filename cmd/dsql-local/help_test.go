package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/dsql-local/dsql-local/internal/manual"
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

// TestCommandReference checks that each command's help starts with an example, and
// that the manual's reference page has those texts.
func TestCommandReference(t *testing.T) {
	page := "# Commands\n\nThis page holds each command's `--help`. A name in brackets is a variable that can stand in for the flag.\n"
	root := command()
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		args := append(strings.Fields(cmd.CommandPath())[1:], "--help")
		help, err := process(t, nil, args...).Output()
		if err != nil || !strings.HasPrefix(string(help), "Examples:\n  ") {
			t.Errorf("%s printed %v:\n%s", args, err, help)
		}
		page += fmt.Sprintf("\n## %s\n\n```text\n%s```\n", cmd.Name(), help)
	}
	manual.CheckReference(t, "../../docs/reference/commands.md", page)
}
