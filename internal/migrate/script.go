package migrate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// script is a file while it is being read.
type script struct {
	text     string
	lines    lineCounter
	comments []parse.Token
	tool     Tool
	markup   *markup
	// exact asks for the faults that only the tool would trip over.
	exact bool

	// up is the migration being read, and part is either that or its Down.
	up, part *File
	// marked is set once a mark has started an up or down part, and hasUp once an up part.
	marked, hasUp bool
	// block is the line of an open StatementBegin, or 0.
	block int
	// separator, if set, ends a statement wherever it stands.
	separator *regexp.Regexp
	// gap is where the text after the last statement starts.
	gap       int
	changeset changeset

	files   []File
	skipped []Skipped
}

// newScript finds the markup of a file in a folder of the given layout.
func newScript(file File, text string, layout Tool) *script {
	s := &script{text: text, lines: lineCounter{text: text}, comments: parse.Comments(text), tool: layout, up: &file, part: &file}
	s.markup = markupOf(text, s.comments, layout)
	if s.markup != nil && layout == Plain {
		s.tool = s.markup.tool
	}
	if layout == Drizzle || slices.ContainsFunc(s.comments, func(c parse.Token) bool { return strings.HasPrefix(c.Text, breakpoint.String()) }) {
		s.separator = breakpoint
		if s.tool == Plain {
			s.tool = Drizzle
		}
	}
	return s
}

// read fills in s.files.
func (s *script) read() error {
	rest, err := s.followMarks()
	if err != nil {
		return err
	}
	if err := s.addStretch(rest, len(s.text)); err != nil {
		return err
	}
	return s.finish()
}

// followMarks reads up to the last mark, and returns where the rest starts. Like
// the tools, it takes a line for a mark wherever it stands, in a file that has marks at all.
func (s *script) followMarks() (rest int, err error) {
	if s.markup == nil {
		return 0, nil
	}
	end := 0
	for line := range strings.Lines(s.text) {
		start := end
		end += len(line)
		m := s.markup.mark.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil {
			continue
		}
		if err := s.addStretch(rest, start); err != nil {
			return 0, err
		}
		if err := s.markup.obey(s, m, s.lines.at(start)); err != nil {
			return 0, err
		}
		rest = end
	}
	return rest, nil
}

func (s *script) finish() error {
	if s.marked && !s.hasUp {
		return s.fault(0, "the file has a Down annotation but no Up")
	}
	if err := s.checkClosed(); err != nil {
		return err
	}
	if err := s.checkNoStepFollows(len(s.text)); err != nil {
		return err
	}
	if err := s.checkDump(); err != nil {
		return err
	}
	if s.exact && s.tool == Goose {
		s.followGoose()
	}
	if s.exact && s.tool == SQLMigrate {
		s.followSQLMigrate()
	}
	return s.endMigration(len(s.text))
}

// endMigration adds the migration that ends at an offset to s.files.
func (s *script) endMigration(end int) error {
	up := s.up
	if s.tool == DSQLLocal {
		up.Checksum = checksum(s.text[s.changeset.start:end])
	}
	s.endChangeset()
	up.Tool, up.Text = s.tool, s.text
	if down := up.Down; down != nil {
		down.Tool, down.Text = s.tool, cmp.Or(down.Text, s.text)
		down.NoTransaction = down.NoTransaction || up.NoTransaction && s.tool != Plain && !habits[s.tool].optsOutByPart
	}
	if s.changeset.skipReason != "" {
		s.skipped = append(s.skipped, Skipped{Path: up.Path + changesetSeparator + s.changeset.id, Reason: s.changeset.skipReason})
		return nil
	}
	s.files = append(s.files, *up)
	return up.checkStepsStandAlone()
}

func (s *script) fault(line int, format string, args ...any) *Error {
	return &Error{s.up.Path, line, fmt.Errorf(format, args...)}
}

// toolFails notes a fault of the current part that only the tool would trip over.
func (s *script) toolFails(line int, format string, args ...any) {
	if s.exact {
		s.part.Faults = append(s.part.Faults, s.fault(line, format, args...))
	}
}

// addStretch takes the statements of the text between two marks. What is wrong
// with a down part is no reason to refuse the way up.
func (s *script) addStretch(start, end int) error {
	var separators [][]int
	if s.separator != nil {
		separators = s.separator.FindAllStringIndex(s.text[start:end], -1)
	}
	from := start
	for _, bounds := range append(separators, []int{end - start, end - start}) {
		fault := s.addStatements(from, start+bounds[0])
		if fault != nil && s.part == s.up {
			return fault
		}
		if fault != nil {
			s.part.Faults, s.gap = append(s.part.Faults, fault), end
			return nil
		}
		from = start + bounds[1]
	}
	return nil
}

func (s *script) addStatements(start, end int) *Error {
	outlines, err := parse.Outlines(s.text[start:end])
	joined := false
	for _, o := range outlines {
		o.Offset += start
		stmt := Statement{Outline: o, File: s.up.Path, Line: s.lines.at(o.Offset), Joined: joined}
		if o.CopyIn {
			stmt.DataOffset += start
			stmt.DataLine = s.lines.at(stmt.DataOffset)
		}
		if fault := s.add(stmt); fault != nil {
			return fault
		}
		// These marks only keep a tool from cutting a statement, which our runner never does.
		joined = (s.block != 0 || s.changeset.unsplit) && s.tool != DSQLLocal
	}
	if err != nil {
		e := pgerr.From(err)
		return s.fault(s.lines.at(start+e.Offset-1), "%s", e.Message)
	}
	return nil
}

func (s *script) add(stmt Statement) *Error {
	if strings.HasPrefix(stmt.Kind, `\`) {
		return s.addMetaCommand(stmt)
	}
	if stmt.CopyIn && !s.tool.readsPsql() && s.tool != Flyway {
		s.toolFails(stmt.Line, "%s cannot send the rows of COPY FROM stdin; write them as INSERT", s.tool)
	}
	if fault := s.addDirectives(&stmt); fault != nil {
		return fault
	}
	s.part.Statements, s.gap = append(s.part.Statements, stmt), stmt.End()
	return nil
}
