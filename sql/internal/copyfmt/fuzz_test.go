package copyfmt

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/charset"
)

// readAll returns the values of the rows before the first error.
func readAll(t *testing.T, o *Options, data io.Reader) (values []types.Value, err error) {
	r, err := NewReader(o, "t", testFields, &fn.Env{Format: new(types.DefaultFormat())})
	if err != nil {
		t.Fatal(err)
	}
	err = r.Rows(data)(func(row []types.Value) error {
		values = append(values, row...)
		return nil
	})
	return values, err
}

func writeAll(t *testing.T, o *Options, values []types.Value) *bytes.Buffer {
	var data bytes.Buffer
	w, err := NewWriter(o, "t", testFields, new(types.DefaultFormat()), func(b []byte) error {
		_, err := data.Write(b)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	err = w.Begin()
	for row := range slices.Chunk(values, len(testFields)) {
		err = errors.Join(err, w.Row(row))
	}
	if err := errors.Join(err, w.End()); err != nil {
		t.Fatal(err)
	}
	return &data
}

// FuzzData checks that any data gives rows or an error with a SQLSTATE, however
// messages divide it, and that those rows survive every format.
func FuzzData(f *testing.F) {
	var all []*Options
	for i, seed := range []struct{ options, data string }{
		{"FORMAT text", "a\\tb\\x41\\101\\\n\t1\n\\N\t\\N\n\\.\nrest"},
		{"DELIMITER '|', NULL '\\0', HEADER match", "a|n\r\né\\||-1\r\n"},
		{"FORMAT csv", "\"a,\"\"\n\"b,1\n,\n\"\",2\n\\.\n"},
		{`FORMAT csv, HEADER, ESCAPE '\', NULL 'N'`, "a,n\r\"\\\"\\\\\",N\r"},
		{"FORMAT csv, QUOTE '''', DELIMITER '1'", "'1'1'11'\r\n"},
		{"FORMAT csv, ENCODING 'win1252'", "\x80\xe9,1\n"},
		{"FORMAT binary", signature + "\x00\x00\x00\x00\x00\x00\x00\x01x\x00\x02\x00\x00\x00\x01a\xff\xff\xff\xff\xff\xff"},
	} {
		all = append(all, options(f, seed.options))
		f.Add(uint8(i), seed.data)
	}
	f.Fuzz(func(t *testing.T, format uint8, data string) {
		o := all[int(format)%len(all)]
		values, err := readAll(t, o, strings.NewReader(data))
		if err != nil && pgerr.From(err).Code == pgerrcode.InternalError {
			t.Fatal(err)
		}
		slow, slowErr := readAll(t, o, iotest.OneByteReader(strings.NewReader(data)))
		if !slices.EqualFunc(slow, values, types.Identical) || !reflect.DeepEqual(slowErr, err) {
			t.Fatalf("whole, the data gives %d values and %v; a byte at a time, %d and %v", len(values), err, len(slow), slowErr)
		}
		for _, other := range all {
			if other.charset != o.charset && other.charset != (charset.Charset{}) {
				continue // it may lack a character
			}
			written := writeAll(t, other, values)
			if got, err := readAll(t, other, bytes.NewReader(written.Bytes())); err != nil || !slices.EqualFunc(got, values, types.Identical) {
				t.Fatalf("%q does not read back (error: %v)", written, err)
			}
		}
	})
}
