package types

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Snapshot is a value of pg_snapshot or txid_snapshot. The transactions before Min
// have ended, those from Max on have not, and Running lists the exceptions between.
type Snapshot struct {
	Min, Max uint64
	Running  []uint64
}

// SnapshotOf returns the parts of a value, which is held in its binary form.
func SnapshotOf(v Value) Snapshot {
	var ids []uint64
	for id := range slices.Chunk([]byte(v.Str()[4:]), 8) {
		ids = append(ids, binary.BigEndian.Uint64(id))
	}
	return Snapshot{ids[0], ids[1], ids[2:]}
}

// value reports false unless the ids are in order. It drops those that repeat.
func (s Snapshot) value() (Value, bool) {
	running := slices.Compact(s.Running)
	ids := slices.Concat([]uint64{s.Min}, running, []uint64{s.Max})
	if uint32(s.Min) == 0 || uint32(s.Max) == 0 || !slices.IsSorted(ids) || slices.Contains(running, s.Max) {
		return Null, false
	}
	encoded := binary.BigEndian.AppendUint32(nil, uint32(len(running)))
	for _, id := range append([]uint64{s.Min, s.Max}, running...) {
		encoded = binary.BigEndian.AppendUint64(encoded, id)
	}
	return NewString(string(encoded)), true
}

type snapshotCodec struct{}

// parseText reads min:max:running, where the last is a list with commas.
func (snapshotCodec) parseText(s string, _ *Format) (Value, error) {
	invalid := errInputSyntax("pg_snapshot", s)
	parts := strings.Split(s, ":")
	if len(parts) != 3 {
		return Null, invalid
	}
	var ids []uint64
	for _, word := range append(parts[:2], strings.FieldsFunc(parts[2], func(c rune) bool { return c == ',' })...) {
		id, err := strconv.ParseUint(word, 10, 64)
		if err != nil {
			return Null, invalid
		}
		ids = append(ids, id)
	}
	if v, ok := (Snapshot{ids[0], ids[1], ids[2:]}).value(); ok {
		return v, nil
	}
	return Null, invalid
}

func (snapshotCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	s := SnapshotOf(v)
	dst = append(strconv.AppendUint(dst, s.Min, 10), ':')
	dst = append(strconv.AppendUint(dst, s.Max, 10), ':')
	for i, id := range s.Running {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendUint(dst, id, 10)
	}
	return dst
}

func (snapshotCodec) parseBinary(b []byte) (Value, error) {
	const headerSize = 4 + 8 + 8
	if len(b) >= headerSize && int64(len(b)-headerSize) == 8*int64(binary.BigEndian.Uint32(b)) {
		if v, ok := SnapshotOf(NewString(string(b))).value(); ok {
			return v, nil
		}
	}
	return Null, pgerr.New(pgerrcode.InvalidBinaryRepresentation, "invalid external pg_snapshot data")
}

func (snapshotCodec) appendBinary(dst []byte, v Value) []byte { return append(dst, v.Str()...) }
