package migrate

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
)

var (
	gooseName = regexp.MustCompile(`(?i)^(\d+)(?:[_.-].*)?\.sql$`)
	// exactGooseName is what goose itself accepts.
	exactGooseName = regexp.MustCompile(`^0*[1-9]\d*_.*\.sql$`)
)

// goose's names are those of plain files, so only an annotation shows it.
func (r reader) goose(f folder) (*layout, error) {
	const form = "VERSION_title.sql"
	files := f.matching(gooseName)
	if !slices.ContainsFunc(files, r.hasGooseMarkup) {
		return nil, nil
	}
	l, err := r.numbered(Goose, f, files, form)
	if l != nil {
		l.noteMisnamed(exactGooseName, misnamedReason(Goose, form)+" (the version starts at 1, and letter case counts)")
	}
	return l, err
}

func (r reader) hasGooseMarkup(file versioned) bool {
	data, _ := fs.ReadFile(r.fsys, file.name) // errors come when it is read to be run
	text, _ := cleanText(file.name, data)
	m := markupOf(text, parse.Comments(text), Goose)
	return m != nil && m.tool == Goose
}

// followGoose joins and faults the statements by where goose cuts the file. goose
// reads no SQL: outside StatementBegin, a query ends with a line that ends in a semicolon.
func (s *script) followGoose() {
	s.part = s.up // goose reads both parts before it runs either
	if !s.hasUp {
		s.toolFails(0, `goose needs the line "-- +goose Up" above the first statement`)
		return
	}
	cuts := s.gooseCuts()
	for _, c := range s.comments {
		if cut, found := cuts.between(c.Offset, c.End()); found {
			s.toolFails(s.lines.at(cut), "goose cuts the comment at this line, which ends in a semicolon; start each line of it with --")
		}
	}
	s.followCuts(cuts, "+goose")
}

// cutList holds, in order, the offsets at which a tool ends a query.
type cutList []int

func (cuts cutList) between(start, end int) (offset int, found bool) {
	i, _ := slices.BinarySearch(cuts, start)
	if i < len(cuts) && cuts[i] < end {
		return cuts[i], true
	}
	return 0, false
}

// followCuts joins the statements that no cut divides, and faults those that one
// goes through. mark is the word that starts the tool's annotations.
func (s *script) followCuts(cuts cutList, mark string) {
	for _, part := range []*File{s.up, s.up.Down} {
		if part == nil {
			continue
		}
		s.part = part
		for i, stmt := range part.Statements {
			if cut, found := cuts.between(stmt.Offset, stmt.End()); found && !stmt.CopyIn {
				s.toolFails(stmt.Line, "%s cuts this statement at line %d, which ends in a semicolon; "+
					`put the lines "-- %s StatementBegin" and "-- %s StatementEnd" around it`, s.tool, s.lines.at(cut), mark, mark)
			}
			if i > 0 {
				_, apart := cuts.between(part.Statements[i-1].End(), stmt.Offset)
				part.Statements[i].Joined = !apart
			}
		}
	}
}

// gooseCuts returns the offset of each line end at which goose ends a query.
func (s *script) gooseCuts() (cuts cutList) {
	var query gooseQuery
	inBlock, parts, number, end := false, "", 0, 0
	for line := range strings.Lines(s.text) {
		number++
		end += len(line)
		line = strings.TrimSuffix(line, "\n")
		isComment := strings.HasPrefix(strings.TrimSpace(line), "--")
		ends := false
		if isComment && strings.Contains(line, "+goose") {
			command := strings.ToLower(strings.TrimSpace(strings.Replace(strings.ReplaceAll(line, "--", ""), "+goose", "", 1)))
			switch {
			case !strings.HasPrefix(line, "--"):
				s.toolFails(number, "goose refuses an annotation that is indented")
			case !annotation.MatchString(line):
				s.toolFails(number, `goose takes every comment that holds "+goose" for an annotation; reword this one`)
			}
			if command == "up" || command == "down" {
				s.checkFinished(query)
				query, parts = gooseQuery{}, parts+command
			}
			inBlock = command == "statementbegin" || inBlock && command != "statementend"
			ends = command == "statementend"
		} else if parts != "" {
			query.add(line, number, isComment)
			ends = !inBlock && endsInSemicolon(line)
		}
		if ends {
			cuts, query = append(cuts, end-strings.Count(s.text[end-1:end], "\n")), gooseQuery{}
		}
	}
	s.checkFinished(query)
	if parts != "up" && parts != "updown" {
		s.toolFails(0, `goose needs one line "-- +goose Up", with +goose in lower case, and at most one "-- +goose Down" below it`)
	}
	return cuts
}

// gooseQuery is what goose has gathered of a query.
type gooseQuery struct {
	// started is set by any line but an empty one or a comment, even by one of spaces.
	started bool
	// firstLine is the first line that is not blank, or 0.
	firstLine int
}

func (q *gooseQuery) add(line string, number int, isComment bool) {
	q.started = q.started || line != "" && !isComment
	if q.started && q.firstLine == 0 && strings.TrimSpace(line) != "" {
		q.firstLine = number
	}
}

func (s *script) checkFinished(query gooseQuery) {
	if query.firstLine != 0 {
		s.toolFails(query.firstLine, "goose takes the text from here on for an unfinished statement; "+
			"end it with a semicolon that is last on its line, or that a space divides from a -- comment")
	}
}

func endsInSemicolon(line string) bool {
	words := strings.Fields(line)
	if comment := slices.IndexFunc(words, func(w string) bool { return strings.HasPrefix(w, "--") }); comment >= 0 {
		words = words[:comment]
	}
	return len(words) > 0 && strings.HasSuffix(words[len(words)-1], ";")
}
