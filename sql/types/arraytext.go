package types

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func (arrayCodec) appendText(dst []byte, v Value, f *Format) []byte {
	a := v.Array()
	if len(a.Values) == 0 {
		return append(dst, "{}"...)
	}
	if slices.ContainsFunc(a.Dims, func(d Dim) bool { return d.Lower != 1 }) {
		dst = append(a.AppendBounds(dst), '=')
	}
	return appendSubarray(dst, a.Elem, a.Dims, a.Values, f)
}

// AppendBounds appends the range of each dimension, as in [1:2][0:3].
func (a *Array) AppendBounds(dst []byte) []byte {
	for _, d := range a.Dims {
		dst = fmt.Appendf(dst, "[%d:%d]", d.Lower, d.Upper())
	}
	return dst
}

func appendSubarray(dst []byte, elem *Type, dims []Dim, values []Value, f *Format) []byte {
	if len(dims) == 0 {
		return appendArrayElement(dst, elem, values[0], f)
	}
	start, separator := len(dst), byte('{')
	for part := range slices.Chunk(values, len(values)/int(dims[0].Len)) {
		dst, separator = appendSubarray(append(dst, separator), elem, dims[1:], part, f), ','
		boundOutput(len(dst) - start)
	}
	return append(dst, '}')
}

