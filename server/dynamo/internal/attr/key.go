package attr

// AppendKey appends a value of an ordered type so that the bytes sort as the
// values do, and none is a prefix of another's:
//
//	S, B: the bytes, with 00 as 00 FF; then 00 01
//	N:    02 for zero; or 03, the first digit's exponent + 130, the digits, 00;
//	      or for a negative 01, and the same bytes inverted
func (v Value) AppendKey(dst []byte) []byte {
	if v.Type != N {
		return append(v.AppendKeyPrefix(dst), 0, 1)
	}
	d := split(v.Data)
	if d.digits == "" {
		return append(dst, 2)
	}
	start := len(dst)
	dst = append(append(append(dst, 3, byte(d.point-1-minExponent)), d.digits...), 0)
	if d.negative {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
		dst[start] = 1
	}
	return dst
}

// AppendKeyPrefix appends what [Value.AppendKey] starts with for exactly those
// strings or binaries that begin with v.
func (v Value) AppendKeyPrefix(dst []byte) []byte {
	for i := range len(v.Data) {
		dst = append(dst, v.Data[i])
		if v.Data[i] == 0 {
			dst = append(dst, 0xff)
		}
	}
	return dst
}
