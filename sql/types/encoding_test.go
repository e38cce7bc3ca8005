package types_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

const (
	datePattern = `[1-9][0-9]{3,4}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|2024-02-2[89]`
	timePattern = `(0[0-9]|2[0-3]):[0-5]0:0[01](\.[0-9]{1,6})?`
	zonePattern = `[-+]0[0-9](:30)?`
)

// spellings generates the text of values of each type that can be in a key.
// Small alphabets make equal values and common prefixes frequent.
var spellings = map[*types.Type]*rapid.Generator[string]{
	types.Bool:     rapid.StringMatching(`[tf]`),
	types.Int2:     printed(rapid.Int16()),
	types.Int4:     printed(rapid.Int32()),
	types.Int8:     printed(rapid.Int64()),
	types.Oid:      printed(rapid.Uint32()),
	types.Float4:   rapid.OneOf(printed(rapid.Float32()), specialNumbers),
	types.Float8:   rapid.OneOf(printed(rapid.Float64()), specialNumbers),
	types.Numeric:  rapid.OneOf(finiteNumerics, specialNumbers),
	types.Text:     shortText,
	types.Varchar:  shortText,
	types.Bpchar:   shortText,
	types.Name:     shortText,
	types.Char:     shortText,
	types.Bytea:    rapid.StringMatching(`\\x(00|01|ff){0,4}`),
	types.UUID:     rapid.StringMatching(`[0f]{32}`),
	types.Inet:     rapid.Custom(drawInet),
	types.CIDR:     rapid.Map(rapid.Custom(drawInet), func(s string) string { return netip.MustParsePrefix(s).Masked().String() }),
	types.Macaddr:  rapid.StringMatching(`[0f]{12}`),
	types.Macaddr8: rapid.StringMatching(`[0f]{16}`),

	types.Date:        rapid.StringMatching(`(` + datePattern + `)|0044-03-15 BC|-?infinity`),
	types.Time:        rapid.StringMatching(timePattern + `|24:00:00`),
	types.TimeTZ:      rapid.StringMatching(timePattern + zonePattern),
	types.Timestamp:   rapid.StringMatching(`(` + datePattern + `) ` + timePattern + `|-?infinity`),
	types.TimestampTZ: rapid.StringMatching(`(` + datePattern + `) ` + timePattern + zonePattern + `|-?infinity`),
	types.Interval:    rapid.StringMatching(`-?(0|1|12|2000000000) mons -?(0|1|30|360) days -?(0|24|720):00:0[01](\.5)?`),
}

var (
	specialNumbers = rapid.StringMatching(`NaN|-?Infinity|-?0`)
	shortText      = rapid.StringMatching(`[a \x01é😀]{0,4}`)
	finiteNumerics = rapid.OneOf(
		rapid.StringMatching(`-?[019]{1,3}(\.[019]{0,3})?(e-?[0-9]{1,3})?`),
		rapid.StringMatching(`-?[0-9]{1,22}\.[0-9]{0,22}`),
		rapid.StringMatching(`-?922337203685477580[6-9](e-[0-2])?`),
	)
)

func printed[T any](g *rapid.Generator[T]) *rapid.Generator[string] {
	return rapid.Map(g, func(v T) string { return fmt.Sprint(v) })
}

func drawInet(t *rapid.T) string {
	size := rapid.SampledFrom([]int{4, 16}).Draw(t, "size")
	addr, _ := netip.AddrFromSlice(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 0, 1, 0x80, 0xff}), size, size).Draw(t, "address"))
	return netip.PrefixFrom(addr, rapid.IntRange(0, 8*size).Draw(t, "bits")).String()
}

var defaultFormat = types.DefaultFormat()

