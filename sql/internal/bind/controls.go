package bind

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
)

// controlsHint helps with a wrong call into the schema emulator, which no catalog
// lists. It gives the control's arguments, or all names if there is no such control.
func controlsHint(r *fn.Registry, name string) string {
	var names []string
	for f := range r.Controls() {
		if f.Name == name {
			args := make([]string, len(f.Args))
			for i, t := range f.Args {
				args[i] = t.SQLName
				if i < len(f.ArgNames) {
					args[i] = f.ArgNames[i] + " " + args[i]
				}
			}
			return "Its form is " + catalog.EmulatorName + "." + name + "(" + strings.Join(args, ", ") + ")."
		}
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return "The schema has " + strings.Join(slices.Compact(names), ", ") + "."
}
