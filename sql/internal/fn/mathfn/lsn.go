package mathfn

import (
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerLSN adds the arithmetic of pg_lsn, an unsigned count of bytes.
func registerLSN(r *fn.Registry) {
	lsn, numeric := types.LSN, types.Numeric
	distance := func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NumericSub(lsnToNumeric(a[0]), lsnToNumeric(a[1]))
	}
	r.Operator("-", fn.Args(lsn, lsn), numeric, distance)
	r.Scalar("pg_wal_lsn_diff", fn.Args(lsn, lsn), numeric, distance)
	r.Operator("+", fn.Args(lsn, numeric), lsn, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return advanceLSN(a[0], a[1], "add NaN to")
	})
	r.Operator("+", fn.Args(numeric, lsn), lsn, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return advanceLSN(a[1], a[0], "add NaN to")
	})
	r.Operator("-", fn.Args(lsn, numeric), lsn, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return advanceLSN(a[0], types.NumericNeg(a[1]), "subtract NaN from")
	})
	r.Scalar("pg_lsn", fn.Args(numeric), lsn, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return advanceLSN(types.NewInt(0), a[0], "convert NaN to")
	})
}

func lsnToNumeric(lsn types.Value) types.Value {
	n, _ := types.ParseNumeric(strconv.FormatUint(uint64(lsn.Int()), 10)) // digits always parse
	return n
}

// advanceLSN adds bytes to lsn. withNaN says what cannot be done if they are NaN.
func advanceLSN(lsn, bytes types.Value, withNaN string) (types.Value, error) {
	switch {
	case types.NumericIsNaN(bytes):
		return types.Null, pgerr.New(pgerrcode.FeatureNotSupported, "cannot %s pg_lsn", withNaN)
	case !types.NumericIsFinite(bytes):
		return types.Null, pgerr.New(pgerrcode.FeatureNotSupported, "cannot convert infinity to pg_lsn")
	}
	sum, err := types.NumericAdd(lsnToNumeric(lsn), bytes)
	if err == nil {
		sum, err = types.NumericRound(sum, 0)
	}
	if err != nil {
		return types.Null, err
	}
	n, err := strconv.ParseUint(types.Numeric.Text(sum, nil), 10, 64)
	if err != nil {
		return types.Null, pgerr.InvalidParameter("pg_lsn out of range")
	}
	return types.NewInt(int64(n)), nil
}
