package searchfn

import (
	"strings"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
)

// eachToken splits a document as PostgreSQL's default parser does. A URL and a
// hyphenated word come first whole, and then in their parts.
func eachToken(c fn.Call, document string, visit func(token) error) error {
	p := parser{text: document}
	for start := 0; start < len(document); {
		if err := c.Interrupted(); err != nil {
			return err
		}
		typ, end := p.scan(start)
		whole := token{typ, document[start:end]}
		if err := visit(whole); err != nil {
			return err
		}
		if err := eachPart(whole, visit); err != nil {
			return err
		}
		// A hyphen after a hyphenated word is no sign of the number that follows.
		if typ.hasParts() && typ != url && p.at(end) == '-' && ascii.IsDigit(p.at(end+1)) {
			if err := visit(token{blank, "-"}); err != nil {
				return err
			}
			end++
		}
		start = end
	}
	return nil
}

func eachPart(whole token, visit func(token) error) error {
	var parts []token
	switch {
	case whole.typ == url:
		slash := strings.IndexByte(whole.text, '/')
		parts = []token{{host, whole.text[:slash]}, {urlPath, whole.text[slash:]}}
	case whole.typ.hasParts():
		for text := range strings.SplitSeq(whole.text, "-") {
			parts = append(parts, token{blank, "-"}, token{classify(text, asciiPart, part, numPart), text})
		}
		parts = parts[1:]
	}
	for _, t := range parts {
		if err := visit(t); err != nil {
			return err
		}
	}
	return nil
}

// isAlnum counts every character beyond ASCII as a letter, as the parser does in the C locale.
func isAlnum(c byte) bool { return ascii.IsAlnum(c) || c >= utf8.RuneSelf }

func isAny(c byte, characters string) bool { return strings.IndexByte(characters, c) >= 0 }

// classify chooses a word's type by the characters in it.
func classify(text string, asciiLetters, letters, withDigits tokenType) tokenType {
	switch {
	case strings.ContainsAny(text, ascii.Digits):
		return withDigits
	case utf8.RuneCountInString(text) < len(text):
		return letters
	}
	return asciiLetters
}

// parser finds tokens. Its methods take the offset at which to start, and return
// the offset of the end, which is 0 if what they look for is not there.
type parser struct {
	text string
	// inScript is set inside the HTML elements script and style, which hold no words.
	inScript bool
	// These note searches that failed, so that none is made over the same text again:
	// where the last for a host name and for a path stopped, and that no comment ends.
	hostless, pathless int
	noCommentEnd       bool
}

// at returns the byte at an offset, or 0 past the end.
func (p *parser) at(i int) byte { return ascii.At(p.text, i) }

// skip returns the offset of the first byte from i on that is not in the class.
func (p *parser) skip(i int, class func(byte) bool) int { return ascii.Skip(p.text, i, class) }

func (p *parser) scan(start int) (typ tokenType, end int) {
	switch c := p.text[start]; {
	case c == '<':
		typ, end = tag, p.tag(start)
	case p.inScript:
	case isAlnum(c):
		typ, end = p.alphanumeric(start)
	case c == '-' || c == '+':
		typ, end = p.signedNumber(start)
	case c == '&':
		typ, end = entity, p.entity(start)
	default:
		typ, end = file, p.path(start, pathStart)
	}
	if end > 0 {
		return typ, end
	}
	return blank, p.skip(start+1, func(c byte) bool { return c != '<' && (p.inScript || !isAlnum(c) && !isAny(c, "-+&/")) })
}

// alphanumeric scans whatever starts with a letter or a digit.
func (p *parser) alphanumeric(start int) (tokenType, int) {
	digits, end := p.skip(start, ascii.IsDigit), p.skip(start, isAlnum)
	if exponent := p.exponent(digits); digits > start && exponent > 0 {
		return scientific, exponent
	}
	if typ, hostEnd := p.address(start); hostEnd > 0 {
		return typ, hostEnd
	}
	typ := classify(p.text[start:end], asciiWord, word, numWord)
	if digits == end {
		typ = unsignedInteger
	}
	longer, longerEnd := p.continuation(typ, start, end)
	if longerEnd > 0 {
		return longer, longerEnd
	}
	return typ, end
}

// continuation scans the longer token that a word or a number may be the start of.
func (p *parser) continuation(typ tokenType, start, end int) (tokenType, int) {
	switch c := p.at(end); {
	case c == '-' && typ != unsignedInteger:
		end = p.hyphenated(end)
		return classify(p.text[start:max(start, end)], asciiCompound, compound, numCompound), end
	case typ == word:
	case c == '.' && typ == unsignedInteger:
		return p.fraction(end)
	case c == '.' || c == '/':
		return file, p.path(end, pathName)
	case c == '@':
		return email, p.mailHost(end + 1)
	case typ == asciiWord && strings.HasPrefix(p.text[end:], "://"):
		return protocol, end + len("://")
	}
	return 0, 0
}

// hyphenated scans hyphens, each before a part that is not all digits.
func (p *parser) hyphenated(i int) (end int) {
	for p.at(i) == '-' && p.skip(i+1, isAlnum) > p.skip(i+1, ascii.IsDigit) {
		i = p.skip(i+1, isAlnum)
		end = i
	}
	return end
}

func (p *parser) signedNumber(start int) (tokenType, int) {
	digits := p.skip(start+1, ascii.IsDigit)
	if digits == start+1 {
		return 0, 0
	}
	if end := p.exponent(digits); end > 0 {
		return scientific, end
	}
	switch typ, end := p.fraction(digits); typ {
	case version: // which has no sign
		return blank, start + 1
	case decimal, scientific:
		return typ, end
	}
	return signedInteger, digits
}

// fraction scans what may follow the digits before a point.
func (p *parser) fraction(i int) (typ tokenType, end int) {
	points := 0
	for p.at(i) == '.' && ascii.IsDigit(p.at(i+1)) {
		i, points = p.skip(i+1, ascii.IsDigit), points+1
	}
	switch {
	case points == 0:
		return 0, 0
	case points > 1:
		return version, i
	case p.exponent(i) > 0:
		return scientific, p.exponent(i)
	}
	return decimal, i
}

func (p *parser) exponent(i int) int {
	if !isAny(p.at(i), "eE") {
		return 0
	}
	if isAny(p.at(i+1), "+-") {
		i++
	}
	if !ascii.IsDigit(p.at(i + 1)) {
		return 0
	}
	return p.skip(i+1, ascii.IsDigit)
}
