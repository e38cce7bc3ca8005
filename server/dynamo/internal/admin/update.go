package admin

import (
	"cmp"
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// UpdateTable is the request of that name.
type UpdateTable struct {
	TableName                   *string
	AttributeDefinitions        definitions
	BillingMode                 string
	ProvisionedThroughput       *throughput
	GlobalSecondaryIndexUpdates check.List[indexUpdate]
	DeletionProtectionEnabled   *bool
	settingsSpec
	unsupported
}

// Run changes a table. What it does to a global index is a job; all else takes
// effect at once.
func (in *UpdateTable) Run(db *table.DB) (any, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	var out changed
	return &out, change(db, in.TableName, func(tx *table.Txn, t *table.Table) error {
		before := t.Throughput
		err := in.apply(alteration{tx: tx, t: t, definitions: in.AttributeDefinitions})
		if err != nil {
			return err
		}
		out.TableDescription, err = describe(tx, t)
		if err == nil && t.Throughput != before {
			out.TableDescription.TableStatus = updating
		}
		return err
	})
}

func (in *UpdateTable) check() error {
	var r check.Request
	r.Table("tableName", in.TableName)
	in.AttributeDefinitions.check(&r)
	r.Enum("billingMode", in.BillingMode, provisioned, onDemand)
	in.ProvisionedThroughput.check(&r, "provisionedThroughput")
	in.checkSettings(&r)
	var names []string
	online := 0
	for i, u := range in.GlobalSecondaryIndexUpdates {
		named := u.check(&r, check.Member("globalSecondaryIndexUpdates", i))
		if len(named) == 0 {
			return fault.Parameter("One of GlobalSecondaryIndexUpdate.Update, GlobalSecondaryIndexUpdate.Create, GlobalSecondaryIndexUpdate.Delete must not be null")
		}
		names, online = append(names, named...), online+len(named)
		if u.Update != nil {
			online--
		}
	}
	if err := cmp.Or(r.Err(), in.refuse(), in.AttributeDefinitions.checkDistinct()); err != nil {
		return err
	}
	switch name, twice := repeated(names); {
	case names == nil && in.BillingMode == "" && in.ProvisionedThroughput == nil && in.DeletionProtectionEnabled == nil && !in.hasSettings():
		return fault.Invalid("At least one of ProvisionedThroughput, BillingMode, UpdateStreamEnabled, GlobalSecondaryIndexUpdates or SSESpecification or ReplicaUpdates is required")
	case twice:
		return fault.Parameter("Only one global secondary index update per index is allowed simultaneously. Index: %s", name)
	case online > 1:
		return oneAtATime()
	case online > 0 && in.ProvisionedThroughput != nil:
		return fault.Invalid("You cannot create or delete index while updating table IOPS")
	}
	return nil
}

func (in *UpdateTable) apply(a alteration) error {
	if in.DeletionProtectionEnabled != nil {
		a.t.Protected = *in.DeletionProtectionEnabled
	}
	if err := in.bill(a.t, a.tx.Now()); err != nil {
		return err
	}
	if err := in.configure(a.t, a.tx.Now()); err != nil {
		return err
	}
	for _, u := range in.GlobalSecondaryIndexUpdates {
		if err := cmp.Or(a.create(u.Create), a.update(u), a.delete(u)); err != nil {
			return err
		}
	}
	var lacking []string
	for _, x := range a.t.Indexes {
		if x.Global && x.State != table.Deleting && !a.t.OnDemand() && x.Throughput == (table.Throughput{}) {
			lacking = append(lacking, x.Name)
		}
	}
	if lacking != nil {
		return fault.Parameter("ProvisionedThroughput must be specified for index: %s", strings.Join(lacking, ","))
	}
	return nil
}

// bill changes the table's billing mode and throughput.
func (in *UpdateTable) bill(t *table.Table, now time.Time) error {
	wanted := in.ProvisionedThroughput.value()
	toOnDemand := in.BillingMode == onDemand || in.BillingMode == "" && t.OnDemand()
	switch given := in.ProvisionedThroughput != nil; {
	case given && toOnDemand:
		return throughputOnDemand()
	case !given && in.BillingMode == provisioned && t.OnDemand():
		return fault.Parameter("ProvisionedThroughput must be specified when BillingMode is PROVISIONED")
	case !given && toOnDemand == t.OnDemand():
		return nil
	}
	for i := range t.Indexes {
		switch x := &t.Indexes[i]; {
		case x.State == table.Allocating:
			return inUse("Can't change table IOPS when an index is being created. Table: %s Indexes: [%s]", t.Name, x.Name)
		case x.State == table.Deleting:
			return inUse("Can't change table IOPS when an index is being deleted. Table: %s Indexes: [%s]", t.Name, x.Name)
		case toOnDemand:
			x.Throughput = table.Throughput{}
		default:
			x.Scaling.Maximum = table.Throughput{}
		}
	}
	if wanted == t.Throughput {
		return unchanged("table", wanted)
	}
	t.Scaling.NoteChange(t.Throughput, wanted, now)
	t.Throughput, t.Scaling.Maximum = wanted, table.Throughput{}
	return nil
}

func unchanged(what string, p table.Throughput) error {
	return fault.Invalid("The provisioned throughput for the %s will not change. The requested value equals the current value. "+
		"Current ReadCapacityUnits provisioned for the %[1]s: %[2]d. Requested ReadCapacityUnits: %[2]d. "+
		"Current WriteCapacityUnits provisioned for the %[1]s: %[3]d. Requested WriteCapacityUnits: %[3]d. "+
		"Refer to the Amazon DynamoDB Developer Guide for current limits and how to request higher limits.", what, p.Read, p.Write)
}
