package types

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Errors of values that several packages raise.
var (
	ErrFloatOverflow  = pgerr.New(pgerrcode.NumericValueOutOfRange, "value out of range: overflow")
	ErrSubscriptCount = pgerr.New(pgerrcode.ArraySubscriptError, "wrong number of array subscripts")
	ErrColumnCounts   = pgerr.New(pgerrcode.DatatypeMismatch, "cannot compare record types with different numbers of columns")
	ErrZeroStep       = pgerr.InvalidParameter("step size cannot equal zero")
)

// RangeError reports a result that the integer type t cannot hold.
func (t *Type) RangeError() error {
	return pgerr.New(pgerrcode.NumericValueOutOfRange, "%s out of range", t)
}

// NoOrderError reports that values of t cannot be sorted.
func (t *Type) NoOrderError() *pgerr.Error {
	return pgerr.New(pgerrcode.UndefinedFunction, "could not identify a comparison function for type %s", t)
}

// NoEqualityError reports that values of t cannot be tested for equality.
func (t *Type) NoEqualityError() *pgerr.Error {
	return pgerr.New(pgerrcode.UndefinedFunction, "could not identify an equality operator for type %s", t)
}

// DissimilarError reports two records whose fields at an index have different types.
func DissimilarError(t, other *Type, field int) *pgerr.Error {
	return pgerr.New(pgerrcode.DatatypeMismatch, "cannot compare dissimilar column types %s and %s at record column %d", t, other, field+1)
}

// TooManyDimsError reports an array of n dimensions, which is more than MaxDims.
func TooManyDimsError(n int) error {
	return pgerr.New(pgerrcode.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)", n, MaxDims)
}
