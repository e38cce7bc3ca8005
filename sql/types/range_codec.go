package types

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

type rangeCodec struct{ typ *Type }

const emptyRangeText = "empty"

func cutEmptyRange(s string) (rest string, found bool) {
	if len(s) < len(emptyRangeText) || !strings.EqualFold(s[:len(emptyRangeText)], emptyRangeText) {
		return s, false
	}
	return s[len(emptyRangeText):], true
}

func (c rangeCodec) parseText(s string, f *Format) (Value, error) {
	r, problem := splitRange(strings.TrimLeft(s, ascii.Space))
	if problem != "" {
		return Null, pgerr.New(pgerrcode.InvalidTextRepresentation, `malformed range literal: "%s"`, s).WithDetail("%s", problem)
	}
	for _, b := range []*Bound{&r.Lower, &r.Upper} {
		if b.Value.IsNull() {
			continue
		}
		var err error
		b.Value, err = c.typ.Subtype.ParseText(b.Value.Str(), f)
		if err != nil {
			return Null, err
		}
	}
	return c.typ.NewRange(r)
}

// splitRange returns a range whose bounds are still text, or what is wrong with s.
func splitRange(s string) (r Range, problem string) {
	if rest, found := cutEmptyRange(s); found {
		if strings.TrimLeft(rest, ascii.Space) != "" {
			return r, `Junk after "empty" key word.`
		}
		return Range{Empty: true}, ""
	}
	if !strings.HasPrefix(s, "[") && !strings.HasPrefix(s, "(") {
		return r, "Missing left parenthesis or bracket."
	}
	r.Lower.Inclusive = s[0] == '['
	r.Lower.Value, s = cutBound(s[1:])
	switch {
	case s == "":
		return r, "Unexpected end of input."
	case s[0] != ',':
		return r, "Missing comma after lower bound."
	}
	r.Upper.Value, s = cutBound(s[1:])
	switch {
	case s == "":
		return r, "Unexpected end of input."
	case s[0] == ',':
		return r, "Too many commas."
	case strings.TrimLeft(s[1:], ascii.Space) != "":
		return r, "Junk after right parenthesis or bracket."
	}
	r.Upper.Inclusive = s[0] == ']'
	return r, ""
}

func cutBound(s string) (text Value, rest string) {
	unquoted, size := cutField(s, ",)]")
	if size == 0 {
		return Null, s
	}
	return NewString(unquoted), s[size:]
}

func (c rangeCodec) appendText(dst []byte, v Value, f *Format) []byte {
	r := v.Range()
	if r.Empty {
		return append(dst, emptyRangeText...)
	}
	open, end := byte('('), byte(')')
	if r.Lower.Inclusive {
		open = '['
	}
	if r.Upper.Inclusive {
		end = ']'
	}
	dst = c.appendBoundText(append(dst, open), r.Lower, f)
	dst = c.appendBoundText(append(dst, ','), r.Upper, f)
	return append(dst, end)
}

func (c rangeCodec) appendBoundText(dst []byte, b Bound, f *Format) []byte {
	if b.Value.IsNull() {
		return dst
	}
	return quoteField(c.typ.Subtype.AppendText(dst, b.Value, f), len(dst))
}

func (c rangeCodec) parseBinary(b []byte) (Value, error) {
	if len(b) == 0 {
		return Null, errMessageCutShort
	}
	flags, reader := b[0], itemReader{rest: b[1:]}
	var bounds [2]Value
	for i, unbounded := range []byte{rangeLowerUnbounded, rangeUpperUnbounded} {
		if flags&(rangeEmpty|unbounded) != 0 {
			continue
		}
		var err error
		bounds[i], err = reader.presentItem(c.typ.Subtype)
		if err != nil {
			return Null, err
		}
	}
	if err := reader.finish(); err != nil {
		return Null, err
	}
	return c.typ.NewRange(rangeOf(bounds[0], bounds[1], flags))
}

func (c rangeCodec) appendBinary(dst []byte, v Value) []byte {
	r := v.Range()
	dst = append(dst, r.flags())
	for _, b := range []Bound{r.Lower, r.Upper} {
		if !b.Value.IsNull() {
			dst = appendItem(dst, c.typ.Subtype, b.Value)
		}
	}
	return dst
}

// compare puts the empty range first, and orders the others by their bounds.
func (c rangeCodec) compare(a, b Value) int {
	x, y := a.Range(), b.Range()
	if x.Empty || y.Empty {
		return boolCodec{}.compare(NewBool(y.Empty), NewBool(x.Empty))
	}
	if order := c.typ.CompareBounds(x.Lower, y.Lower); order != 0 {
		return order
	}
	return c.typ.CompareBounds(x.Upper, y.Upper)
}

func (c rangeCodec) appendKey(dst []byte, v Value) []byte {
	r := v.Range()
	if r.Empty {
		return append(dst, keyNullFirst)
	}
	dst = append(dst, KeyNotNull)
	for _, b := range []Bound{r.Lower, r.Upper} {
		dst = append(c.typ.Subtype.AppendKey(dst, b.Value, !b.IsUpper), byte(1+b.nudge()))
	}
	return dst
}
