package admin

import (
	"cmp"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// indexUpdate is an element of GlobalSecondaryIndexUpdates.
type indexUpdate struct {
	Create *globalSpec
	Update *struct {
		IndexName             *string
		ProvisionedThroughput *throughput
		scalingSpec
	}
	Delete *struct{ IndexName *string }
}

// check returns the name of each action's index.
func (u indexUpdate) check(r *check.Request, path string) (names []string) {
	named := func(action string, name *string) {
		r.Present(path+action+".indexName", name != nil)
		r.Name(path+action+".indexName", name)
		names = append(names, *cmp.Or(name, new("")))
	}
	if u.Create != nil {
		u.Create.check(r, path+"create.")
		names = append(names, *cmp.Or(u.Create.IndexName, new("")))
	}
	if u.Update != nil {
		named("update", u.Update.IndexName)
		r.Present(path+"update.provisionedThroughput", u.Update.ProvisionedThroughput != nil || u.Update.hasScaling())
		u.Update.checkScaling(r, path+"update.")
		u.Update.ProvisionedThroughput.check(r, path+"update.provisionedThroughput")
	}
	if u.Delete != nil {
		named("delete", u.Delete.IndexName)
	}
	return names
}

// alteration is an UpdateTable under way, on a copy of the descriptor.
type alteration struct {
	tx          *table.Txn
	t           *table.Table
	definitions definitions
}

func oneAtATime() error {
	return fault.New(fault.LimitExceeded, "Subscriber limit exceeded: Only 1 online index can be created or deleted simultaneously per table")
}

// busyBesides reports whether another index is being created or deleted.
func (a alteration) busyBesides(name string) bool {
	return a.t.Find(func(x *table.Index) bool { return x.State != table.Active && x.Name != name }) != nil
}

func (a alteration) create(s *globalSpec) error {
	switch {
	case s == nil:
		return nil
	case len(a.definitions) == 0:
		return fault.Parameter("AttributeDefinitions is not specified for index: %s", *s.IndexName)
	case len(a.definitions) < len(s.KeySchema):
		return noDefinition()
	}
	x, err := s.index(a.t, a.definitions)
	err = cmp.Or(err, checkProjection(x), a.checkTypes(x.Key))
	if err != nil {
		return err
	}
	globals := 0
	for _, other := range a.t.Indexes {
		if other.Global {
			globals++
		}
	}
	switch {
	case a.t.OnDemand() && s.ProvisionedThroughput != nil:
		return indexThroughputOnDemand(x.Name)
	case !a.t.OnDemand() && s.ProvisionedThroughput == nil:
		return fault.Parameter("Both ReadCapacityUnits and WriteCapacityUnits must be specified for index: %s", x.Name)
	case a.t.Index(x.Name) != nil:
		return fault.Invalid("Attempting to create an index which already exists")
	case a.busyBesides(x.Name):
		return oneAtATime()
	case globals == maxGlobal:
		return fault.New(fault.LimitExceeded, "Subscriber limit exceeded: Number of global secondary indexes exceeds per-table limit of %d", maxGlobal)
	}
	x.State, x.Created, x.Entries = table.Allocating, a.tx.Now(), a.tx.NewSpace()
	a.t.Indexes = append(a.t.Indexes, x)
	return cmp.Or(checkAllIncluded(a.t), a.tx.Submit(table.BuildJob, a.t, &x))
}

func (a alteration) checkTypes(key table.Key) error {
	for _, have := range a.t.Attributes() {
		for _, want := range key.Attributes() {
			if have.Name == want.Name && have.Type != want.Type {
				return fault.Parameter("Attributes cannot be redefined. Please check that your attribute has the same type as previously defined. "+
					"Existing schema: Schema:[SchemaElement: key{%s:%s}] New schema: Schema:[SchemaElement: key{%[1]s:%[3]s}]", have.Name, have.Type, want.Type)
			}
		}
	}
	return nil
}

// global returns a global index that is not being deleted.
func (a alteration) global(name string) (*table.Index, error) {
	switch x := a.t.Index(name); {
	case x == nil:
		return nil, fault.New(fault.NotFound, "Requested resource not found: Index %s for table %s", name, a.t.Name)
	case !x.Global:
		return nil, fault.Parameter("A local secondary index cannot be updated or deleted. Index: %s", name)
	case x.State == table.Deleting:
		return nil, a.busy(x, "Index is being deleted.")
	default:
		return x, nil
	}
}

func (a alteration) busy(x *table.Index, why string) error {
	return inUse("%s Table: %s Index: %s", why, a.t.Name, x.Name)
}

func (a alteration) update(u indexUpdate) error {
	if u.Update == nil {
		return nil
	}
	x, err := a.global(*u.Update.IndexName)
	if err == nil {
		err = u.Update.scale(&x.Scaling, a.t)
	}
	wanted := u.Update.ProvisionedThroughput.value()
	switch {
	case err != nil || u.Update.ProvisionedThroughput == nil:
		return err
	case a.t.OnDemand():
		return indexThroughputOnDemand(x.Name)
	case x.State == table.Allocating:
		return a.busy(x, "Index is being created but is not backfilling yet.")
	case x.Updating:
		return a.busy(x, "Index is being updated.")
	case x.Throughput == wanted:
		return unchanged("index "+x.Name, wanted)
	}
	x.Scaling.NoteChange(x.Throughput, wanted, a.tx.Now())
	x.Throughput, x.Updating = wanted, true
	return a.tx.Submit(table.UpdateJob, a.t, x)
}

func (a alteration) delete(u indexUpdate) error {
	if u.Delete == nil {
		return nil
	}
	x, err := a.global(*u.Delete.IndexName)
	switch {
	case err != nil:
		return err
	case x.State == table.Allocating:
		return a.busy(x, "Index creation is in resource allocation phase. Retry deletion during backfilling phase or when the index is active.")
	case a.busyBesides(x.Name):
		return oneAtATime()
	case x.Updating && x.State == table.Active:
		return a.busy(x, "Index is being updated.")
	}
	x.State = table.Deleting
	return a.tx.Submit(table.DeleteJob, a.t, x)
}
