package main

import (
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
	"github.com/dsql-local/dsql-local/internal/migrate/testrun"
)

var completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

// addCompletion adds the command that prints the shells' scripts, and completes
// each flag's value by its choices, or else by the placeholder in its help.
func addCompletion(root *cobra.Command) {
	choices := map[string][]string{
		"auth":            {"none", "token"},
		"log-level":       {"debug", "info", "warn", "error"},
		"format":          slices.Sorted(maps.Keys(reportWriters)),
		"tool":            migrate.ToolNames(),
		"transaction":     words(rehearse.Statement, rehearse.File),
		"runner-waits":    words(rehearse.Statement, rehearse.File, rehearse.Never),
		"unknown-outcome": {deploy.Rerun, deploy.Skip},
	}
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		choices["allow"] = words(rehearse.Codes()...)
		if cmd.Name() == "run" {
			choices["allow"] = words(testrun.Codes()...)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			complete := cobra.FixedCompletions(choices[flag.Name], cobra.ShellCompDirectiveNoFileComp)
			switch placeholder, _ := pflag.UnquoteUsage(flag); placeholder {
			case "FILE", "PATH":
				complete = completeFiles
			case "DIR":
				complete = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
			}
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name, complete))
		})
	}
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	scripts, _, _ := root.Find([]string{"completion"})
	scripts.Short = "print the completion script for bash, zsh, fish or powershell"
	scripts.Example = "  source <(dsql-local completion bash)"
	scripts.RunE = func(cmd *cobra.Command, _ []string) error { return usageError(cmd, errors.New("name a shell")) }
	powershell, _, _ := scripts.Find([]string{"powershell"})
	powershell.Aliases = []string{"pwsh"}
}

func words[T ~string](values ...T) (all []string) {
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}
