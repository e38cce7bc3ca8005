package copyfmt

import (
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/dsql-local/dsql-local/sql/types"
)

const (
	signature = "PGCOPY\n\xff\r\n\x00"
	// Of the header's flags, a reader must understand the upper half.
	flagOIDs      = 1 << 16
	criticalFlags = 0xffff << 16
	// absent is the length of a NULL, and the field count that ends the data.
	absent = -1
)

var errCutShort = malformed("unexpected EOF in COPY data")

// take reads n bytes, which last until the next call. If the data ends first,
// it returns short.
func (r *Reader) take(n int, short error) ([]byte, error) {
	// The buffer grows with what arrives, not with what a length promises.
	for r.buf = r.buf[:0]; len(r.buf) < n; {
		ahead, err := r.in.Peek(min(n-len(r.buf), readAhead))
		if errors.Is(err, io.EOF) {
			return nil, short
		} else if err != nil {
			return nil, err
		}
		r.buf = append(r.buf, ahead...)
		if len(r.buf) > types.MaxValueSize {
			return nil, errTooLong
		}
		_, _ = r.in.Discard(len(ahead))
	}
	return r.buf, nil
}

func (r *Reader) takeInt32(short error) (int, error) {
	b, err := r.take(4, short)
	if err != nil {
		return 0, err
	}
	return int(int32(binary.BigEndian.Uint32(b))), nil
}

func (r *Reader) readBinaryHeader() error {
	errSignature, errLength := malformed("COPY file signature not recognized"), malformed("invalid COPY file header (missing length)")
	if b, err := r.take(len(signature), errSignature); err != nil {
		return err
	} else if string(b) != signature {
		return errSignature
	}
	switch flags, err := r.takeInt32(malformed("invalid COPY file header (missing flags)")); {
	case err != nil:
		return err
	case flags&flagOIDs != 0:
		return malformed("invalid COPY file header (WITH OIDS)")
	case uint32(flags)&criticalFlags != 0:
		return malformed("unrecognized critical flags in COPY file header")
	}
	extension, err := r.takeInt32(errLength)
	if err != nil {
		return err
	}
	if extension < 0 {
		return errLength
	}
	_, err = r.take(extension, malformed("invalid COPY file header (wrong length)"))
	return err
}

func (r *Reader) readBinary(yield func(row []types.Value) error) error {
	if err := r.readBinaryHeader(); err != nil {
		return err
	}
	for {
		r.line++
		if more, err := r.startBinaryRow(); !more {
			return r.locate(err, "")
		}
		for i, field := range r.fields {
			var err error
			r.row[i], err = r.readBinaryValue(field)
			if err != nil {
				return r.locate(err, ", column "+field.Name)
			}
		}
		if err := yield(r.row); err != nil {
			return r.locate(err, "")
		}
	}
}

// startBinaryRow reads a field count, and reports whether a row follows.
func (r *Reader) startBinaryRow() (bool, error) {
	b, err := r.take(2, nil)
	if b == nil {
		return false, err
	}
	switch count := int(int16(binary.BigEndian.Uint16(b))); count {
	case len(r.fields):
		return true, nil
	case absent:
		b, err = r.take(1, nil)
		if b != nil {
			err = malformed("received copy data after EOF marker")
		}
		return false, err
	default:
		return false, malformed("row field count is %d, expected %d", count, len(r.fields))
	}
}

func (r *Reader) readBinaryValue(field types.Field) (types.Value, error) {
	size, err := r.takeInt32(errCutShort)
	if err != nil || size == absent {
		return types.Null, err
	}
	if size < 0 {
		return types.Null, malformed("invalid field size")
	}
	b, err := r.take(size, errCutShort)
	if err != nil {
		return types.Null, err
	}
	v, err := r.env.WithScratch(len(b), func() (types.Value, error) { return field.Type.ParseBinary(b) })
	if err != nil {
		return types.Null, err
	}
	return field.Type.ApplyTypmod(v, field.Typmod, false)
}

func appendBinaryRow(dst []byte, fields []types.Field, row []types.Value) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(row)))
	for i, v := range row {
		dst = binary.BigEndian.AppendUint32(dst, math.MaxUint32)
		if start := len(dst); !v.IsNull() {
			dst = fields[i].Type.AppendBinary(dst, v)
			binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		}
	}
	return dst
}
