package types

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// jsonWireVersion precedes the text in the binary formats of jsonb and jsonpath.
const jsonWireVersion = 1

// NewJSONB returns a jsonb value.
func NewJSONB(n jsondoc.Node) Value { return NewString(string(n)) }

// JSONB returns what NewJSONB was given.
func (v Value) JSONB() jsondoc.Node { return jsondoc.Node(v.Str()) }

// NumericFromJSON returns a JSON number as a numeric, which has the same range.
func NumericFromJSON(n jsondoc.Node) Value {
	v, _ := ParseNumeric(n.Content())
	return v
}

type jsonbCodec struct{}

func (jsonbCodec) parseText(s string, _ *Format) (Value, error) {
	n, err := jsondoc.Parse(s)
	if err != nil {
		return Null, err
	}
	return NewJSONB(n), nil
}

func (jsonbCodec) appendText(dst []byte, v Value, _ *Format) []byte { return v.JSONB().Append(dst) }

func (c jsonbCodec) parseBinary(b []byte) (Value, error) { return parseVersioned(c, "jsonb", b) }

// parseVersioned is parseBinaryText for a text that follows jsonWireVersion.
func parseVersioned(c codec, typeName string, b []byte) (Value, error) {
	switch {
	case len(b) == 0:
		return Null, errMessageCutShort
	case b[0] != jsonWireVersion:
		return Null, pgerr.New(pgerrcode.InternalError, "unsupported %s version number %d", typeName, b[0])
	}
	return parseBinaryText(c, b[1:])
}

func (jsonbCodec) appendBinary(dst []byte, v Value) []byte {
	return v.JSONB().Append(append(dst, jsonWireVersion))
}

func (jsonbCodec) compare(a, b Value) int { return jsondoc.Compare(a.JSONB(), b.JSONB()) }

func (jsonbCodec) appendKey(dst []byte, v Value) []byte { return v.JSONB().AppendKey(dst) }
