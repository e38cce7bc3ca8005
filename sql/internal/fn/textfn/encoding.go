package textfn

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"golang.org/x/text/encoding/charmap"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// charset is a character encoding. Without a table, its bytes pass as UTF-8.
type charset struct {
	name, alias string
	table       *charmap.Charmap
}

var charsets = []charset{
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
func (c charset) keeps(r rune) bool {
	return unicode.IsControl(r) && strings.HasPrefix(c.table.String(), "ISO")
}

func (c charset) decode(b byte) rune {
	if c.keeps(rune(b)) {
		return rune(b)
	}
	return c.table.DecodeByte(b)
}

func (c charset) encode(r rune) (byte, bool) {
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

func registerEncodings(r *fn.Registry) {
	name := types.Name
	r.Scalar("convert_from", fn.Args(bytea, name), text, convertFrom).Volatility = catalog.Stable
	r.Scalar("convert_to", fn.Args(text, name), bytea, convertTo).Volatility = catalog.Stable
	r.Scalar("convert", fn.Args(bytea, name, name), bytea, func(c fn.Call, a []types.Value) (types.Value, error) {
		decoded, err := convertFrom(c, a)
		if err != nil {
			return types.Null, err
		}
		return convertTo(c, []types.Value{decoded, a[2]})
	}).Volatility = catalog.Stable
	r.Scalar("length", fn.Args(bytea, name), int4, func(c fn.Call, a []types.Value) (types.Value, error) {
		decoded, err := convertFrom(c, a)
		if err != nil {
			return types.Null, err
		}
		return newInt(inChars.count(decoded.Str())), nil
	}).Volatility = catalog.Stable
	r.Scalar("to_ascii", fn.Args(text), text, func(fn.Call, []types.Value) (types.Value, error) {
		return types.Null, pgerr.New(pgerrcode.FeatureNotSupported, "encoding conversion from UTF8 to ASCII not supported")
	})
}

// charsetKey drops the case and punctuation of an encoding's name.
func charsetKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (isLetter(byte(r)) || isDigit(byte(r))) {
			return r
		}
		return -1
	}, upper(name))
}

func findCharset(name, role string) (charset, error) {
	key := charsetKey(name)
	for _, c := range charsets {
		if key != "" && (key == c.alias || key == charsetKey(c.name)) {
			return c, nil
		}
	}
	if slices.Contains(multibyteCharsets, key) {
		return charset{}, pgerr.NotImplemented(`the encoding "%s"`, name)
	}
	return charset{}, invalidParameter(`invalid %s encoding name "%s"`, role, name)
}

func errNoEquivalent(char, from, to string) error {
	return pgerr.New(pgerrcode.UntranslatableCharacter,
		`character with byte sequence % #x in encoding "%s" has no equivalent in encoding "%s"`, char, from, to)
}

func convertFrom(_ fn.Call, a []types.Value) (types.Value, error) {
	s := a[0].Str()
	from, err := findCharset(a[1].Str(), "source")
	switch {
	case err != nil:
		return types.Null, err
	case from.table == nil:
		return a[0], types.CheckEncoding(s)
	}
	var b builder
	for i := range len(s) {
		switch r := from.decode(s[i]); r {
		case 0:
			return types.Null, pgerr.New(pgerrcode.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s": 0x00`, from.name)
		case utf8.RuneError:
			return types.Null, errNoEquivalent(s[i:i+1], from.name, "UTF8")
		default:
			b.addRune(r)
		}
	}
	return b.value()
}

func convertTo(_ fn.Call, a []types.Value) (types.Value, error) {
	to, err := findCharset(a[1].Str(), "destination")
	if err != nil || to.table == nil {
		return a[0], err
	}
	var encoded []byte
	for _, r := range a[0].Str() {
		c, ok := to.encode(r)
		if !ok {
			return types.Null, errNoEquivalent(string(r), "UTF8", to.name)
		}
		encoded = append(encoded, c)
	}
	return types.NewString(string(encoded)), nil
}
