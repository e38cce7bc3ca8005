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
var versionPrefix = regexp.MustCompile(`^[Vv]?\d+(?:[._-]\d+)*`)

// SameVersion reports whether two migrations' names start with the same version. The changesets of a file have none.
func SameVersion(a, b string) bool {
	first, second := versioned{a, versionPrefix.FindString(a)}, versioned{b, versionPrefix.FindString(b)}
	return first.version != "" && second.version != "" && !strings.Contains(a+b, changesetSeparator) && compareVersions(first, second) == 0
}

// SameTitle reports whether two migrations' names differ only in their versions, and hold more than those.
func SameTitle(a, b string) bool {
	title := versionPrefix.ReplaceAllString(a, "")
	return title != "" && title[0] != '.' && title == versionPrefix.ReplaceAllString(b, "")
}

// HasEarlierVersion reports whether one migration's name starts with an earlier version than another's.
func HasEarlierVersion(a, b string) bool {
	first, second := versioned{a, versionPrefix.FindString(a)}, versioned{b, versionPrefix.FindString(b)}
	return first.version != "" && compareVersions(first, second) < 0
}

// Index finds the migration that the user has named by its path, by its name
// with or without extensions, or by its version.
func Index(files []File, name string) (int, error) {
	if i := slices.IndexFunc(files, func(f File) bool { return f.isCalled(name) }); i >= 0 {
		return i, nil
	}
	// A title may start with digits too, so the start of a version will do if no file has just that.
	for _, matches := range []func(version, start string) bool{SameVersion, versionStartsWith} {
		isMeant := func(f File) bool {
			return versionPrefix.FindString(name) == name && matches(versionPrefix.FindString(f.Name), name)
		}
		i := slices.IndexFunc(files, isMeant)
		if i < 0 {
			continue
		}
		if other := slices.IndexFunc(files, func(f File) bool { return isMeant(f) && f.Path != files[i].Path }); other >= 0 {
			return 0, fmt.Errorf("%q fits both %s and %s; give a file's name", name, files[i].Name, files[other].Name)
		}
		return i, nil
	}
	return 0, fmt.Errorf("no migration is called %q; give a file's name or version, such as %s", name, files[len(files)-1].Name)
}

func versionStartsWith(version, start string) bool {
	all, first := digitRun.FindAllString(version, -1), digitRun.FindAllString(start, -1)
	return len(first) > 0 && len(first) <= len(all) && slices.CompareFunc(all[:len(first)], first, compareParts) == 0
}

func (f File) isCalled(name string) bool {
	file, changeset, _ := strings.Cut(f.Name, changesetSeparator)
	bare := strings.TrimSuffix(file, ".sql")
	names := []string{f.Path, filepath.Dir(f.Path), f.Name, file, changeset, bare, strings.TrimSuffix(bare, ".up")}
	return slices.Contains(names, filepath.Clean(name))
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
