package types

// A key is a sequence of columns whose bytes sort as the values do. Each
// column is one marker byte and, unless it is NULL, its type's key encoding.
const (
	keyNullFirst = 0x00
	// KeyNotNull is the byte that starts every key column that is not NULL.
	KeyNotNull  = 0x01
	keyNullLast = 0x02
)

// AppendKey appends one column of a key, in which NULL sorts first or last.
// Keys of a comparable type are equal exactly when the values are not
// distinct, so they also serve for hashing.
func (t *Type) AppendKey(dst []byte, v Value, nullsFirst bool) []byte {
	switch {
	case !v.IsNull():
		return t.codec.(ordered).appendKey(append(dst, KeyNotNull), v)
	case nullsFirst:
		return append(dst, keyNullFirst)
	}
	return append(dst, keyNullLast)
}

// SameKeys reports whether values of a and b compare by one function and share
// their key encoding, so that one can be looked up among keys of the other.
func SameKeys(a, b *Type) bool { return keyFamily(a) == keyFamily(b) }

func keyFamily(t *Type) OID {
	switch t {
	case Int2, Int4:
		return Int8.OID
	case Float4:
		return Float8.OID
	case Varchar, Name:
		return Text.OID
	case CIDR:
		return Inet.OID
	case Varbit:
		return Bit.OID
	}
	return t.OID
}
