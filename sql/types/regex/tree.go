package regex

import (
	"fmt"
	"slices"
	"strings"
)

// node is a part of a parsed pattern.
type node struct {
	kind kind
	// text is a leaf, or a group's opening, in Go's syntax.
	text  string
	parts []*node
	// A repeat has bounds, with most -1 if it has no upper one, and may have a preference.
	least, most int
	prefers     preference
	// set is what a character may be.
	set charSet
	// number is that of a capturing group, or of the one that a back-reference repeats.
	number     int
	ignoreCase bool
}

type kind uint8

const (
	character kind = iota
	constraint
	// lookaround and backReference are beyond Go's regexp.
	lookaround
	backReference
	sequence
	choice
	group
	repeat
)

type preference uint8

const (
	indifferent preference = iota
	longest
	shortest
)

// preferenceSet has a bit for each of longest and shortest.
type preferenceSet uint8

const mixed = preferenceSet(longest | shortest)

// The texts of leaves. Go's regexp lacks the last two.
const (
	anyChar   = `(?s:.)`
	noChar    = `[^\s\S]`
	textStart = `\A`
	textEnd   = `\z`
	lineStart = `(?m:^)`
	lineEnd   = `(?m:$)`
	wordEdge  = `\b`
	noEdge    = `\B`
	wordStart = `\m`
	wordEnd   = `\M`
)

func (n *node) isCapture() bool   { return n.kind == group && n.number > 0 }
func (n *node) negated() bool     { return strings.HasSuffix(n.text, "!") }
func (n *node) looksBehind() bool { return strings.Contains(n.text, "<") }

// walk visits n and all that is in it, in the order of the pattern.
func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, part := range n.parts {
		part.walk(visit)
	}
}

func (n *node) contains(wanted func(*node) bool) bool {
	return wanted(n) || slices.ContainsFunc(n.parts, func(part *node) bool { return part.contains(wanted) })
}

func (n *node) has(k kind) bool {
	return n.contains(func(part *node) bool { return part.kind == k })
}

func (n *node) needsDividing() bool { return n.contains((*node).isCapture) || n.has(backReference) }

// preference is that of the first quantifier or choice.
func (n *node) preference() preference {
	switch {
	case n.kind == choice:
		return longest
	case n.kind == lookaround || n.prefers != indifferent:
		return n.prefers
	}
	for _, part := range n.parts {
		if p := part.preference(); p != indifferent {
			return p
		}
	}
	return indifferent
}

// preferences returns those of all the quantifiers and choices in n, outside look-around.
func (n *node) preferences() preferenceSet {
	if n.kind == lookaround {
		return 0
	}
	set := preferenceSet(n.prefers)
	if n.kind == choice {
		set = preferenceSet(longest)
	}
	for _, part := range n.parts {
		set |= part.preferences()
	}
	return set
}

// render writes n in Go's syntax.
func (n *node) render() string {
	var out strings.Builder
	n.write(&out)
	return out.String()
}

func (n *node) write(out *strings.Builder) {
	out.WriteString(n.text)
	for i, part := range n.parts {
		if i > 0 && n.kind == choice {
			out.WriteByte('|')
		}
		part.write(out)
	}
	switch {
	case n.kind == group:
		out.WriteByte(')')
	case n.kind != repeat:
	case n.most < 0:
		fmt.Fprintf(out, "{%d,}", n.least)
	default:
		fmt.Fprintf(out, "{%d,%d}", n.least, n.most)
	}
	if n.prefers == shortest {
		out.WriteByte('?')
	}
}
