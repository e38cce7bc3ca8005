package expr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
)

// Path leads to an attribute, or to something inside one.
type Path []step

// step is a map's member or, without a name, a list's element.
type step struct {
	name  string
	index int
}

// Attribute returns the name that the path starts with.
func (p Path) Attribute() string { return p[0].name }

// Nested reports whether the path leads inside its attribute.
func (p Path) Nested() bool { return len(p) > 1 }

// String returns the path as DynamoDB's messages show it.
func (p Path) String() string {
	parts := make([]string, len(p))
	for i, s := range p {
		parts[i] = cmp.Or(s.name, "["+strconv.Itoa(s.index)+"]")
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func (p Path) in(item attr.Item) attr.Value {
	v := asMap(item)
	for _, s := range p {
		v = s.in(v)
	}
	return v
}

func asMap(item attr.Item) attr.Value { return attr.Value{Type: attr.M, Data: string(item)} }

// container returns the type that the step can be taken in.
func (s step) container() attr.Type {
	if s.name == "" {
		return attr.L
	}
	return attr.M
}

func (s step) in(v attr.Value) attr.Value {
	switch {
	case v.Type != s.container():
	case v.Type == attr.M:
		return attr.Item(v.Data).Get(s.name)
	default:
		i := 0
		for element := range v.Elements {
			i++
			if i > s.index {
				return element
			}
		}
	}
	return attr.Value{}
}

// tree merges paths, none of which leads through the end of another. A node's
// branches are in order, and are all members or all elements.
type tree struct {
	step
	branches []*tree
	// path is the first that came this way.
	path Path
	// action is what an update does at the end of a path.
	action *action
}

func (t *tree) find(s step) (int, bool) {
	return slices.BinarySearchFunc(t.branches, s, func(b *tree, s step) int {
		return cmp.Or(strings.Compare(b.name, s.name), cmp.Compare(b.index, s.index))
	})
}

// add merges a path into the tree, and returns its end.
func (t *tree) add(p *parser, path Path) *tree {
	clash := func(verb string, other Path) *tree {
		p.refuse("Two document paths %s with each other; must remove or rewrite one of these paths; path one: %s, path two: %s", verb, other, path)
		return new(tree)
	}
	for depth, s := range path {
		i, found := t.find(s)
		switch {
		case found && (depth == len(path)-1 || t.branches[i].branches == nil):
			return clash("overlap", t.branches[i].path)
		case t.branches != nil && t.branches[0].container() != s.container():
			return clash("conflict", t.path)
		case !found:
			t.branches = slices.Insert(t.branches, i, &tree{step: s, path: path})
		}
		t = t.branches[i]
	}
	return t
}

// pick returns the parts of a value that the paths lead to, or none.
func (t *tree) pick(v attr.Value) attr.Value {
	if t.branches == nil {
		return v
	}
	var attributes []attr.Attribute
	var elements []attr.Value
	for _, b := range t.branches {
		switch part := b.pick(b.in(v)); {
		case !part.Exists():
		case v.Type == attr.M:
			attributes = append(attributes, attr.Attribute{Name: b.name, Value: part})
		default:
			elements = append(elements, part)
		}
	}
	switch {
	case attributes != nil:
		return asMap(attr.NewItem(attributes))
	case elements != nil:
		return attr.Collect(attr.L, elements)
	}
	return attr.Value{}
}

// Projection is a choice of paths. A nil Projection chooses the whole item.
type Projection struct {
	root  tree
	paths []Path
}

// Projection parses a ProjectionExpression. It returns nil for none.
func (s *Scope) Projection(text *string) *Projection {
	return parse(s, "ProjectionExpression", text, func(p *parser) *Projection {
		projection := new(Projection)
		for more := true; more; more = p.accept(",") {
			projection.add(p, p.path())
		}
		return projection
	})
}

func (pr *Projection) add(p *parser, path Path) *tree {
	pr.paths = append(pr.paths, path)
	return pr.root.add(p, path)
}

// Paths returns the paths, as they were written.
func (pr *Projection) Paths() []Path {
	if pr == nil {
		return nil
	}
	return pr.paths
}

// Apply returns the chosen parts of an item.
func (pr *Projection) Apply(item attr.Item) attr.Item {
	switch {
	case pr == nil:
		return item
	case pr.paths == nil:
		return ""
	}
	return attr.Item(pr.root.pick(asMap(item)).Data)
}
