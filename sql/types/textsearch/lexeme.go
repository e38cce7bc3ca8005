// Package textsearch holds the values of full-text search, tsvector and
// tsquery, with their text and binary formats and their order.
package textsearch

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// MaxLexemeSize bounds the bytes of a lexeme.
const MaxLexemeSize = 2046

// Weight ranks an occurrence of a lexeme, from 0 for D up to 3 for A.
type Weight byte

const weightLetters = "DCBA"

// WeightOf returns the weight that a letter of either case names.
func WeightOf(letter byte) (Weight, bool) {
	i := strings.IndexByte(weightLetters, letter&^ascii.CaseBit)
	return Weight(i), i >= 0
}

func (w Weight) String() string { return weightLetters[w : w+1] }

// scanner reads the text of a tsvector or a tsquery, and raises its errors.
type scanner struct {
	ascii.Cursor
	typeName, input string
}

func newScanner(typeName, input string) scanner {
	return scanner{Cursor: ascii.Cursor{Rest: input}, typeName: typeName, input: input}
}

func (s *scanner) fail(problem string) {
	pgerr.Raise(pgerr.New(pgerrcode.SyntaxError, `%s: "%s"`, problem, s.input))
}

func (s *scanner) failSyntax() { s.fail("syntax error in " + s.typeName) }

// more skips space, and reports whether anything follows.
func (s *scanner) more() bool {
	s.Span(ascii.Space)
	return s.Rest != ""
}

// lexeme reads a word in quotes, or else up to space, a colon or one of stops.
func (s *scanner) lexeme(stops string) string {
	var word []byte
	if !s.Accept("'") {
		stops += ascii.Space + ":"
		word = s.appendByte(word)
		for s.Rest != "" && !s.SeesAny(stops) {
			word = s.appendByte(word)
		}
		return string(word)
	}
	for {
		switch {
		case s.Rest == "":
			s.failSyntax()
		case s.Accept("''"):
			word = append(word, '\'')
		case s.Accept("'"):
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
	escaped := s.Accept(`\`)
	if escaped && s.Rest == "" {
		s.fail("there is no escaped character")
	}
	word, s.Rest = append(word, s.Rest[0]), s.Rest[1:]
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
