package table

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/storage"
)

// The longest values of keys.
const (
	maxPartitionKey = 2048
	maxSortKey      = 1024
)

// Key is a key schema. Only a global index has more than one attribute in a part.
type Key struct {
	Partition []Attribute `json:"partition"`
	Sort      []Attribute `json:"sort,omitempty"`
}

// Attribute is an attribute of a key.
type Attribute struct {
	Name string    `json:"name"`
	Type attr.Type `json:"type"`
}

// Attributes returns the attributes of the partition key, then of the sort key.
func (k Key) Attributes() []Attribute { return slices.Concat(k.Partition, k.Sort) }

// Names returns the attributes' names.
func (k Key) Names() []string {
	names := make([]string, k.Len())
	for i := range names {
		a, _ := k.at(i)
		names[i] = a.Name
	}
	return names
}

// Len returns the number of attributes.
func (k Key) Len() int { return len(k.Partition) + len(k.Sort) }

// Has reports whether an attribute is part of the key.
func (k Key) Has(name string) bool {
	named := func(a Attribute) bool { return a.Name == name }
	return slices.ContainsFunc(k.Partition, named) || slices.ContainsFunc(k.Sort, named)
}

// at returns an attribute, and the longest value that it may have.
func (k Key) at(i int) (a Attribute, limit int) {
	if i < len(k.Partition) {
		return k.Partition[i], maxPartitionKey
	}
	return k.Sort[i-len(k.Partition)], maxSortKey
}

// flaw is why a value cannot be part of a key.
type flaw int

const (
	sound flaw = iota
	missing
	wrongType
	empty
	tooLong
)

func (k Key) flawOf(i int, v attr.Value) flaw {
	switch a, limit := k.at(i); {
	case !v.Exists():
		return missing
	case v.Type != a.Type:
		return wrongType
	case v.Data == "":
		return empty
	case len(v.Data) > limit:
		return tooLong
	}
	return sound
}

// firstFlaw returns the first attribute of the key that an item gets wrong.
func (k Key) firstFlaw(item attr.Item) (int, flaw) {
	for i := range k.Len() {
		a, _ := k.at(i)
		if f := k.flawOf(i, item.Get(a.Name)); f != sound {
			return i, f
		}
	}
	return 0, sound
}

// mismatch returns the error of a key whose attributes are not the schema's.
func mismatch() *fault.Error {
	return fault.Invalid("The provided key element does not match the schema")
}

// Check checks that key has the key's attributes and no others.
func (k Key) Check(key attr.Item) error {
	if key.Len() != k.Len() {
		return mismatch()
	}
	return k.CheckWithin(key)
}

// CheckWithin is [Key.Check] for an item that may have other attributes too.
func (k Key) CheckWithin(item attr.Item) error {
	i, f := k.firstFlaw(item)
	if f == missing || f == wrongType {
		return mismatch()
	}
	return k.sizeError(i, f)
}

// CheckPut is [Key.CheckWithin] in the words of PutItem.
func (k Key) CheckPut(item attr.Item) error {
	i, f := k.firstFlaw(item)
	switch a, _ := k.at(i); f {
	case missing:
		return fault.Parameter("Missing the key %s in the item", a.Name)
	case wrongType:
		return fault.Parameter("Type mismatch for key %s expected: %s actual: %s", a.Name, a.Type, item.Get(a.Name).Type)
	}
	return k.sizeError(i, f)
}

// CheckOperand checks a value that a key condition compares attribute i with.
func (k Key) CheckOperand(i int, v attr.Value) error {
	f := k.flawOf(i, v)
	if f == wrongType {
		return fault.Parameter("Condition parameter type does not match schema type")
	}
	return k.sizeError(i, f)
}

func (k Key) sizeError(i int, f flaw) error {
	switch a, limit := k.at(i); {
	case f == empty:
		return fault.Invalid("One or more parameter values are not valid. %s Key: %s", emptyKey(a), a.Name).Early()
	case f == tooLong && limit == maxPartitionKey:
		return fault.Parameter("Size of hashkey has exceeded the maximum size limit of%d bytes", limit)
	case f == tooLong:
		return fault.Parameter("Aggregated size of all range keys has exceeded the size limit of %d bytes", limit)
	}
	return nil
}

func emptyKey(a Attribute) string {
	if a.Type == attr.B {
		return "The AttributeValue for a key attribute cannot contain an empty binary value."
	}
	return "The AttributeValue for a key attribute cannot contain an empty string value."
}

// Encode returns the stored form of an item's key, which must be sound: the
// big-endian CRC-32 of the partition key, that key, and the sort key, each value
// as [attr.Value.AppendKey] writes it. As in DynamoDB, then, partitions have no
// order that a client could use, and a segment is a range of hashes.
func (k Key) Encode(item attr.Item) string {
	return string(k.append(make([]byte, 0, 64), item))
}

func (k Key) append(dst []byte, item attr.Item) []byte {
	return appendValues(k.AppendPartition(dst, item), k.Sort, item)
}

// AppendPartition appends what the keys of an item's partition start with.
func (k Key) AppendPartition(dst []byte, item attr.Item) []byte {
	start := len(dst)
	dst = appendValues(append(dst, 0, 0, 0, 0), k.Partition, item)
	binary.BigEndian.PutUint32(dst[start:], crc32.ChecksumIEEE(dst[start+crc32.Size:]))
	return dst
}

func appendValues(dst []byte, attributes []Attribute, item attr.Item) []byte {
	for _, a := range attributes {
		dst = item.Get(a.Name).AppendKey(dst)
	}
	return dst
}

// Segment returns the keys of segment n out of total, in a table or index.
func Segment(n, total int64) storage.Range {
	start := func(n int64) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n<<32/total))) }
	if n+1 == total {
		return storage.Range{Start: start(n)}
	}
	return storage.Range{Start: start(n), End: start(n + 1)}
}
