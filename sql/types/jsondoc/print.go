package jsondoc

import "strings"

// String returns n as JSON text.
func (n Node) String() string { return string(n.Append(nil)) }

// Append appends n as JSON text.
func (n Node) Append(dst []byte) []byte {
	p := printer{out: dst}
	p.node(n, 0)
	return p.out
}

// Pretty returns n as indented JSON text.
func (n Node) Pretty() (string, error) {
	p := printer{indent: true}
	p.node(n, 0)
	if p.full() {
		return "", ErrTooLarge
	}
	return string(p.out), nil
}

type printer struct {
	out    []byte
	indent bool
}

// full stops indentation, which multiplies a document's size by its depth.
func (p *printer) full() bool { return p.indent && len(p.out) > maxSize }

func (p *printer) node(n Node, level int) {
	switch n.Kind() {
	case KindNull:
		p.out = append(p.out, "null"...)
	case KindString:
		p.out = AppendQuoted(p.out, n.Content())
	case KindArray:
		p.out = append(p.out, '[')
		for i := 0; i < n.Len() && !p.full(); i++ {
			p.separate(i, level+1)
			p.node(n.item(i), level+1)
		}
		p.newline(level)
		p.out = append(p.out, ']')
	case KindObject:
		p.out = append(p.out, '{')
		for i := 0; i < n.Len() && !p.full(); i++ {
			p.separate(i, level+1)
			p.out = append(AppendQuoted(p.out, string(n.item(2*i))), ": "...)
			p.node(n.item(2*i+1), level+1)
		}
		p.newline(level)
		p.out = append(p.out, '}')
	default:
		p.out = append(p.out, n[1:]...)
	}
}

func (p *printer) separate(i, level int) {
	switch {
	case i > 0 && p.indent:
		p.out = append(p.out, ',')
	case i > 0:
		p.out = append(p.out, ", "...)
	}
	p.newline(level)
}

func (p *printer) newline(level int) {
	if p.indent {
		p.out = append(append(p.out, '\n'), strings.Repeat("    ", level)...)
	}
}

// escapeLetters follow a backslash, and stand for the bytes of escapedBytes.
const (
	escapeLetters = `"\bfnrt/`
	escapedBytes  = "\"\\\b\f\n\r\t/"
)

// AppendQuoted appends s as a JSON string. Escapes multiply its size, so it panics
// with ErrTooLarge once dst is larger than any row that could be sent.
func AppendQuoted(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if len(dst) > 2*maxSize {
			panic(ErrTooLarge)
		} else if at := strings.IndexByte(escapedBytes, c); at >= 0 {
			dst = append(dst, '\\', escapeLetters[at])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(dst, '"')
}
