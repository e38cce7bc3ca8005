package script

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// File is a parsed script.
type File struct {
	Path string
	// Flags are the arguments of the "# flags:" line.
	Flags []string

	users   map[string]string // by connection, if not the URL's
	show    []string
	steps   []*step
	trailer []string // comments after the last step
}

// The verbs that follow a connection's name.
const (
	send  = ">"
	start = "&"
	join  = "<"
)

type step struct {
	line   int
	source []string // the author's lines: comments, the command, COPY data
	conn   string
	verb   string
	sql    string
	copyIn []byte
	want   []string
}

var command = regexp.MustCompile(`^([a-z][a-z0-9]*)([>&<])(?: (.*))?$`)

// Find lists the scripts at or under a path.
func Find(root string) ([]string, error) {
	var paths []string
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".case" {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

// Read parses the script at path.
func Read(path string) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, users: map[string]string{}}
	for i, line := range strings.Split(strings.TrimRight(string(data), "\n"), "\n") {
		if err := f.addLine(i+1, line); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return f, nil
}

func (f *File) addLine(number int, line string) error {
	if m := command.FindStringSubmatch(line); m != nil {
		f.steps = append(f.steps, &step{line: number, source: append(f.trailer, line), conn: m[1], verb: m[2], sql: m[3]})
		f.trailer = nil
		return nil
	}
	if strings.TrimSpace(line) == "" || line[0] == '#' {
		if args, ok := strings.CutPrefix(line, "# flags:"); ok {
			f.Flags = append(f.Flags, strings.Fields(args)...)
		} else if logins, ok := strings.CutPrefix(line, "# login:"); ok {
			for login := range strings.FieldsSeq(logins) {
				conn, user, _ := strings.Cut(login, "=")
				f.users[conn] = user
			}
		} else if fields, ok := strings.CutPrefix(line, "# show:"); ok {
			f.show = append(f.show, strings.Fields(strings.ReplaceAll(fields, ",", " "))...)
		}
		f.trailer = append(f.trailer, line)
		return nil
	}
	if len(f.steps) == 0 || len(f.trailer) > 0 {
		return fmt.Errorf("%q is neither a comment nor directly below a statement", line)
	}
	return f.steps[len(f.steps)-1].addLine(line)
}

func (s *step) addLine(line string) error {
	switch {
	case line[0] == ' ' || line[0] == '\t':
		s.sql += "\n" + line
	case strings.HasPrefix(line, "<x "):
		data, err := hex.DecodeString(strings.ReplaceAll(line[3:], " ", ""))
		if err != nil {
			return err
		}
		s.copyIn = append(s.copyIn, data...)
	case line[0] == '<':
		s.copyIn = append(s.copyIn, strings.TrimPrefix(line[1:], " ")+"\n"...)
	default:
		s.want = append(s.want, line)
		return nil
	}
	s.source = append(s.source, line)
	return nil
}

// write saves the script with its present answers.
func (f *File) write() error {
	var lines []string
	for _, s := range f.steps {
		lines = append(append(lines, s.source...), s.want...)
	}
	lines = append(lines, f.trailer...)
	return os.WriteFile(f.Path, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}
