// Package charset converts between UTF-8 and PostgreSQL's encodings of one byte
// a character, all of which extend ASCII.
package charset

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"golang.org/x/text/encoding/charmap"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Charset is a character encoding. One without a table, as the zero Charset, passes
// bytes as UTF-8.
type Charset struct {
	name, alias string
	table       *charmap.Charmap
}

var charsets = []Charset{
	{"UTF8", "UNICODE", nil}, {"SQL_ASCII", "", nil},
	{"LATIN1", "ISO88591", charmap.ISO8859_1}, {"LATIN2", "ISO88592", charmap.ISO8859_2},
	{"LATIN3", "ISO88593", charmap.ISO8859_3}, {"LATIN4", "ISO88594", charmap.ISO8859_4},
	{"LATIN5", "ISO88599", charmap.ISO8859_9}, {"LATIN6", "ISO885910", charmap.ISO8859_10},
	{"LATIN7", "ISO885913", charmap.ISO8859_13}, {"LATIN8", "ISO885914", charmap.ISO8859_14},
	{"LATIN9", "ISO885915", charmap.ISO8859_15}, {"LATIN10", "ISO885916", charmap.ISO8859_16},
	{"ISO_8859_5", "", charmap.ISO8859_5}, {"ISO_8859_6", "", charmap.ISO8859_6},
	{"ISO_8859_7", "", charmap.ISO8859_7}, {"ISO_8859_8", "", charmap.ISO8859_8},
	{"KOI8R", "KOI8", charmap.KOI8R}, {"KOI8U", "", charmap.KOI8U},
	{"WIN866", "WINDOWS866", charmap.CodePage866}, {"WIN874", "WINDOWS874", charmap.Windows874},
	{"WIN1250", "WINDOWS1250", charmap.Windows1250}, {"WIN1251", "WINDOWS1251", charmap.Windows1251},
	{"WIN1252", "WINDOWS1252", charmap.Windows1252}, {"WIN1253", "WINDOWS1253", charmap.Windows1253},
	{"WIN1254", "WINDOWS1254", charmap.Windows1254}, {"WIN1255", "WINDOWS1255", charmap.Windows1255},
	{"WIN1256", "WINDOWS1256", charmap.Windows1256}, {"WIN1257", "WINDOWS1257", charmap.Windows1257},
	{"WIN1258", "WINDOWS1258", charmap.Windows1258},
}

// keeps reports whether r is a control character that every ISO 8859 encoding
// has at its own number, although the tables leave it out.
func (c Charset) keeps(r rune) bool {
	return unicode.IsControl(r) && strings.HasPrefix(c.table.String(), "ISO")
}

func (c Charset) decode(b byte) rune {
	if c.keeps(rune(b)) {
		return rune(b)
	}
	return c.table.DecodeByte(b)
}

func (c Charset) encode(r rune) (byte, bool) {
	if c.keeps(r) {
		return byte(r), true
	}
	return c.table.EncodeRune(r)
}

// multibyteCharsets are the encodings that PostgreSQL has and we lack.
var multibyteCharsets = []string{
	"BIG5", "EUCCN", "EUCJP", "EUCJIS2004", "EUCKR", "EUCTW", "GB18030", "GBK", "JOHAB",
	"MULEINTERNAL", "SHIFTJIS", "SHIFTJIS2004", "SJIS", "UHC",
}

// key drops the case and punctuation of an encoding's name.
func key(name string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return unicode.ToUpper(r)
		}
		return -1
	}, name)
}

// Find returns the encoding of that name. If PostgreSQL has none, the error is unknown.
func Find(name string, unknown error) (Charset, error) {
	wanted := key(name)
	for _, c := range charsets {
		if wanted != "" && (wanted == c.alias || wanted == key(c.name)) {
			return c, nil
		}
	}
	if slices.Contains(multibyteCharsets, wanted) {
		return Charset{}, pgerr.NotImplemented(`the encoding "%s"`, name)
	}
	return Charset{}, unknown
}

func errNoEquivalent(char, from, to string) error {
	return pgerr.New(pgerrcode.UntranslatableCharacter,
		`character with byte sequence % #x in encoding "%s" has no equivalent in encoding "%s"`, char, from, to)
}

// Decode returns s as valid UTF-8, which may be three times as long.
func (c Charset) Decode(s string) (string, error) {
	if c.table == nil {
		return s, types.CheckEncoding(s)
	}
	var b strings.Builder
	for i := range len(s) {
		switch r := c.decode(s[i]); r {
		case 0:
			return "", pgerr.New(pgerrcode.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s": 0x00`, c.name)
		case utf8.RuneError:
			return "", errNoEquivalent(s[i:i+1], c.name, "UTF8")
		default:
			b.WriteRune(r)
		}
	}
	return b.String(), nil
}

// Encode converts UTF-8 in place, and returns what is left of text.
func (c Charset) Encode(text []byte) ([]byte, error) {
	if c.table == nil {
		return text, nil
	}
	encoded := text[:0]
	for _, r := range string(text) {
		b, ok := c.encode(r)
		if !ok {
			return nil, errNoEquivalent(string(r), "UTF8", c.name)
		}
		encoded = append(encoded, b)
	}
	return encoded, nil
}
