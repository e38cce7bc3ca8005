package copyfmt

import (
	"encoding/binary"

	"github.com/dsql-local/dsql-local/sql/types"
)

// Writer turns the rows of one COPY TO into data.
type Writer struct {
	*Options
	fields []types.Field
	format *types.Format
	quoted []bool
	send   func([]byte) error
	// out is the message so far, and text is scratch for one value.
	out, text []byte
}

// NewWriter returns a writer that calls send for each row, with bytes that it
// reuses. The table is empty for a query.
func NewWriter(o *Options, table string, fields []types.Field, f *types.Format, send func([]byte) error) (*Writer, error) {
	quoted, err := o.mark("FORCE_QUOTE", o.forceQuote, table, fields)
	if err != nil {
		return nil, err
	}
	return &Writer{Options: o, fields: fields, format: f, quoted: quoted, send: send}, nil
}

// Begin writes what comes before the rows.
func (w *Writer) Begin() error {
	if w.Binary {
		// No flags and no extension. Clients expect this in the first row's message.
		w.out = binary.BigEndian.AppendUint64([]byte(signature), 0)
	}
	if !w.header {
		return nil
	}
	for i, f := range w.fields {
		w.separate(i)
		w.cell([]byte(f.Name), false)
	}
	return w.flush("\n")
}

// Row writes one row.
func (w *Writer) Row(row []types.Value) error {
	if w.Binary {
		w.out = appendBinaryRow(w.out, w.fields, row)
		return w.flush("")
	}
	for i, v := range row {
		w.separate(i)
		if v.IsNull() {
			w.out = append(w.out, w.null...)
			continue
		}
		w.text = w.fields[i].Type.AppendText(w.text[:0], v, w.format)
		w.cell(w.text, w.quoteAll || w.quoted[i])
	}
	return w.flush("\n")
}

// End writes what comes after the rows.
func (w *Writer) End() error {
	if !w.Binary {
		return nil
	}
	return w.flush("\xff\xff")
}

func (w *Writer) separate(column int) {
	if column > 0 {
		w.out = append(w.out, w.delimiter)
	}
}

func (w *Writer) cell(text []byte, forceQuotes bool) {
	if w.csv {
		w.out = w.appendCSV(w.out, text, forceQuotes || len(w.fields) == 1 && string(text) == `\.`)
	} else {
		w.out = w.appendEscaped(w.out, text)
	}
}

func (w *Writer) flush(ending string) (err error) {
	message := append(w.out, ending...)
	w.out = message[:0]
	if !w.Binary {
		message, err = w.charset.Encode(message)
		if err != nil {
			return err
		}
	}
	return w.send(message)
}
