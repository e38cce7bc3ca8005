package searchfn

import (
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

func isNameStart(c byte) bool     { return ascii.IsLetter(c) || c == ':' || c == '_' }
func isNameCharacter(c byte) bool { return isAlnum(c) || isAny(c, ":_.-") }
func isHexDigit(c byte) bool      { return isAny(c, ascii.HexDigits) }

// entity scans &name;, &#38; or &#x26;.
func (p *parser) entity(start int) int {
	first, class := start+1, isNameCharacter
	switch {
	case p.at(first) == '#' && isAny(p.at(first+1), "xX"):
		first, class = first+2, isHexDigit
	case p.at(first) == '#':
		first, class = first+1, ascii.IsDigit
	case !isNameStart(p.at(first)):
		return 0
	}
	if end := p.skip(first, class); end > first && p.at(end) == ';' {
		return end + 1
	}
	return 0
}

// tag scans an XML tag, comment or declaration.
func (p *parser) tag(start int) int {
	rest := p.text[start:]
	switch {
	case strings.HasPrefix(rest, "<!--") && !p.noCommentEnd:
		inside, _, closed := strings.Cut(rest[len("<!--"):], "-->")
		if !closed {
			p.noCommentEnd = true
			return 0
		}
		return start + len("<!---->") + len(inside)
	case strings.HasPrefix(rest, "<!D"), strings.HasPrefix(rest, "<!d"), strings.HasPrefix(rest, "<?x"):
		return p.attributes(start + 2)
	case strings.HasPrefix(rest, "</") && ascii.IsLetter(p.at(start+2)):
		return p.element(start, p.skip(start+2, isNameCharacter))
	case isNameStart(p.at(start + 1)):
		return p.element(start, p.skip(start+1, isNameCharacter))
	}
	return 0
}

// element scans the rest of a tag whose name ends at nameEnd.
func (p *parser) element(start, nameEnd int) int {
	if strings.HasPrefix(p.text[nameEnd:], "/>") {
		return nameEnd + len("/>")
	}
	if p.at(nameEnd) != '>' && !ascii.IsSpace(p.at(nameEnd)) {
		return 0
	}
	switch ascii.Lower(p.text[start:nameEnd]) {
	case "<script", "<style":
		p.inScript = true
	case "</script", "</style":
		p.inScript = false
	}
	return p.attributes(nameEnd)
}

// attributes scans up to the > that ends a tag.
func (p *parser) attributes(i int) int {
	var quote byte
	for ; i < len(p.text); i++ {
		switch c := p.text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			return i + 1
		case !ascii.IsAlnum(c) && !ascii.IsSpace(c) && !isAny(c, "=-_#/:.&?%~"):
			return 0
		}
	}
	return 0
}
