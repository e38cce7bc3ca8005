package types

import (
	"cmp"
	"strings"
)

type boolCodec struct{}

// parseText accepts any prefix of a word that no other word shares.
func (boolCodec) parseText(s string, _ *Format) (Value, error) {
	switch word := strings.ToLower(trimInput(s)); word {
	case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1":
		return NewBool(true), nil
	case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0":
		return NewBool(false), nil
	}
	return Null, errInputSyntax("boolean", s)
}

func (boolCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	if v.Bool() {
		return append(dst, 't')
	}
	return append(dst, 'f')
}

func (boolCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, 1); err != nil {
		return Null, err
	}
	return NewBool(b[0] != 0), nil
}

func (boolCodec) appendBinary(dst []byte, v Value) []byte { return append(dst, boolByte(v)) }
func (boolCodec) appendKey(dst []byte, v Value) []byte    { return append(dst, boolByte(v)) }
func (boolCodec) compare(a, b Value) int                  { return cmp.Compare(boolByte(a), boolByte(b)) }

func boolByte(v Value) byte {
	if v.Bool() {
		return 1
	}
	return 0
}
