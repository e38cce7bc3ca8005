// Package docs_test keeps the manual's links and lists of names true.
package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced      = regexp.MustCompile("(?ms)^```.*?^```")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*?)\s*$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s matches %d files: %v", pattern, len(paths), err)
	}
	return paths
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(page string) (names []string) {
	for _, m := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return names
}

func TestLinks(t *testing.T) {
	for _, page := range slices.Concat(glob(t, "*.md"), glob(t, "reference/*.md"), glob(t, "../*.md"), glob(t, "../storage/*.md")) {
		prose := inlineCode.ReplaceAllString(fenced.ReplaceAllString(read(t, page), ""), "")
		for _, m := range link.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(m[1], "://") {
				continue
			}
			target := page
			path, anchor, _ := strings.Cut(m[1], "#")
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, m[1], err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to %s, which is no heading", page, m[1])
			}
		}
	}
}

func TestTestingPageNamesAllOfDsqltest(t *testing.T) {
	page := read(t, "testing.md")
	check := func(name *ast.Ident) {
		if name.IsExported() && !regexp.MustCompile(`\b`+name.Name+`\b`).MatchString(page) {
			t.Errorf("testing.md does not name dsqltest's %s", name.Name)
		}
	}
	for _, path := range glob(t, "../dsqltest/*.go") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil || hasExportedReceiver(node) {
					check(node.Name)
				}
				return false
			case *ast.ValueSpec:
				for _, name := range node.Names {
					check(name)
				}
			}
			return true
		})
	}
}

func hasExportedReceiver(method *ast.FuncDecl) bool {
	receiver := method.Recv.List[0].Type
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	name, ok := receiver.(*ast.Ident)
	return ok && name.IsExported()
}

var goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```")

// The other blocks of these pages are run by the module clients.
func TestGoExamplesAreRealTests(t *testing.T) {
	var tests string
	for _, path := range glob(t, "../examples/accounts/*_test.go") {
		tests += read(t, path)
	}
	withoutLayout := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	for _, block := range goBlock.FindAllStringSubmatch(read(t, "../README.md")+read(t, "testing.md"), -1) {
		for part := range strings.SplitSeq(block[1], "\n\n") {
			if !strings.Contains(withoutLayout(tests), withoutLayout(part)) {
				t.Errorf("no test in examples/accounts has this code:\n%s", part)
			}
		}
	}
}
