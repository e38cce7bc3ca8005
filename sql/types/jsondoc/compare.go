package jsondoc

import (
	"cmp"
	"encoding/binary"
	"strings"
)

// Compare orders two documents as PostgreSQL's B-tree does. There, an empty
// array at the top level sorts before every scalar.
func Compare(a, b Node) int {
	switch {
	case a == EmptyArray && b.Kind().IsScalar():
		return -1
	case b == EmptyArray && a.Kind().IsScalar():
		return 1
	}
	return compareNodes(a, b)
}

func compareNodes(a, b Node) int {
	kind := a.Kind()
	switch {
	case kind != b.Kind():
		return cmp.Compare(kind, b.Kind())
	case kind == KindNumber:
		return compareNumbers(a.Content(), b.Content())
	case kind.IsScalar():
		return strings.Compare(string(a), string(b))
	}
	order := cmp.Compare(a.items(), b.items())
	for i := 0; order == 0 && i < a.items(); i++ {
		if kind == KindObject && i%2 == 0 {
			order = strings.Compare(string(a.item(i)), string(b.item(i)))
		} else {
			order = compareNodes(a.item(i), b.item(i))
		}
	}
	return order
}

// AppendKey appends bytes that are equal exactly when Compare gives 0, and of
// which none is a prefix of another. They do not sort as the documents do.
func (n Node) AppendKey(dst []byte) []byte {
	dst = append(dst, n[0])
	switch n.Kind() {
	case KindNumber:
		return appendCounted(dst, trimNumber(n.Content()))
	case KindArray:
		dst = binary.AppendUvarint(dst, uint64(n.Len()))
		for e := range n.Elements() {
			dst = e.AppendKey(dst)
		}
		return dst
	case KindObject:
		dst = binary.AppendUvarint(dst, uint64(n.Len()))
		for key, value := range n.Members() {
			dst = value.AppendKey(appendCounted(dst, key))
		}
		return dst
	}
	return appendCounted(dst, n.Content())
}

func appendCounted(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// Contains reports whether a @> b. Only at the top level does an array contain
// a bare scalar. Arrays take quadratic time, so the search ends, with an answer
// that means nothing, once interrupted returns an error.
func Contains(a, b Node, interrupted func() error) bool {
	s := containment{interrupted}
	if a.Kind() == KindArray && b.Kind().IsScalar() {
		return s.anyContains(a, b)
	}
	return s.contains(a, b)
}

type containment struct{ interrupted func() error }

func (s containment) contains(a, b Node) bool {
	switch {
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == KindArray:
		for want := range b.Elements() {
			if !s.anyContains(a, want) {
				return false
			}
		}
		return true
	case a.Kind() == KindObject:
		for key, want := range b.Members() {
			if have, ok := a.Field(key); !ok || !s.contains(have, want) {
				return false
			}
		}
		return true
	}
	return compareNodes(a, b) == 0
}

func (s containment) anyContains(array, want Node) bool {
	if s.interrupted() != nil {
		return false
	}
	for have := range array.Elements() {
		if s.contains(have, want) {
			return true
		}
	}
	return false
}
