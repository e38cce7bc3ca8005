// Package storage provides ordered key spaces, snapshots and optimistic
// transactions. It knows bytes, and nothing of SQL.
//
// A transaction is a snapshot and a private, ordered write set. Reads take no
// lock and nobody waits: of two overlapping transactions whose intents on a key
// conflict, the later to commit fails with [ErrConflict].
//
// Keys and values are immutable strings, so what is decoded from them may alias
// them for as long as it likes.
package storage

import "errors"

// Space names an independent, ordered set of keys. A space that was never
// written is empty.
type Space uint64

// Spaces below 1<<32 belong to the catalog object with that id. Those above are
// listed here, so that no two packages take the same one. Data directories hold
// the numbers, so a new one goes at the end.
const (
	// DescriptorSpace holds the catalog.
	DescriptorSpace Space = 1<<32 + iota
	// JobSpace holds job records.
	JobSpace
	// JobQueueSpace lists the jobs that are open, and the others by their end.
	JobQueueSpace
	// LenientSpace lists the unique indexes that do not refuse duplicates yet.
	LenientSpace
	// AnalysisSpace holds the row counts that ANALYZE has recorded.
	AnalysisSpace
	// DynamoTableSpace holds the descriptors of DynamoDB's tables.
	DynamoTableSpace
	// DynamoTokenSpace holds the tokens of DynamoDB's recent transactions.
	DynamoTokenSpace
	// CounterSpace holds the last oid and row id, and where sequences stand.
	CounterSpace
)

var (
	// ErrConflict reports that an overlapping transaction committed first.
	ErrConflict = errors.New("storage: conflict with a concurrent transaction")
	// ErrDone reports the commit of a transaction that has already ended.
	ErrDone = errors.New("storage: the transaction has ended")
	// ErrClosed reports the use of a store that was closed.
	ErrClosed = errors.New("storage: the store is closed")
)

// Range is the keys from Start up to, but without, End. An empty End is
// unbounded, so the zero Range is a whole space.
type Range struct {
	Start, End string
	// Reverse visits the same keys in descending order.
	Reverse bool
}

// Prefix returns the range of the keys that start with prefix.
func Prefix(prefix string) Range {
	return Range{Start: prefix, End: PrefixEnd(prefix)}
}

// PrefixEnd returns the least key that is greater than every key that starts
// with prefix, or "" if there is none.
func PrefixEnd(prefix string) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return prefix[:i] + string([]byte{prefix[i] + 1})
		}
	}
	return ""
}

// Reader reads one consistent state. It keeps no key that it is asked for.
type Reader interface {
	// Get returns a key's value, and whether the key exists.
	Get(space Space, key string) (string, bool, error)
	// Scan calls yield for each key of the range, in order. It stops at the
	// first error from yield, and returns that error as it is.
	Scan(space Space, r Range, yield func(key, value string) error) error
	// Len returns the number of keys in a space. It is exact for a committed
	// state, and an estimate once a transaction has laid its writes over one.
	Len(space Space) int
}

var errFound = errors.New("storage: found")

// Find returns the first key of the range that match accepts. A nil match
// accepts every key.
func Find(from Reader, space Space, r Range, match func(key, value string) bool) (key, value string, found bool, err error) {
	var hit struct{ key, value string }
	err = from.Scan(space, r, func(key, value string) error {
		if match != nil && !match(key, value) {
			return nil
		}
		hit.key, hit.value = key, value
		return errFound
	})
	if errors.Is(err, errFound) {
		return hit.key, hit.value, true, nil
	}
	return "", "", false, err
}
