// Package build fills an index while others write to its table. It works on
// bytes: the caller supplies the function from a row to its entry.
//
// Under any interleaving, a valid index holds exactly one right entry for each
// row, a valid unique index holds no duplicate, and no writer ever waits. That
// rests on four rules.
//
//  1. From the commit that creates the index, every writer maintains it, with
//     blind puts and deletes. A writer that began earlier cannot commit; the
//     caller's catalog sees to that.
//  2. [Backfill] encodes a snapshot taken after that commit. Storage replays
//     over the result every write to the index since that snapshot, and then
//     publishes it whole. So nothing deleted comes back, and a writer that
//     leaves an entry alone need not touch the index.
//  3. Once the index enforces, each commit checks the unique keys that it adds
//     against the newest state ([Claims]), not against its snapshot.
//  4. [Validate] scans a snapshot taken after the backfill. A duplicate either
//     is in that snapshot, or meets the complete index under rule 3.
package build

import (
	"encoding/binary"

	"github.com/dsql-local/dsql-local/storage"
)

// Entry is a row's entry in an index, before it is encoded as
//
//	key:   Key, then the row's key
//	value: uvarint(len(Key)<<1 | Exempt), then Cover
//
// Unique indexes end their keys with the row's key too, so that one whose build
// failed can hold its duplicates.
type Entry struct {
	// Key is the key columns. No Key of an index may be a proper prefix of another.
	Key []byte
	// Cover is what a reader gets without fetching the row.
	Cover []byte
	// Exempt entries are never duplicates, as with SQL's NULLs.
	Exempt bool
}

// Encoder sets e to a row's entry, and may reuse its slices. It returns false
// if the index leaves the row out. One goroutine uses it at a time.
type Encoder func(e *Entry, rowKey, row string) (bool, error)

// Index describes an index to build or check.
type Index struct {
	Rows, Entries storage.Space
	// NewEncoder is called once for each goroutine that encodes, never concurrently.
	NewEncoder func() (Encoder, error)
}

// Append appends the entry's key and then its value, and returns the key's length.
func (e *Entry) Append(dst []byte, rowKey string) (_ []byte, keyLen int) {
	header := uint64(len(e.Key)) << 1
	if e.Exempt {
		header |= 1
	}
	dst = append(append(dst, e.Key...), rowKey...)
	return append(binary.AppendUvarint(dst, header), e.Cover...), len(e.Key) + len(rowKey)
}

// Split takes a stored entry apart, into its row's key and its Cover.
func Split(key, value string) (rowKey, cover string) {
	keyLen, _, size := readHeader(value)
	return key[keyLen:], value[size:]
}

// UniqueKey returns a stored entry's Key, and whether it counts as a duplicate
// of another that is equal.
func UniqueKey(key, value string) (string, bool) {
	keyLen, exempt, _ := readHeader(value)
	return key[:keyLen], !exempt
}

func readHeader(value string) (keyLen int, exempt bool, size int) {
	header := uint64(value[0])
	size = 1
	if header >= 0x80 {
		header, size = binary.Uvarint([]byte(value[:min(len(value), binary.MaxVarintLen32)]))
	}
	return int(header >> 1), header&1 != 0, size
}
