package types

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// NewMultirange returns the union of ranges as a value of the multirange type t.
// It takes the slice over, whose bounds must be in canonical form. The value is
// held as a list of the ranges that remain, in order, of which no two meet.
func (t *Type) NewMultirange(ranges []Range) Value {
	ranges = slices.DeleteFunc(ranges, func(r Range) bool { return r.Empty })
	slices.SortFunc(ranges, func(a, b Range) int { return t.Range.CompareBounds(a.Lower, b.Lower) })
	var values []Value
	for len(ranges) > 0 {
		merged := ranges[0]
		for ranges = ranges[1:]; len(ranges) > 0; ranges = ranges[1:] {
			next := ranges[0]
			if t.Range.CompareBounds(merged.Upper, next.Lower) < 0 && !t.Range.Adjacent(merged.Upper, next.Lower) {
				break
			}
			if t.Range.CompareBounds(next.Upper, merged.Upper) >= 0 {
				merged.Upper = next.Upper
			}
		}
		values = append(values, t.Range.packRange(merged))
	}
	return NewList(t.Range, values)
}

// Ranges returns the ranges of a multirange, in a new slice.
func (v Value) Ranges() []Range {
	ranges := make([]Range, len(v.Array().Values))
	for i, r := range v.Array().Values {
		ranges[i] = r.Range()
	}
	return ranges
}

type multirangeCodec struct {
	arrayCodec
	typ *Type
}

func (c multirangeCodec) parseText(s string, f *Format) (Value, error) {
	malformed := func(rest, detail string) (Value, error) {
		if rest == "" {
			detail = "Unexpected end of input."
		}
		return Null, pgerr.New(pgerrcode.InvalidTextRepresentation, `malformed multirange literal: "%s"`, s).WithDetail("%s", detail)
	}
	rest, opened := strings.CutPrefix(strings.TrimLeft(s, ascii.Space), "{")
	if !opened {
		return malformed("{", "Missing left brace.")
	}
	var ranges []Range
	rest = strings.TrimLeft(rest, ascii.Space)
	for more := !strings.HasPrefix(rest, "}"); more; rest, more = strings.CutPrefix(rest, ",") {
		if len(ranges) == MaxArrayLen {
			return Null, errArrayTooLarge
		}
		rest = strings.TrimLeft(rest, ascii.Space)
		size := rangeTextSize(rest)
		if size == 0 {
			return malformed(rest, "Expected range start.")
		} else if size > len(rest) {
			return malformed("", "")
		}
		r, err := c.elem.ParseText(rest[:size], f)
		if err != nil {
			return Null, err
		}
		ranges, rest = append(ranges, r.Range()), strings.TrimLeft(rest[size:], ascii.Space)
	}
	switch {
	case !strings.HasPrefix(rest, "}"):
		return malformed(rest, "Expected comma or end of multirange.")
	case strings.TrimLeft(rest[1:], ascii.Space) != "":
		return malformed(rest, "Junk after closing right brace.")
	}
	return c.typ.NewMultirange(ranges), nil
}

// rangeTextSize returns the length of the range that starts s: 0 if none does,
// and more than len(s) if it has no end.
func rangeTextSize(s string) int {
	if _, found := cutEmptyRange(s); found {
		return len(emptyRangeText)
	}
	if !strings.HasPrefix(s, "[") && !strings.HasPrefix(s, "(") {
		return 0
	}
	_, size := cutField(s, ")]")
	return size + 1
}

func (c multirangeCodec) appendText(dst []byte, v Value, f *Format) []byte {
	dst = c.elem.appendJoined(append(dst, '{'), v.Array().Values, ',', f)
	return append(dst, '}')
}

func (c multirangeCodec) parseBinary(b []byte) (Value, error) {
	reader := itemReader{rest: b}
	var ranges []Range
	for range uint32(reader.int32()) {
		r, err := reader.presentItem(c.elem)
		if err != nil {
			return Null, err
		}
		ranges = append(ranges, r.Range())
	}
	return c.typ.NewMultirange(ranges), reader.finish()
}

func (c multirangeCodec) appendBinary(dst []byte, v Value) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(v.Array().Values)))
	for _, r := range v.Array().Values {
		dst = appendItem(dst, c.elem, r)
	}
	return dst
}
