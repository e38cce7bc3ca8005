// Package capacity has DynamoDB's arithmetic of read and write units, the form
// in which replies give them, and the throttling of an index that has too few.
package capacity

import "slices"

// The bytes that one unit pays for.
const (
	ReadBlock  = 4 << 10
	writeBlock = 1 << 10
)

// ReadBlocks returns how many blocks a read of that many bytes takes. Reading
// nothing takes one.
func ReadBlocks(size int) int { return max(1, (size+ReadBlock-1)/ReadBlock) }

// Read returns the units for reading blocks.
func Read(blocks int, consistent bool) float64 {
	if consistent {
		return float64(blocks)
	}
	return float64(blocks) / 2
}

// Write returns the units for writing that many bytes. Writing nothing takes one.
func Write(size int) float64 { return float64(max(1, (size+writeBlock-1)/writeBlock)) }

// Use is the units that a request takes from one table and its indexes.
type Use struct {
	TableName string
	Table     float64
	// Indexes may list an index more than once.
	Indexes []IndexUse
}

// IndexUse is units taken from an index.
type IndexUse struct {
	Name   string
	Global bool
	Units  float64
}

// Bill is the use of several tables, with one element for each.
type Bill []Use

// Add adds to a table's use.
func (b *Bill) Add(u Use) {
	i := slices.IndexFunc(*b, func(have Use) bool { return have.TableName == u.TableName })
	if i < 0 {
		*b = append(*b, u)
		return
	}
	(*b)[i].Table += u.Table
	(*b)[i].Indexes = append((*b)[i].Indexes, u.Indexes...)
}

// Detail is a request's ReturnConsumedCapacity.
type Detail string

// The details that ask for something.
const (
	Total   Detail = "TOTAL"
	Indexes Detail = "INDEXES"
)

// Units is a figure of a reply. Only transactions say which kind it is.
type Units struct {
	CapacityUnits      float64
	ReadCapacityUnits  float64 `json:",omitzero"`
	WriteCapacityUnits float64 `json:",omitzero"`
}

// A Label turns a number into a reply's figure.
type Label func(float64) Units

// Plain is the Label of all but transactions.
func Plain(n float64) Units { return Units{CapacityUnits: n} }

// AsRead is the Label of a transaction that only reads.
func AsRead(n float64) Units { return Units{CapacityUnits: n, ReadCapacityUnits: n} }

// AsWritten is the Label of a transaction that writes.
func AsWritten(n float64) Units { return Units{CapacityUnits: n, WriteCapacityUnits: n} }

// Consumed is a reply's ConsumedCapacity.
type Consumed struct {
	TableName string
	Units
	Table                  *Units           `json:",omitzero"`
	LocalSecondaryIndexes  map[string]Units `json:",omitempty"`
	GlobalSecondaryIndexes map[string]Units `json:",omitempty"`
}

// Report returns the use in that detail, which may be nil.
func (u Use) Report(detail Detail, label Label) *Consumed {
	if detail != Total && detail != Indexes {
		return nil
	}
	total, local, global := u.Table, map[string]Units{}, map[string]Units{}
	for _, x := range u.Indexes {
		kind := local
		if x.Global {
			kind = global
		}
		kind[x.Name] = label(kind[x.Name].CapacityUnits + x.Units)
		total += x.Units
	}
	c := &Consumed{TableName: u.TableName, Units: label(total)}
	if detail == Indexes {
		c.Table, c.LocalSecondaryIndexes, c.GlobalSecondaryIndexes = new(label(u.Table)), local, global
	}
	return c
}

// Report returns each table's use in that detail, which may be nil.
func (b Bill) Report(detail Detail, label Label) (all []*Consumed) {
	for _, u := range b {
		if c := u.Report(detail, label); c != nil {
			all = append(all, c)
		}
	}
	return all
}
