// Package jsonpath parses and prints the SQL/JSON path language.
package jsonpath

import (
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/regex"
)

// Path is a parsed path.
type Path struct {
	Strict bool
	Root   *Expr
}

// Op is what an Expr does. An operator or a method is spelled as its Op.
type Op string

// The values that start a chain.
const (
	Literal  Op = "literal"
	Variable Op = "variable"
	Root     Op = "$"
	Current  Op = "@"
	Last     Op = "last"
)

// The accessors. Method's Text is the method's name.
const (
	Member      Op = "member"
	AnyMember   Op = ".*"
	Elements    Op = "elements"
	AnyElement  Op = "[*]"
	Descendants Op = ".**"
	Filter      Op = "?"
	Method      Op = "method"
)

// The arithmetic operators. Add and Subtract without a Right are signs.
const (
	Add      Op = "+"
	Subtract Op = "-"
	Multiply Op = "*"
	Divide   Op = "/"
	Modulo   Op = "%"
)

// The predicates.
const (
	Or             Op = "||"
	And            Op = "&&"
	Not            Op = "!"
	IsUnknown      Op = "is unknown"
	Exists         Op = "exists"
	Equal          Op = "=="
	NotEqual       Op = "!="
	Less           Op = "<"
	LessOrEqual    Op = "<="
	Greater        Op = ">"
	GreaterOrEqual Op = ">="
	StartsWith     Op = "starts with"
	LikeRegex      Op = "like_regex"
)

// LastLevel stands for the word last among the levels of Descendants.
const LastLevel = 1 << 31

// Expr is a step that turns each item into a sequence of items.
type Expr struct {
	Op Op
	// Left and Right are the operands; a lone one is Left.
	Left, Right *Expr
	// Next is the accessor that takes each resulting item.
	Next *Expr
	// Text is a key, a name or a pattern, and Flags the flags of a pattern.
	Text, Flags string
	Pattern     *regex.Regexp
	Value       jsondoc.Node
	// Subscripts each have a Left, and a Right if they are ranges.
	Subscripts []Expr
	// MinLevel and MaxLevel limit Descendants.
	MinLevel, MaxLevel int64
}

// isPredicate reports whether o gives true, false or unknown.
func (o Op) isPredicate() bool {
	switch o {
	case Or, And, Not, IsUnknown, Exists, Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, StartsWith, LikeRegex:
		return true
	}
	return false
}

// The precedences of operators, from the loosest.
const (
	bindsOr = iota
	bindsAnd
	bindsComparison
	bindsSum
	bindsProduct
	bindsSign
	bindsPrimary
)

// infix returns the precedence of an infix operator, and bindsPrimary for any other.
func (o Op) infix() int {
	switch o {
	case Or:
		return bindsOr
	case And:
		return bindsAnd
	case Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, StartsWith:
		return bindsComparison
	case Add, Subtract:
		return bindsSum
	case Multiply, Divide, Modulo:
		return bindsProduct
	}
	return bindsPrimary
}

func (e *Expr) precedence() int {
	if e.Op.infix() == bindsSum && e.Right == nil {
		return bindsSign
	}
	return e.Op.infix()
}
