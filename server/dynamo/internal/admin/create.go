package admin

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// CreateTable is the request of that name.
type CreateTable struct {
	TableName                 *string
	AttributeDefinitions      definitions
	KeySchema                 keySchema
	LocalSecondaryIndexes     check.List[indexSpec]
	GlobalSecondaryIndexes    check.List[globalSpec]
	BillingMode               string
	ProvisionedThroughput     *throughput
	DeletionProtectionEnabled bool
	Tags                      check.List[tag]
	ResourcePolicy            string
	settingsSpec
	unsupported
}

// Run makes a table. The reply says CREATING, as DynamoDB's does, but the table is
// active at once.
func (in *CreateTable) Run(db *table.DB) (any, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	t, err := in.table(db.Now())
	if err != nil {
		return nil, err
	}
	var d *description
	err = db.Write(func(tx *table.Txn) error {
		if taken, err := tx.Table(t.Name); err != nil || taken != nil {
			return cmp.Or[error](err, fault.New(fault.InUse, "Table already exists: %s", t.Name))
		}
		t.UUID, t.Created, t.Items, t.Sizes = uuid.NewString(), tx.Now(), tx.NewSpace(), tx.NewSpace()
		for i := range t.Indexes {
			t.Indexes[i].Created, t.Indexes[i].Entries = t.Created, tx.NewSpace()
		}
		d, err = describe(tx, t)
		return cmp.Or(err, tx.Save(t))
	})
	if err != nil {
		return nil, err
	}
	return d.inStatus(creating), nil
}

func (in *CreateTable) check() error {
	switch {
	case in.TableName == nil:
		return fault.Invalid("The parameter 'TableName' is required but was not present in the request")
	case len(in.LocalSecondaryIndexes) > maxLocal:
		return fault.Parameter("Number of LocalSecondaryIndexes exceeds per-table limit of %d", maxLocal)
	case len(in.GlobalSecondaryIndexes) > maxGlobal:
		return fault.Parameter("GlobalSecondaryIndex count exceeds the per-table limit of %d", maxGlobal)
	}
	var r check.Request
	r.Table("tableName", in.TableName)
	r.Present("attributeDefinitions", in.AttributeDefinitions != nil)
	in.AttributeDefinitions.check(&r)
	in.KeySchema.check(&r, "keySchema", 2)
	r.Enum("billingMode", in.BillingMode, provisioned, onDemand)
	in.ProvisionedThroughput.check(&r, "provisionedThroughput")
	for i, s := range in.LocalSecondaryIndexes {
		s.check(&r, check.Member("localSecondaryIndexes", i), 1)
	}
	for i, s := range in.GlobalSecondaryIndexes {
		s.check(&r, check.Member("globalSecondaryIndexes", i))
	}
	in.checkSettings(&r)
	checkTags(&r, in.Tags)
	return cmp.Or(r.Err(), in.refuse())
}

func (in *CreateTable) table(now time.Time) (t *table.Table, err error) {
	switch {
	case in.BillingMode == onDemand && in.ProvisionedThroughput != nil:
		return nil, throughputOnDemand()
	case in.BillingMode != onDemand && in.ProvisionedThroughput == nil:
		return nil, fault.Parameter("ReadCapacityUnits and WriteCapacityUnits must both be specified when BillingMode is PROVISIONED")
	case len(in.AttributeDefinitions) < len(in.KeySchema):
		return nil, noDefinition()
	case in.LocalSecondaryIndexes != nil && len(in.LocalSecondaryIndexes) == 0:
		return nil, fault.Parameter("List of LocalSecondaryIndexes is empty")
	case in.GlobalSecondaryIndexes != nil && len(in.GlobalSecondaryIndexes) == 0:
		return nil, fault.Parameter("List of GlobalSecondaryIndexes is empty")
	}
	t = &table.Table{Name: check.TableName(*in.TableName), Throughput: in.ProvisionedThroughput.value(), Protected: in.DeletionProtectionEnabled}
	t.Key, err = in.KeySchema.key(in.AttributeDefinitions, 1)
	if err != nil {
		return nil, err
	}
	for _, s := range in.LocalSecondaryIndexes {
		x, err := s.index(in.AttributeDefinitions, 1)
		switch {
		case t.Key.Sort == nil:
			return nil, fault.Parameter("Table KeySchema does not have a range key, which is required when specifying a LocalSecondaryIndex")
		case err != nil:
			return nil, err
		case x.Key.Sort == nil:
			return nil, fault.Parameter("Index KeySchema does not have a range key for index: %s", x.Name)
		case x.Key.Partition[0] != t.Key.Partition[0]:
			return nil, fault.Parameter("Index KeySchema does not have the same leading hash key as table KeySchema for index: %s. "+
				"index hash key: %s, table hash key: %s", x.Name, x.Key.Partition[0].Name, t.Key.Partition[0].Name)
		}
		t.Indexes = append(t.Indexes, x)
	}
	for _, s := range in.GlobalSecondaryIndexes {
		x, err := s.index(t, in.AttributeDefinitions)
		if err != nil {
			return nil, err
		}
		t.Indexes = append(t.Indexes, x)
	}
	if err := in.configure(t, now); err != nil {
		return nil, err
	}
	if err := addTags(&t.Settings, in.Tags); err != nil {
		return nil, err
	}
	if in.ResourcePolicy != "" {
		if err := setPolicy(&t.Settings, in.ResourcePolicy, now); err != nil {
			return nil, err
		}
	}
	return t, cmp.Or(in.AttributeDefinitions.checkDistinct(), in.checkAllUsed(t), checkIndexes(t), checkAllIncluded(t))
}

func (in *CreateTable) checkAllUsed(t *table.Table) error {
	var used []string
	for _, a := range t.Attributes() {
		if !slices.Contains(used, a.Name) {
			used = append(used, a.Name)
		}
	}
	switch {
	case len(used) == len(in.AttributeDefinitions):
		return nil
	case t.Indexes == nil:
		return fault.Parameter("Number of attributes in KeySchema does not exactly match number of attributes defined in AttributeDefinitions")
	}
	return fault.Parameter("Some AttributeDefinitions are not used. AttributeDefinitions: %s, keys used: %s", list(in.AttributeDefinitions.names()), list(used))
}

func checkIndexes(t *table.Table) error {
	for i, x := range t.Indexes {
		switch err, given := checkProjection(x), x.Throughput != (table.Throughput{}); {
		case err != nil:
			return err
		case t.Index(x.Name) != &t.Indexes[i]:
			return fault.Parameter("Duplicate index name: %s", x.Name)
		case given && t.OnDemand():
			return indexThroughputOnDemand(x.Name)
		case x.Global && !given && !t.OnDemand():
			return fault.Parameter("ProvisionedThroughput is not specified for index: %s", x.Name)
		}
	}
	return nil
}
