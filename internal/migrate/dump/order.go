package dump

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// What an object needs is read from its statements, in which every name is
// qualified. pg_depend could not tell it for a routine whose body is text.

// referencesIn leaves out the names that are not those of the user's objects.
func referencesIn(statement string) []parse.Reference {
	tree, _ := parse.Tree(statement) // It is nil for what only a newer grammar knows, and loading will say so.
	return slices.DeleteFunc(parse.References(tree), func(r parse.Reference) bool { return r.Name.Schema == "" || r.Name.Schema == "pg_catalog" })
}

func callsRoutine(statement string) bool {
	return slices.ContainsFunc(referencesIn(statement), func(r parse.Reference) bool { return r.IsRoutine })
}

// sorter puts objects after those that they need.
type sorter struct {
	// named holds each object under its name with and without the schema.
	named map[parse.Reference][]*object
	// sure and likely are what each object needs. A likely need is a word in a
	// body, or one of several routines of a name.
	sure, likely map[*object][]*object
	// open holds the objects whose needs are being placed, and seen those and the placed ones.
	open, seen map[*object]bool
	sorted     []*object
}

// inCreationOrder returns the roots and all that they need.
func inCreationOrder(roots, all []*object) []*object {
	s := &sorter{map[parse.Reference][]*object{}, map[*object][]*object{}, map[*object][]*object{}, map[*object]bool{}, map[*object]bool{}, nil}
	for _, o := range all {
		for _, named := range append([]*object{o}, o.parts...) {
			routine := named.kind == "FUNCTION" || named.kind == "PROCEDURE"
			for _, name := range []parse.Name{named.name, {Name: named.name.Name}} {
				r := parse.Reference{Name: name, IsRoutine: routine}
				s.named[r] = append(s.named[r], o)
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
	for _, r := range bodies.Mentions(parse.Tokens(o.body)) {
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
