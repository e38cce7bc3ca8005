package copyfmt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/sql/types"
)

// cell is one field of a line.
type cell struct {
	text string
	// null and isDefault say that it was spelled as the mark for either.
	null, isDefault bool
}

// The letters that stand for control characters after a backslash.
const (
	escapeLetters = "bfnrtv"
	escapedBytes  = "\b\f\n\r\t\v"
)

// split sets cells from a line. It stops once it has far too many.
func (r *Reader) split(line string) error {
	const maxCells = 1 << 16
	r.cells = r.cells[:0]
	for special := r.opening(); len(r.cells) < maxCells; {
		end := 0
		for end < len(line) && line[end] != r.delimiter && line[end] != special {
			end++
		}
		text := line[:end]
		if end < len(line) && line[end] == special {
			var err error
			text, end, err = r.decode(line)
			if err != nil {
				return err
			}
		}
		r.cells = append(r.cells, cell{text, line[:end] == r.null, r.marksDefault(line[:end])})
		if end == len(line) {
			break
		}
		line = line[end+1:]
	}
	return nil
}

func (o *Options) marksDefault(spelled string) bool {
	return o.defaultMark != nil && spelled == *o.defaultMark
}

// decode returns the cell that starts line, and how many bytes spell it.
func (r *Reader) decode(line string) (text string, size int, err error) {
	if r.csv {
		return r.unquote(line)
	}
	r.buf = r.buf[:0]
	for size < len(line) && line[size] != r.delimiter {
		c, n := line[size], 1
		if c == '\\' {
			if size+1 == len(line) {
				size++
				break
			}
			c, n = unescape(line[size+1:])
			n++
		}
		r.buf, size = append(r.buf, c), size+n
	}
	if line[:size] == r.null || r.marksDefault(line[:size]) {
		return "", size, nil
	}
	text = string(r.buf)
	return text, size, types.CheckEncoding(text)
}

// unescape returns the byte that s, which follows a backslash, starts by naming.
func unescape(s string) (c byte, size int) {
	if i := strings.IndexByte(escapeLetters, s[0]); i >= 0 {
		return escapedBytes[i], 1
	}
	start, base, digits := 0, 8, "01234567"
	if s[0] == 'x' {
		start, base, digits = 1, 16, "0123456789abcdefABCDEF"
	}
	s = s[:min(len(s), 3)]
	size = len(s) - len(strings.TrimLeft(s[start:], digits))
	if n, err := strconv.ParseUint(s[start:size], base, 16); err == nil {
		return byte(n), size
	}
	return s[0], 1
}

func (r *Reader) unquote(line string) (text string, size int, err error) {
	r.buf = r.buf[:0]
	inside := false
	for ; size < len(line) && (inside || line[size] != r.delimiter); size++ {
		switch c := line[size]; {
		case inside && c == r.escape && size+1 < len(line) && (line[size+1] == r.quote || line[size+1] == r.escape):
			size++
			r.buf = append(r.buf, line[size])
		case c == r.quote:
			inside = !inside
		default:
			r.buf = append(r.buf, c)
		}
	}
	if inside {
		return "", 0, malformed("unterminated CSV quoted field")
	}
	return string(r.buf), size, nil
}

// appendEscaped appends a cell of the text format.
func (o *Options) appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		switch {
		case '\b' <= c && c <= '\r':
			dst = append(dst, '\\', escapeLetters[strings.IndexByte(escapedBytes, c)])
		case c == '\\' || c == o.delimiter:
			dst = append(dst, '\\', c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// appendCSV appends a cell of CSV, in quotes if it must or could be misread.
func (o *Options) appendCSV(dst, text []byte, force bool) []byte {
	needsQuotes := func(c byte) bool { return c == o.delimiter || c == o.quote || c == '\n' || c == '\r' }
	if !force && string(text) != o.null && !slices.ContainsFunc(text, needsQuotes) {
		return append(dst, text...)
	}
	dst = append(dst, o.quote)
	for _, c := range text {
		if c == o.quote || c == o.escape {
			dst = append(dst, o.escape)
		}
		dst = append(dst, c)
	}
	return append(dst, o.quote)
}
