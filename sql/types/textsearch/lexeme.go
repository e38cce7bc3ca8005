// Package textsearch holds the values of full-text search, tsvector and
// tsquery, with their text and binary formats and their order.
package textsearch

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// MaxLexemeSize bounds the bytes of a lexeme.
const MaxLexemeSize = 2046

// Space holds the characters that separate lexemes.
const Space = " \t\n\r\v\f"

// Weight ranks an occurrence of a lexeme, from 0 for D up to 3 for A.
type Weight byte

const weightLetters = "DCBA"

// WeightOf returns the weight that a letter of either case names.
func WeightOf(letter byte) (Weight, bool) {
	i := strings.IndexByte(weightLetters, letter&^0x20)
	return Weight(i), i >= 0
}

func (w Weight) String() string { return weightLetters[w : w+1] }

// scanner reads the text of a tsvector or a tsquery, and raises its errors.
type scanner struct {
	typeName, input, rest string
}

func (s *scanner) fail(problem string) {
	pgerr.Raise(pgerr.New(pgerrcode.SyntaxError, `%s: "%s"`, problem, s.input))
}

func (s *scanner) failSyntax() { s.fail("syntax error in " + s.typeName) }

// more skips space, and reports whether anything follows.
func (s *scanner) more() bool {
	s.rest = strings.TrimLeft(s.rest, Space)
	return s.rest != ""
}

func (s *scanner) accept(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *scanner) seesAny(characters string) bool {
	return s.rest != "" && strings.IndexByte(characters, s.rest[0]) >= 0
}

// span reads as many of the characters as come next.
func (s *scanner) span(characters string) string {
	start := s.rest
	s.rest = strings.TrimLeft(start, characters)
	return start[:len(start)-len(s.rest)]
}

// lexeme reads a word in quotes, or else up to space, a colon or one of stops.
func (s *scanner) lexeme(stops string) string {
	var word []byte
	if !s.accept("'") {
		stops += Space + ":"
		word = s.appendByte(word)
		for s.rest != "" && !s.seesAny(stops) {
			word = s.appendByte(word)
		}
		return string(word)
	}
	for {
		switch {
		case s.rest == "":
			s.failSyntax()
		case s.accept("''"):
			word = append(word, '\'')
		case s.accept("'"):
			if len(word) == 0 {
				s.failSyntax()
			}
			return string(word)
		default:
			word = s.appendByte(word)
		}
	}
}

// appendByte moves the next byte to word, without the backslash that may escape it.
func (s *scanner) appendByte(word []byte) []byte {
	escaped := s.accept(`\`)
	if escaped && s.rest == "" {
		s.fail("there is no escaped character")
	}
	word, s.rest = append(word, s.rest[0]), s.rest[1:]
	return word
}

var lexemeQuoter = strings.NewReplacer(`'`, `''`, `\`, `\\`)

func appendQuoted(dst []byte, lexeme string) []byte {
	return append(append(append(dst, '\''), lexemeQuoter.Replace(lexeme)...), '\'')
}

// decoder reads the binary format of a tsvector or a tsquery, and raises its errors.
type decoder struct {
	typeName, rest string
}

func (d *decoder) require(valid bool) {
	if !valid {
		pgerr.Raise(pgerr.New(pgerrcode.InvalidBinaryRepresentation, `invalid external "%s" value`, d.typeName))
	}
}

// number reads an unsigned integer of up to 4 bytes.
func (d *decoder) number(size int) int {
	d.require(len(d.rest) >= size)
	var padded [4]byte
	copy(padded[4-size:], d.rest)
	d.rest = d.rest[size:]
	return int(binary.BigEndian.Uint32(padded[:]))
}

func (d *decoder) lexeme() string {
	lexeme, rest, ended := strings.Cut(d.rest, "\x00")
	d.require(ended && lexeme != "" && len(lexeme) <= MaxLexemeSize && utf8.ValidString(lexeme))
	d.rest = rest
	return lexeme
}
