package jsondoc

import (
	"iter"
	"strings"
)

// Text is one valid JSON value as it was spelled, without space around it. Its
// methods match those of Node, but keys keep their order and may repeat.
// Strings and keys may be read only from a Text that comes from Open.
type Text string

// Document is a Text or a Node, for code that reads both alike. As a string, it is
// also the content of a SQL value of type json or jsonb.
type Document[D any] interface {
	~string
	Kind() Kind
	String() string
	Content() string
	Len() int
	Index(i int) (D, bool)
	Field(key string) (D, bool)
	Elements() iter.Seq[D]
	Members() iter.Seq2[string, D]
}

// Trim returns valid JSON text as a Text.
func Trim(text string) Text { return Text(strings.Trim(text, whitespace)) }

// Kind returns the type of t.
func (t Text) Kind() Kind {
	switch t[0] {
	case '{':
		return KindObject
	case '[':
		return KindArray
	case '"':
		return KindString
	case 't', 'f':
		return KindBool
	case 'n':
		return KindNull
	}
	return KindNumber
}

// String returns t as JSON text.
func (t Text) String() string { return string(t) }

// Content returns what the ->> operator gives for t, which is not null: a
// string's characters, or else its JSON text.
func (t Text) Content() string {
	if t.Kind() != KindString {
		return string(t)
	}
	l := lexer{input: string(t), decode: true}
	_ = l.next() // Open has checked it.
	return l.value
}

// Len returns the number of elements of an array.
func (t Text) Len() int {
	n := 0
	for range t.Elements() {
		n++
	}
	return n
}

// Index returns an array's element, counting from the end if i is negative.
func (t Text) Index(i int) (Text, bool) {
	if i < 0 {
		i += t.Len()
	}
	for e := range t.Elements() {
		if i == 0 {
			return e, true
		}
		i--
	}
	return "", false
}

// Field returns an object's last value for a key.
func (t Text) Field(key string) (Text, bool) {
	var found Text
	for k, value := range t.Members() {
		if k == key {
			found = value
		}
	}
	return found, found != ""
}

// Elements yields the elements of an array.
func (t Text) Elements() iter.Seq[Text] {
	return func(yield func(Text) bool) {
		for e, rest := t[1:].cut(); e != "" && yield(e); {
			e, rest = rest.cut()
		}
	}
}

// Members yields the keys and values of an object.
func (t Text) Members() iter.Seq2[string, Text] {
	return func(yield func(string, Text) bool) {
		for key, rest := t[1:].cut(); key != ""; key, rest = rest.cut() {
			var value Text
			value, rest = rest.cut()
			if !yield(key.Content(), value) {
				return
			}
		}
	}
}

// cut splits the rest of a container after its next key or value, which is
// empty at the container's end.
func (t Text) cut() (item, rest Text) {
	for isSpace(t[0]) || t[0] == ',' || t[0] == ':' {
		t = t[1:]
	}
	depth := 0
	for i := 0; ; i++ {
		switch c := t[i]; {
		case c == '"':
			for i++; t[i] != '"'; i++ {
				if t[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			depth++
		case depth > 0:
			if c == ']' || c == '}' {
				depth--
			}
		case c == ']' || c == '}' || c == ',' || c == ':' || isSpace(c):
			return t[:i], t[i:]
		}
	}
}

// StripNulls returns t without space, and without the members that are null.
func (t Text) StripNulls() Text {
	out := make([]byte, 0, len(t))
	l := lexer{input: string(t), decode: true}
	keyStart := 0
	for previous := byte(0); l.next() == nil && l.token != tokenEnd; previous = l.token {
		switch {
		case l.token == '"':
			keyStart, out = len(out), AppendQuoted(out, l.value)
		case l.token == 'n' && previous == ':':
			out = out[:keyStart]
			if out[keyStart-1] == ',' {
				out = out[:keyStart-1]
			}
		case l.token != ',' || out[len(out)-1] != '{':
			out = append(out, l.text()...)
		}
	}
	return Text(out)
}
