package copyfmt

import (
	"cmp"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/sql/types"
)

// lineEnding is how the lines of the data end, which the first one decides.
type lineEnding string

const (
	undecided      lineEnding = ""
	newline        lineEnding = "\n"
	carriageReturn lineEnding = "\r"
	both           lineEnding = "\r\n"
)

// readLine returns the next line without its ending, and sets ended with the last.
func (r *Reader) readLine() (string, error) {
	r.line++
	r.buf = r.buf[:0]
	for done := false; !done; {
		c, ok, err := r.copyUntil('\\', r.opening())
		switch {
		case !ok:
			done = true
		case c == '\r' || c == '\n':
			done, err = true, r.endLine(c)
		case r.csv && c == r.quote:
			err = r.copyQuoted()
		default:
			err = r.backslash()
			done = r.ended
		}
		if err != nil {
			return "", err
		}
	}
	line, err := r.charset.Decode(string(r.buf))
	if err != nil && !r.ended {
		// The error quotes a whole character's worth of bytes, even past the line's end.
		ahead, _ := r.in.Peek(utf8.UTFMax - 2)
		_, err = r.charset.Decode(string(r.buf) + string(r.ending) + string(ahead))
	}
	return line, err
}

// opening returns the byte that starts a quoted part, or one that is special anyway.
func (r *Reader) opening() byte {
	if r.csv {
		return r.quote
	}
	return '\\'
}

// copyUntil adds bytes to the line up to a, b or a line's end, which it takes and
// returns. At the end of the data it returns false.
func (r *Reader) copyUntil(a, b byte) (found byte, ok bool, err error) {
	for len(r.buf) <= types.MaxValueSize {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) {
			r.ended = true
			return 0, false, nil
		} else if err != nil {
			return 0, false, err
		}
		ahead, _ := r.in.Peek(r.in.Buffered())
		for i, c := range ahead {
			if c == a || c == b || c == '\n' || c == '\r' {
				r.buf = append(r.buf, ahead[:i]...)
				_, err = r.in.Discard(i + 1)
				return c, true, err
			}
		}
		r.buf = append(r.buf, ahead...)
		_, _ = r.in.Discard(len(ahead))
	}
	return 0, false, errTooLong
}

// skip takes the next bytes if they are text.
func (r *Reader) skip(text string) bool {
	if ahead, _ := r.in.Peek(len(text)); string(ahead) != text {
		return false
	}
	_, _ = r.in.Discard(len(text))
	return true
}

// copyByte adds the next byte to the line, if there is one.
func (r *Reader) copyByte() {
	if ahead, _ := r.in.Peek(1); len(ahead) == 1 {
		r.buf = append(r.buf, ahead[0])
		_, _ = r.in.Discard(1)
	}
}

// endLine checks that the line ends as the others do, given its ending's first byte.
func (r *Reader) endLine(c byte) error {
	ending, name, escape := newline, "newline", `\n`
	if c == '\r' {
		ending, name, escape = carriageReturn, "carriage return", `\r`
		if r.ending != carriageReturn && r.skip("\n") {
			ending = both
		}
	}
	r.ending = cmp.Or(r.ending, ending)
	switch {
	case ending == r.ending:
		return nil
	case r.csv:
		return malformed("unquoted %s found in data", name).WithHint("Use quoted CSV field to represent %s.", name)
	}
	return malformed("literal %s found in data", name).WithHint(`Use "%s" to represent %s.`, escape, name)
}

// copyQuoted adds a quoted part of a CSV line, whose opening quote was just read.
func (r *Reader) copyQuoted() error {
	r.buf = append(r.buf, r.quote)
	for {
		c, ok, err := r.copyUntil(r.quote, r.escape)
		if !ok {
			return err
		}
		r.buf = append(r.buf, c)
		switch c {
		case r.quote:
			return nil
		case r.escape:
			if ahead, _ := r.in.Peek(1); len(ahead) == 1 && (ahead[0] == r.quote || ahead[0] == r.escape) {
				r.copyByte()
			}
		default:
			if (c == '\n') == (r.ending == newline) {
				r.line++
			}
		}
	}
}

// backslash handles one that was just read, which may start the marker \. that
// ends the data. In CSV the marker must stand alone on its line.
func (r *Reader) backslash() error {
	if !r.csv || len(r.buf) == 0 {
		for _, ending := range []lineEnding{both, newline, carriageReturn} {
			if !r.skip("." + string(ending)) {
				continue
			}
			r.ended = true
			if cmp.Or(r.ending, ending) != ending {
				return malformed("end-of-copy marker does not match previous newline style")
			}
			return nil
		}
	}
	r.buf = append(r.buf, '\\')
	if r.csv {
		return nil
	}
	if r.skip(".") {
		return malformed("end-of-copy marker corrupt")
	}
	r.copyByte()
	return nil
}
