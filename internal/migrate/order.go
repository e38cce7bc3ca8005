package migrate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	digitRun = regexp.MustCompile(`\d+`)
	// namePart matches a number, or any other character.
	namePart = regexp.MustCompile(`\d+|\D`)
)

// compareNames gives the natural order: 2 before 10, and letter case aside.
func compareNames(a, b string) int {
	parts := func(s string) []string { return namePart.FindAllString(strings.ToLower(s), -1) }
	return cmp.Or(slices.CompareFunc(parts(a), parts(b), compareParts), strings.Compare(a, b))
}

// compareParts compares two numbers, of any length, by their value.
func compareParts(a, b string) int {
	if a[0] < '0' || a[0] > '9' || b[0] < '0' || b[0] > '9' {
		return strings.Compare(a, b)
	}
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// versioned is a file with a version such as 7, 1.10 or 2_1.
type versioned struct{ name, version string }

// numbers leaves out trailing zeros, because 1.0 is 1.
func (v versioned) numbers() []string {
	numbers := digitRun.FindAllString(v.version, -1)
	for len(numbers) > 0 && strings.Trim(numbers[len(numbers)-1], "0") == "" {
		numbers = numbers[:len(numbers)-1]
	}
	return numbers
}

func compareVersions(a, b versioned) int {
	return slices.CompareFunc(a.numbers(), b.numbers(), compareParts)
}

// versionPrefix matches the version that a name starts with.
var versionPrefix = regexp.MustCompile(`^[Vv]?0*(\d+(?:[._]\d+)*)`)

// Index finds the migration that the user has named by its path, by its name
// with or without extensions, or by its version.
func Index(files []File, name string) (int, error) {
	i := slices.IndexFunc(files, func(f File) bool { return f.isCalled(name) })
	if i < 0 {
		return 0, fmt.Errorf("no migration is called %q; give a file's name or version, such as %s", name, files[len(files)-1].Name)
	}
	return i, nil
}

func (f File) isCalled(name string) bool {
	file, changeset, _ := strings.Cut(f.Name, changesetSeparator)
	bare := strings.TrimSuffix(file, ".sql")
	names := []string{f.Path, filepath.Dir(f.Path), f.Name, file, changeset, bare, strings.TrimSuffix(bare, ".up")}
	if slices.Contains(names, filepath.Clean(name)) {
		return true
	}
	given, version := versionPrefix.FindStringSubmatch(name), versionPrefix.FindStringSubmatch(file)
	return given != nil && version != nil && given[0] == name && given[1] == version[1]
}

// inVersionOrder returns the files' names. Like the tools, it refuses two files
// of one version.
func (r reader) inVersionOrder(files []versioned) ([]string, error) {
	slices.SortStableFunc(files, compareVersions)
	names := make([]string, len(files))
	for i, f := range files {
		if i > 0 && compareVersions(files[i-1], f) == 0 {
			return nil, r.fault(f.name, fmt.Errorf("version %s is also that of %s", f.version, r.shown(files[i-1].name)))
		}
		names[i] = f.name
	}
	return names, nil
}
