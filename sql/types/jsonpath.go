package types

import "github.com/dsql-local/dsql-local/sql/types/jsonpath"

// JSONPath is jsonpath. NewString makes a value from a valid path's text.
var JSONPath = define(4072, 4073, "jsonpath", "jsonpath", CategoryUser, -1, jsonPathCodec{})

// jsonPathCodec keeps a path as it was written, since the normal spelling does
// not always parse to the same path.
type jsonPathCodec struct{}

func (jsonPathCodec) parseText(s string, _ *Format) (Value, error) {
	if _, err := jsonpath.Parse(s); err != nil {
		return Null, err
	}
	return NewString(s), nil
}

func (jsonPathCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	path, _ := jsonpath.Parse(v.Str())
	return path.Append(dst)
}

func (c jsonPathCodec) parseBinary(b []byte) (Value, error) { return parseVersioned(c, "jsonpath", b) }

func (c jsonPathCodec) appendBinary(dst []byte, v Value) []byte {
	return c.appendText(append(dst, jsonWireVersion), v, nil)
}
