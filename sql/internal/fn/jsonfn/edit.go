package jsonfn

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// action is what an edit does at the end of its path.
type action uint8

const (
	deleteValue action = iota
	replaceValue
	// setValue also adds a last step that is missing.
	setValue
	insertBefore
	insertAfter
	// assignValue adds every missing step, and pads arrays with nulls.
	assignValue
)

// edit changes a jsonb at the end of a path of texts, which is not empty.
type edit struct {
	action action
	path   []types.Value
	value  jsondoc.Node
}

var errExistingKey = pgerr.InvalidParameter("cannot replace existing key")

func (e *edit) isLast(level int) bool { return level == len(e.path)-1 }

// creates reports whether a step that leads nowhere is added.
func (e *edit) creates(level int) bool {
	return e.action == assignValue || e.action >= setValue && e.isLast(level)
}

// apply returns the edited n, to which the steps before level have led.
func (e *edit) apply(n jsondoc.Node, level int) (jsondoc.Node, error) {
	switch {
	case e.path[level].IsNull():
		return "", pgerr.New(pgerrcode.NullValueNotAllowedDataException, "path element at position %d is null", level+1)
	case level >= jsondoc.MaxDepth:
		return "", jsondoc.ErrTooDeep
	case n.Kind() == jsondoc.KindObject:
		return e.inObject(n, level)
	case n.Kind() == jsondoc.KindArray:
		return e.inArray(n, level)
	case e.action == assignValue:
		return "", errExistingKey.WithDetail("The path assumes key is a composite object, but it is a scalar value.")
	}
	return n, nil
}

// below returns what takes the place of child, which is empty if it is missing.
func (e *edit) below(child jsondoc.Node, level int) (jsondoc.Node, error) {
	if e.isLast(level) {
		return e.value, nil
	}
	if child == "" {
		child = jsondoc.EmptyObject
		if i, ok := parseIndex(e.path[level+1].Str()); ok {
			child = jsondoc.EmptyArray
			if i < 0 {
				e.path = slices.Clone(e.path)
				e.path[level+1] = types.NewString("0")
			}
		}
	}
	return e.apply(child, level+1)
}

func (e *edit) inObject(n jsondoc.Node, level int) (jsondoc.Node, error) {
	key := e.path[level].Str()
	child, found := n.Field(key)
	switch {
	case !found && !e.creates(level):
		return n, nil
	case !found || !e.isLast(level):
	case e.action == deleteValue:
		return without(n, func(k string) bool { return k == key })
	case e.action == insertBefore || e.action == insertAfter:
		return "", errExistingKey.WithHint("Try using the function jsonb_set to replace key value.")
	}
	child, err := e.below(child, level)
	if err != nil {
		return "", err
	}
	return jsondoc.NewObject(append(members(n), jsondoc.Member{Key: key, Value: child}))
}

func (e *edit) inArray(n jsondoc.Node, level int) (jsondoc.Node, error) {
	step := e.path[level].Str()
	index, ok := parseIndex(step)
	if !ok {
		return "", pgerr.New(pgerrcode.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, step)
	}
	child, found := n.Index(index)
	switch {
	case !found && !e.creates(level):
		return n, nil
	case !found && e.action == assignValue && index < 0:
		return "", pgerr.InvalidParameter("path element at position %d is out of range: %d", level+1, index)
	case !found && e.action == assignValue && index >= types.MaxArrayLen:
		return "", jsondoc.ErrTooLarge
	case index < 0:
		index += n.Len()
	}
	child, err := e.below(child, level)
	if err != nil {
		return "", err
	}
	list := elements(n)
	switch last := e.isLast(level); {
	case !found && e.action == assignValue:
		list = append(append(list, slices.Repeat([]jsondoc.Node{jsondoc.Null}, index-len(list))...), child)
	case !found || last && e.action == insertBefore:
		list = slices.Insert(list, min(max(index, 0), len(list)), child)
	case last && e.action == insertAfter:
		list = slices.Insert(list, index+1, child)
	case last && e.action == deleteValue:
		list = slices.Delete(list, index, index+1)
	default:
		list[index] = child
	}
	return jsondoc.NewArray(list)
}

// members returns those of an object, with room for one more.
func members(n jsondoc.Node) []jsondoc.Member {
	list := make([]jsondoc.Member, 0, n.Len()+1)
	for key, value := range n.Members() {
		list = append(list, jsondoc.Member{Key: key, Value: value})
	}
	return list
}

// elements returns those of an array, or any other value alone.
func elements(n jsondoc.Node) []jsondoc.Node {
	if n.Kind() != jsondoc.KindArray {
		return []jsondoc.Node{n}
	}
	return slices.AppendSeq(make([]jsondoc.Node, 0, n.Len()+1), n.Elements())
}

// without drops the matching keys of an object, or strings of an array.
func without(n jsondoc.Node, matches func(string) bool) (jsondoc.Node, error) {
	switch n.Kind() {
	case jsondoc.KindObject:
		return jsondoc.NewObject(slices.DeleteFunc(members(n), func(m jsondoc.Member) bool { return matches(m.Key) }))
	case jsondoc.KindArray:
		return jsondoc.NewArray(slices.DeleteFunc(elements(n), func(e jsondoc.Node) bool {
			return e.Kind() == jsondoc.KindString && matches(e.Content())
		}))
	}
	return "", pgerr.InvalidParameter("cannot delete from scalar")
}
