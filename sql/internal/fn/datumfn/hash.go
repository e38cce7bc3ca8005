package datumfn

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// registerHashes adds each hash function with its extended form, which takes a seed.
func registerHashes(r *fn.Registry) {
	add := func(name, extended string, t *types.Type) {
		r.Scalar(name, fn.Args(t), types.Int4, hashFunction)
		r.Scalar(name+extended, fn.Args(t, types.Int8), types.Int8, hashFunction)
	}
	for _, t := range fn.Args(types.Int2, types.Int4, types.Int8, types.Oid, types.OidVector, types.Float4, types.Float8,
		types.Char, types.Name, types.Text, types.Bpchar, types.Inet, types.Macaddr, types.Macaddr8) {
		add("hash"+t.Name, "extended", t)
	}
	for _, t := range fn.Args(types.UUID, types.Time, types.TimeTZ, types.Timestamp, types.Interval, types.LSN, types.JSONB) {
		add(t.Name+"_hash", "_extended", t)
	}
	add("hash_numeric", "_extended", types.Numeric)
	add("hash_array", "_extended", types.AnyArray)
	add("hash_record", "_extended", types.AnyRecord)
	add("hash_range", "_extended", types.AnyRange)
	add("hash_multirange", "_extended", types.AnyMultirange)
}

func hashFunction(c fn.Call, a []types.Value) (_ types.Value, err error) {
	defer pgerr.Catch(&err)
	if len(a) == 1 {
		return types.NewInt(int64(int32(hasher(0).value(c.ArgTypes[0], a[0])))), nil
	}
	return types.NewInt(int64(hasher(a[1].Int()).value(c.ArgTypes[0], a[0]))), nil
}

// hasher is a seed. Its methods raise their errors.
type hasher uint64

func (h hasher) bytes(data []byte) uint64 { return hashBytes(data, uint64(h)) }
func (h hasher) word(n int64) uint64      { return hashWord(uint32(n), uint64(h)) }

// bigint agrees with word on the numbers that fit 32 bits.
func (h hasher) bigint(n int64) uint64 { return h.word(n ^ n>>32 ^ n>>63) }

func (h hasher) value(t *types.Type, v types.Value) uint64 {
	switch {
	case v.IsNull():
		return 0
	case t == types.OidVector:
		var oids []byte
		for _, oid := range v.Array().Values {
			oids = binary.LittleEndian.AppendUint32(oids, uint32(oid.Int()))
		}
		return h.bytes(oids)
	case t.Elem != nil || t.Range != nil:
		hash := uint64(1)
		for _, element := range v.Array().Values {
			hash = 31*hash + h.value(v.Array().Elem, element)
		}
		return hash
	case t.IsComposite():
		var hash uint64
		for i, field := range v.Record().Values {
			hash = 31*hash + h.value(v.Record().Type.Fields[i].Type, field)
		}
		return hash
	case t.Subtype != nil:
		r := v.Range()
		return rotateHalves(h.word(int64(rangeFlags(t, v)))^h.value(t.Subtype, r.Lower.Value)) ^ h.value(t.Subtype, r.Upper.Value)
	}
	return h.scalar(t, v)
}

func rotateHalves(n uint64) uint64 {
	return uint64(bits.RotateLeft32(uint32(n>>32), 1))<<32 | uint64(bits.RotateLeft32(uint32(n), 1))
}

func (h hasher) scalar(t *types.Type, v types.Value) uint64 {
	switch t {
	case types.Bool, types.Char:
		return h.word(int64(int8(t.AppendBinary(nil, v)[0])))
	case types.Int2, types.Int4, types.Oid, types.Date, types.Xid, types.Cid:
		return h.word(v.Int())
	case types.Int8, types.Time, types.Timestamp, types.TimestampTZ, types.LSN, types.Xid8:
		return h.bigint(v.Int())
	case types.Float4, types.Float8:
		return h.float(v.Float())
	case types.Numeric:
		return h.numeric(v)
	case types.Text, types.Varchar, types.Name, types.Bytea, types.UUID, types.Macaddr, types.Macaddr8:
		return h.bytes([]byte(v.Str()))
	case types.Bpchar:
		return h.bytes([]byte(types.Unpad(v.Str())))
	case types.Inet, types.CIDR:
		return h.bytes(inetBytes(v))
	case types.TimeTZ:
		return h.bigint(int64(v.TimeTZ().Time)) ^ h.word(-int64(v.TimeTZ().Offset))
	case types.Interval:
		days, micros := v.Interval().Span()
		return h.bigint(days*datetime.Day + micros)
	case types.JSONB:
		return h.document(v.JSONB())
	}
	pgerr.Raise(pgerr.New(pgerrcode.UndefinedFunction, "could not identify a hash function for type %s", t))
	return 0
}

func (h hasher) float(f float64) uint64 {
	const canonicalNaN = 0x7ff8 << 48
	switch {
	case f == 0:
		return uint64(h)
	case math.IsNaN(f):
		return h.bytes(binary.LittleEndian.AppendUint64(nil, canonicalNaN))
	}
	return h.bytes(binary.LittleEndian.AppendUint64(nil, math.Float64bits(f)))
}

func (h hasher) numeric(v types.Value) uint64 {
	switch {
	case !types.NumericIsFinite(v):
		return uint64(h)
	case types.NumericSign(v) == 0:
		return uint64(h) - 1
	}
	parts := splitNumeric(v)
	return h.bytes(parts.digits) ^ uint64(parts.weight)
}

// The marks of jsonb's containers, in both halves of a hash.
const (
	arrayMark  = 0x40000000_40000000
	objectMark = 0x20000000_20000000
)

// document takes a scalar as an array of itself.
func (h hasher) document(n jsondoc.Node) uint64 {
	switch {
	case n.Kind().IsScalar():
		return h.addNode(arrayMark, n)
	case n.Len() == 0:
		return uint64(h)
	}
	return h.addNode(0, n)
}

func (h hasher) addNode(hash uint64, n jsondoc.Node) uint64 {
	switch n.Kind() {
	case jsondoc.KindArray:
		hash ^= arrayMark
		for element := range n.Elements() {
			hash = h.addNode(hash, element)
		}
		return hash
	case jsondoc.KindObject:
		hash ^= objectMark
		for key, value := range n.Members() {
			hash = h.addNode(h.addNode(hash, jsondoc.NewString(key)), value)
		}
		return hash
	}
	return rotateHalves(hash) ^ h.jsonScalar(n)
}

func (h hasher) jsonScalar(n jsondoc.Node) uint64 {
	switch {
	case n.Kind() == jsondoc.KindString:
		return h.bytes([]byte(n.Content()))
	case n.Kind() == jsondoc.KindNumber:
		return h.numeric(types.NumericFromJSON(n))
	case n == jsondoc.Null:
		return uint64(h) + 1
	case h != 0:
		return h.scalar(types.Bool, types.NewBool(n == jsondoc.True))
	case n == jsondoc.True:
		return 2
	}
	return 4
}
