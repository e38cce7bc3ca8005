package textsearch

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const (
	// MaxPosition is the position of every word from the 16,383rd on.
	MaxPosition = 1<<positionBits - 1
	// MaxOccurrences bounds the occurrences that one lexeme keeps.
	MaxOccurrences = 256

	positionBits  = 14
	maxVectorSize = 1<<20 - 1
)

// Vector is a tsvector: distinct lexemes, in the order of their bytes.
type Vector []Entry

// Entry is a lexeme with its occurrences, in order. It may have none.
type Entry struct {
	Lexeme      string
	Occurrences []Occurrence
}

// Occurrence is a place of a lexeme in its document. Positions count words from 1.
type Occurrence struct {
	Position int
	Weight   Weight
}

// NewVector sorts entries, which it takes over, and merges those of one lexeme.
func NewVector(entries []Entry) (Vector, error) {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Lexeme, b.Lexeme) })
	var v Vector
	for _, e := range entries {
		if len(e.Lexeme) > MaxLexemeSize {
			return nil, pgerr.New(pgerrcode.ProgramLimitExceeded, "word is too long (%d bytes, max %d bytes)", len(e.Lexeme), MaxLexemeSize)
		}
		if last := len(v) - 1; last >= 0 && v[last].Lexeme == e.Lexeme {
			v[last].Occurrences = append(v[last].Occurrences, e.Occurrences...)
		} else {
			v = append(v, e)
		}
	}
	for i := range v {
		v[i].Occurrences = distinct(v[i].Occurrences)
	}
	if size := v.size(); size > maxVectorSize {
		return nil, pgerr.New(pgerrcode.ProgramLimitExceeded, "string is too long for tsvector (%d bytes, max %d bytes)", size, maxVectorSize)
	}
	return v, nil
}

// distinct keeps the heaviest occurrence at each position.
func distinct(list []Occurrence) []Occurrence {
	for i := range list {
		list[i].Position = min(list[i].Position, MaxPosition)
	}
	slices.SortFunc(list, func(a, b Occurrence) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(b.Weight, a.Weight))
	})
	list = slices.CompactFunc(list, func(a, b Occurrence) bool { return a.Position == b.Position })
	return list[:min(len(list), MaxOccurrences)]
}

// size returns the bytes in which PostgreSQL keeps the lexemes and their
// occurrences. Its limit and its order of vectors both depend on that.
func (v Vector) size() (size int) {
	for _, e := range v {
		size += len(e.Lexeme)
		if len(e.Occurrences) > 0 {
			size += size%2 + 2 + 2*len(e.Occurrences)
		}
	}
	return size
}

// ParseVector reads the text format, such as 'cat':3,7A 'mat'.
func ParseVector(text string) (_ Vector, err error) {
	defer pgerr.Catch(&err)
	s := newScanner("tsvector", text)
	var entries []Entry
	for s.more() {
		e := Entry{Lexeme: s.lexeme("")}
		for separator := ":"; s.Accept(separator); separator = "," {
			e.Occurrences = append(e.Occurrences, s.occurrence())
		}
		entries = append(entries, e)
	}
	return NewVector(entries)
}

func (s *scanner) occurrence() (o Occurrence) {
	if !s.SeesAny(ascii.Digits) {
		s.failSyntax()
	}
	o.Position, _ = strconv.Atoi(s.Span(ascii.Digits)) // too many digits give the largest int
	if o.Position == 0 {
		s.fail("wrong position info in tsvector")
	}
	for _, letter := range []byte(strings.ReplaceAll(s.Span("AaBbCcDd*"), "*", "A")) {
		if o.Weight != 0 {
			s.failSyntax()
		}
		o.Weight, _ = WeightOf(letter)
	}
	if s.Rest != "" && !s.SeesAny(ascii.Space+",") {
		s.failSyntax()
	}
	return o
}

// Append appends the text format.
func (v Vector) Append(dst []byte) []byte {
	for i, e := range v {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = appendQuoted(dst, e.Lexeme)
		separator := byte(':')
		for _, o := range e.Occurrences {
			dst, separator = strconv.AppendInt(append(dst, separator), int64(o.Position), 10), ','
			if o.Weight != 0 {
				dst = append(dst, o.Weight.String()...)
			}
		}
	}
	return dst
}

// Encode returns the binary format.
func (v Vector) Encode() string {
	be := binary.BigEndian
	b := be.AppendUint32(nil, uint32(len(v)))
	for _, e := range v {
		b = be.AppendUint16(append(append(b, e.Lexeme...), 0), uint16(len(e.Occurrences)))
		for _, o := range e.Occurrences {
			b = be.AppendUint16(b, uint16(o.Weight)<<positionBits|uint16(o.Position))
		}
	}
	return string(b)
}

// DecodeVector reads the binary format.
func DecodeVector(data string) (_ Vector, err error) {
	defer pgerr.Catch(&err)
	d := decoder{typeName: "tsvector", rest: data}
	var entries []Entry
	for range d.number(4) {
		e := Entry{Lexeme: d.lexeme()}
		previous := 0
		for range d.number(2) {
			packed := d.number(2)
			o := Occurrence{Position: packed & MaxPosition, Weight: Weight(packed >> positionBits)}
			d.require(o.Position > previous)
			e.Occurrences, previous = append(e.Occurrences, o), o.Position
		}
		entries = append(entries, e)
	}
	d.require(d.rest == "")
	return NewVector(entries)
}

// Compare orders vectors as PostgreSQL does, which is first by their size in memory.
func (v Vector) Compare(other Vector) int {
	const entrySize = 4
	return cmp.Or(
		cmp.Compare(entrySize*len(v)+v.size(), entrySize*len(other)+other.size()),
		cmp.Compare(len(v), len(other)),
		slices.CompareFunc(v, other, compareEntries))
}

func compareEntries(a, b Entry) int {
	return cmp.Or(
		cmp.Compare(min(len(b.Occurrences), 1), min(len(a.Occurrences), 1)),
		strings.Compare(a.Lexeme, b.Lexeme),
		cmp.Compare(len(b.Occurrences), len(a.Occurrences)),
		slices.CompareFunc(b.Occurrences, a.Occurrences, func(x, y Occurrence) int {
			return cmp.Or(cmp.Compare(x.Position, y.Position), cmp.Compare(x.Weight, y.Weight))
		}))
}
