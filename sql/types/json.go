package types

import "github.com/dsql-local/dsql-local/sql/types/jsondoc"

// jsonCodec holds a json value as its valid text.
type jsonCodec struct{}

func (jsonCodec) parseText(s string, _ *Format) (Value, error) {
	if err := jsondoc.Validate(s); err != nil {
		return Null, err
	}
	return NewString(s), nil
}

func (jsonCodec) appendText(dst []byte, v Value, _ *Format) []byte { return append(dst, v.Str()...) }

func (c jsonCodec) parseBinary(b []byte) (Value, error) { return parseBinaryText(c, b) }

func (jsonCodec) appendBinary(dst []byte, v Value) []byte { return append(dst, v.Str()...) }
