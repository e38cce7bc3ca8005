package textsearch

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Op is what a node of a query does. The operators have their codes of the binary format.
type Op byte

// The kinds of node.
const (
	Term Op = iota
	Not
	And
	Or
	Phrase
)

var precedence = [...]int{Or: 1, And: 2, Phrase: 3, Not: 4, Term: 5}

const (
	// MaxDistance bounds N in the phrase operator <N>.
	MaxDistance = MaxPosition + 1
	// MaxNodes bounds the terms and operators of a query, and so its depth.
	MaxNodes = 100_000
)

var (
	// ErrTooLarge refuses a query of more than MaxNodes.
	ErrTooLarge = pgerr.New(pgerrcode.ProgramLimitExceeded, "tsquery is too large")
	// ErrDistance refuses a distance past MaxDistance.
	ErrDistance = pgerr.InvalidParameter("distance in phrase operator must be an integer value between zero and %d inclusive", MaxDistance)
)

// Query is a node of a tsquery. The empty query is nil.
type Query struct {
	Op Op
	// Left and Right are an operator's operands. Not has only Right.
	Left, Right *Query
	// Distance is how many words after Left a Phrase wants Right.
	Distance int

	// A Term matches Lexeme, or with Prefix any lexeme that starts with it.
	Lexeme string
	Prefix bool
	// Weights has a bit for each weight that the Term accepts. With none it accepts all.
	Weights byte
}

// Join returns a binary operator over two queries, or one of them if the other is empty.
func Join(op Op, distance int, left, right *Query) *Query {
	if left == nil || right == nil {
		return cmp.Or(left, right)
	}
	return &Query{Op: op, Distance: distance, Left: left, Right: right}
}

// Negate returns the opposite of q, unless q is empty.
func Negate(q *Query) *Query {
	if q == nil {
		return nil
	}
	return &Query{Op: Not, Right: q}
}

// Accepts reports whether a Term matches occurrences of that weight.
func (q *Query) Accepts(w Weight) bool { return q.Weights == 0 || q.Weights&(1<<w) != 0 }

// Nodes yields each operator before its right operand and then its left one,
// which is PostgreSQL's order.
func (q *Query) Nodes() iter.Seq[*Query] {
	return func(yield func(*Query) bool) {
		for pending := []*Query{q}; len(pending) > 0; {
			node := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if node == nil {
				continue
			}
			if !yield(node) {
				return
			}
			pending = append(pending, node.Left, node.Right)
		}
	}
}

// Size counts the nodes, and the bytes of the lexemes with a terminator each.
// It stops once it is past MaxNodes.
func (q *Query) Size() (nodes, bytes int) {
	for node := range q.Nodes() {
		nodes++
		if node.Op == Term {
			bytes += len(node.Lexeme) + 1
		}
		if nodes > MaxNodes {
			break
		}
	}
	return nodes, bytes
}

// Append appends the text format.
func (q *Query) Append(dst []byte) []byte {
	if q == nil {
		return dst
	}
	return q.appendAbove(dst, 0)
}

// appendAbove appends q, in parentheses if its precedence is below least.
func (q *Query) appendAbove(dst []byte, least int) []byte {
	own := precedence[q.Op]
	switch {
	case own < least:
		return append(q.appendAbove(append(dst, "( "...), 0), " )"...)
	case q.Op == Term:
		return q.appendTerm(dst)
	case q.Op == Not:
		return q.Right.appendAbove(append(dst, '!'), own)
	}
	dst = q.Left.appendAbove(dst, own)
	switch {
	case q.Op == And:
		return q.Right.appendAbove(append(dst, " & "...), own)
	case q.Op == Or:
		return q.Right.appendAbove(append(dst, " | "...), own)
	case q.Distance == 1:
		return q.Right.appendAbove(append(dst, " <-> "...), own+1)
	}
	return q.Right.appendAbove(fmt.Appendf(dst, " <%d> ", q.Distance), own+1)
}

func (q *Query) appendTerm(dst []byte) []byte {
	dst = appendQuoted(dst, q.Lexeme)
	if q.Prefix || q.Weights != 0 {
		dst = append(dst, ':')
	}
	if q.Prefix {
		dst = append(dst, '*')
	}
	for w := len(weightLetters) - 1; w >= 0; w-- {
		if q.Weights&(1<<w) != 0 {
			dst = append(dst, weightLetters[w])
		}
	}
	return dst
}

