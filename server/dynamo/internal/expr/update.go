package expr

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// Update is a set of changes to an item.
type Update struct {
	// Changed has the paths of all actions.
	Changed Projection
	// adds says that there is a SET or an ADD.
	adds bool
	// givenSize sums the names that those actions write and the values that they are given.
	givenSize int
}

func (u *Update) add(p *parser, path Path, a *action) {
	u.Changed.add(p, path).action = a
	if a.verb == "SET" || a.verb == "ADD" {
		u.adds = true
		u.givenSize += len(path[len(path)-1].name) + a.operand.givenSize()
	}
}

func (n *node) givenSize() int {
	size := n.value.Size()
	for _, arg := range n.args {
		size += arg.givenSize()
	}
	return size
}

// CheckSize refuses an update whose names and values alone are too large for an
// item. DynamoDB does so even if a value would go unused.
func (u *Update) CheckSize() error {
	if u.givenSize > attr.MaxItemSize {
		return TooLarge()
	}
	return nil
}

// OnlyRemoves reports whether there are actions, and all are REMOVE or DELETE.
func (u *Update) OnlyRemoves() bool { return u.Changed.paths != nil && !u.adds }

// Given returns the attributes that a SET or an ADD gives a placeholder's value.
// Their types after the update are known without an item.
func (u *Update) Given() attr.Item {
	var attributes []attr.Attribute
	for _, b := range u.Changed.root.branches {
		if a := b.action; a != nil && (a.verb == "SET" || a.verb == "ADD") {
			attributes = append(attributes, attr.Attribute{Name: b.name, Value: a.operand.value})
		}
	}
	return attr.NewItem(attributes)
}

type action struct {
	verb    string
	operand *node
}

// longTypeNames are how the refusals of ADD and DELETE call the types.
var longTypeNames = map[attr.Type]string{
	attr.S: "STRING", attr.N: "NUMBER", attr.B: "BINARY", attr.Bool: "BOOLEAN", attr.Null: "NULL", attr.L: "LIST", attr.M: "MAP",
}

// Update parses an UpdateExpression. For none, it returns one that changes nothing.
func (s *Scope) Update(text *string) *Update {
	if u := parse(s, "UpdateExpression", text, (*parser).update); u != nil {
		return u
	}
	return new(Update)
}

func (p *parser) update() *Update {
	u := new(Update)
	var seen []string
	for p.token != "" {
		verb := strings.ToUpper(p.token)
		switch {
		case !slices.Contains([]string{"SET", "REMOVE", "ADD", "DELETE"}, verb):
			p.syntaxError()
		case slices.Contains(seen, verb):
			p.refuse(`The "%s" section can only be used once in an update expression;`, verb)
		}
		p.advance()
		seen = append(seen, verb)
		for more := true; more; more = p.accept(",") {
			path := p.path()
			u.add(p, path, p.action(verb))
		}
	}
	return u
}

func (p *parser) action(verb string) *action {
	a := &action{verb: verb}
	switch verb {
	case "SET":
		p.expect("=")
		a.operand = p.sum()
	case "ADD", "DELETE":
		a.operand = &node{value: p.value()}
		if t := a.operand.value.Type; t.Member() == attr.None && (t != attr.N || verb != "ADD") {
			p.refuse("Incorrect operand type for operator or function; operator: %s, operand type: %s, typeSet: ALLOWED_FOR_%[1]s_OPERAND", verb, longTypeNames[t])
		}
	}
	return a
}

func (p *parser) sum() *node {
	n := p.addend()
	if p.token == "+" || p.token == "-" {
		p.countOperator()
		n = &node{op: p.advance(), args: []*node{n}}
		n.args = append(n.args, p.addend())
		p.checkTypes(n.op, n.args, attr.N)
	}
	return n
}

func (p *parser) addend() *node {
	if p.accept("(") {
		return p.enclose(p.sum())
	}
	return p.term(true, p.addend)
}

// TooLarge returns the error of an update that makes an item too large.
func TooLarge() *fault.Error {
	return fault.Invalid("Item size to update has exceeded the maximum allowed size")
}

func wrongType() error {
	return fault.Invalid("An operand in the update expression has an incorrect data type")
}

