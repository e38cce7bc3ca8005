package types

import (
	"encoding/hex"
	"strings"
)

const uuidBytes = 16

type uuidCodec struct{ rawString }

// parseText allows braces, and a hyphen after any group of four digits.
func (uuidCodec) parseText(s string, _ *Format) (Value, error) {
	rest := s
	if strings.HasPrefix(s, "{") && strings.HasSuffix(s, "}") {
		rest = s[1 : len(s)-1]
	}
	var id [uuidBytes]byte
	for i := range id {
		if i > 0 && i%2 == 0 {
			rest = strings.TrimPrefix(rest, "-")
		}
		if len(rest) < 2 || digitValue(rest[0])|digitValue(rest[1]) >= 16 {
			return Null, errInputSyntax("uuid", s)
		}
		id[i], rest = byte(digitValue(rest[0])<<4|digitValue(rest[1])), rest[2:]
	}
	if rest != "" {
		return Null, errInputSyntax("uuid", s)
	}
	return NewString(string(id[:])), nil
}

func (uuidCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	s := v.Str()
	for _, group := range [...]string{s[:4], s[4:6], s[6:8], s[8:10]} {
		dst = append(hex.AppendEncode(dst, []byte(group)), '-')
	}
	return hex.AppendEncode(dst, []byte(s[10:]))
}

func (uuidCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, uuidBytes); err != nil {
		return Null, err
	}
	return NewString(string(b)), nil
}

func (uuidCodec) appendKey(dst []byte, v Value) []byte { return append(dst, v.Str()...) }
