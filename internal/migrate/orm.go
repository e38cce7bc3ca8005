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

// This file holds the layouts of Prisma, Drizzle and Diesel.

const subfolderMigration, dieselMigration = "migration.sql", "up.sql"

// breakpoint is where Drizzle cuts a file, with or without a semicolon.
var breakpoint = regexp.MustCompile(`--> statement-breakpoint`)

// subfolders takes a folder for each migration, as Prisma, Drizzle 1 and Diesel make
// them, in their order: that of the bytes. Diesel first takes the dashes out of each version.
func (r reader) subfolders(f folder) (*layout, error) {
	l := newLayout(Prisma)
	for _, dir := range slices.Sorted(slices.Values(f.dirs)) {
		sub, err := r.list(dir)
		if err != nil {
			return nil, err
		}
		name := find(sub.files, subfolderMigration)
		if name == "" && versionPrefix.MatchString(path.Base(dir)) {
			name = find(sub.files, dieselMigration)
		}
		if name == "" {
			continue
		}
		l.run = append(l.run, name)
		l.down[name] = find(sub.files, "down.sql")
		if r.subfolderTool(dir) == Drizzle {
			l.tool = Drizzle
		} else if strings.EqualFold(path.Base(name), dieselMigration) {
			l.tool = Diesel
		}
		sub.files = slices.DeleteFunc(sub.files, func(name string) bool { return path.Base(name) == drizzleSnapshot || path.Base(name) == dieselSettings })
		f.files, f.dirs = append(f.files, sub.files...), append(f.dirs, sub.dirs...)
	}
	if len(l.run) == 0 {
		return nil, nil
	}
	required := subfolderMigration
	if l.tool == Diesel {
		required = dieselMigration
		slices.SortStableFunc(l.run, func(a, b string) int { return strings.Compare(dieselVersion(a), dieselVersion(b)) })
	}
	l.skipOthers(f, fmt.Sprintf("not the %s of a subfolder, as %s requires", required, l.tool))
	return l, nil
}

func dieselVersion(file string) string {
	version, _, _ := strings.Cut(path.Base(path.Dir(file)), "_")
	return strings.ReplaceAll(version, "-", "")
}

var dieselOptOut = regexp.MustCompile(`(?m)^[\s\x{FEFF}]*run_in_transaction\s*=\s*false\b`)

// dieselOptsOut reports whether the settings beside a file ask for no transaction.
func (r reader) dieselOptsOut(name string) bool {
	settings, err := fs.ReadFile(r.fsys, path.Join(path.Dir(name), dieselSettings))
	return err == nil && dieselOptOut.Match(settings)
}

const dieselSettings = "metadata.toml"

const drizzleSnapshot = "snapshot.json"

func (r reader) subfolderTool(dir string) Tool {
	if _, err := fs.Stat(r.fsys, path.Join(dir, drizzleSnapshot)); err == nil {
		return Drizzle
	}
	return Prisma
}

// drizzle follows the journal that Drizzle kept before its version 1.
func (r reader) drizzle(f folder) (*layout, error) {
	name := path.Join(f.name, "meta", "_journal.json")
	if _, err := fs.Stat(r.fsys, name); err != nil {
		return nil, nil
	}
	tags, err := r.journalTags(name)
	if err != nil {
		return nil, r.fault(name, fmt.Errorf("cannot read Drizzle's journal: %w", err))
	}
	l := newLayout(Drizzle)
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