func drawValue(t *rapid.T, typ *types.Type, texts *rapid.Generator[string]) types.Value {
	v, err := typ.ParseText(texts.Draw(t, typ.Name), &defaultFormat)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func forEachKeyType(t *testing.T, property func(*rapid.T, *types.Type)) {
	for typ := range spellings {
		t.Run(typ.Name, rapid.MakeCheck(func(t *rapid.T) { property(t, typ) }))
	}
}

func TestKeysSortAsValuesDo(t *testing.T) {
	forEachKeyType(t, func(t *rapid.T, typ *types.Type) {
		values := make([]types.Value, 8)
		for i := range values {
			values[i] = drawValue(t, typ, spellings[typ])
		}
		for _, a := range values {
			for _, b := range values {
				x, y := typ.AppendKey(nil, a, false), typ.AppendKey(nil, b, false)
				order := cmp.Compare(typ.Compare(a, b), 0)
				if bytes.Compare(x, y) != order || order != 0 && bytes.HasPrefix(x, y) {
					t.Fatalf("values compare as %d, but their keys are %x and %x", order, x, y)
				}
			}
		}
	})
}

func TestEncodingsRoundTrip(t *testing.T) {
	forEachKeyType(t, func(t *rapid.T, typ *types.Type) {
		v := drawValue(t, typ, spellings[typ])
		text := typ.Text(v, &defaultFormat)
		check := func(encoding string, got types.Value, err error) {
			if err != nil || typ.Compare(got, v) != 0 || typ.Text(got, &defaultFormat) != text {
				t.Fatalf("%s does not survive the %s encoding (error: %v)", text, encoding, err)
			}
		}
		got, err := typ.ParseText(text, &defaultFormat)
		check("text", got, err)
		got, err = typ.ParseBinary(typ.AppendBinary(nil, v))
		check("binary", got, err)
		row := make([]types.Value, 1)
		err = types.DecodeRow(string(types.AppendRow(nil, []types.Value{v})), row)
		check("row", row[0], err)
	})
}

func TestDamagedBinaryInputIsRefusedOrUsable(t *testing.T) {
	forEachKeyType(t, func(t *rapid.T, typ *types.Type) {
		b := append(typ.AppendBinary(nil, drawValue(t, typ, spellings[typ])), 0)
		b[rapid.IntRange(0, len(b)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "damage")
		v, err := typ.ParseBinary(b[:max(len(b)-rapid.IntRange(0, 2).Draw(t, "cut"), 0)])
		if err != nil {
			if strings.HasPrefix(pgerr.From(err).Code, "XX") {
				t.Fatalf("error without a code: %v", err)
			}
			return
		}
		if text := typ.Text(v, &defaultFormat); types.CheckEncoding(text) != nil {
			t.Fatalf("accepted a value that prints as %q", text)
		}
	})
}

func TestWidthsShareKeys(t *testing.T) {
	same := func(a, b *types.Type, v types.Value) {
		if !types.SameKeys(a, b) || !bytes.Equal(a.AppendKey(nil, v, false), b.AppendKey(nil, v, false)) {
			t.Errorf("%s and %s have different keys", a, b)
		}
	}
	same(types.Int2, types.Int8, types.NewInt(math.MinInt16))
	same(types.Int4, types.Int8, types.NewInt(7))
	same(types.Float4, types.Float8, types.NewFloat(-1.5))
	same(types.Name, types.Varchar, types.NewString("a "))
}

func TestBinaryTextMustBeUTF8(t *testing.T) {
	for input, bad := range map[string]string{"a\x00b": "0x00", "é\xff": "0xff", "\xe2\x28\xa1x": "0xe2 0x28 0xa1", "\xf0\x9f": "0xf0 0x9f"} {
		for _, typ := range []*types.Type{types.Text, types.Varchar, types.Bpchar, types.Name} {
			_, err := typ.ParseBinary([]byte(input))
			if want := `invalid byte sequence for encoding "UTF8": ` + bad; err == nil || pgerr.From(err).Message != want {
				t.Errorf("%s %q: got %v, want %s", typ, input, err, want)
			}
		}
	}
}
