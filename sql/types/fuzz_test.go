package types_test

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
	"github.com/dsql-local/dsql-local/sql/types/jsonpath"
)

// samples holds the seeds, by the name of their type.
var samples = map[string][]string{
	"bool":           {"t", " off "},
	"int2":           {"-32768", "0b1_0"},
	"int4":           {" +12 ", "0x7fff_ffff"},
	"int8":           {"-9223372036854775808", "0o17"},
	"oid":            {"4294967295", "-1"},
	"float4":         {"1.5e-40", "-inf", "0x1p3"},
	"float8":         {"-0", "NaN", "1.7976931348623157e308"},
	"numeric":        {"-12_345.678900e-3", "Infinity", "0xff", "92233720368547758080"},
	"text":           {"a\x01é", ""},
	"varchar":        {"a ", "a"},
	"bpchar":         {"a ", "a\t"},
	"name":           {strings.Repeat("é", 40), "a"},
	"char":           {`\377`, "a"},
	"bytea":          {`\x00 ff`, `a\000\\`},
	"uuid":           {"{a0eebc99-9c0b4ef8-bb6d6bb9-bd380a11}", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"},
	"inet":           {"10.1.2.3/8", "::ffff:1.2.3.4/120"},
	"cidr":           {"10.1", "0xc0a8/16", "2001:db8::/32"},
	"macaddr":        {"8:0:2b:1:2:3", "0800.2b01.0203"},
	"macaddr8":       {"08002b-010203", "08:00:2b:01:02:03:04:05"},
	"varbit":         {"x1F", "101", ""},
	"int4range":      {"(1,5]", "empty", `[,"7")`},
	"numrange":       {"[1.0,1.00]", "(-Infinity,NaN)"},
	"datemultirange": {"{[2024-01-01,2024-01-05], (2024-01-05,infinity], empty}", "{}"},
	"tsvector":       {`b:3A,1 'it''s' a\ b`, ""},
	"tsquery":        {"!(a:*AB | 'b c') & d <2> (e <-> f)", ""},
	"pg_lsn":         {"16/B374D848", "0/0"},
	"xid8":           {"18446744073709551615", "010"},
	"tid":            {"(4294967295,65535)", "(0,1)"},
	"date":           {"2024-02-29", "Jan 8 99 BC", "J2451187", "-infinity"},
	"time":           {"24:00", "4:05:06.789 pm"},
	"timetz":         {"04:05:06-08:30", "2024-07-01 04:05 Europe/Paris"},
	"timestamp":      {"2024-01-15T10:30:00.5", "294276-12-31 23:59:59.999999", "epoch"},
	"timestamptz":    {"1999.008 040506-08", "4714-11-24 00:00 BC", "1883-01-01 12:00 America/New_York"},
	"interval":       {"P1Y2M3DT4H5M6.5S", "-1-2 +3 4:05:06", "@ 1.5 weeks 2 ms ago", "-178956970 years -8 mons", "-9223372036854775808 us"},
	"json":           {`{"a": [1e3, "\u00e9"], "a": null}`},
	"jsonb":          {`{"b": [-1.50e2, true, {}], "a": "\ud83d\ude00\n"}`, `[[], 0]`},
	"jsonpath": {
		`strict $.a[1 to last, 0].**{2} ? (@ like_regex "x" flag "i" && !exists(@."b c")).size()`,
		`-($x + 1.5e2) * 2 % $.*[*].datetime("HH24")`, `($ starts with "\u00e9" || 1 <> null) is unknown`, `($ * 2).* - 3`,
	},
	"_int4":      {"{{1,2},{NULL,4}}", "[-1:0]={1,2}", "{}"},
	"_text":      {`{a b, "\"", "NULL", \\, ""}`},
	"_numeric":   {"{1.0,NaN}"},
	"_jsonb":     {`{"{\"a\": 1}"}`},
	"int2vector": {"1 2", ""},
	"oidvector":  {"1 2"},
	"pair":       {`(1,"a ""b""","{1,NULL}")`, "(,,)"},
}

var pairType = types.NamedRowType(100_000, "pair", []types.Field{
	types.NewField("n", types.Numeric),
	types.NewField("s", types.Text),
	{Name: "a", Type: types.Int4.ArrayOf(), Typmod: types.NoTypmod},
})

// typeNamed returns a type for any name, so that no input is wasted.
func typeNamed(name string) *types.Type {
	if name == pairType.Name {
		return pairType
	}
	sum := 0
	for _, b := range []byte(name) {
		sum += int(b)
	}
	return cmp.Or(types.ByName(name), types.All()[sum%len(types.All())])
}

func eachSample(f *testing.F, add func(name, text string, v types.Value)) {
	for name, texts := range samples {
		for _, text := range texts {
			v, err := typeNamed(name).ParseText(text, &defaultFormat)
			if err != nil {
				f.Fatalf("%s %q: %v", name, text, err)
			}
			add(name, text, v)
		}
	}
}

// parsed reads text as the server would, and reports whether it is a value.
func parsed(t *testing.T, typ *types.Type, text string) (types.Value, bool) {
	if types.CheckEncoding(text) != nil {
		return types.Null, false
	}
	v, err := typ.ParseText(text, &defaultFormat)
	return v, accepted(t, err)
}

// accepted fails the test for an error without a SQLSTATE. PostgreSQL has none
// either for an unknown version of JSON's binary formats.
func accepted(t *testing.T, err error) bool {
	if err == nil {
		return true
	}
	if e := pgerr.From(err); e.Code == pgerrcode.InternalError && !strings.HasPrefix(e.Message, "unsupported json") {
		t.Fatalf("refused with %#v", e)
	}
	return false
}

// readsBack is false for the values that PostgreSQL too prints and cannot read.
func readsBack(typ *types.Type, v types.Value) bool {
	switch {
	case v.IsNull():
		return true
	case typ.Elem != nil:
		return !slices.ContainsFunc(v.Array().Values, func(e types.Value) bool { return !readsBack(typ.Elem, e) })
	case typ == types.Interval: // the hours are read before their sign
		return v.Interval().Micros != math.MinInt64
	case typ.Name == "jsonpath":
		path, err := jsonpath.Parse(v.Str())
		return err != nil || !losesBrackets(path.Root)
	case typ == types.TimeTZ: // a POSIX zone may be days from Greenwich
		return max(v.TimeTZ().Offset, -v.TimeTZ().Offset) <= datetime.MaxOffset
	}
	return true
}

// losesBrackets finds an accessor on an operation, as in ($ * 2).a - 3.
func losesBrackets(e *jsonpath.Expr) bool {
	if e == nil {
		return false
	}
	return e.Left != nil && e.Next != nil && e.Op != jsonpath.Filter && e.Op != jsonpath.Method ||
		losesBrackets(e.Left) || losesBrackets(e.Right) || losesBrackets(e.Next) ||
		slices.ContainsFunc(e.Subscripts, func(s jsonpath.Expr) bool { return losesBrackets(&s) })
}

// checkRoundTrips checks that a value survives each of its encodings.
func checkRoundTrips(t *testing.T, typ *types.Type, v types.Value) {
	text := typ.Text(v, &defaultFormat)
	if err := types.CheckEncoding(text); err != nil {
		t.Fatalf("%s prints as %q: %v", typ, text, err)
	}
	check := func(encoding string, got types.Value, err error) {
		if err != nil {
			t.Fatalf("%s %q does not survive the %s encoding: %v", typ, text, encoding, err)
		}
		if again := typ.Text(got, &defaultFormat); again != text || typ.Comparable() && typ.Compare(got, v) != 0 {
			t.Fatalf("%s %q comes back from the %s encoding as %q", typ, text, encoding, again)
		}
	}
	if !readsBack(typ, v) {
		return
	}
	got, err := typ.ParseText(text, &defaultFormat)
	check("text", got, err)
	got, err = typ.ParseBinary(typ.AppendBinary(nil, v))
	check("binary", got, err)
	if isStorable(typ) {
		row := make([]types.Value, 1)
		err = types.DecodeRow(string(types.AppendRow(nil, []types.Value{v})), row)
		check("row", row[0], err)
	}
}

func isStorable(typ *types.Type) bool {
	return typ.Elem == nil && !typ.IsComposite() && typ.Category != types.CategoryRange
}

// FuzzText checks that any text gives an error with a SQLSTATE, or a value that
// survives each encoding.
func FuzzText(f *testing.F) {
	eachSample(f, func(name, text string, _ types.Value) { f.Add(name, text) })
	f.Fuzz(func(t *testing.T, name, text string) {
		if v, ok := parsed(t, typeNamed(name), text); ok {
			checkRoundTrips(t, typeNamed(name), v)
		}
	})
}

// FuzzBinary checks the same of any bytes, and that the value does not keep them.
func FuzzBinary(f *testing.F) {
	eachSample(f, func(name, _ string, v types.Value) { f.Add(name, typeNamed(name).AppendBinary(nil, v)) })
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		typ, buffer := typeNamed(name), slices.Clone(data)
		v, err := typ.ParseBinary(buffer)
		if !accepted(t, err) {
			return
		}
		before := typ.Text(v, &defaultFormat)
		if clear(buffer); typ.Text(v, &defaultFormat) != before {
			t.Fatalf("%s %q changes with the buffer that it was read from", typ, before)
		}
		checkRoundTrips(t, typ, v)
	})
}

