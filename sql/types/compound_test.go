package types_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"reflect"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"pgregory.net/rapid"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var awkwardItem = rapid.OneOf(rapid.Just(types.Null), rapid.Map(rapid.StringMatching(`NULL|[a"\\{}(), \né]{0,3}`), types.NewString))

func drawTextArray(t *rapid.T) types.Value {
	dims := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) types.Dim {
		return types.Dim{Lower: rapid.Int32Range(-1, 1).Draw(t, "lower"), Len: rapid.Int32Range(1, 2).Draw(t, "length")}
	}), 0, 3).Draw(t, "dims")
	n, _ := types.CountElements(dims)
	return types.NewShapedArray(types.Text, dims, rapid.SliceOfN(awkwardItem, n, n).Draw(t, "values"))
}

func checkCompoundRoundTrips(t *rapid.T, typ *types.Type, v types.Value) {
	f := types.DefaultFormat()
	text, binary := typ.Text(v, &f), typ.AppendBinary(nil, v)
	if got, err := typ.ParseText(text, &f); err != nil || !types.Identical(got, v) {
		t.Fatalf("%s changed in text format: %v", text, err)
	}
	if got, err := typ.ParseBinary(binary); err != nil || !types.Identical(got, v) {
		t.Fatalf("%s changed in binary format: %v", text, err)
	}
	cut := rapid.IntRange(0, len(binary)-1).Draw(t, "cut")
	if _, err := typ.ParseBinary(binary[:cut]); err == nil {
		t.Fatalf("%s was read from its first %d bytes", text, cut)
	}
}

func TestArraysAndRecordsRoundTrip(t *testing.T) {
	row := types.RowType([]types.Field{
		{Name: "a", Type: types.Text.ArrayOf(), Typmod: types.NoTypmod},
		types.NewField("s", types.Text),
	})
	checkSeeded(t, func(t *rapid.T) {
		array := drawTextArray(t)
		record := types.NewRecord(row, []types.Value{array, awkwardItem.Draw(t, "field")})
		checkCompoundRoundTrips(t, types.Text.ArrayOf(), array)
		checkCompoundRoundTrips(t, row, record)
		checkCompoundRoundTrips(t, row.ArrayOf(), types.NewList(row, []types.Value{record, types.Null}))
	})
}

func TestArrayKeysSortAsArraysDo(t *testing.T) {
	typ := types.Text.ArrayOf()
	checkSeeded(t, func(t *rapid.T) {
		a, b := drawTextArray(t), drawTextArray(t)
		byKey := bytes.Compare(typ.AppendKey(nil, a, false), typ.AppendKey(nil, b, false))
		if byValue := cmp.Compare(typ.Compare(a, b), 0); byKey != byValue {
			t.Fatalf("keys give %d, values %d", byKey, byValue)
		}
	})
}

func drawJSONText(t *rapid.T, depth int) string {
	kind := rapid.IntRange(0, min(depth, 2)).Draw(t, "kind")
	if kind == 0 {
		return rapid.SampledFrom([]string{"null", "true", "1", "1.0", "10e-1", "-0.5", `""`, `"1"`, `"\u00e9\n"`}).Draw(t, "scalar")
	}
	items := make([]string, rapid.IntRange(0, 3).Draw(t, "length"))
	for i := range items {
		if items[i] = drawJSONText(t, depth-1); kind == 2 {
			items[i] = rapid.StringMatching(`"[ab]{0,2}":`).Draw(t, "key") + items[i]
		}
	}
	return " [{"[kind:kind+1] + strings.Join(items, ",") + " ]}"[kind:kind+1]
}

func TestJSONBAgreesWithAnotherParser(t *testing.T) {
	decode := func(t *rapid.T, text string) (tree any) {
		if err := json.Unmarshal([]byte(text), &tree); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return tree
	}
	draw := func(t *rapid.T) (types.Value, any) {
		text := drawJSONText(t, 3)
		v, err := types.JSONB.ParseText(text, nil)
		if err != nil || !reflect.DeepEqual(decode(t, types.JSONB.Text(v, nil)), decode(t, text)) {
			t.Fatalf("%s changed: %v", text, err)
		}
		return v, decode(t, text)
	}
	checkSeeded(t, func(t *rapid.T) {
		a, aTree := draw(t)
		b, bTree := draw(t)
		equal, sameKey := types.JSONB.Compare(a, b) == 0, bytes.Equal(types.JSONB.AppendKey(nil, a, false), types.JSONB.AppendKey(nil, b, false))
		if want := reflect.DeepEqual(aTree, bTree); equal != want || sameKey != want {
			t.Fatalf("equal %t, same key %t, want %t", equal, sameKey, want)
		}
	})
}

// Data directories hold these bytes, so they must not change.
func TestJSONBStoredForm(t *testing.T) {
	const want = "\x05\x02\x00\x02\x00\x00\x00" + "\x01\x00\x00\x00\x15\x00\x00\x00" + "k" +
		"\x04\x01\x00\x02\x00\x00\x00" + "\x04\x00\x00\x00\x05\x00\x00\x00" + "\x021.5" + "\x00"
	if v, err := types.JSONB.ParseText(`{"k": [15e-1, null]}`, nil); err != nil || v.Str() != want {
		t.Errorf("got %q, %v", v.Str(), err)
	}
}

func TestCompoundInputIsBounded(t *testing.T) {
	for _, c := range []struct {
		typ        *types.Type
		text, code string
	}{
		{types.JSON, strings.Repeat("[", 1<<20), pgerrcode.StatementTooComplex},
		{types.JSONB, strings.Repeat(`{"":`, 1<<20), pgerrcode.StatementTooComplex},
		{types.JSONB, "[" + strings.Repeat("1e131000,", 1<<16) + "1]", pgerrcode.ProgramLimitExceeded},
		{types.JSONPath, strings.Repeat("(", 1<<20), pgerrcode.StatementTooComplex},
		{types.Int4.ArrayOf(), strings.Repeat("{", 1<<20), pgerrcode.ProgramLimitExceeded},
	} {
		if _, err := c.typ.ParseText(c.text, nil); !pgerr.Is(err, c.code) {
			t.Errorf("%s %.12s...: got %v, want %s", c.typ, c.text, err, c.code)
		}
	}
}

// checkSeeded tests a property on the same inputs at every run.
func checkSeeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
