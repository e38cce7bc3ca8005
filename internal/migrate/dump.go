package migrate

import (
	"slices"
	"strings"
)

// dumpHeaders are the comments that start a dump. It ends with the same comment
// and the word "complete".
var dumpHeaders = []string{"-- PostgreSQL database dump", DumpHeader}

// DumpHeader is the first line of what the dump command writes.
const DumpHeader = "-- dsql-local dump"

// InvalidIndexesHeading is the comment above the last part of what the dump command writes.
const InvalidIndexesHeading = "-- The indexes below were invalid."

// KeepInvalidIndexes makes [Load] fail the build of each index that a dump records as
// invalid, even if its rows have since been mended.
func (s *Source) KeepInvalidIndexes() {
	for _, f := range s.Files {
		isBelow, gap := false, 0
		for i, stmt := range f.Statements {
			isBelow = isBelow || f.Dump && strings.Contains(f.Text[gap:stmt.Offset], "\n"+InvalidIndexesHeading+"\n")
			f.Statements[i].failsBuild, gap = isBelow && stmt.Kind == "CREATE INDEX", stmt.End()
		}
	}
}

// checkDump refuses a dump that lacks its end. A tool's migration may well have
// been edited out of a dump, and is whole as it stands.
func (s *script) checkDump() error {
	missing := ""
	for _, c := range s.comments {
		switch text := strings.TrimSpace(c.Text); {
		case slices.Contains(dumpHeaders, text) && missing == "":
			s.up.Dump, missing = true, text+" complete"
		case text == missing:
			missing = ""
		}
	}
	if missing == "" || !s.tool.readsPsql() || s.markup != nil {
		return nil
	}
	return s.fault(0, "the dump is cut short: it lacks the closing line %q; dump it again, or if you have shortened it on purpose, add that line", missing)
}

// hasDumpPreamble recognises the output of pg_dump whose comments have been stripped.
func (f File) hasDumpPreamble() bool {
	return slices.ContainsFunc(f.Statements, func(s Statement) bool { return s.Text == "SELECT pg_catalog.set_config('search_path', '', false)" })
}
