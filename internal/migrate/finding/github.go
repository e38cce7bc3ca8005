package finding

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// GitHub Actions reads a workflow command up to the line's end, and a property
// up to a comma or colon.
var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteGitHub prints an annotation of GitHub Actions for each finding. A build's
// log has many readers, so it gets nothing that may quote a row.
func WriteGitHub(w io.Writer, findings []Finding, notices []string, verdict string) error {
	var b strings.Builder
	for _, f := range findings {
		message, location := cmp.Or(f.Redacted, f.Message), ""
		switch {
		case f.File == "":
		case f.File != CommandFile && f.Line == 0:
			location = fmt.Sprintf("file=%s,", escapeProperty.Replace(filepath.ToSlash(f.File)))
		case f.File != CommandFile:
			location = fmt.Sprintf("file=%s,line=%d,", escapeProperty.Replace(filepath.ToSlash(f.File)), f.Line)
		case f.Line > 0:
			// A migrator's statement may be made of rows that it has read, and
			// some hints repeat the statement.
			message = fmt.Sprintf("statement %d: %s", f.Line, message)
			f.Hint, _, _ = strings.Cut(f.Hint, ":\n")
		}
		for _, statement := range f.Statements {
			message += "\n" + AbridgeSQL(statement)
		}
		fmt.Fprintf(&b, "::%s %stitle=%s::%s\n", f.Level, location, f.Code, escapeData.Replace(message+"\n"+f.Hint))
	}
	for _, notice := range notices {
		fmt.Fprintf(&b, "::notice::%s\n", escapeData.Replace(notice))
	}
	_, err := io.WriteString(w, b.String()+verdict+"\n")
	return err
}
