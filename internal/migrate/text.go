package migrate

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// signatures are the first bytes of files that people take for SQL scripts.
var signatures = []struct{ prefix, problem string }{
	{"\xff\xfe", utf16Problem},
	{"\xfe\xff", utf16Problem},
	{"PGDMP", archiveProblem},
	{"toc.dat\x00", archiveProblem},
	{"\x1f\x8b", "the file is compressed with gzip; unpack it first"},
}

const (
	byteOrderMark  = "\ufeff"
	utf16Problem   = "the file is in UTF-16; save it as UTF-8 (PowerShell's > writes UTF-16, and pg_dump --file does not)"
	archiveProblem = "the file is a pg_dump archive; turn it into SQL with pg_restore --file, or dump with --format=plain"
)

// cleanText returns a file's text without a byte order mark, and with LF for
// whatever ends its first line. In a file of LF lines a CR is data, and stays.
func cleanText(name string, data []byte) (string, error) {
	text := string(data)
	for _, s := range signatures {
		if strings.HasPrefix(text, s.prefix) {
			return "", &Error{File: name, Err: errors.New(s.problem)}
		}
	}
	text = strings.TrimPrefix(text, byteOrderMark)
	if hasCRLF(data) {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	} else if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			return "", &Error{name, 1 + strings.Count(text[:i], "\n"), badByte(text[i])}
		}
	}
	return text, nil
}

// hasCRLF goes by a file's first line.
func hasCRLF(data []byte) bool {
	first, _, found := bytes.Cut(data, []byte("\n"))
	return found && bytes.HasSuffix(first, []byte("\r"))
}

func badByte(b byte) error {
	if b == 0 {
		return errors.New("the file holds a zero byte, as UTF-16 and binary files do; save it as UTF-8")
	}
	return fmt.Errorf("the byte %#x is not UTF-8; save the file as UTF-8, or dump with --encoding=UTF8", b)
}

func checksum(text string) string {
	hash := sha256.New()
	for line := range strings.Lines(text) {
		if content := strings.TrimRight(line, " \t\r\n"); content != "" {
			fmt.Fprintln(hash, content)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// lineCounter gives the line of an offset, by counting from the one asked before.
type lineCounter struct {
	text           string
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	if offset < c.offset {
		c.breaks -= strings.Count(c.text[offset:c.offset], "\n")
	} else {
		c.breaks += strings.Count(c.text[c.offset:offset], "\n")
	}
	c.offset = offset
	return c.breaks + 1
}
