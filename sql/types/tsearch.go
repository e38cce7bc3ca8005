package types

import "github.com/dsql-local/dsql-local/sql/types/textsearch"

// A tsvector and a tsquery are held in their binary formats.

// NewTSVector returns a tsvector.
func NewTSVector(v textsearch.Vector) Value { return NewString(v.Encode()) }

// TSVector returns a copy of what NewTSVector was given.
func (v Value) TSVector() textsearch.Vector {
	vector, _ := textsearch.DecodeVector(v.Str()) // it was valid when it was encoded
	return vector
}

// NewTSQuery returns a tsquery, or fails if q is too large.
func NewTSQuery(q *textsearch.Query) (Value, error) {
	encoded, err := q.Encode()
	return NewString(encoded), err
}

// TSQuery returns a copy of what NewTSQuery was given.
func (v Value) TSQuery() *textsearch.Query {
	q, _ := textsearch.DecodeQuery(v.Str()) // it was valid when it was encoded
	return q
}

type tsVectorCodec struct{ rawString }

func (tsVectorCodec) parseText(s string, _ *Format) (Value, error) {
	v, err := textsearch.ParseVector(s)
	return NewTSVector(v), err
}

func (tsVectorCodec) parseBinary(b []byte) (Value, error) {
	v, err := textsearch.DecodeVector(string(b))
	return NewTSVector(v), err
}

func (tsVectorCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	return v.TSVector().Append(dst)
}
func (tsVectorCodec) compare(a, b Value) int               { return a.TSVector().Compare(b.TSVector()) }
func (tsVectorCodec) appendKey(dst []byte, v Value) []byte { return append(dst, v.Str()...) }

type tsQueryCodec struct{ rawString }

func (tsQueryCodec) parseText(s string, _ *Format) (Value, error) {
	q, err := textsearch.ParseQuery(s, nil)
	if err != nil {
		return Null, err
	}
	return NewTSQuery(q)
}

func (tsQueryCodec) parseBinary(b []byte) (Value, error) {
	q, err := textsearch.DecodeQuery(string(b))
	if err != nil {
		return Null, err
	}
	return NewTSQuery(q)
}

func (tsQueryCodec) appendText(dst []byte, v Value, _ *Format) []byte { return v.TSQuery().Append(dst) }
func (tsQueryCodec) compare(a, b Value) int                           { return a.TSQuery().Compare(b.TSQuery()) }
func (tsQueryCodec) appendKey(dst []byte, v Value) []byte             { return v.TSQuery().AppendKey(dst) }
