package items

import (
	"cmp"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// verb is what a write does to its item.
type verb int

const (
	put verb = iota
	update
	remove
	// verify only tests a condition.
	verify
)

// write is a write of one item, from whichever operation.
type write struct {
	verb      verb
	tableName string
	// item is the whole item for a put, and else its key.
	item      attr.Item
	condition *expr.Condition
	update    *expr.Update
	// showOld puts the item into the error of a condition that fails.
	showOld bool
	// batched words a put's wrong key as BatchWriteItem does.
	batched bool

	// bind and run set these, on each try.
	t      *table.Table
	change table.Change
}

// bind finds the table, and checks all that needs no item.
func (w *write) bind(tx *table.Txn) (err error) {
	if w.verb == put && w.item.Size() > attr.MaxItemSize {
		return attr.TooLarge()
	}
	w.t, err = find(tx, w.tableName)
	if err != nil {
		return err
	}
	switch {
	case w.verb != put:
		err = w.t.Key.Check(w.item)
	case w.batched:
		err = w.t.Key.CheckWithin(w.item)
	default:
		err = w.t.Key.CheckPut(w.item)
	}
	if err != nil {
		return err
	}
	w.change = table.Change{Key: w.t.Key.Encode(w.item), Update: w.verb == update}
	switch w.verb {
	case put:
		w.change.New = w.item
		return w.t.CheckIndexKeys(w.change)
	case update:
		return checkUpdatable(w.t, w.update)
	}
	return nil
}

func checkUpdatable(t *table.Table, u *expr.Update) error {
	paths := u.Changed.Paths()
	for _, path := range paths {
		if t.Key.Has(path.Attribute()) {
			return fault.Parameter("Cannot update attribute %s. This attribute is part of the key", path.Attribute()).Early()
		}
	}
	return cmp.Or(checkScalarKeys(t, paths), u.CheckSize(), t.CheckIndexKeys(table.Change{New: u.Given(), Update: true}))
}

// run makes a write that has been bound, and returns its cost.
func (w *write) run(tx *table.Txn) (use capacity.Use, err error) {
	c := &w.change
	c.Old, err = tx.Get(w.t, c.Key)
	if err != nil {
		return use, err
	}
	if !w.condition.Holds(c.Old) {
		failure := fault.New(fault.ConditionFailed, "The conditional request failed")
		if w.showOld && c.Old != "" {
			return use, failure.With("Item", c.Old)
		}
		return use, failure
	}
	switch w.verb {
	case verify:
		c.New = c.Old
	case update:
		c.New, err = w.update.Apply(cmp.Or(c.Old, w.item))
		if err == nil {
			err = w.t.CheckIndexKeys(*c)
		}
		if err != nil {
			return use, err
		}
		if c.Old == "" && w.update.OnlyRemoves() {
			c.New = "" // DynamoDB makes no item just to take attributes from it
		}
	}
	use, err = tx.Write(w.t, *c)
	use.TableName = w.tableName
	return use, err
}

// metrics is a reply's ItemCollectionMetrics.
type metrics struct {
	ItemCollectionKey   attr.Item
	SizeEstimateRangeGB [2]float64
}

// measure returns the metrics of a write's collection, if there is one and the
// request asks for them.
func (p writeReports) measure(tx *table.Txn, w *write) (*metrics, error) {
	if p.ReturnItemCollectionMetrics != "SIZE" || w.verb == verify || !w.t.HasCollections() {
		return nil, nil
	}
	size, err := tx.CollectionSize(w.t, w.item)
	whole := float64(size >> 30)
	return &metrics{w.item.Only([]string{w.t.Key.Partition[0].Name}), [2]float64{whole, whole + 1}}, err
}

// manyWritten is what the replies to batches and transactions of writes share.
type manyWritten struct {
	ConsumedCapacity      []*capacity.Consumed `json:",omitzero"`
	ItemCollectionMetrics map[string][]metrics `json:",omitempty"`
}

// measureAll returns, by table, the metrics of each collection that was written.
func (p writeReports) measureAll(tx *table.Txn, writes []*write) (map[string][]metrics, error) {
	all, collections := map[string][]metrics{}, seen{}
	for _, w := range writes {
		m, err := p.measure(tx, w)
		if err != nil {
			return nil, err
		}
		if m != nil && !collections.again(w.t.Name, string(m.ItemCollectionKey)) {
			all[w.tableName] = append(all[w.tableName], *m)
		}
	}
	return all, nil
}
