package parse

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Walk visits a tree's nodes, each before those below it, which it leaves out
// if visit returns false. The items of a list are visited in order.
func Walk(tree proto.Message, visit func(proto.Message) bool) {
	m := tree.ProtoReflect()
	if !m.IsValid() || !visit(tree) {
		return
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i, list := 0, value.List(); i < list.Len(); i++ {
				Walk(list.Get(i).Message().Interface(), visit)
			}
		default:
			Walk(value.Message().Interface(), visit)
		}
		return true
	})
}

// Find returns the nodes of a tree that are a T, outermost first.
func Find[T proto.Message](tree proto.Message) (found []T) {
	Walk(tree, func(m proto.Message) bool {
		if node, ok := m.(T); ok {
			found = append(found, node)
		}
		return true
	})
	return found
}
