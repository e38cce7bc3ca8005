package admin

import (
	"cmp"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// The statuses of tables and indexes.
const (
	creating = "CREATING"
	updating = "UPDATING"
	deleting = "DELETING"
	active   = "ACTIVE"
)

type description struct {
	TableName, TableArn, TableStatus string
	TableID                          string `json:"TableId"`
	CreationDateTime                 float64
	AttributeDefinitions             definitions
	KeySchema                        keySchema
	BillingModeSummary               struct{ BillingMode string } `json:",omitzero"`
	DeletionProtectionEnabled        bool
	ItemCount                        int
	TableSizeBytes                   int64
	LocalSecondaryIndexes            []indexDescription `json:",omitzero"`
	GlobalSecondaryIndexes           []indexDescription `json:",omitzero"`
	capacityDescription
	settingsDescription
}

type indexDescription struct {
	IndexName, IndexArn string
	KeySchema           keySchema
	Projection          projection
	IndexStatus         string `json:",omitzero"`
	Backfilling         *bool  `json:",omitzero"`
	ItemCount           int
	IndexSizeBytes      int64
	capacityDescription
}

// changed is the reply of an operation that changes a table.
type changed struct{ TableDescription *description }

// inStatus returns the reply that has the table and its indexes in one status.
func (d *description) inStatus(status string) changed {
	d.TableStatus = status
	for i := range d.GlobalSecondaryIndexes {
		d.GlobalSecondaryIndexes[i].IndexStatus = status
	}
	return changed{d}
}

func describe(tx *table.Txn, t *table.Table) (d *description, err error) {
	d = &description{
		TableName: t.Name, TableArn: t.ARN(), TableID: t.UUID, TableStatus: active,
		CreationDateTime: timestamp(t.Created), KeySchema: describeKey(t.Key),
		DeletionProtectionEnabled: t.Protected,
		capacityDescription:       describeCapacity(t.Throughput, t.Scaling, tx.Now()), settingsDescription: describeSettings(t),
	}
	if t.OnDemand() {
		d.BillingModeSummary.BillingMode = onDemand
	}
	attributes := t.Attributes()
	slices.SortFunc(attributes, func(a, b table.Attribute) int { return cmp.Compare(a.Name, b.Name) })
	for _, a := range slices.Compact(attributes) {
		d.AttributeDefinitions = append(d.AttributeDefinitions, definition{a.Name, a.Type.String()})
	}
	for _, x := range t.Indexes {
		index, err := describeIndex(tx, t, &x)
		if err != nil {
			return nil, err
		}
		if x.Global {
			d.GlobalSecondaryIndexes = append(d.GlobalSecondaryIndexes, index)
		} else {
			d.LocalSecondaryIndexes = append(d.LocalSecondaryIndexes, index)
		}
		if x.State == table.Allocating || x.State == table.Deleting {
			d.TableStatus = updating
		}
	}
	d.ItemCount, d.TableSizeBytes, err = tx.Measure(t, t.Items)
	return d, err
}

func describeIndex(tx *table.Txn, t *table.Table, x *table.Index) (d indexDescription, err error) {
	d = indexDescription{IndexName: x.Name, IndexArn: t.IndexARN(x), KeySchema: describeKey(x.Key), Projection: projection{x.Projection, x.Include}}
	if x.State == table.Active {
		d.ItemCount, d.IndexSizeBytes, err = tx.Measure(t, x.Entries)
	}
	if !x.Global {
		return d, err
	}
	d.IndexStatus, d.capacityDescription = active, describeCapacity(x.Throughput, x.Scaling, tx.Now())
	if x.State == table.Allocating || x.State == table.Backfilling {
		d.IndexStatus, d.Backfilling = creating, new(x.State == table.Backfilling)
	}
	if x.State == table.Deleting {
		d.IndexStatus = deleting
	} else if x.Updating {
		d.IndexStatus = updating
	}
	return d, err
}

func describeKey(key table.Key) (ks keySchema) {
	for _, a := range key.Partition {
		ks = append(ks, keyElement{a.Name, hashKey})
	}
	for _, a := range key.Sort {
		ks = append(ks, keyElement{a.Name, rangeKey})
	}
	return ks
}

// timestamp returns a time as the protocol has it, or 0 for none.
func timestamp(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}

func enabledStatus(enabled bool) string {
	if enabled {
		return "ENABLED"
	}
	return "DISABLED"
}
