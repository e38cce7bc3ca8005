package migrate

import (
	"regexp"
	"slices"
	"strings"
)

var (
	liquibaseHeader = regexp.MustCompile(`(?i)^--\s*liquibase\s+formatted\b`)
	liquibaseMark   = regexp.MustCompile(`(?i)^--\s*(?:(changeset)\s+((?:"[^"]*"|[^\s:]+):\s*(?:"[^"]*"|\S+))|(rollback)\s|(ignoreLines):)(.*)`)
	changesetOption = regexp.MustCompile(`(\w+):\s*("[^"]*"|\S+)`)
	// noRollback matches the words that stand in the place of a rollback's SQL.
	noRollback = regexp.MustCompile(`(?i)^\s*(empty|not required|changeset(id|author|path):.*)\s*;?$`)
)

// changesetSeparator stands between a file's name and a changeset's, as in Liquibase's log.
const changesetSeparator = "::"

// changeset is what the marks have said of the changeset being read.
type changeset struct {
	id, skipReason string
	// start is the offset of its mark.
	start int
	// unsplit is set if a semicolon does not end a query.
	unsplit bool
	// rollback holds the lines of the --rollback marks from rollbackLine on, with
	// empty ones for the lines between them.
	rollback     []string
	rollbackLine int
}

func (s *script) obeyLiquibase(match []string, line int) error {
	switch rest := match[5]; {
	case match[1] != "":
		return s.startChangeset(match[2], rest)
	case match[4] != "":
		return s.fault(line, "dsql-local does not follow ignoreLines; make the lines a comment, or run Liquibase itself against the server")
	case !noRollback.MatchString(rest):
		c := &s.changeset
		if c.rollback == nil {
			c.rollbackLine = line
		}
		c.rollback = append(c.rollback, make([]string, line-c.rollbackLine-len(c.rollback))...)
		c.rollback = append(c.rollback, rest)
	}
	return nil
}

func (s *script) startChangeset(id, options string) error {
	start := s.lines.offset
	if s.changeset.id != "" {
		if err := s.endMigration(start); err != nil {
			return err
		}
	} else if len(s.up.Statements) > 0 {
		return s.fault(s.up.Statements[0].Line, "this statement stands before the first --changeset")
	}
	file, _, _ := strings.Cut(s.up.Name, changesetSeparator)
	s.up = &File{Path: s.up.Path, Name: file + changesetSeparator + id, HasCRLF: s.up.HasCRLF}
	s.part, s.changeset, s.separator = s.up, changeset{id: id, start: start}, nil
	for _, m := range changesetOption.FindAllStringSubmatch(options, -1) {
		s.setChangesetOption(strings.ToLower(m[1]), strings.ToLower(strings.Trim(m[2], `"`)))
	}
	return nil
}

func (s *script) setChangesetOption(name, value string) {
	switch {
	case name == "runintransaction":
		s.up.NoTransaction = value == "false"
	case name == "splitstatements" && value == "false":
		s.changeset.unsplit = true
	case name == "enddelimiter" && value != ";" && value != "":
		s.changeset.unsplit = true
		s.separator = regexp.MustCompile(`(?im)` + regexp.QuoteMeta(strings.TrimPrefix(value, `\n`)) + `[ \t]*$`)
	case name == "ignore" && value == "true":
		s.changeset.skipReason = "turned off by ignore:true"
	case name == "dbms" && !includesPostgreSQL(strings.Split(value, ",")):
		s.changeset.skipReason = "meant for another database: " + value
	}
}

// includesPostgreSQL reads a list of databases, in which ! excludes one.
func includesPostgreSQL(list []string) bool {
	if slices.Contains(list, "!postgresql") {
		return false
	}
	onlyExcludes := !slices.ContainsFunc(list, func(name string) bool { return !strings.HasPrefix(name, "!") })
	return onlyExcludes || slices.Contains(list, "postgresql") || slices.Contains(list, "all")
}

// endChangeset makes the changeset's rollback, if it has one, its down part.
func (s *script) endChangeset() {
	if s.changeset.rollback == nil {
		return
	}
	text, file := strings.Join(s.changeset.rollback, "\n"), &File{Path: s.up.Path, Name: s.up.Name}
	down := &script{text: text, lines: lineCounter{text: text, breaks: s.changeset.rollbackLine - 1}, up: file, part: file}
	if fault := down.addStatements(0, len(down.text)); fault != nil {
		file.Faults = append(file.Faults, fault)
	}
	file.Text, s.up.Down = text, file
}
