package searchfn

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

func registerDocuments(r *fn.Registry) {
	addConfigured(r, fn.Func{Name: "to_tsvector", Args: fn.Args(text), Result: tsvector, Eval: toVector})
	for _, t := range fn.Args(types.JSON, types.JSONB) {
		addConfigured(r, fn.Func{Name: "to_tsvector", Args: fn.Args(t), Result: tsvector, Eval: jsonToVector(t)})
		addConfigured(r, fn.Func{Name: t.Name + "_to_tsvector", Args: fn.Args(t, types.JSONB), Result: tsvector, Eval: jsonToVector(t)})
	}
}

// indexer builds the vector of a document.
type indexer struct {
	call     fn.Call
	entries  []textsearch.Entry
	places   map[string]int
	position int
}

func newIndexer(c fn.Call) *indexer { return &indexer{call: c, places: map[string]int{}} }

// add indexes a piece of the document. It leaves a gap, so that no phrase spans two pieces.
func (x *indexer) add(piece string) error {
	start := x.position
	err := eachLexeme(x.call, piece, x.addLexeme)
	if x.position > start {
		x.position++
	}
	return err
}

func (x *indexer) addLexeme(lexeme string) error {
	x.position++
	place, known := x.places[lexeme]
	if !known {
		place, x.places[lexeme] = len(x.entries), len(x.entries)
		x.entries = append(x.entries, textsearch.Entry{Lexeme: lexeme})
	}
	// PostgreSQL keeps one occurrence fewer here than a vector can hold.
	if e := &x.entries[place]; len(e.Occurrences) < textsearch.MaxOccurrences-1 {
		e.Occurrences = append(e.Occurrences, textsearch.Occurrence{Position: x.position})
	}
	// No vector can hold this many, so stop here and let NewVector refuse them.
	const surelyTooMany = 1 << 20
	if len(x.entries) == surelyTooMany {
		_, err := newVector(x.entries)
		return err
	}
	const entryBytes = 128 // with its place in the map
	return x.call.Env.Expect(fn.Growing * entryBytes * len(x.entries))
}

func newVector(entries []textsearch.Entry) (types.Value, error) {
	v, err := textsearch.NewVector(entries)
	return types.NewTSVector(v), err
}

func toVector(c fn.Call, a []types.Value) (types.Value, error) {
	x := newIndexer(c)
	if err := x.add(a[0].Str()); err != nil {
		return types.Null, err
	}
	return newVector(x.entries)
}

// jsonToVector indexes the strings of a document, or the items that a second argument names.
func jsonToVector(t *types.Type) fn.Eval {
	return func(c fn.Call, a []types.Value) (_ types.Value, err error) {
		defer pgerr.Catch(&err)
		wanted := []string{"string"}
		if len(a) > 1 {
			wanted = pgerr.Must(itemKinds(a[1].JSONB()))
		}
		x := newIndexer(c)
		visit := func(kind, content string) {
			if slices.Contains(wanted, kind) || slices.Contains(wanted, "all") {
				pgerr.Check(x.add(content))
			}
		}
		if t == types.JSONB {
			eachItem(a[0].JSONB(), visit)
		} else {
			eachItem(pgerr.Must(jsondoc.Open(a[0].Str())), visit)
		}
		return newVector(x.entries)
	}
}

// eachItem visits the keys and scalars of a document in order.
func eachItem[N jsondoc.Document[N]](n N, visit func(kind, content string)) {
	switch n.Kind() {
	case jsondoc.KindObject:
		for key, value := range n.Members() {
			visit("key", key)
			eachItem(value, visit)
		}
	case jsondoc.KindArray:
		for element := range n.Elements() {
			eachItem(element, visit)
		}
	case jsondoc.KindString:
		visit("string", n.Content())
	case jsondoc.KindNumber:
		visit("numeric", n.String())
	case jsondoc.KindBool:
		visit("boolean", n.String())
	}
}

// itemKinds reads the kinds of item to index: one, or an array of them.
func itemKinds(filter jsondoc.Node) (kinds []string, _ error) {
	const hint = `Possible values are: "string", "numeric", "boolean", "key", and "all".`
	flags := []jsondoc.Node{filter}
	switch filter.Kind() {
	case jsondoc.KindObject:
		return nil, pgerr.InvalidParameter("wrong flag type, only arrays and scalars are allowed")
	case jsondoc.KindArray:
		flags = slices.Collect(filter.Elements())
	}
	for _, flag := range flags {
		if flag.Kind() != jsondoc.KindString {
			return nil, pgerr.InvalidParameter("flag array element is not a string").WithHint(hint)
		}
		kind := ascii.Lower(flag.Content())
		if !slices.Contains([]string{"string", "numeric", "boolean", "key", "all"}, kind) {
			return nil, pgerr.InvalidParameter(`wrong flag in flag array: "%s"`, flag.Content()).WithHint(hint)
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}
