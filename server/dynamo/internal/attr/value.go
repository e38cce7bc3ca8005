// Package attr has DynamoDB's attribute values and items. They stay in their
// stored form throughout, so that reading one decodes and allocates nothing:
//
//	value:     the Type's byte, uvarint(len(data)), data
//	S, B:      the bytes
//	N:         plain decimal text, without needless zeros
//	BOOL:      "true" or "false"
//	NULL:      nothing
//	L:         a value for each element
//	SS,NS,BS:  a value for each member, ascending
//	M, item:   uvarint(len(name)), name, value for each attribute, by name
//
// The form is canonical: two values are equal exactly if their bytes are.
package attr

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// Type is a value's type. The numbers are stored.
type Type byte

// The types. None is that of an attribute which is not there.
const (
	None Type = iota
	S
	N
	B
	SS
	NS
	BS
	Bool
	Null
	L
	M
)

var typeNames = []string{"", "S", "N", "B", "SS", "NS", "BS", "BOOL", "NULL", "L", "M"}

// TypeNamed returns the type that the protocol calls so, or None.
func TypeNamed(name string) Type { return Type(max(slices.Index(typeNames, name), 0)) }

func (t Type) String() string { return typeNames[t] }

// MarshalText writes the protocol's name of the type.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads the protocol's name of a type.
func (t *Type) UnmarshalText(name []byte) error {
	*t = TypeNamed(string(name))
	if *t == None {
		return fmt.Errorf("there is no type %q", name)
	}
	return nil
}

// Ordered reports whether values of the type have an order, and so can be keys.
func (t Type) Ordered() bool { return t >= S && t <= B }

// Member returns the type of a set's members, or None if t is not a set.
func (t Type) Member() Type {
	if t < SS || t > BS {
		return None
	}
	return t - SS + S
}

// DynamoDB's limits on an item.
const (
	MaxItemSize = 400 << 10
	MaxDepth    = 32
	MaxNameSize = 64<<10 - 1
)

// Value is an attribute's value. The zero Value stands for none.
type Value struct {
	Type Type
	Data string
}

// Exists reports whether there is a value.
func (v Value) Exists() bool { return v.Type != None }

// Append appends the stored form of a value that exists.
func (v Value) Append(dst []byte) []byte { return appendText(append(dst, byte(v.Type)), v.Data) }

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutText(s string) (text, rest string) {
	n, width := uint64(s[0]), 1
	if n >= 0x80 {
		n, width = binary.Uvarint([]byte(s[:min(len(s), binary.MaxVarintLen32)]))
	}
	return s[width : width+int(n)], s[width+int(n):]
}

func cutValue(s string) (v Value, rest string) {
	v.Type = Type(s[0])
	v.Data, rest = cutText(s[1:])
	return v, rest
}

// Elements yields the elements of a list or the members of a set.
func (v Value) Elements(yield func(Value) bool) {
	for rest := v.Data; rest != ""; {
		var element Value
		element, rest = cutValue(rest)
		if !yield(element) {
			return
		}
	}
}

// Collect returns a list or set of the elements, which for a set must ascend.
func Collect(t Type, elements []Value) Value {
	var data []byte
	for _, element := range elements {
		data = element.Append(data)
	}
	return Value{t, string(data)}
}

// Compare orders two values of one ordered type.
func Compare(a, b Value) int {
	if a.Type == N {
		return compareNumbers(a.Data, b.Data)
	}
	return strings.Compare(a.Data, b.Data)
}

// Size returns the bytes that DynamoDB counts for the value.
func (v Value) Size() int {
	size := 0
	switch v.Type {
	case None, S, B:
		return len(v.Data)
	case N:
		return numberSize(v.Data)
	case Bool, Null:
		return 1
	case M:
		for name, value := range Item(v.Data).All {
			size += 1 + len(name) + value.Size()
		}
		return 3 + size
	case L:
		for element := range v.Elements {
			size += 1 + element.Size()
		}
		return 3 + size
	}
	for member := range v.Elements {
		size += member.Size()
	}
	return size
}

// Depth returns the value's levels of nesting. A scalar has one.
func (v Value) Depth() int {
	deepest := 0
	switch v.Type {
	case M:
		for _, value := range Item(v.Data).All {
			deepest = max(deepest, value.Depth())
		}
	case L:
		for element := range v.Elements {
			deepest = max(deepest, element.Depth())
		}
	}
	return deepest + 1
}

// Item is a set of attributes. The empty Item stands for none, as every stored
// one has a key.
type Item string

// Attribute is a name with its value.
type Attribute struct {
	Name  string
	Value Value
}

// NewItem returns an item of attributes whose names differ, without those that
// have no value. It sorts the slice.
func NewItem(attributes []Attribute) Item {
	slices.SortFunc(attributes, func(a, b Attribute) int { return strings.Compare(a.Name, b.Name) })
	size := 0
	for _, a := range attributes {
		size += len(a.Name) + len(a.Value.Data) + 4
	}
	data := make([]byte, 0, size)
	for _, a := range attributes {
		if a.Value.Exists() {
			data = a.Value.Append(appendText(data, a.Name))
		}
	}
	return Item(data)
}

// All yields the attributes by name.
func (it Item) All(yield func(string, Value) bool) {
	for rest := string(it); rest != ""; {
		var a Attribute
		a.Name, rest = cutText(rest)
		a.Value, rest = cutValue(rest)
		if !yield(a.Name, a.Value) {
			return
		}
	}
}

// Get returns an attribute's value, if it has one.
func (it Item) Get(name string) Value {
	for have, value := range it.All {
		if have == name {
			return value
		}
	}
	return Value{}
}

// Len returns the number of attributes.
func (it Item) Len() (n int) {
	for range it.All {
		n++
	}
	return n
}

// Only returns the attributes that have one of the names.
func (it Item) Only(names []string) Item {
	var data []byte
	for name, value := range it.All {
		if slices.Contains(names, name) {
			data = value.Append(appendText(data, name))
		}
	}
	return Item(data)
}

// Size returns the bytes that DynamoDB counts for the item.
func (it Item) Size() (size int) {
	for name, value := range it.All {
		size += len(name) + value.Size()
	}
	return size
}
