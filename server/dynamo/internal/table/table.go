// Package table stores DynamoDB's tables and keeps their indexes in step.
//
// A table is a descriptor, as JSON under its name in [storage.DynamoTableSpace],
// and spaces that are named by oids:
//
//	items:    a key, as [Key.Encode] makes it; the [attr.Item]
//	an index: a [build.Entry], whose Key is the index's key and then the CRC-32 of
//	          the item's key, and whose Cover is the projected [attr.Item]
//	sizes:    "s" and the big-endian oid of the items or an index, or "c" and an
//	          encoded partition key; their bytes, in decimal
package table

import (
	"maps"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/storage"
)

// Table is a table's descriptor. One that [Txn.Table] returns must not be changed.
type Table struct {
	Name    string        `json:"name"`
	UUID    string        `json:"uuid"`
	Created time.Time     `json:"created"`
	Items   storage.Space `json:"items"`
	Sizes   storage.Space `json:"sizes"`
	Key     Key           `json:"key"`
	// Throughput is zero for a table that is billed on demand, as is its indexes'.
	Throughput Throughput `json:"throughput,omitzero"`
	// Protected tables cannot be deleted.
	Protected bool    `json:"protected,omitzero"`
	Indexes   []Index `json:"indexes,omitempty"`
	// TTLAttribute, unless it is empty, holds the time at which an item expires.
	TTLAttribute string   `json:"ttlAttribute,omitzero"`
	Scaling      Scaling  `json:"scaling,omitzero"`
	Settings     Settings `json:"settings,omitzero"`

	// stored is the JSON that the descriptor was read from.
	stored string
}

// Throughput is provisioned capacity, in units a second.
type Throughput struct {
	Read  int64 `json:"read"`
	Write int64 `json:"write"`
}

// Index is a secondary index's descriptor.
type Index struct {
	Name    string        `json:"name"`
	Global  bool          `json:"global,omitzero"`
	Created time.Time     `json:"created"`
	Entries storage.Space `json:"entries"`
	Key     Key           `json:"key"`
	// Projection is ALL, KEYS_ONLY or INCLUDE, and Include the attributes of the last.
	Projection string     `json:"projection"`
	Include    []string   `json:"include,omitempty"`
	Throughput Throughput `json:"throughput,omitzero"`
	Scaling    Scaling    `json:"scaling,omitzero"`
	State      State      `json:"state"`
	// Updating says that a job is changing the throughput.
	Updating bool `json:"updating,omitzero"`

	// keyNames are the attributes of both keys, and projected those with Include.
	keyNames, projected []string
}

// State is where an index is in its life.
type State string

// The states. Writers maintain an index in all but the last, and are held to its
// key's types in the middle two.
const (
	Allocating  State = "allocating"
	Backfilling State = "backfilling"
	Active      State = "active"
	Deleting    State = "deleting"
)

// The projections.
const (
	All      = "ALL"
	KeysOnly = "KEYS_ONLY"
	Include  = "INCLUDE"
)

// RegionAndAccount is that part of every ARN. All regions and accounts are one here.
const RegionAndAccount = "us-east-1:000000000000"

// ARN returns the table's ARN.
func (t *Table) ARN() string { return "arn:aws:dynamodb:" + RegionAndAccount + ":table/" + t.Name }

// IndexARN returns the ARN of one of the table's indexes.
func (t *Table) IndexARN(x *Index) string { return t.ARN() + "/index/" + x.Name }

// OnDemand reports whether the table's billing mode is PAY_PER_REQUEST.
func (t *Table) OnDemand() bool { return t.Throughput == Throughput{} }

// HasCollections reports whether the table has a local index.
func (t *Table) HasCollections() bool {
	return t.Find(func(x *Index) bool { return !x.Global }) != nil
}

// Find returns the first index that matches, or nil.
func (t *Table) Find(match func(*Index) bool) *Index {
	for i := range t.Indexes {
		if match(&t.Indexes[i]) {
			return &t.Indexes[i]
		}
	}
	return nil
}

// Index returns the index of that name, or nil.
func (t *Table) Index(name string) *Index {
	return t.Find(func(x *Index) bool { return x.Name == name })
}

// Clone returns a copy in which the table's and the indexes' fields may be set.
func (t *Table) Clone() *Table {
	clone := *t
	clone.Indexes = slices.Clone(t.Indexes)
	clone.Settings.Tags = maps.Clone(t.Settings.Tags)
	return &clone
}

// Attributes returns the attributes of all keys, the table's first. One may come
// more than once.
func (t *Table) Attributes() []Attribute {
	all := t.Key.Attributes()
	for _, x := range t.Indexes {
		all = append(all, x.Key.Attributes()...)
	}
	return all
}
