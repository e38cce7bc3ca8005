package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// variables maps a flag's name to the environment variable that stands in for it.
type variables map[string]string

// add gives a flag its variable, and says so in the help.
func (v variables) add(flag *pflag.Flag) {
	v[flag.Name] = "DSQL_LOCAL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	flag.Usage += " [$" + v[flag.Name] + "]"
}

var flagInMessage = regexp.MustCompile(`--[a-z-]+`)

// run fills the flags that were not given from their variables, and calls action.
// An error about a flag so filled names the variable.
func (v variables) run(flags *pflag.FlagSet, action func() error) error {
	used := variables{}
	for name, variable := range v {
		flag, value := flags.Lookup(name), os.Getenv(variable)
		if flag.Changed || value == "" {
			continue
		}
		values := []string{value}
		if flag.Value.Type() == "stringArray" { // paths
			values = filepath.SplitList(value)
		}
		for _, value := range values {
			if err := flags.Set(name, value); err != nil {
				return blame(variable, err)
			}
		}
		used["--"+name] = variable
	}
	err := action()
	if err != nil {
		if variable, ok := used[flagInMessage.FindString(err.Error())]; ok {
			return blame(variable, err)
		}
	}
	return err
}

// blame puts the flag or variable that caused an error before it.
func blame(source string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}
