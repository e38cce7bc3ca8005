package textfn

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"math/bits"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// byteFormats holds the formats of encode and decode.
var byteFormats = map[string]struct {
	encode, decode func(string) (types.Value, error)
}{
	"hex":    {encodeHex, types.ByteaFromHex},
	"escape": {encodeEscapes, types.ByteaFromEscapes},
	"base64": {encodeBase64, decodeBase64},
}

func registerBinary(r *fn.Registry) {
	r.Scalar("encode", fn.Args(bytea, text), text, recoding(true))
	r.Scalar("decode", fn.Args(text, text), bytea, recoding(false))
	r.Scalar("md5", fn.Args(text), text, mapping(md5Hex))
	r.Scalar("md5", fn.Args(bytea), text, mapping(md5Hex))
	r.Scalar("sha224", fn.Args(bytea), bytea, hashing(sha256.New224))
	r.Scalar("sha256", fn.Args(bytea), bytea, hashing(sha256.New))
	r.Scalar("sha384", fn.Args(bytea), bytea, hashing(sha512.New384))
	r.Scalar("sha512", fn.Args(bytea), bytea, hashing(sha512.New))
	r.Scalar("bit_count", fn.Args(bytea), types.Int8, measuring(countBits))
	r.Scalar("get_byte", fn.Args(bytea, int4), int4, bitField(8).get)
	r.Scalar("set_byte", fn.Args(bytea, int4, int4), bytea, bitField(8).set)
	r.Scalar("get_bit", fn.Args(bytea, types.Int8), int4, bitField(1).get)
	r.Scalar("set_bit", fn.Args(bytea, types.Int8, int4), bytea, bitField(1).set)
	r.Scalar("gen_random_uuid", nil, types.UUID, randomUUID).Volatility = catalog.Volatile
}

func recoding(encode bool) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		f, ok := byteFormats[ascii.Lower(a[1].Str())]
		switch {
		case !ok:
			return types.Null, pgerr.InvalidParameter(`unrecognized encoding: "%s"`, a[1].Str())
		case encode:
			return f.encode(a[0].Str())
		}
		return f.decode(a[0].Str())
	}
}

func encodeHex(s string) (types.Value, error) {
	if hex.EncodedLen(len(s)) > types.MaxValueSize {
		return types.Null, errTooLarge
	}
	return types.NewString(hex.EncodeToString([]byte(s))), nil
}

func encodeEscapes(s string) (types.Value, error) {
	var b builder
	for i := 0; i < len(s) && !b.full; i++ {
		switch c := s[i]; {
		case c == 0 || c >= 0x80:
			b.add(fmt.Sprintf(`\%03o`, c))
		case c == '\\':
			b.add(`\\`)
		default:
			b.add(s[i : i+1])
		}
	}
	return b.value()
}

// encodeBase64 ends each full line of 76 characters with a newline.
func encodeBase64(s string) (types.Value, error) {
	const lineBytes = 57
	var b builder
	for ; len(s) >= lineBytes && !b.full; s = s[lineBytes:] {
		b.add(base64.StdEncoding.EncodeToString([]byte(s[:lineBytes])))
		b.add("\n")
	}
	if !b.full {
		b.add(base64.StdEncoding.EncodeToString([]byte(s)))
	}
	return b.value()
}

func decodeBase64(s string) (types.Value, error) {
	symbols := make([]byte, 0, len(s))
	padded := false
	for i, c := range []byte(s) {
		switch {
		case strings.IndexByte(" \t\n\r", c) >= 0:
			continue
		case c == '=' && !padded && len(symbols)%4 < 2:
			return types.Null, pgerr.InvalidParameter(`unexpected "=" while decoding base64 sequence`)
		case c == '=':
			padded = true
		case !ascii.IsAlnum(c) && c != '+' && c != '/':
			return types.Null, pgerr.InvalidParameter(`invalid symbol "%s" found while decoding base64 sequence`, types.FirstChar(s[i:]))
		}
		symbols = append(symbols, c)
	}
	decoded, err := base64.StdEncoding.AppendDecode(nil, symbols)
	if err != nil {
		return types.Null, pgerr.InvalidParameter("invalid base64 end sequence").
			WithHint("Input data is missing padding, is truncated, or is otherwise corrupted.")
	}
	return types.NewString(string(decoded)), nil
}

func md5Hex(s string) string {
	sum := md5.Sum([]byte(s))
	return hex.EncodeToString(sum[:])
}

func hashing(start func() hash.Hash) fn.Eval {
	return mapping(func(s string) string {
		h := start()
		h.Write([]byte(s))
		return string(h.Sum(nil))
	})
}

func countBits(s string) (count int) {
	for i := range len(s) {
		count += bits.OnesCount8(s[i])
	}
	return count
}

// bitField is the width of the parts in which a bytea is indexed: 1 or 8 bits.
// Within a byte, bits count from the least significant.
type bitField int64

func (w bitField) locate(a []types.Value) (index, shift int64, err error) {
	n, count := a[1].Int(), int64(len(a[0].Str()))*8/int64(w)
	if n < 0 || n >= count {
		return 0, 0, pgerr.New(pgerrcode.ArraySubscriptError, "index %d out of valid range, 0..%d", n, count-1)
	}
	return n * int64(w) / 8, n * int64(w) % 8, nil
}

func (w bitField) mask() byte { return 1<<w - 1 }

func (w bitField) get(_ fn.Call, a []types.Value) (types.Value, error) {
	index, shift, err := w.locate(a)
	if err != nil {
		return types.Null, err
	}
	return types.NewInt(int64(a[0].Str()[index] >> shift & w.mask())), nil
}

func (w bitField) set(_ fn.Call, a []types.Value) (types.Value, error) {
	index, shift, err := w.locate(a)
	if err != nil {
		return types.Null, err
	}
	if w == 1 && a[2].Int()&^1 != 0 {
		return types.Null, pgerr.InvalidParameter("new bit must be 0 or 1")
	}
	b := []byte(a[0].Str())
	b[index] = b[index]&^(w.mask()<<shift) | byte(a[2].Int())<<shift
	return types.NewString(string(b)), nil
}

func randomUUID(fn.Call, []types.Value) (types.Value, error) {
	id, err := uuid.NewRandom()
	return types.NewString(string(id[:])), err
}
