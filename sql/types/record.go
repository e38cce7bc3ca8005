package types

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

var errAnonymousInput = pgerr.New(pgerrcode.FeatureNotSupported, "input of anonymous composite types is not implemented")

// recordCodec reads records of typ, which is nil for AnyRecord. It writes and
// compares a value by the value's own type.
type recordCodec struct{ typ *Type }

func (c recordCodec) parseText(s string, f *Format) (Value, error) {
	if c.typ == nil {
		return Null, errAnonymousInput
	}
	malformed := func(detail string) (Value, error) {
		return Null, pgerr.New(pgerrcode.InvalidTextRepresentation, `malformed record literal: "%s"`, s).WithDetail("%s", detail)
	}
	rest, ok := strings.CutPrefix(strings.TrimLeft(s, ascii.Space), "(")
	if !ok {
		return malformed("Missing left parenthesis.")
	}
	values := make([]Value, len(c.typ.Fields))
	for i, field := range c.typ.Fields {
		if i > 0 {
			rest, ok = strings.CutPrefix(rest, ",")
			if !ok {
				return malformed("Too few columns.")
			}
		}
		text, size := cutField(rest, ",)")
		if size == len(rest) {
			return malformed("Unexpected end of input.")
		}
		rest = rest[size:]
		if size > 0 {
			var err error
			values[i], err = field.Parse(text, f)
			if err != nil {
				return Null, err
			}
		}
	}
	rest, ok = strings.CutPrefix(rest, ")")
	if !ok {
		return malformed("Too many columns.")
	}
	if strings.TrimLeft(rest, ascii.Space) != "" {
		return malformed("Junk after right parenthesis.")
	}
	return NewRecord(c.typ, values), nil
}

// Parse reads a value of the field from text, and fits it to the field's modifier.
func (field Field) Parse(text string, f *Format) (Value, error) {
	v, err := field.Type.ParseUnder(text, field.Typmod, f)
	if err != nil {
		return Null, err
	}
	return field.Type.ApplyTypmod(v, field.Typmod, false)
}

// declaredOID returns the oid that a binary record gives for the field.
func (field Field) declaredOID() OID {
	if field.Domain == 0 || field.Type.Elem != nil {
		return field.Type.OID
	}
	return field.Domain
}

// cutField returns the field that starts s and ends before one of stops, and how
// many bytes spell it.
func cutField(s, stops string) (text string, size int) {
	var b strings.Builder
	quoted := false
	for ; size < len(s); size++ {
		switch c := s[size]; {
		case !quoted && strings.IndexByte(stops, c) >= 0:
			return b.String(), size
		case size+1 < len(s) && (c == '\\' || quoted && c == '"' && s[size+1] == '"'):
			size++
			b.WriteByte(s[size])
		case c == '"':
			quoted = !quoted
		default:
			b.WriteByte(c)
		}
	}
	return "", size
}

func (recordCodec) appendText(dst []byte, v Value, f *Format) []byte {
	r, start := v.Record(), len(dst)
	dst = append(dst, '(')
	for i, field := range r.Values {
		if i > 0 {
			dst = append(dst, ',')
		}
		if !field.IsNull() {
			dst = quoteField(r.Type.Fields[i].Type.AppendText(dst, field, f), len(dst))
			boundOutput(len(dst) - start)
		}
	}
	return append(dst, ')')
}

// quoteField quotes dst[start:] as a field of a record or a bound of a range, if that needs it.
func quoteField(dst []byte, start int) []byte {
	if len(dst) > start && !bytes.ContainsAny(dst[start:], `(),"\`+ascii.Space) {
		return dst
	}
	return quoteItem(dst, start, '"')
}

func (c recordCodec) parseBinary(b []byte) (Value, error) {
	if c.typ == nil {
		return Null, errAnonymousInput
	}
	r := itemReader{rest: b}
	values := make([]Value, len(c.typ.Fields))
	if n := int(r.int32()); n != len(values) && !r.short {
		return Null, pgerr.New(pgerrcode.DatatypeMismatch, "wrong number of columns: %d, expected %d", n, len(values))
	}
	for i, field := range c.typ.Fields {
		// Oids of domains differ among databases, so only built-in ones must agree.
		if id, want := OID(r.int32()), field.declaredOID(); id != want && max(id, want) < builtinOIDLimit && !r.short {
			return Null, pgerr.New(pgerrcode.DatatypeMismatch, "binary data has type %d (%s) instead of expected %d (%s) in record column %d",
				id, nameOfOID(id), field.Type.OID, field.Type, i+1)
		}
		v, err := r.item(field.Type)
		if err != nil {
			return Null, err
		}
		values[i], err = field.Type.ApplyTypmod(v, field.Typmod, false)
		if err != nil {
			return Null, err
		}
	}
	return NewRecord(c.typ, values), r.finish()
}

func (recordCodec) appendBinary(dst []byte, v Value) []byte {
	r, start := v.Record(), len(dst)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(r.Values)))
	for i, field := range r.Values {
		declared := r.Type.Fields[i]
		dst = appendItem(binary.BigEndian.AppendUint32(dst, uint32(declared.declaredOID())), declared.Type, field)
		boundOutput(len(dst) - start)
	}
	return dst
}

func (recordCodec) compare(a, b Value) int {
	x, y := a.Record(), b.Record()
	for i := range min(len(x.Values), len(y.Values)) {
		t, u := x.Type.Fields[i].Type, y.Type.Fields[i].Type
		if t.OID != u.OID {
			panic(DissimilarError(t, u, i))
		}
		if order := t.compareItems(x.Values[i], y.Values[i]); order != 0 {
			return order
		}
	}
	if len(x.Values) != len(y.Values) {
		panic(ErrColumnCounts)
	}
	return 0
}

func (recordCodec) appendKey(dst []byte, v Value) []byte {
	r := v.Record()
	for i, field := range r.Values {
		dst = r.Type.Fields[i].Type.appendItemKey(dst, field)
	}
	return append(dst, keyNullFirst)
}
