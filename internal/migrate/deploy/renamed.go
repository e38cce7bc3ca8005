package deploy

import (
	"maps"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// withoutFile returns the migrations that have been applied or begun, and that the folder lacks.
func withoutFile(records map[string]record, files []migrate.File) (orphans []record) {
	records = maps.Clone(records)
	for _, f := range files {
		delete(records, f.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		if r := records[name]; r.checksum != "" || r.progress.begun() {
			orphans = append(orphans, r)
		}
	}
	return orphans
}

// renames returns an error for each file, by its name, that the history seems to
// know by another. Applying it would repeat what has been done.
func renames(table string, records map[string]record, files []migrate.File) map[string]error {
	orphans := withoutFile(records, files)
	// Another folder that shares the history may well have the same versions and titles.
	isOurs := ofFolder(records, files)
	vanished := slices.IndexFunc(orphans, func(r record) bool {
		return slices.ContainsFunc(files, func(f migrate.File) bool { return f.Name == r.follows && records[f.Name].checksum == f.Checksum })
	})
	found := map[string]error{}
	for place, f := range files {
		if len(orphans) == 0 || records[f.Name].name != "" || len(f.Statements) == 0 {
			continue
		}
		units := unitsOf(f)
		if i := slices.IndexFunc(orphans, func(r record) bool { return r.checksum == f.Checksum || r.progress.startsAs(units) }); i >= 0 {
			found[f.Name] = errRenamed(table, f, orphans[i], "the same text was applied as %s.")
			continue
		}
		if i := slices.IndexFunc(orphans, func(r record) bool { return isOurs[r.name] && migrate.SameVersion(r.name, f.Name) }); i >= 0 {
			found[f.Name] = errRenamed(table, f, orphans[i], "its version was applied as %s. Give a new migration a new version.")
			continue
		}
		// The first files may have been removed for their age, so their absence alone says nothing.
		if i := slices.IndexFunc(orphans, func(r record) bool { return isOurs[r.name] && r.isReplacedBy(f, files[place+1:], records) }); i >= 0 {
			found[f.Name] = errVanished(table, f, orphans[i])
		} else if vanished >= 0 {
			found[f.Name] = errVanished(table, f, orphans[vanished])
		}
	}
	return found
}

// ofFolder returns the names that the history ties to an applied file, by way of what has followed what.
func ofFolder(records map[string]record, files []migrate.File) map[string]bool {
	neighbours := map[string][]string{}
	for name, r := range records {
		if r.follows != "" {
			neighbours[name] = append(neighbours[name], r.follows)
			neighbours[r.follows] = append(neighbours[r.follows], name)
		}
	}
	var next []string
	for _, f := range files {
		if records[f.Name].checksum == f.Checksum {
			next = append(next, f.Name)
		}
	}
	reached := map[string]bool{}
	for ; len(next) > 0; next = next[1:] {
		if !reached[next[0]] {
			reached[next[0]] = true
			next = append(next, neighbours[next[0]]...)
		}
	}
	return reached
}

// isReplacedBy reports whether a new file stands before the migration's successor, or has the title with which it began its folder.
func (r record) isReplacedBy(f migrate.File, later []migrate.File, records map[string]record) bool {
	isSuccessor := func(next migrate.File) bool { return records[next.Name].follows == r.name }
	return r.follows == r.name && migrate.SameTitle(r.name, f.Name) || r.follows != "" && slices.ContainsFunc(later, isSuccessor)
}

func errVanished(table string, f migrate.File, former record) error {
	return failure(f.Path, 0, "%s was applied and is no longer in the folder, so this file may repeat it. If it is that one under a new name, record that with:\n"+
		"UPDATE %s SET name = %s WHERE name = %s;\nIf this file is new, and the other is gone on purpose, record that with:\n"+
		"UPDATE %[2]s SET follows = NULL WHERE name = %[4]s;", former.name, table, parse.QuoteLiteral(f.Name), parse.QuoteLiteral(former.name))
}

// startsAs reports whether what has been done or announced of a migration is the start of some units.
func (p progress) startsAs(units []unit) bool {
	return p.Done > 0 && p.fits(units) || p.Intent != nil && p.Intent.Unit == units[0].checksum
}

func errRenamed(table string, f migrate.File, former record, lead string) error {
	return failure(f.Path, 0, lead+" If the file has been renamed, record that with:\nUPDATE %s SET name = %s WHERE name = %s;",
		former.name, table, parse.QuoteLiteral(f.Name), parse.QuoteLiteral(former.name))
}
