package script

import (
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dsql-local/dsql-local/internal/lists"
)

// The binary form of these types is their text.
var textTypes = []uint32{pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.NameOID, pgtype.JSONOID}

// pgtype reads both forms of these types.
var decodedTypes = []uint32{
	pgtype.BoolOID, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID,
	pgtype.NumericOID, pgtype.ByteaOID, pgtype.UUIDOID, pgtype.JSONBOID, pgtype.InetOID,
	pgtype.DateOID, pgtype.TimeOID, pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.IntervalOID,
	pgtype.BoolArrayOID, pgtype.Int2ArrayOID, pgtype.Int4ArrayOID, pgtype.Int8ArrayOID, pgtype.Float8ArrayOID,
	pgtype.NumericArrayOID, pgtype.TextArrayOID, pgtype.VarcharArrayOID, pgtype.UUIDArrayOID, pgtype.DateArrayOID,
	pgtype.CIDROID, pgtype.MacaddrOID, pgtype.Macaddr8OID, pgtype.BitOID, pgtype.VarbitOID, pgtype.TIDOID, pgtype.XID8OID, pgtype.TSVectorOID,
	pgtype.Int4rangeOID, pgtype.Int8rangeOID, pgtype.NumrangeOID, pgtype.DaterangeOID, pgtype.TsrangeOID, pgtype.Int4multirangeOID,
}

func readsBinary(oid uint32) bool {
	return slices.Contains(textTypes, oid) || slices.Contains(decodedTypes, oid)
}

// toText replaces each binary value of a with the text that the same statement
// gave in the simple protocol, if a driver decodes both to the same value.
func (a answer) toText(text answer, m *pgtype.Map) {
	for i, r := range a.results {
		for y, row := range r.rows {
			for x, c := range r.columns {
				if c.binary && x < len(row) && row[x] != nil && !slices.Contains(textTypes, c.oid) {
					row[x] = asText(m, c.oid, row[x], text.cell(i, y, x))
				}
			}
		}
	}
}

func (a answer) cell(result, row, column int) []byte {
	if result >= len(a.results) || row >= len(a.results[result].rows) || column >= len(a.results[result].rows[row]) {
		return nil
	}
	return a.results[result].rows[row][column]
}

func asText(m *pgtype.Map, oid uint32, binary, text []byte) []byte {
	t, _ := m.TypeForOID(oid)
	want, err := t.Codec.DecodeValue(m, oid, pgtype.TextFormatCode, text)
	if err != nil {
		return text // beyond the driver, so there is nothing to compare
	}
	got, err := t.Codec.DecodeValue(m, oid, pgtype.BinaryFormatCode, binary)
	if err != nil {
		return fmt.Appendf(nil, "binary %x: %v", binary, err)
	}
	if canonical(got) != canonical(want) {
		return fmt.Appendf(nil, "binary %x: %s", binary, canonical(got))
	}
	return text
}

func canonical(value any) string {
	switch v := value.(type) {
	case time.Time:
		return v.UTC().String()
	case pgtype.Numeric:
		if v.Int != nil {
			if r, ok := new(big.Rat).SetString(fmt.Sprintf("%de%d", v.Int, v.Exp)); ok {
				return r.RatString()
			}
		}
	case pgtype.Range[any]:
		return fmt.Sprint(v.LowerType, canonical(v.Lower), ",", canonical(v.Upper), v.UpperType)
	case []any:
		elements := lists.Map(v, canonical)
		return fmt.Sprintf("%q", elements)
	}
	return fmt.Sprint(value)
}
