package migrate

import (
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
	// down holds the down file of each file that has one.
	down map[string]string
	// misnamed says of some files in run why the tool itself would pass them
	// over. A fixture is loaded with them, and a rehearsal is run without.
	misnamed map[string]string
}

func newLayout(tool Tool) *layout {
	return &layout{tool: tool, down: map[string]string{}, misnamed: map[string]string{}}
}

func (l *layout) skip(name, reason string) {
	l.skipped = append(l.skipped, Skipped{Path: name, Reason: reason})
}

func (l *layout) skipDown(name, reason string) {
	l.skipped = append(l.skipped, Skipped{Path: name, Reason: reason, Down: true})
}

// suspect skips a file that looks as if it was meant to run.
func (l *layout) suspect(name, reason string) {
	l.skipped = append(l.skipped, Skipped{Path: name, Reason: reason, Suspect: true})
}

// noteMisnamed takes the pattern of the names that the tool itself accepts.
func (l *layout) noteMisnamed(exact *regexp.Regexp, reason string) {
	for _, name := range l.run {
		if !exact.MatchString(path.Base(name)) {
			l.misnamed[name] = reason
		}
	}
}

func (l *layout) skipMisnamed() {
	l.run = slices.DeleteFunc(l.run, func(name string) bool {
		reason, misnamed := l.misnamed[name]
		if misnamed {
			l.suspect(name, reason)
		}
		return misnamed
	})
}

func (l *layout) pairByVersion(ups, downs []versioned) {
	slices.SortFunc(downs, compareVersions)
	for _, up := range ups {
		if i, found := slices.BinarySearchFunc(downs, up, compareVersions); found {
			l.down[up.name] = downs[i].name
		}
	}
}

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

// layoutOf tries the tool that the user has named, and then the others, from the
// one with the surest signs. A tool that does not know the folder returns nil.
func (r reader) layoutOf(dir string) (*layout, error) {
	f, err := r.list(dir)
	if err != nil {
		return nil, err
	}
	type recognizer struct {
		tool Tool
		try  func(folder) (*layout, error)
	}
	order := []recognizer{
		{Drizzle, r.drizzle}, {Prisma, r.subfolders}, {Flyway, r.flyway}, {Sqlx, r.sqlx},
		{GolangMigrate, r.golangMigrate}, {Goose, r.goose},
	}
	if i := slices.IndexFunc(order, func(c recognizer) bool { return c.tool == r.tool }); i > 0 {
		order[0], order[i] = order[i], order[0]
	}
	for _, c := range order {
		if l, err := c.try(f); l != nil || err != nil {
			return l, err
		}
	}
	return plain(f), nil
}

// layoutOfFile tells the tool of a lone file by its name.
func (r reader) layoutOfFile(name string) *layout {
	l := newLayout(Plain)
	l.run = []string{name}
	switch base := path.Base(name); {
	case r.asksForNoTransaction(name):
		l.tool = Sqlx
	case isFlywayName(name):
		l.tool = Flyway
	case upMigration.MatchString(base) && isSQL(name):
		l.tool = GolangMigrate
	case base == subfolderMigration && versionPrefix.MatchString(r.nameOf(name)):
		l.tool = r.subfolderTool(path.Dir(name))
	}
	return l
}

var (
	codeMigration     = regexp.MustCompile(`(?i)^v?\d.*\.(go|java|kt|[cm]?js|ts|py|rb)$`)
	otherSQLMigration = regexp.MustCompile(`(?i)^v?\d.*\.(psql|pgsql|ddl|sql\.txt)$`)
	// downMigration matches the names of golang-migrate, sqlx and Postgrator, and
	// captures the up file's name around the word that differs.
	downMigration = regexp.MustCompile(`(?i)^(|.*\.)down(\.\w*sql)$|^(\d+\.)undo(\..*)$`)
)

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
		switch base := path.Base(name); {
		case placed[name]:
		case downMigration.MatchString(base):
			l.skipDown(name, "a down migration")
		case isSQL(name):
			l.suspect(name, sqlReason)
		case codeMigration.MatchString(base) && !strings.HasSuffix(base, "_test.go"):
			l.skipped = append(l.skipped, Skipped{Path: name, Reason: "a migration in code, which only its own tool can run", Suspect: true, Code: true})
		case otherSQLMigration.MatchString(base):
			l.suspect(name, "not a .sql file")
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

// downOfPair matches a name that is a down file's only beside its up file, as
// db-migrate's are: add_drop_down.sql may well be a migration. rollbackName is yoyo's.
var (
	downOfPair   = regexp.MustCompile(`(?i)^(.*[-_])down(\.sql)$`)
	rollbackName = regexp.MustCompile(`(?i)^(.*)\.rollback(\.sql)$`)
)

// undoneBy returns the file of the folder whose down file a name is, by one of those two patterns, or "".
func (f folder) undoneBy(name string) string {
	if m := downOfPair.FindStringSubmatch(path.Base(name)); m != nil {
		return find(f.files, m[1]+"up"+m[2])
	}
	if m := rollbackName.FindStringSubmatch(path.Base(name)); m != nil {
		return find(f.files, m[1]+m[2])
	}
	return ""
}

var postgratorName = regexp.MustCompile(`^\d+\.do\.`)

// plain also lays out Postgrator's files, whose order is the same.
func plain(f folder) *layout {
	l := newLayout(Plain)
	for _, name := range f.files {
		m := downMigration.FindStringSubmatch(path.Base(name))
		switch up := f.undoneBy(name); {
		case !isSQL(name):
		case up != "":
			l.down[up] = name
			l.skipDown(name, "a down migration")
		case m == nil:
			l.run = append(l.run, name)
		case m[3] != "":
			l.down[path.Join(f.name, m[3]+"do"+m[4])] = name
		default:
			l.down[path.Join(f.name, m[1]+"up"+m[2])] = name
			l.down[path.Join(f.name, m[1]+m[2][1:])] = name
		}
	}
	l.skipOthers(f, "")
	if len(l.run) > 0 && !slices.ContainsFunc(l.run, func(name string) bool { return !postgratorName.MatchString(path.Base(name)) }) {
		l.tool = Postgrator
	}
	return l
}
