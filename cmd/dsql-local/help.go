package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

const headingKey = "heading"

// addGroup defines flags that the help lists under a heading of their own.
func addGroup(cmd *cobra.Command, heading string, define func(*pflag.FlagSet)) {
	group := &pflag.FlagSet{}
	define(group)
	group.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations = map[string][]string{headingKey: {heading}}
		cmd.Flags().AddFlag(flag)
	})
}

// printHelp must not give way to Cobra's templates. Linking text/template's executor
// makes the linker keep every exported method, which costs megabytes of memory.
func printHelp(cmd *cobra.Command, _ []string) {
	var text string
	if cmd.HasExample() {
		text = "Examples:\n" + cmd.Example + "\n\n"
	}
	text += fmt.Sprintf("Usage:\n  %s\n\n%s\n", cmd.UseLine(), strings.TrimSpace(cmd.Long))
	if cmd.HasAvailableSubCommands() {
		text += "\nCommands:\n"
	}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			text += fmt.Sprintf("  %-*s  %s\n", sub.NamePadding(), sub.Name(), sub.Short)
		}
	}
	var headings []string
	groups := map[string]*pflag.FlagSet{}
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		heading := append(flag.Annotations[headingKey], "Flags")[0]
		if groups[heading] == nil {
			headings, groups[heading] = append(headings, heading), &pflag.FlagSet{}
		}
		groups[heading].AddFlag(flag)
	})
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0, which wraps nothing, without a terminal
	for _, heading := range headings {
		text += "\n" + heading + ":\n" + groups[heading].FlagUsagesWrapped(width)
	}
	fmt.Print(text)
}

// usageError points to the help. It leaves out the value of a mistyped flag, such
// as -password=VALUE.
func usageError(cmd *cobra.Command, err error) error {
	message := err.Error()
	if errors.As(err, new(*pflag.NotExistError)) || errors.As(err, new(*pflag.InvalidSyntaxError)) {
		message, _, _ = strings.Cut(message, "=")
	}
	return fmt.Errorf("%s; see%s --help", message, strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()))
}
