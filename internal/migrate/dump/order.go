package dump

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// What an object needs is read from its statements, in which every name is
// qualified. pg_depend could not tell it for a routine whose body is text.

// reference is a name in a statement. Routines have names of their own; tables,
// views, sequences and domains share theirs.
type reference struct {
	name    parse.Name
	routine bool
}

func referencesIn(statement string) (references []reference) {
	tree, _ := parse.Tree(statement) // nil for what only a newer grammar knows, and loading will say so
	add := func(routine bool, parts ...string) {
		if len(parts) == 2 && parts[0] != "" && parts[0] != "pg_catalog" {
			references = append(references, reference{parse.Name{Schema: parts[0], Name: parts[1]}, routine})
		}
	}
	parse.Walk(tree, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.RangeVar:
			add(false, n.Schemaname, n.Relname)
		case *pg.TypeName:
			add(false, texts(n.Names)...)
		case *pg.FuncCall:
			add(true, texts(n.Funcname)...)
		case *pg.TypeCast:
			if slices.Contains(texts(n.TypeName.Names), "regclass") {
				parts, _ := parse.QualifiedName(n.Arg.GetAConst().GetSval().GetSval()) // none unless it is a constant
				add(false, parts...)
			}
		}
		return true
	})
	return references
}

func texts(names []*pg.Node) (parts []string) {
	for _, n := range names {
		parts = append(parts, n.GetString_().GetSval())
	}
	return parts
}

func callsRoutine(statement string) bool {
	return slices.ContainsFunc(referencesIn(statement), func(r reference) bool { return r.routine })
}

// bodyOf returns the body of a routine, if that is given as text.
func bodyOf(create string) string {
	tree, _ := parse.Tree(create)
	for _, option := range tree.GetCreateFunctionStmt().GetOptions() {
		if def := option.GetDefElem(); def.Defname == "as" {
			return texts(def.Arg.GetList().Items)[0]
		}
	}
	return ""
}

// mentionsIn returns each word of a body as a reference without a schema. The
// body may be in any language, and a word may be a mere column.
func mentionsIn(body string) (mentions []reference) {
	tokens := parse.Tokens(body)
	for i, t := range tokens {
		name := t.Name()
		if t.Text[0] == '\'' { // as in nextval('s.ticket')
			parts, _ := parse.QualifiedName(t.Text[1 : len(t.Text)-1])
			name = append([]string{""}, parts...)[len(parts)]
		}
		mentions = append(mentions, reference{name: parse.Name{Name: name}})
		if i+1 < len(tokens) && tokens[i+1].Text == "(" {
			mentions = append(mentions, reference{parse.Name{Name: name}, true})
		}
	}
	return mentions
}

// sorter puts objects after those that they need.
type sorter struct {
	// named holds each object under its name with and without the schema.
	named map[reference][]*object
	// sure and likely are what each object needs. A likely need is a word in a
	// body, or one of several routines of a name.
	sure, likely map[*object][]*object
	// open holds the objects whose needs are being placed, and seen those and the placed ones.
	open, seen map[*object]bool
	sorted     []*object
}

// inCreationOrder returns the roots and all that they need.
func inCreationOrder(roots, all []*object) []*object {
	s := &sorter{map[reference][]*object{}, map[*object][]*object{}, map[*object][]*object{}, map[*object]bool{}, map[*object]bool{}, nil}
	for _, o := range all {
		for _, named := range append([]*object{o}, o.parts...) {
			routine := named.kind == "FUNCTION" || named.kind == "PROCEDURE"
			for _, name := range []parse.Name{named.name, {Name: named.name.Name}} {
				s.named[reference{name, routine}] = append(s.named[reference{name, routine}], o)
			}
		}
	}
	for _, o := range all {
		s.findNeeds(o)
	}
	for _, o := range roots {
		s.place(o)
	}
	// What follows the rows may need more, though in no order.
	for i := 0; i < len(s.sorted); i++ {
		for _, needed := range s.lateNeeds(s.sorted[i]) {
			s.place(needed)
		}
	}
	return s.sorted
}

func (s *sorter) findNeeds(o *object) {
	for _, statement := range o.create {
		for _, r := range referencesIn(statement) {
			if candidates := s.named[r]; len(candidates) == 1 {
				s.sure[o] = append(s.sure[o], candidates[0])
			} else {
				s.addLikely(o, candidates)
			}
		}
	}
	for _, r := range mentionsIn(o.body) {
		s.addLikely(o, s.named[r])
	}
}

// addLikely takes of an object's own overloads only the older, which come first.
func (s *sorter) addLikely(o *object, candidates []*object) {
	isNewer := false
	for _, candidate := range candidates {
		isNewer = isNewer || candidate == o
		if !isNewer || candidate.name != o.name {
			s.likely[o] = append(s.likely[o], candidate)
		}
	}
}

func (s *sorter) lateNeeds(o *object) (needed []*object) {
	for _, late := range o.late {
		if late.other == nil {
			for _, r := range referencesIn(late.text[0]) {
				needed = append(needed, s.named[r]...)
			}
		}
	}
	return needed
}

func (s *sorter) place(o *object) {
	if s.seen[o] {
		return
	}
	s.seen[o], s.open[o] = true, true
	for _, needed := range s.sure[o] {
		s.place(needed)
	}
	for _, needed := range s.likely[o] {
		if !s.seen[needed] && !s.needsOpen(needed, map[*object]bool{}) {
			s.place(needed)
		}
	}
	s.open[o], s.sorted = false, append(s.sorted, o)
}

// needsOpen reports whether an object surely needs one that cannot be placed yet.
func (s *sorter) needsOpen(o *object, tried map[*object]bool) bool {
	if s.seen[o] || tried[o] {
		return s.open[o]
	}
	tried[o] = true
	return slices.ContainsFunc(s.sure[o], func(needed *object) bool { return s.needsOpen(needed, tried) })
}
