package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// layout is a folder's files, divided into those to run, in order, and the rest.
type layout struct {
	tool    Tool
	run     []string
	skipped []Skipped
}

func (l *layout) skip(name, reason string) { l.skipped = append(l.skipped, Skipped{name, reason}) }

// folder lists a directory without its hidden entries, in natural order.
type folder struct {
	name        string
	files, dirs []string
}

func (r reader) list(dir string) (folder, error) {
	entries, err := fs.ReadDir(r.fsys, dir)
	if err != nil {
		return folder{}, r.fault(dir, err)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return compareNames(a.Name(), b.Name()) })
	f := folder{name: dir}
	for _, e := range entries {
		switch name := path.Join(dir, e.Name()); {
		case strings.HasPrefix(e.Name(), "."):
		case e.IsDir():
			f.dirs = append(f.dirs, name)
		default:
			f.files = append(f.files, name)
		}
	}
	return f, nil
}

// find returns the path whose last element is base, in any letter case, or "".
func find(paths []string, base string) string {
	for _, p := range paths {
		if strings.EqualFold(path.Base(p), base) {
			return p
		}
	}
	return ""
}

func isSQL(name string) bool { return strings.EqualFold(path.Ext(name), ".sql") }

// layoutOf tries the tools from the one with the surest signs. A tool that does
// not know the folder for its own returns nil.
func (r reader) layoutOf(dir string) (*layout, error) {
	f, err := r.list(dir)
	if err != nil {
		return nil, err
	}
	var l *layout
	for _, try := range []func(folder) (*layout, error){r.drizzle, r.prisma, r.flyway, r.golangMigrate, r.goose, r.plain} {
		if l, err = try(f); err != nil {
			return nil, err
		}
		if l != nil {
			break
		}
	}
	if len(l.run) == 0 && len(l.skipped) > 0 {
		first := l.skipped[0]
		return nil, r.fault(dir, fmt.Errorf("the folder holds nothing to run; %s is %s", r.shown(first.Path), first.Reason))
	}
	return l, nil
}

// skipOthers names each file and subfolder that the layout has not placed.
func (l *layout) skipOthers(f folder, sqlReason string) {
	placed := map[string]bool{}
	for _, name := range l.run {
		placed[name], placed[path.Dir(name)] = true, true
	}
	for _, s := range l.skipped {
		placed[s.Path] = true
	}
	for _, name := range f.files {
		switch {
		case placed[name]:
		case isSQL(name):
			l.skip(name, sqlReason)
		case codeMigration.MatchString(path.Base(name)):
			l.skip(name, "a migration in code, which only its own tool can run")
		default:
			l.skip(name, "not a .sql file")
		}
	}
	for _, name := range f.dirs {
		if !placed[name] {
			l.skip(name, "a subfolder")
		}
	}
}

var (
	codeMigration = regexp.MustCompile(`(?i)^v?\d.*\.(go|java|kt|js|ts|py|rb)$`)
	gooseName     = regexp.MustCompile(`^(\d+)[_.-]`)
	gooseUp       = regexp.MustCompile(`(?im)^\W*--\s*\+goose\s+up\b`)
	upMigration   = regexp.MustCompile(`(?i)^(\d+)(_.*)?\.up\.sql$`)
	downMigration = regexp.MustCompile(`(?i)(^|\.)down\.sql$`)
)

func (l *layout) skipDown(name string) bool {
	down := downMigration.MatchString(path.Base(name))
	if down {
		l.skip(name, "a down migration")
	}
	return down
}

func (r reader) plain(f folder) (*layout, error) {
	l := &layout{tool: Plain}
	for _, name := range f.files {
		if isSQL(name) && !l.skipDown(name) {
			l.run = append(l.run, name)
		}
	}
	l.skipOthers(f, "")
	return l, nil
}

// goose's names are those of plain files, so only an annotation shows it.
func (r reader) goose(f folder) (*layout, error) {
	var numbered []versioned
	annotated := false
	for _, name := range f.files {
		if m := gooseName.FindStringSubmatch(path.Base(name)); m != nil && isSQL(name) {
			numbered = append(numbered, versioned{name, m[1]})
			if !annotated {
				data, _ := fs.ReadFile(r.fsys, name) // the error comes when it is read to be run
				annotated = gooseUp.Match(data)
			}
		}
	}
	if !annotated {
		return nil, nil
	}
	run, err := r.inVersionOrder(numbered)
	l := &layout{tool: Goose, run: run}
	l.skipOthers(f, "not named VERSION_title.sql, as goose requires")
	return l, err
}

func (r reader) golangMigrate(f folder) (*layout, error) {
	l := &layout{tool: GolangMigrate}
	var ups []versioned
	for _, name := range f.files {
		if m := upMigration.FindStringSubmatch(path.Base(name)); m != nil {
			ups = append(ups, versioned{name, m[1]})
		} else {
			l.skipDown(name)
		}
	}
	if len(ups) == 0 {
		return nil, nil
	}
	var err error
	l.run, err = r.inVersionOrder(ups)
	l.skipOthers(f, "not named VERSION_title.up.sql, as golang-migrate requires")
	return l, err
}

// prisma takes a folder for each migration, in Prisma's order: that of the bytes.
func (r reader) prisma(f folder) (*layout, error) {
	l := &layout{tool: Prisma}
	for _, dir := range slices.Sorted(slices.Values(f.dirs)) {
		sub, err := r.list(dir)
		if err != nil {
			return nil, err
		}
		if name := find(sub.files, "migration.sql"); name != "" {
			l.run = append(l.run, name)
			f.files, f.dirs = append(f.files, sub.files...), append(f.dirs, sub.dirs...)
		}
	}
	if len(l.run) == 0 {
		return nil, nil
	}
	l.skipOthers(f, "not the migration.sql of a subfolder, as Prisma requires")
	return l, nil
}

func (r reader) drizzle(f folder) (*layout, error) {
	name := path.Join(f.name, "meta", "_journal.json")
	if _, err := fs.Stat(r.fsys, name); err != nil {
		return nil, nil
	}
	tags, err := r.journalTags(name)
	if err != nil {
		return nil, r.fault(name, fmt.Errorf("cannot read Drizzle's journal: %w", err))
	}
	l := &layout{tool: Drizzle}
	for _, tag := range tags {
		file := find(f.files, tag+".sql")
		if file == "" {
			return nil, r.fault(name, fmt.Errorf("the journal lists %s.sql, which is missing", tag))
		}
		l.run = append(l.run, file)
	}
	f.dirs = slices.DeleteFunc(slices.Clone(f.dirs), func(dir string) bool { return dir == path.Dir(name) })
	l.skipOthers(f, "not in Drizzle's journal")
	return l, nil
}

func (r reader) journalTags(name string) ([]string, error) {
	data, err := fs.ReadFile(r.fsys, name)
	if err != nil {
		return nil, err
	}
	text, err := cleanText(name, data)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	var journal struct{ Entries []struct{ Tag string } }
	err = json.Unmarshal([]byte(text), &journal)
	var tags []string
	for _, e := range journal.Entries {
		tags = append(tags, e.Tag)
	}
	return tags, err
}
