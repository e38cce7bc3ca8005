package main

import (
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	const ask = " --generate-shell-completion"
	for args, want := range map[string]string{
		"completion bash":      "complete -o",
		"completion zsh":       "compdef",
		"completion fish":      "complete -c",
		ask:                    "rehearse",
		"--job" + ask:          "--job-delay",
		"rehearse --bas" + ask: "--baseline",
	} {
		if out, err := process(t, nil, strings.Fields(args)...).Output(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s printed %q, %v; want %q in it", args, out, err, want)
		}
	}
	if out, err := process(t, nil, strings.Fields("rehearse -- echo ran"+ask)...).CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("completing a migrator's arguments printed %q, %v", out, err)
	}
}

func TestHelpShowsExamples(t *testing.T) {
	for _, args := range []string{"--help", "rehearse --help", "backfill --help", "token --help"} {
		out, err := process(t, nil, strings.Fields(args)...).Output()
		if help := string(out); err != nil || !strings.Contains(help, "Example") || strings.Contains(help, "--stale-catalog") != (args == "--help") {
			t.Errorf("%s printed %v:\n%s", args, err, out)
		}
	}
}
