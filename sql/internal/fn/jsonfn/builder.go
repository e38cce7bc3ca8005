package jsonfn

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// layout says what a builder makes.
type layout struct {
	object bool
	// skipNulls is ABSENT ON NULL, and unique is WITH UNIQUE KEYS.
	skipNulls, unique bool
	// aggregated asks for the spacing that the aggregates of json have.
	aggregated bool
}

// builder collects one array or object, as json or as jsonb.
type builder struct {
	layout
	binary bool
	seen   map[string]bool
	count  int
	// size counts the bytes held.
	size int

	text     encoder
	elements []jsondoc.Node
	members  []jsondoc.Member
}

func newBuilder(t *types.Type, l layout, f *types.Format) builder {
	b := builder{layout: l, binary: t == types.JSONB, text: encoder{format: f}}
	if l.unique {
		b.seen = map[string]bool{}
	}
	return b
}

// addMember adds to an object, under a key that is not NULL.
func (b *builder) addMember(keyType *types.Type, key types.Value, t *types.Type, v types.Value) error {
	name, err := keyText(keyType, key, b.text.format)
	switch {
	case err != nil:
		return err
	case b.seen[name] && b.binary:
		return pgerr.New(pgerrcode.DuplicateJSONObjectKeyValue, "duplicate JSON object key value")
	case b.seen[name]:
		return pgerr.New(pgerrcode.DuplicateJSONObjectKeyValue, "duplicate JSON object key value: %s", jsondoc.AppendQuoted(nil, name))
	case b.unique:
		b.seen[name] = true
	}
	return b.add(name, t, v)
}

// add adds a value, which only in an object has a key.
func (b *builder) add(key string, t *types.Type, v types.Value) error {
	if b.skipNulls && v.IsNull() {
		return nil
	}
	b.count++
	if !b.binary {
		return b.addText(key, t, v)
	}
	n, err := toNode(t, v, b.text.format)
	if b.object {
		b.members = append(b.members, jsondoc.Member{Key: key, Value: n})
	} else {
		b.elements = append(b.elements, n)
	}
	const overhead = 32
	b.size += len(key) + len(n) + overhead
	if b.size > types.MaxValueSize {
		return jsondoc.ErrTooLarge
	}
	return err
}

func (b *builder) addText(key string, t *types.Type, v types.Value) error {
	if b.count > 1 {
		b.text.write(", ")
		if b.aggregated && !b.object && isStructured(t) && !v.IsNull() {
			b.text.write("\n ")
		}
	}
	if b.object {
		b.text.out = append(jsondoc.AppendQuoted(b.text.out, key), " : "...)
	}
	b.text.value(t, v, ",")
	b.size = len(b.text.out)
	return b.text.err()
}

// result returns what was added so far.
func (b *builder) result() (types.Value, error) {
	switch {
	case b.binary && b.object:
		return jsonbResult(jsondoc.NewObject(slices.Clone(b.members)))
	case b.binary:
		return jsonbResult(jsondoc.NewArray(b.elements))
	case b.object && b.aggregated:
		return types.NewString("{ " + string(b.text.out) + " }"), nil
	case b.object:
		return types.NewString("{" + string(b.text.out) + "}"), nil
	}
	return types.NewString("[" + string(b.text.out) + "]"), nil
}
