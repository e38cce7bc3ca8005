package table

import (
	"unsafe"

	"github.com/pierrec/lz4/v4"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/types"
)

// DSQL's quotas count bytes after compression. We store values as they are, and
// compress one only to learn its size, once its plain size is past a quota.
const (
	// minCompressed is the least size of a value that is compressed.
	minCompressed = 2 << 10
	// maxHeld bounds the plain bytes of a transaction, whose size DSQL checks
	// only at its commit.
	maxHeld = 512 << 20
)

// DSQL does not publish its overhead for a row and for an index entry. These fit
// AWS's two measurements: 500 rows held 9.93 MiB, and 9.11 MiB with four indexes
// on keys of 100 bytes.
const rowOverhead = 128

func entryOverhead(key string) int { return len(key) * 9 / 5 }

// LiftQuotas lets the transaction write any number of rows and bytes. The limits
// on one row, value or key still hold.
func (t *Txn) LiftQuotas() { t.unlimited = true }

// checkWrites is called after each row, so that a runaway statement stops at once.
func (t *Txn) checkWrites() error {
	switch {
	case t.unlimited:
	case t.usage.RowsWritten > rules.MaxRowsWritten:
		return rules.RowLimit.Err()
	case t.usage.BytesWritten > maxHeld:
		return errTransactionSize(t.usage.BytesWritten)
	}
	return t.Store.Reserve()
}

// mayCompress notes a written value that counts for less than its length.
func (t *Txn) mayCompress(value string) {
	if len(value) >= minCompressed && !t.unlimited {
		t.compressible = append(t.compressible, value)
	}
}

// noteCompressible takes a row's values from its stored form, which the transaction
// holds anyway. Those that it was made from would take as much memory again.
func (w *Writer) noteCompressible(stored string) error {
	if len(stored) < minCompressed || w.stmt.txn.unlimited {
		return nil
	}
	row := make([]types.Value, len(w.desc.Columns))
	if err := types.DecodeRow(stored, row); err != nil {
		return err
	}
	for i := range w.desc.Columns {
		c := &w.desc.Columns[i]
		if limit, _ := valueLimit(c.Type.Type()); limit > 0 && compresses(c) && !row[i].IsNull() {
			w.stmt.txn.mayCompress(row[i].Str())
		}
	}
	return nil
}

// Size returns the bytes that the transaction has written, as DSQL's quota counts
// them. Below half of that quota, it does not trouble to compress them.
func (t *Txn) Size() int {
	size := t.usage.BytesWritten + t.overhead
	for _, value := range t.compressible {
		if size > rules.MaxTransactionSize/2 {
			size -= len(value) - compressedSize(value)
		}
	}
	return size
}

// checkSize is the commit's check of all that the transaction wrote.
func (t *Txn) checkSize() error {
	if size := t.Size(); size > rules.MaxTransactionSize && !t.unlimited {
		return errTransactionSize(size)
	}
	return nil
}

func errTransactionSize(bytes int) error {
	const mebibyte = 1 << 20
	return rules.TransactionSize.Err().WithDetail("Current transaction size %dmb > 10mb", (bytes+mebibyte-1)/mebibyte)
}

// checkRow holds a row, whose stored form has that size, to the limits on its
// values and on itself.
func (w *Writer) checkRow(row []types.Value, size int) error {
	if size < minCompressed {
		return nil
	}
	for i := range w.desc.Columns {
		c := &w.desc.Columns[i]
		limit, name := valueLimit(c.Type.Type())
		if limit == 0 || row[i].IsNull() {
			continue
		}
		value := row[i].Str()
		length := len(value)
		if compresses(c) && (length > limit || size > rules.MaxRowSize) {
			length = compressedSize(value)
		}
		if length > limit {
			return rules.ValueSize.Err(limit, name)
		}
		size -= len(value) - length
	}
	if size > rules.MaxRowSize {
		return rules.RowSize.Err()
	}
	return nil
}

// valueLimit returns the most bytes that a value may have, with the type's name
// in DSQL's error. It returns 0 for a type whose values are always small.
func valueLimit(t *types.Type) (limit int, name string) {
	switch t {
	case types.Varchar:
		return rules.MaxVarcharSize, "varchar"
	case types.Bpchar:
		return rules.MaxCharSize, "char"
	case types.Text, types.Bytea, types.JSON, types.JSONB:
		return rules.MaxValueSize, t.Name
	}
	return 0, ""
}

// compresses reports whether a column's STORAGE is other than PLAIN and EXTERNAL.
// DSQL never compresses bytea.
func compresses(c *catalog.Column) bool {
	return c.Storage != "p" && c.Storage != "e" && c.Type.Base != types.Bytea.OID
}

// compressedSize returns a value's length under LZ4, the method that DSQL's
// catalog names, or its own length if that is less.
func compressedSize(value string) int {
	if len(value) < minCompressed {
		return len(value)
	}
	// The library only reads its source, and gives 0 or an error if the result does not fit.
	n, err := lz4.CompressBlock(unsafe.Slice(unsafe.StringData(value), len(value)), make([]byte, len(value)), nil)
	if n == 0 || err != nil {
		return len(value)
	}
	return n
}
