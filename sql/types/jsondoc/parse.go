package jsondoc

import "strings"

// Parse reads JSON text as a Node, which shares no memory with it.
func Parse(text string) (Node, error) {
	p := parser{lexer: lexer{input: text, decode: true}, build: true}
	return p.document()
}

// Validate checks the syntax of JSON text.
func Validate(text string) error {
	p := parser{lexer: lexer{input: text}}
	_, err := p.document()
	return err
}

// Open checks that every string of valid JSON text can be decoded, which the
// json type does not ask of its input.
func Open(text string) (Text, error) {
	var err error
	if strings.Contains(text, `\u`) {
		p := parser{lexer: lexer{input: text, decode: true}}
		_, err = p.document()
	}
	return Trim(text), err
}

// HasUniqueKeys reports whether text is JSON in which no object repeats a key.
func HasUniqueKeys(text string) bool {
	p := parser{lexer: lexer{input: text, decode: true}, watchKeys: true}
	_, err := p.document()
	return err == nil && !p.repeatedKey
}

// These bound the work of building a Node. Each item waits on a stack until its
// container ends, and is then copied once for each level above it.
const (
	maxItems  = 4_000_000
	maxCopied = 1 << 30
)

// parser checks a document, and returns its Node only if build is set.
type parser struct {
	lexer
	build                  bool
	watchKeys, repeatedKey bool
	depth                  int
	// numberBytes bounds what exponents expand to, before a container adds it up.
	numberBytes int
	// items and copied count towards maxItems and maxCopied.
	items, copied int
	// elements and members are stacks that hold the children of open containers.
	elements []Node
	members  []Member
}

func (p *parser) document() (Node, error) {
	if err := p.next(); err != nil {
		return "", err
	}
	n, err := p.node()
	if err == nil && p.token != tokenEnd {
		return "", p.expected("end of input")
	}
	return n, err
}

func (p *parser) node() (Node, error) {
	switch p.token {
	case '[':
		return p.array()
	case '{':
		return p.object()
	case '"', tokenNumber, 't', 'f', 'n':
		scalar := p.lexer
		if err := p.next(); err != nil || !p.build {
			return "", err
		}
		return p.scalar(&scalar)
	}
	return "", p.expected("JSON value")
}

func (p *parser) scalar(l *lexer) (Node, error) {
	switch l.token {
	case '"':
		return NewString(l.value), nil
	case 't':
		return True, nil
	case 'f':
		return False, nil
	case 'n':
		return Null, nil
	}
	n, err := NewNumber(l.text())
	p.numberBytes += len(n)
	if p.numberBytes > maxSize {
		return "", ErrTooLarge
	}
	return n, err
}

// list reads a container, calling item at the start of each of its items.
func (p *parser) list(closer byte, item func(first bool) error) error {
	p.depth++
	if p.depth > MaxDepth {
		return ErrTooDeep
	}
	for first := true; first || p.token == ','; first = false {
		if err := p.next(); err != nil {
			return err
		}
		if first && p.token == closer {
			break
		}
		if err := item(first); err != nil {
			return err
		}
		p.items++
		if p.build && p.items > maxItems || p.copied > maxCopied {
			return ErrTooLarge
		}
	}
	if p.token != closer {
		return p.expected(`"," or "` + string(closer) + `"`)
	}
	p.depth--
	return p.next()
}

func (p *parser) array() (Node, error) {
	base := len(p.elements)
	err := p.list(']', func(bool) error {
		n, err := p.node()
		if p.build {
			p.elements = append(p.elements, n)
		}
		return err
	})
	if err != nil || !p.build {
		return "", err
	}
	n, err := NewArray(p.elements[base:])
	p.copied += len(n)
	clear(p.elements[base:])
	p.elements = p.elements[:base]
	return n, err
}

func (p *parser) object() (Node, error) {
	base := len(p.members)
	var seen map[string]bool
	if p.watchKeys {
		seen = map[string]bool{}
	}
	err := p.list('}', func(first bool) error {
		m, err := p.member(first)
		if p.build {
			p.members = append(p.members, m)
		}
		if p.watchKeys {
			p.repeatedKey = p.repeatedKey || seen[m.Key]
			seen[m.Key] = true
		}
		return err
	})
	if err != nil || !p.build {
		return "", err
	}
	n, err := NewObject(p.members[base:])
	p.copied += len(n)
	clear(p.members[base:])
	p.members = p.members[:base]
	return n, err
}

func (p *parser) member(first bool) (m Member, err error) {
	switch {
	case p.token != '"' && first:
		return m, p.expected(`string or "}"`)
	case p.token != '"':
		return m, p.expected("string")
	}
	m.Key = p.value
	err = p.next()
	if err != nil {
		return m, err
	}
	if p.token != ':' {
		return m, p.expected(`":"`)
	}
	err = p.next()
	if err != nil {
		return m, err
	}
	m.Value, err = p.node()
	return m, err
}
