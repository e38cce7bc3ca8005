package migrate

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// upMigration matches golang-migrate's names, which may have any extension.
var (
	upMigration     = regexp.MustCompile(`(?i)^(\d+)(?:_.*)?\.up\.\w+$`)
	pairedMigration = regexp.MustCompile(`(?i)^(\d+)(?:_.*)?\.down\.\w+$`)
	// exactUpMigration is what golang-migrate itself accepts.
	exactUpMigration = regexp.MustCompile(`^\d+_.*\.up\.`)
)

// matching returns the files whose names match a pattern that captures a version.
func (f folder) matching(pattern *regexp.Regexp) (files []versioned) {
	for _, name := range f.files {
		if m := pattern.FindStringSubmatch(path.Base(name)); m != nil && !codeMigration.MatchString(m[0]) {
			files = append(files, versioned{name, m[1]})
		}
	}
	return files
}

// numbered lays out the up and down files of a tool that names them by version.
func (r reader) numbered(tool Tool, f folder, ups []versioned, form string) (*layout, error) {
	run, err := r.inVersionOrder(ups)
	if err != nil || len(run) == 0 {
		return nil, err
	}
	l := newLayout(tool)
	l.run = run
	l.pairByVersion(ups, f.matching(pairedMigration))
	l.skipOthers(f, misnamedReason(tool, form))
	return l, nil
}

func misnamedReason(tool Tool, form string) string {
	return fmt.Sprintf("not named %s, as %s requires", form, tool)
}

func (r reader) golangMigrate(f folder) (*layout, error) {
	const form = "VERSION_title.up.sql"
	l, err := r.numbered(GolangMigrate, f, f.matching(upMigration), form)
	if l != nil {
		l.noteMisnamed(exactUpMigration, misnamedReason(GolangMigrate, form)+" (letter case counts)")
	}
	return l, err
}

var sqlxName = regexp.MustCompile(`^(\d+)_.*\.sql$`)

// sqlx's names are those of plain files or of golang-migrate, so only a file
// that opts out of its transaction shows it.
func (r reader) sqlx(f folder) (*layout, error) {
	ups := slices.DeleteFunc(f.matching(sqlxName), func(v versioned) bool { return downMigration.MatchString(path.Base(v.name)) })
	if r.tool != Sqlx && !slices.ContainsFunc(ups, func(v versioned) bool { return r.asksForNoTransaction(v.name) }) {
		return nil, nil
	}
	return r.numbered(Sqlx, f, ups, "VERSION_title.sql")
}

const sqlxOptOut = "-- no-transaction"

func (r reader) asksForNoTransaction(name string) bool {
	if info, err := fs.Stat(r.fsys, name); err != nil || !info.Mode().IsRegular() {
		return false // a pipe can be read only once
	}
	file, err := r.fsys.Open(name)
	if err != nil {
		return false // the error comes when it is read to be run
	}
	defer file.Close()
	head := make([]byte, len(byteOrderMark+sqlxOptOut))
	n, _ := file.Read(head)
	return strings.HasPrefix(strings.TrimPrefix(string(head[:n]), byteOrderMark), sqlxOptOut)
}
