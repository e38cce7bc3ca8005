// Package datumfn registers the functions that depend on how PostgreSQL lays a
// value out in memory: the hash functions and pg_column_size. They answer as on a
// little-endian machine of 64 bits.
package datumfn

import (
	"bytes"
	"encoding/binary"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Register adds the package's functions.
func Register(r *fn.Registry) {
	registerHashes(r)
	r.Scalar("pg_column_size", fn.Args(types.Any), types.Int4, columnSize).Volatility = catalog.Stable
}

// numericParts is a finite numeric as PostgreSQL holds it.
type numericParts struct {
	// digits are in base 10000, two bytes each, and weight is the first one's exponent.
	digits        []byte
	weight, scale int
}

func splitNumeric(v types.Value) numericParts {
	wire := types.Numeric.AppendBinary(nil, v)
	parts := numericParts{weight: int(int16(binary.BigEndian.Uint16(wire[2:]))), scale: types.NumericScale(v)}
	for rest := wire[8:]; len(rest) > 0; rest = rest[2:] {
		parts.digits = append(parts.digits, rest[1], rest[0])
	}
	return parts
}

// inetBytes returns an address's family, its netmask's length and its bytes.
func inetBytes(v types.Value) []byte {
	wire := types.Inet.AppendBinary(nil, v)
	return append(bytes.Clone(wire[:2]), wire[4:]...)
}

// rangeFlags returns the byte that says which bounds a range has.
func rangeFlags(t *types.Type, v types.Value) byte { return t.AppendBinary(nil, v)[0] }
