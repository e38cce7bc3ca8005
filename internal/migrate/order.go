package migrate

import (
	"cmp"
	"fmt"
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