// FuzzKey checks that keys are equal exactly when values are, that none is a
// prefix of another, and that those of an index sort as the values do.
func FuzzKey(f *testing.F) {
	eachSample(f, func(name, text string, _ types.Value) { f.Add(name, text, samples[name][0]) })
	f.Fuzz(func(t *testing.T, name, first, second string) {
		typ := typeNamed(name)
		a, okA := parsed(t, typ, first)
		b, okB := parsed(t, typ, second)
		if !okA || !okB || !typ.Comparable() {
			return
		}
		x, y := typ.AppendKey(nil, a, false), typ.AppendKey(nil, b, false)
		order := cmp.Compare(typ.Compare(a, b), 0)
		switch _, indexed := spellings[typ]; {
		case cmp.Compare(0, typ.Compare(b, a)) != order:
			t.Fatalf("%s: the order depends on which value comes first", typ)
		case bytes.HasPrefix(x, y) != (order == 0), bytes.HasPrefix(y, x) != (order == 0), indexed && bytes.Compare(x, y) != order:
			t.Fatalf("%s: the values compare as %d, but their keys are %x and %x", typ, order, x, y)
		case bytes.Compare(typ.AppendKey(nil, types.Null, true), x) >= 0, bytes.Compare(typ.AppendKey(nil, types.Null, false), x) <= 0:
			t.Fatalf("%s: the key %x is not between the NULLs", typ, x)
		}
	})
}

