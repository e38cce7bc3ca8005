package build_test

import (
	"bytes"
	"testing"

	"github.com/dsql-local/dsql-local/jobs/build"
)

// FuzzEntry checks that a stored entry comes apart into what it was made of.
func FuzzEntry(f *testing.F) {
	f.Add([]byte{}, []byte{}, "", false)
	f.Add(bytes.Repeat([]byte{0x80}, 64), []byte{0xff, 0}, "row", true)
	f.Add(bytes.Repeat([]byte{1}, 8192), []byte{0x80}, "\x00", false)
	f.Fuzz(func(t *testing.T, columns, cover []byte, rowKey string, exempt bool) {
		e := build.Entry{Key: columns, Cover: cover, Exempt: exempt}
		stored, keyLen := e.Append(nil, rowKey)
		key, value := string(stored[:keyLen]), string(stored[keyLen:])
		if gotKey, gotCover := build.Split(key, value); gotKey != rowKey || gotCover != string(cover) {
			t.Fatalf("the entry is of row %q, and covers %q", gotKey, gotCover)
		}
		if got, counts := build.UniqueKey(key, value); got != string(columns) || counts == exempt {
			t.Fatalf("the entry has the key %q, which counts: %v", got, counts)
		}
	})
}