func appendArrayElement(dst []byte, elem *Type, v Value, f *Format) []byte {
	if v.IsNull() {
		return append(dst, "NULL"...)
	}
	start := len(dst)
	dst = elem.AppendText(dst, v, f)
	text := dst[start:]
	if len(text) > 0 && !bytes.ContainsAny(text, `{},"\`+ascii.Space) && !bytes.EqualFold(text, []byte("NULL")) {
		return dst
	}
	return quoteItem(dst, start, '\\')
}

func (c arrayCodec) parseText(s string, f *Format) (Value, error) {
	return c.parseUnder(s, NoTypmod, f)
}

func (c arrayCodec) parseUnder(s string, m Typmod, f *Format) (Value, error) {
	p := arrayParser{Cursor: ascii.Cursor{Rest: s}, literal: s}
	dims, err := p.array()
	if err != nil {
		return Null, err
	}
	if _, err := CountElements(dims); err != nil {
		return Null, err
	}
	for i, text := range p.elements {
		if text.IsNull() {
			continue
		}
		p.elements[i], err = c.elem.ParseUnder(text.Str(), m, f)
		if err != nil {
			return Null, err
		}
	}
	return NewShapedArray(c.elem, dims, p.elements), nil
}

// arrayParser splits an array literal into the texts of its elements.
type arrayParser struct {
	ascii.Cursor
	// literal is what messages quote.
	literal  string
	elements []Value
	// lengths holds the length of each dimension once a sub-array has shown it,
	// and depth the level at which elements stand.
	lengths [MaxDims]int32
	depth   int
}

func (p *arrayParser) malformed(detail string, args ...any) error {
	return pgerr.New(pgerrcode.InvalidTextRepresentation, `malformed array literal: "%s"`, p.literal).WithDetail(detail, args...)
}

func (p *arrayParser) unexpected() error {
	switch {
	case p.Rest == "":
		return p.malformed("Unexpected end of input.")
	case p.SeesAny(`{},\`):
		return p.malformed(`Unexpected "%c" character.`, p.Rest[0])
	}
	return p.malformed("Unexpected array element.")
}

// seesAfterSpace skips space, and reports whether prefix comes next.
func (p *arrayParser) seesAfterSpace(prefix string) bool {
	p.Span(ascii.Space)
	return p.Sees(prefix)
}

func (p *arrayParser) array() ([]Dim, error) {
	declared, err := p.declaration()
	if err != nil {
		return nil, err
	}
	whole := p.literal
	p.literal = p.Rest
	if err := p.subarray(0); err != nil {
		return nil, err
	}
	if strings.TrimLeft(p.Rest, ascii.Space) != "" {
		return nil, p.malformed("Junk after closing right brace.")
	}
	p.literal = whole
	found := p.lengths[:p.depth]
	if declared == nil {
		for _, n := range found {
			declared = append(declared, Dim{Lower: 1, Len: n})
		}
	}
	if !slices.EqualFunc(declared, found, func(d Dim, n int32) bool { return d.Len == n }) {
		return nil, p.malformed("Specified array dimensions do not match array contents.")
	}
	return declared, nil
}

// declaration reads the bounds, if any, up to the first brace.
func (p *arrayParser) declaration() ([]Dim, error) {
	var dims []Dim
	for p.seesAfterSpace("[") {
		if len(dims) == MaxDims {
			return nil, TooManyDimsError(MaxDims + 1)
		}
		d, err := p.bounds()
		if err != nil {
			return nil, err
		}
		dims = append(dims, d)
	}
	switch {
	case dims == nil && !p.seesAfterSpace("{"):
		return nil, p.malformed(`Array value must start with "{" or dimension information.`)
	case dims != nil && !p.Accept("="):
		return nil, p.malformed(`Missing "=" after array dimensions.`)
	case !p.seesAfterSpace("{"):
		return nil, p.malformed(`Array contents must start with "{".`)
	}
	return dims, nil
}

func (p *arrayParser) bounds() (Dim, error) {
	p.Accept("[")
	lower := int64(1)
	upper, ok := p.bound()
	if !ok {
		return Dim{}, p.malformed(`"[" must introduce explicitly-specified array dimensions.`)
	}
	if p.Accept(":") {
		lower = upper
		upper, ok = p.bound()
		if !ok {
			return Dim{}, p.malformed("Missing array dimension value.")
		}
	}
	switch {
	case !p.Accept("]"):
		return Dim{}, p.malformed(`Missing "]" after array dimensions.`)
	case upper < lower:
		return Dim{}, pgerr.New(pgerrcode.ArraySubscriptError, "upper bound cannot be less than lower bound")
	}
	return Dim{Lower: int32(lower), Len: int32(upper - lower + 1)}, nil
}

func (p *arrayParser) bound() (int64, bool) {
	n, err := strconv.ParseInt(p.Span("+-"+ascii.Digits), 10, 32)
	return n, err == nil
}

// subarray reads a pair of braces within level others.
func (p *arrayParser) subarray(level int) error {
	if level == MaxDims {
		return TooManyDimsError(MaxDims + 1)
	}
	p.Accept("{")
	if p.seesAfterSpace("}") && level == 0 {
		p.Accept("}")
		return nil
	}
	nested, count := p.seesAfterSpace("{"), int32(0)
	for ; count == 0 || p.Accept(","); count++ {
		var err error
		switch {
		case p.seesAfterSpace("{") != nested:
			return p.unexpected()
		case nested:
			err = p.subarray(level + 1)
		default:
			err = p.element()
		}
		if err != nil {
			return err
		}
		p.Span(ascii.Space)
	}
	if !p.Accept("}") {
		return p.unexpected()
	}
	if !nested && p.depth == 0 {
		p.depth = level + 1
	}
	if p.lengths[level] != 0 && p.lengths[level] != count || !nested && p.depth != level+1 {
		return p.malformed("Multidimensional arrays must have sub-arrays with matching dimensions.")
	}
	p.lengths[level] = count
	return nil
}

func (p *arrayParser) element() error {
	if len(p.elements) == MaxArrayLen {
		return errArrayTooLarge
	}
	quoted, stops := p.Accept(`"`), `{},"`
	if quoted {
		stops = `"`
	}
	text, literal := p.unescapeUntil(stops)
	switch {
	case quoted && !p.Accept(`"`):
		return p.unexpected()
	case !quoted:
		text = text[:max(literal, len(strings.TrimRight(text, ascii.Space)))]
		if text == "" {
			return p.unexpected()
		}
	}
	v := NewString(text)
	if !quoted && literal == 0 && strings.EqualFold(text, "NULL") {
		v = Null
	}
	p.elements = append(p.elements, v)
	return nil
}

// unescapeUntil reads up to one of stops. literal is the length of the text up
// to its last escaped byte.
func (p *arrayParser) unescapeUntil(stops string) (text string, literal int) {
	var b strings.Builder
	for p.Rest != "" && !p.SeesAny(stops) {
		if p.Accept(`\`) {
			if p.Rest == "" {
				break
			}
			literal = b.Len() + 1
		}
		b.WriteByte(p.Rest[0])
		p.Rest = p.Rest[1:]
	}
	return b.String(), literal
}