// FuzzRow checks that both decoders refuse damaged rows or read them alike, and
// that what they read can be stored again.
func FuzzRow(f *testing.F) {
	eachSample(f, func(name, _ string, v types.Value) {
		if typ := typeNamed(name); isStorable(typ) {
			f.Add(string(types.AppendRow(nil, []types.Value{v, types.Null, types.NewString(strings.Repeat("x", 240)), v})))
		}
	})
	f.Fuzz(func(t *testing.T, data string) {
		row, again, frame := make([]types.Value, 5), make([]types.Value, 5), make([]types.Value, 4)
		err, errOfSome := types.DecodeRow(data, row), types.DecodeColumns(data, []int32{3, 0, 2, 0, 1}, frame)
		if (err == nil) != (errOfSome == nil) {
			t.Fatalf("the decoders disagree: %v and %v", err, errOfSome)
		}
		if err != nil {
			return
		}
		if !slices.EqualFunc(frame, []types.Value{types.Null, row[4], row[2], row[0]}, types.Identical) {
			t.Fatal("the decoders read different values")
		}
		if err := types.DecodeRow(string(types.AppendRow(nil, row)), again); err != nil || !slices.EqualFunc(row, again, types.Identical) {
			t.Fatalf("the row changes when it is stored again (error: %v)", err)
		}
	})
}
