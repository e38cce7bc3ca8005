package redirect

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// dotenvFiles match where Prisma, goose, dbmate, sqlx, Viper and the dotenv libraries
// look for variables that the environment lacks.
var dotenvFiles = []string{"*.env", ".env.local", ".env.development", ".env.test", ".env.production", "prisma/.env"}

// readDotenvFiles returns the variables of each such file in a folder.
func readDotenvFiles(dir string) (files []variables) {
	folder := os.DirFS(filepath.Clean(dir))
	var names []string
	for _, pattern := range dotenvFiles {
		matches, _ := fs.Glob(folder, pattern) // Only a bad pattern is an error.
		names = append(names, matches...)
	}
	for _, name := range names {
		data, err := fs.ReadFile(folder, name)
		if err != nil {
			continue // the command cannot read it either
		}
		file := variables{}
		for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
			name, value, isAssignment := strings.Cut(line, "=")
			name = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(name), "export "))
			if isAssignment && name != "" && !strings.ContainsAny(name, "# \t\x00") {
				file[name] = dotenvValue(strings.TrimSpace(value))
			}
		}
		files = append(files, file)
	}
	return files
}

// dotenvValue takes away a value's quotes, and any comment after it.
func dotenvValue(text string) string {
	for _, quote := range []string{`"`, `'`} {
		if rest, isQuoted := strings.CutPrefix(text, quote); isQuoted {
			value, _, _ := strings.Cut(rest, quote)
			return value
		}
	}
	value, _, _ := strings.Cut(text, " #")
	return value
}
