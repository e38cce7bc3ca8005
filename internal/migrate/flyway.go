package migrate

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// flywayVersioned matches versioned, undo and baseline migrations.
	flywayVersioned  = regexp.MustCompile(`(?i)^([VUB])(\d+(?:[._]\d+)*)(?:__.*)?\.sql$`)
	flywayRepeatable = regexp.MustCompile(`(?i)^R__(.*)\.sql$`)
	// exactFlywayPrefix is what Flyway itself accepts.
	exactFlywayPrefix = regexp.MustCompile(`^[VBR]`)
	// flywayTurnedOff matches each setting of a .sql.conf that is false.
	flywayTurnedOff = regexp.MustCompile(`(?im)^[\s\x{feff}]*(\w+)\s*=\s*false\s*$`)
)

// flyway looks into subfolders too, as Flyway does.
func (r reader) flyway(f folder) (*layout, error) {
	files, err := r.filesBelow(f)
	if err != nil {
		return nil, err
	}
	// SQL at the top decides, so that a subfolder cannot take over plain files.
	deciding := files
	if slices.ContainsFunc(f.files, isSQL) {
		deciding = f.files
	}
	if !slices.ContainsFunc(deciding, isFlywayName) {
		return nil, nil
	}
	l := newLayout(Flyway)
	byPrefix := map[string][]versioned{}
	var repeatables []string
	for _, name := range files {
		if m := flywayVersioned.FindStringSubmatch(path.Base(name)); m != nil {
			prefix := strings.ToUpper(m[1])
			byPrefix[prefix] = append(byPrefix[prefix], versioned{name, m[2]})
		} else if flywayRepeatable.MatchString(path.Base(name)) {
			repeatables = append(repeatables, name)
		}
	}
	for _, undo := range byPrefix["U"] {
		l.skipDown(undo.name, "an undo migration")
	}
	l.pairByVersion(byPrefix["V"], byPrefix["U"])
	l.run, err = r.inVersionOrder(l.fromBaseline(byPrefix["B"], byPrefix["V"]))
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(repeatables, func(a, b string) int { return strings.Compare(description(a), description(b)) })
	l.run = append(l.run, repeatables...)
	l.run = slices.DeleteFunc(l.run, func(name string) bool {
		off := r.flywayTurnsOff(name, "shouldExecute")
		if off {
			l.skip(name, "turned off by shouldExecute=false")
		}
		return off
	})
	// Where every prefix is in lower case, Flyway must have been configured for that.
	if slices.ContainsFunc(l.run, func(name string) bool { return exactFlywayPrefix.MatchString(path.Base(name)) }) {
		l.noteMisnamed(exactFlywayPrefix, "named with a prefix in lower case, which Flyway ignores")
	}
	files = slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, ".sql.conf") })
	l.skipOthers(folder{files: files}, "not named V1__title.sql or R__title.sql, as Flyway's migrations are")
	return l, nil
}

// flywayTurnsOff reports whether a script's own settings make a setting false.
func (r reader) flywayTurnsOff(name, setting string) bool {
	settings, _ := fs.ReadFile(r.fsys, name+".conf") // most scripts have none
	return slices.ContainsFunc(flywayTurnedOff.FindAllStringSubmatch(string(settings), -1),
		func(m []string) bool { return strings.EqualFold(m[1], setting) })
}

func isFlywayName(name string) bool {
	base := path.Base(name)
	return flywayRepeatable.MatchString(base) || flywayVersioned.MatchString(base) && strings.Contains(base, "__")
}

// description is what Flyway orders repeatable migrations by.
func description(name string) string {
	return strings.ReplaceAll(flywayRepeatable.FindStringSubmatch(path.Base(name))[1], "_", " ")
}

// fromBaseline returns what a new database gets: the newest baseline migration,
// if there is one, and the versions after it.
func (l *layout) fromBaseline(baselines, versions []versioned) []versioned {
	if len(baselines) == 0 {
		return versions
	}
	newest := slices.MaxFunc(baselines, compareVersions)
	kept := []versioned{newest}
	for _, v := range slices.Concat(baselines, versions) {
		if compareVersions(v, newest) > 0 {
			kept = append(kept, v)
		} else if v != newest {
			l.skip(v.name, "covered by the baseline "+path.Base(newest.name))
		}
	}
	return kept
}

func (r reader) filesBelow(f folder) ([]string, error) {
	files := slices.Clone(f.files)
	for _, dir := range f.dirs {
		sub, err := r.list(dir)
		if err != nil {
			return nil, err
		}
		below, err := r.filesBelow(sub)
		if err != nil {
			return nil, err
		}
		files = append(files, below...)
	}
	return files, nil
}
