package build

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/dsql-local/dsql-local/storage"
)

// Whether an unfinished unique index refuses duplicates is a row of
// LenientSpace, not part of the catalog: the switch must reach transactions
// that are already open, and must not fail them.

func lenientKey(index storage.Space) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(index)))
}

// Relax lets a new unique index accept duplicates, until Enforce.
func Relax(txn *storage.Txn, index storage.Space) {
	txn.Put(storage.LenientSpace, lenientKey(index), "", storage.NoIntent)
}

// Enforce makes a unique index refuse duplicates of the entries that it holds.
func Enforce(txn *storage.Txn, index storage.Space) {
	txn.Delete(storage.LenientSpace, lenientKey(index), storage.NoIntent)
}

// Enforcing reports whether an unfinished unique index refuses duplicates now,
// whatever it did at txn's snapshot.
func Enforcing(txn *storage.Txn, index storage.Space) (bool, error) {
	key := lenientKey(index)
	_, lenient, err := txn.GetNewest(storage.LenientSpace, key)
	return !lenient && !txn.WrittenSince(0, storage.LenientSpace, key), err
}

var errScanned = errors.New("build: scanned far enough")

// Holder returns the key of a row whose entry has that Key.
func Holder(from storage.Reader, index storage.Space, uniqueKey string) (rowKey string, found bool, err error) {
	key, _, found, err := storage.Find(from, index, storage.Range{Start: uniqueKey}, nil)
	rowKey, has := strings.CutPrefix(key, uniqueKey)
	return rowKey, found && has, err
}

func countHolders(from storage.Reader, index storage.Space, uniqueKey string) (n int, err error) {
	err = from.Scan(index, storage.Range{Start: uniqueKey}, func(key, _ string) error {
		if !strings.HasPrefix(key, uniqueKey) {
			return errScanned
		}
		n++
		return nil
	})
	if errors.Is(err, errScanned) {
		return n, nil
	}
	return n, err
}

// Claims are the keys that one transaction has added to unique indexes. Its
// statements have looked for duplicates in its snapshot; Check finds the rest.
type Claims struct {
	claims []claim
}

type claim struct {
	index storage.Space
	key   string
	valid bool
}

// Add notes a key. The index is valid if it was so at the transaction's snapshot.
func (c *Claims) Add(index storage.Space, uniqueKey string, valid bool) {
	c.claims = append(c.claims, claim{index, uniqueKey, valid})
}

// Empty reports whether there is nothing to check.
func (c *Claims) Empty() bool { return len(c.claims) == 0 }

// Check is for [storage.Txn.Check]. It fails with [storage.ErrConflict] if the
// commit would add a duplicate to an index that enforces.
func (c *Claims) Check(commit *storage.Commit) error {
	for _, claim := range c.claims {
		clash, err := claim.clashes(commit)
		if err != nil {
			return err
		}
		if clash {
			return commit.Clash(claim.index, claim.key)
		}
	}
	return nil
}

func (c claim) clashes(commit *storage.Commit) (bool, error) {
	// An unfinished index changes in ways that are no writes: it starts to
	// enforce, and its backfill arrives.
	if c.valid && !commit.Contended(c.index) {
		return false, nil
	}
	after, err := countHolders(commit, c.index, c.key)
	if err != nil || after < 2 {
		return false, err
	}
	if _, lenient, err := commit.Get(storage.LenientSpace, lenientKey(c.index)); err != nil || lenient {
		return false, err
	}
	// Duplicates that the transaction does not add to are not its fault.
	before, err := countHolders(commit.Before(), c.index, c.key)
	return after > before, err
}