// Apply returns the changed item. Every operand and list index refers to the
// item as it was, so the order of the actions does not matter.
func (u *Update) Apply(item attr.Item) (attr.Item, error) {
	if u.Changed.paths == nil {
		return item, nil
	}
	e := edit{item: item}
	changed, err := e.apply(&u.Changed.root, asMap(item))
	return attr.Item(changed.Data), err
}

// edit is one application of an update.
type edit struct {
	item attr.Item
	// written stops an update that copies a large value many times.
	written int
}

// apply returns what becomes of the value at a node, or none.
func (e *edit) apply(t *tree, old attr.Value) (attr.Value, error) {
	if t.action != nil {
		v, err := e.act(t.action, old)
		e.written += v.Size()
		switch {
		case err != nil:
			return v, err
		case e.written > attr.MaxItemSize:
			return v, TooLarge()
		case v.Exists() && len(t.path)-1+v.Depth() > attr.MaxDepth:
			return v, attr.TooDeep()
		}
		return v, nil
	}
	if old.Type != t.branches[0].container() {
		return old, fault.Invalid("The document path provided in the update expression is invalid for update")
	}
	if old.Type == attr.L {
		return e.applyToList(t, slices.Collect(old.Elements))
	}
	var attributes []attr.Attribute
	for name, value := range attr.Item(old.Data).All {
		if _, changes := t.find(step{name: name}); !changes {
			attributes = append(attributes, attr.Attribute{Name: name, Value: value})
		}
	}
	for _, b := range t.branches {
		value, err := e.apply(b, b.in(old))
		if err != nil {
			return old, err
		}
		attributes = append(attributes, attr.Attribute{Name: b.name, Value: value})
	}
	return asMap(attr.NewItem(attributes)), nil
}

// applyToList appends what is set beyond the end, in the order of the indexes.
func (e *edit) applyToList(t *tree, elements []attr.Value) (_ attr.Value, err error) {
	length := len(elements)
	for _, b := range t.branches {
		i := b.index
		if i >= length {
			i, elements = len(elements), append(elements, attr.Value{})
		}
		elements[i], err = e.apply(b, elements[i])
		if err != nil {
			return attr.Value{}, err
		}
	}
	return attr.Collect(attr.L, slices.DeleteFunc(elements, func(v attr.Value) bool { return !v.Exists() })), nil
}

func (e *edit) act(a *action, old attr.Value) (attr.Value, error) {
	switch {
	case a.verb == "SET":
		return e.compute(a.operand)
	case a.verb == "REMOVE" || a.verb == "DELETE" && !old.Exists():
		return attr.Value{}, nil
	}
	operand := a.operand.value
	switch {
	case !old.Exists():
		return operand, nil
	case old.Type != operand.Type:
		return old, wrongType()
	case old.Type == attr.N:
		return attr.Add(old, operand, false)
	}
	members, given := slices.Collect(old.Elements), slices.Collect(operand.Elements)
	members = slices.DeleteFunc(members, func(member attr.Value) bool {
		_, found := slices.BinarySearchFunc(given, member, attr.Compare)
		return found
	})
	if a.verb == "ADD" {
		members = append(members, given...)
		slices.SortFunc(members, attr.Compare)
	}
	if len(members) == 0 {
		return attr.Value{}, nil
	}
	return attr.Collect(old.Type, members), nil
}

// compute returns the right side of a SET.
func (e *edit) compute(n *node) (attr.Value, error) {
	switch n.op {
	case "":
		v := n.read(e.item)
		if !v.Exists() {
			return v, fault.Invalid("The provided expression refers to an attribute that does not exist in the item")
		}
		return v, nil
	case "if_not_exists":
		if v := n.args[0].read(e.item); v.Exists() {
			return v, nil
		}
		return e.compute(n.args[1])
	}
	a, err := e.compute(n.args[0])
	if err != nil {
		return a, err
	}
	b, err := e.compute(n.args[1])
	switch appends := n.op == "list_append"; {
	case err != nil:
		return b, err
	case appends && a.Type == attr.L && b.Type == attr.L:
		joined := attr.Value{Type: attr.L, Data: a.Data + b.Data}
		if joined.Size() > attr.MaxItemSize {
			return a, TooLarge()
		}
		return joined, nil
	case !appends && a.Type == attr.N && b.Type == attr.N:
		return attr.Add(a, b, n.op == "-")
	}
	return a, wrongType()
}
