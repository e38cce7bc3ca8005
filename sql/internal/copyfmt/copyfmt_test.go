package copyfmt

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgerrcode"
	"pgregory.net/rapid"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var testFields = []types.Field{
	{Name: "a", Type: types.Text, Typmod: types.NoTypmod},
	{Name: "n", Type: types.Int4, Typmod: types.NoTypmod},
}

func options(t rapid.TB, list string) *Options {
	t.Helper()
	statements, err := parse.Script("COPY t FROM STDIN (" + list + ")")
	if err != nil {
		t.Fatal(err)
	}
	o, err := ParseOptions(statements[0].Node.GetCopyStmt())
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// read gives the reader a byte at a time, so that no row arrives whole.
func read(o *Options, data string, yield func([]types.Value) error) error {
	r, err := NewReader(o, "t", testFields, &fn.Env{Format: new(types.DefaultFormat())})
	if err != nil {
		return err
	}
	return r.Rows(iotest.OneByteReader(strings.NewReader(data)))(yield)
}

var formats = rapid.SampledFrom([]string{
	"FORMAT text", "DELIMITER ',', NULL 'N', HEADER", "FORMAT binary", "FORMAT csv",
	`FORMAT csv, HEADER, ESCAPE '\', NULL 'N'`, "FORMAT csv, QUOTE '''', DELIMITER '1'",
})

var awkwardText = rapid.StringOf(rapid.SampledFrom([]rune("\\.\"',\t\n\r\bNx1é ")))

func TestWhatIsWrittenReadsBack(t *testing.T) {
	text := rapid.OneOf(rapid.Just(types.Null), rapid.Map(awkwardText, types.NewString))
	number := rapid.OneOf(rapid.Just(types.Null), rapid.Map(rapid.Int64Range(-20, 20), types.NewInt))
	row := rapid.Custom(func(t *rapid.T) []types.Value { return []types.Value{text.Draw(t, "a"), number.Draw(t, "n")} })
	rapid.Check(t, func(t *rapid.T) {
		o, rows := options(t, formats.Draw(t, "format")), rapid.SliceOf(row).Draw(t, "rows")
		var data strings.Builder
		w, err := NewWriter(o, "t", testFields, new(types.DefaultFormat()), func(b []byte) error {
			_, err := data.Write(b)
			return err
		})
		err = errors.Join(err, w.Begin())
		for _, row := range rows {
			err = errors.Join(err, w.Row(row))
		}
		var got []types.Value
		err = errors.Join(err, w.End(), read(o, data.String(), func(row []types.Value) error {
			got = append(got, row...)
			return nil
		}))
		// In text, a value that spells the NULL string reads back as NULL.
		want := slices.Concat(rows...)
		for i := 0; i < len(want) && !o.csv && !o.Binary; i += len(testFields) {
			if o.null == "N" && types.Identical(want[i], types.NewString("N")) {
				want[i] = types.Null
			}
		}
		if err != nil || !slices.EqualFunc(got, want, types.Identical) {
			t.Fatalf("%q does not read back: %v", data.String(), err)
		}
	})
}

func TestAnyDataGivesRowsOrACodedError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o, data := options(t, formats.Draw(t, "format")), awkwardText.Draw(t, "data")
		if o.Binary {
			data = signature + strings.Repeat("\x00", 9) + "\x02" + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		}
		if err := read(o, data, func([]types.Value) error { return nil }); err != nil && pgerr.From(err).Code == pgerrcode.InternalError {
			t.Fatal(err)
		}
	})
}

// The contexts are those that PostgreSQL 16 gives.
func TestErrorContexts(t *testing.T) {
	long := strings.Repeat("é", 60)
	for _, c := range []struct{ options, data, refusal, want string }{
		{"FORMAT text", "x\t1\ny\tz\n", "", `COPY t, line 2, column n: "z"`},
		{"FORMAT text", "x\n", "", `COPY t, line 1: "x"`},
		{"FORMAT text", "x\t1" + long, "", `COPY t, line 1, column n: "1` + long[:98] + `..."`},
		{"FORMAT text", "x\t1\ny\r\t1\n", "", "COPY t, line 2"},
		{"FORMAT csv, HEADER", "a,n\n\"x\ny\",1\nx,1,2\n", "", `COPY t, line 4: "x,1,2"`},
		{"FORMAT csv, HEADER match", "a,b\n", "", `COPY t, line 1: "a,b"`},
		{"FORMAT csv", "x,1\n", pgerrcode.CheckViolation, `COPY t, line 1: "x,1"`},
		{"FORMAT csv", "x,1\n", pgerrcode.UniqueViolation, "COPY t, line 1"},
		{"FORMAT binary", signature + strings.Repeat("\x00", 9) + "\x02\x00", "", "COPY t, line 1, column a"},
	} {
		err := read(options(t, c.options), c.data, func([]types.Value) error {
			if c.refusal == "" {
				return nil
			}
			return pgerr.New(c.refusal, "refused")
		})
		if err == nil || pgerr.From(err).Where != c.want {
			t.Errorf("%s, %q: got %#v, want the context %s", c.options, c.data, err, c.want)
		}
	}
}
