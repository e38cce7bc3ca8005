package migrate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// markup is the language of a tool's comments, its marks.
type markup struct {
	// tool is Plain for those of which we know only the down parts.
	tool Tool
	// sign matches a comment that shows that a file is written in this markup.
	sign *regexp.Regexp
	// mark matches a line, without the spaces around it, that is passed to obey.
	mark *regexp.Regexp
	obey func(s *script, match []string, line int) error
	// plainOnly is set where the sign could be an ordinary comment in the files
	// of another tool.
	plainOnly bool
	// leads is set where the sign counts only above the first statement.
	leads bool
}

var (
	// annotation matches the marks of goose, sql-migrate and dbmate.
	annotation = regexp.MustCompile(`(?i)^--\s*(?:\+goose\b|\+migrate\b|migrate:(up|down)\b)(.*)`)
	// ternMark matches the line above tern's down part, and the one by which a part opts out of its transaction.
	ternMark = regexp.MustCompile(`(?i)^---- (?:create above / drop below|tern: (disable-tx)) ----`)
	// dividerMark matches the line above the down part for MyBatis and dbdeploy.
	dividerMark = regexp.MustCompile(`(?i)^--\s*//\s*@undo\b`)
	// sectionMark matches the marks of rambler and of Play's evolutions.
	sectionMark = regexp.MustCompile(`(?i)^(?:#\s*)?--[\s-]*(?:rambler\s+|!)(up|down)s?$`)
	// headingMark matches the marks of node-pg-migrate.
	headingMark = regexp.MustCompile(`(?i)^--[\s-]*(up|down)\s+migration[\s:-]*$`)
	// Below a clear Up heading, any words may follow those of Down, as they may for that tool.
	upHeading    = regexp.MustCompile(`(?i)^--[\s-]*up\s+migration[\s:-]*$`)
	looseHeading = regexp.MustCompile(`(?i)^--[\s-]*(up|down)\s+migration\b`)
	// bareHeading matches the marks of many small runners: the one word, however it is framed.
	bareHeading   = regexp.MustCompile(`(?i)^--[\s=#*@+-]*(up|down)[\s=#*:-]*$`)
	bareUpHeading = regexp.MustCompile(`(?i)^--[\s=#*@+-]*up[\s=#*:-]*$`)
)

var markups = []*markup{
	{tool: Goose, sign: regexp.MustCompile(`(?i)^--\s*\+goose\b`), mark: annotation, obey: (*script).obeyAnnotation},
	{tool: SQLMigrate, sign: regexp.MustCompile(`(?i)^--\s*\+migrate\b`), mark: annotation, obey: (*script).obeyAnnotation},
	{tool: Dbmate, sign: annotation, mark: annotation, obey: (*script).obeyAnnotation},
	{tool: Liquibase, sign: liquibaseHeader, mark: liquibaseMark, obey: (*script).obeyLiquibase},
	// Neither tern nor node-pg-migrate can run on DSQL as it comes, so their down parts do not show the runner.
	{tool: Tern, sign: regexp.MustCompile(`(?i)^---- tern: disable-tx ----`), mark: ternMark, obey: (*script).obeyTern, plainOnly: true},
	{tool: Plain, sign: ternMark, mark: ternMark, obey: (*script).obeyTern, plainOnly: true},
	{tool: Plain, sign: dividerMark, mark: dividerMark, obey: (*script).obeyDivider, plainOnly: true},
	{tool: Plain, sign: sectionMark, mark: sectionMark, obey: (*script).obeyAnnotation, plainOnly: true},
	{tool: Plain, sign: upHeading, mark: looseHeading, obey: (*script).obeyHeading, plainOnly: true},
	{tool: Plain, sign: headingMark, mark: headingMark, obey: (*script).obeyHeading, plainOnly: true},
	{tool: Plain, sign: bareUpHeading, mark: bareHeading, obey: (*script).obeyAnnotation, plainOnly: true, leads: true},
}

// markupOf returns the markup of a text with these comments, or nil.
func markupOf(text string, comments []parse.Token, layout Tool) *markup {
	for _, m := range markups {
		if m.plainOnly && layout != Plain {
			continue
		}
		i := slices.IndexFunc(comments, func(c parse.Token) bool { return m.sign.MatchString(c.Text) })
		if i >= 0 && (!m.leads || len(parse.Tokens(text[:comments[i].Offset])) == 0) {
			return m
		}
	}
	return nil
}

func (s *script) obeyAnnotation(match []string, line int) error {
	switch command := strings.ToLower(strings.Join(strings.Fields(strings.Join(match[1:], " ")), " ")); command {
	case "up", "up transaction:true":
		return s.startUp()
	case "up notransaction", "up transaction:false":
		s.up.NoTransaction = true
		return s.startUp()
	case "down", "down transaction:true":
		return s.startDown()
	case "down notransaction", "down transaction:false":
		err := s.startDown()
		s.part.NoTransaction = true
		return err
	case "no transaction":
		s.up.NoTransaction = true
	case "statementbegin":
		err := s.checkClosed()
		s.block = line
		return err
	case "statementend":
		if s.block == 0 {
			return s.fault(line, "StatementEnd has no StatementBegin")
		}
		s.block = 0
	case "envsub on":
		if s.part == s.up {
			return s.fault(line, "dsql-local does not substitute environment variables (ENVSUB); run goose itself against the server")
		}
	case "envsub off":
	default:
		return s.fault(line, "unknown annotation %q", command)
	}
	return nil
}

func (s *script) obeyTern(match []string, line int) error {
	if optsOut := match[1] != ""; optsOut {
		s.part.NoTransaction = true
		return nil
	}
	return s.obeyDivider(match, line)
}

func (s *script) obeyDivider([]string, int) error {
	s.marked, s.hasUp = true, true
	return s.startDown()
}

// obeyHeading needs no Up before a Down. But a file that starts with Down and
// has no Up is a down file, which the user must have named in order to run it.
func (s *script) obeyHeading(match []string, _ int) error {
	s.marked, s.hasUp = true, true
	switch {
	case strings.EqualFold(match[1], "up"):
		return s.startUp()
	case len(s.up.Statements) > 0 || s.markup.sign == upHeading:
		return s.startDown()
	}
	return nil
}

func (s *script) startUp() error {
	s.hasUp = true
	return s.startPart(s.up)
}

func (s *script) startDown() error {
	if s.up.Down == nil {
		s.up.Down = &File{Path: s.up.Path, Name: s.up.Name}
	}
	if err := s.checkNoStepFollows(s.lines.offset); err != nil {
		return err
	}
	return s.startPart(s.up.Down)
}

func (s *script) startPart(part *File) error {
	if !s.marked && len(s.up.Statements) > 0 {
		return s.fault(s.up.Statements[0].Line, "this statement stands before the Up annotation")
	}
	s.part, s.marked = part, true
	return s.checkClosed()
}

func (s *script) checkClosed() error {
	if s.block != 0 {
		return s.fault(s.block, "StatementBegin has no StatementEnd")
	}
	return nil
}
