package ascii

import "strings"

// Cursor reads a text from the left. Parsers embed it.
type Cursor struct {
	// Rest is what has not been read yet.
	Rest string
}

// Sees reports whether prefix comes next.
func (c *Cursor) Sees(prefix string) bool { return strings.HasPrefix(c.Rest, prefix) }

// SeesAny reports whether one of the characters comes next.
func (c *Cursor) SeesAny(characters string) bool {
	return c.Rest != "" && strings.IndexByte(characters, c.Rest[0]) >= 0
}

// Accept reads prefix, and reports whether it was there.
func (c *Cursor) Accept(prefix string) (found bool) {
	c.Rest, found = strings.CutPrefix(c.Rest, prefix)
	return found
}

// Span reads as many of the characters as come next.
func (c *Cursor) Span(characters string) string {
	start := c.Rest
	c.Rest = strings.TrimLeft(start, characters)
	return start[:len(start)-len(c.Rest)]
}