// The binary format marks each node as one of these.
const (
	wireTerm     = 1
	wireOperator = 2
)

// Encode returns the binary format, or fails if q is past a limit.
func (q *Query) Encode() (string, error) {
	nodes, bytes := q.Size()
	if nodes > MaxNodes || bytes > maxVectorSize {
		return "", ErrTooLarge
	}
	b := binary.BigEndian.AppendUint32(nil, uint32(nodes))
	for node := range q.Nodes() {
		switch node.Op {
		case Term:
			var prefix byte
			if node.Prefix {
				prefix = 1
			}
			b = append(append(append(b, wireTerm, node.Weights, prefix), node.Lexeme...), 0)
		case Phrase:
			if node.Distance > MaxDistance {
				return "", ErrDistance
			}
			b = binary.BigEndian.AppendUint16(append(b, wireOperator, byte(Phrase)), uint16(node.Distance))
		default:
			b = append(b, wireOperator, byte(node.Op))
		}
	}
	return string(b), nil
}

// DecodeQuery reads the binary format.
func DecodeQuery(data string) (q *Query, err error) {
	defer pgerr.Catch(&err)
	d := decoder{typeName: "tsquery", rest: data}
	left := d.number(4)
	if left > MaxNodes {
		return nil, ErrTooLarge
	}
	if left > 0 {
		q = d.query(&left)
	}
	d.require(left == 0 && d.rest == "")
	return q, nil
}

// query reads a node with its operands, and counts them off left.
func (d *decoder) query(left *int) *Query {
	*left--
	kind := d.number(1)
	d.require(*left >= 0 && (kind == wireTerm || kind == wireOperator))
	if kind == wireTerm {
		q := &Query{Weights: byte(d.number(1)), Prefix: d.number(1) != 0, Lexeme: d.lexeme()}
		d.require(q.Weights < 1<<len(weightLetters))
		return q
	}
	q := &Query{Op: Op(d.number(1))}
	d.require(Not <= q.Op && q.Op <= Phrase)
	if q.Op == Phrase {
		q.Distance = d.number(2)
	}
	q.Right = d.query(left)
	if q.Op != Not {
		q.Left = d.query(left)
	}
	return q
}

// Compare orders queries as PostgreSQL does: by size, and then node by node,
// without regard to the weights and prefix marks of terms.
func (q *Query) Compare(other *Query) int {
	nodes, bytes := q.Size()
	otherNodes, otherBytes := other.Size()
	return cmp.Or(cmp.Compare(nodes, otherNodes), cmp.Compare(bytes, otherBytes), compareNodes(q, other))
}

func compareNodes(a, b *Query) int {
	switch {
	case a == nil || b == nil:
		return 0
	case a.Op != b.Op:
		return cmp.Compare(b.Op, a.Op)
	case a.Op == Term:
		return CompareLexemes(a.Lexeme, b.Lexeme)
	}
	return cmp.Or(compareNodes(a.Right, b.Right), compareNodes(a.Left, b.Left), cmp.Compare(b.Distance, a.Distance))
}

// CompareLexemes orders the terms of queries, which PostgreSQL does by a checksum first.
func CompareLexemes(a, b string) int {
	return cmp.Or(cmp.Compare(checksum(b), checksum(a)), strings.Compare(a, b))
}

// checksum is PostgreSQL's legacy CRC, which shifts the other way than its table was made for.
func checksum(s string) int32 {
	crc := ^uint32(0)
	for _, c := range []byte(s) {
		crc = crc32.IEEETable[byte(crc>>24)^c] ^ crc<<8
	}
	return int32(^crc)
}

// AppendKey appends bytes that are equal exactly when Compare finds queries equal.
func (q *Query) AppendKey(dst []byte) []byte {
	for node := range q.Nodes() {
		dst = binary.BigEndian.AppendUint16(append(dst, 1+byte(node.Op)), uint16(node.Distance))
		dst = append(append(dst, node.Lexeme...), 0)
	}
	return append(dst, 0)
}
