package items

import (
	"crypto/sha256"

	"github.com/go-json-experiment/json"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// DynamoDB's limits on a transaction.
const (
	maxActions       = 100
	maxTransactBytes = 4 << 20
)

func checkActions[T any](r *check.Request, actions check.List[T]) bool {
	return r.Present("transactItems", actions != nil) && r.Length("TransactItems", check.Unshown{}, len(actions), 1, maxActions)
}

func sameItemTwice() error {
	return fault.Invalid("Transaction request cannot include multiple operations on one item")
}

func checkTransactBytes(size int) error {
	if size > maxTransactBytes {
		return fault.Invalid("Transaction payload size cannot exceed 4MB. Payload Size: %d", size)
	}
	return nil
}

// doubled returns a use as a transaction pays for it: the table's share twice.
func doubled(u capacity.Use) capacity.Use {
	u.Table *= 2
	return u
}

// TransactGetItems is the request of that name.
type TransactGetItems struct {
	TransactItems check.List[struct{ Get *get }]
	readReports
}

type transactRead struct {
	Responses        []response
	ConsumedCapacity []*capacity.Consumed `json:",omitzero"`
}

type response struct {
	// Item is left out even for one that has none of the chosen parts, unlike GetItem's.
	Item attr.Item `json:",omitzero"`
}

// Run reads items from one snapshot.
func (in *TransactGetItems) Run(db *table.DB) (any, error) {
	var r check.Request
	in.checkReports(&r)
	if checkActions(&r, in.TransactItems) {
		for i, item := range in.TransactItems {
			if path := check.Member("transactItems", i) + "get"; r.Present(path, item.Get != nil) {
				item.Get.check(&r, path+".")
			}
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	out := &transactRead{Responses: make([]response, len(in.TransactItems))}
	return out, db.Read(func(tx *table.Txn) error { return in.run(tx, out) })
}

func (in *TransactGetItems) run(tx *table.Txn, out *transactRead) error {
	var bill capacity.Bill
	why, keys, total := make(reasons, len(in.TransactItems)), seen{}, 0
	for i, item := range in.TransactItems {
		g := item.Get
		from, err := g.reader(tx, *g.TableName, legacyChoice{})
		if err != nil {
			return err
		}
		if keys.again(from.t.Name, string(*g.Key)) {
			return sameItemTwice()
		}
		found, size, err := from.read(*g.Key)
		if err := why.note(i, err); err != nil {
			return err
		}
		total += size
		if found != nil {
			out.Responses[i].Item = *found
		}
		bill.Add(doubled(readUse(*g.TableName, size, true)))
	}
	if err := why.err(); err != nil {
		return err
	}
	out.ConsumedCapacity = bill.Report(in.ReturnConsumedCapacity, capacity.AsRead)
	return checkTransactBytes(total)
}

type transactItem struct {
	ConditionCheck, Delete *keyAction
	Put                    *putAction
	Update                 *updateAction
}

// check returns the item's actions, of which there should be one.
func (t transactItem) check(r *check.Request, path string) (actions []action) {
	add := func(name string, a action) {
		a.check(r, path+name+".")
		actions = append(actions, a)
	}
	if t.ConditionCheck != nil {
		add("conditionCheck", t.ConditionCheck.action(verify))
		r.Present(path+"conditionCheck.conditionExpression", t.ConditionCheck.ConditionExpression != nil)
	}
	if t.Put != nil {
		add("put", t.Put.action())
	}
	if t.Delete != nil {
		add("delete", t.Delete.action(remove))
	}
	if t.Update != nil {
		add("update", t.Update.action())
		r.Present(path+"update.updateExpression", t.Update.UpdateExpression != nil)
	}
	return actions
}

// TransactWriteItems is the request of that name.
type TransactWriteItems struct {
	TransactItems      check.List[transactItem]
	ClientRequestToken *string
	writeReports
}

// Run makes all of the writes or none.
func (in *TransactWriteItems) Run(db *table.DB) (any, error) {
	writes, err := in.parse()
	if err != nil {
		return nil, err
	}
	digest := sha256.New()
	if in.ClientRequestToken != nil {
		// An SDK may order the members of maps anew when it repeats a request.
		if err := json.MarshalWrite(digest, in.TransactItems, json.Deterministic(true)); err != nil {
			return nil, err
		}
	}
	out := new(manyWritten)
	return out, db.Write(func(tx *table.Txn) error {
		*out = manyWritten{}
		if err := bindAll(tx, writes); err != nil {
			return err
		}
		if in.ClientRequestToken != nil {
			if repeated, err := tx.UseToken(*in.ClientRequestToken, string(digest.Sum(nil))); err != nil {
				return err
			} else if repeated {
				return in.repeat(tx, writes, out)
			}
		}
		return in.run(tx, writes, out)
	})
}

func (in *TransactWriteItems) parse() ([]*write, error) {
	var r check.Request
	in.checkReports(&r)
	r.Text("clientRequestToken", in.ClientRequestToken, 1, 36)
	if !checkActions(&r, in.TransactItems) {
		return nil, r.Err()
	}
	var actions []action
	for i, item := range in.TransactItems {
		actions = append(actions, item.check(&r, check.Member("transactItems", i))...)
		if len(actions) != i+1 {
			return nil, fault.Invalid("TransactItems can only contain one of Check, Put, Update or Delete")
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	writes, size := make([]*write, len(actions)), 0
	for i, a := range actions {
		var err error
		writes[i], err = a.parse(legacyWrite{})
		if err != nil {
			return nil, err
		}
		size += a.item.Size()
		for _, v := range a.ExpressionAttributeValues {
			size += v.Size()
		}
	}
	return writes, checkTransactBytes(size)
}

func bindAll(tx *table.Txn, writes []*write) error {
	why, keys := make(reasons, len(writes)), seen{}
	for i, w := range writes {
		if err := why.note(i, w.bind(tx)); err != nil {
			return err
		}
		if why[i] == nil && keys.again(w.t.Name, w.change.Key) {
			return sameItemTwice()
		}
	}
	return why.err()
}

func (in *TransactWriteItems) run(tx *table.Txn, writes []*write, out *manyWritten) (err error) {
	var bill capacity.Bill
	why := make(reasons, len(writes))
	for i, w := range writes {
		use, err := w.run(tx)
		if err := why.note(i, err); err != nil {
			return err
		}
		bill.Add(doubled(use))
	}
	if err := why.err(); err != nil {
		return err
	}
	out.ConsumedCapacity = bill.Report(in.ReturnConsumedCapacity, capacity.AsWritten)
	out.ItemCollectionMetrics, err = in.measureAll(tx, writes)
	return err
}

// repeat answers a transaction that has committed before, at the cost of reading
// its items.
func (in *TransactWriteItems) repeat(tx *table.Txn, writes []*write, out *manyWritten) error {
	var bill capacity.Bill
	for _, w := range writes {
		item, err := tx.Get(w.t, w.change.Key)
		if err != nil {
			return err
		}
		bill.Add(doubled(readUse(w.tableName, item.Size(), true)))
	}
	out.ConsumedCapacity = bill.Report(in.ReturnConsumedCapacity, capacity.AsRead)
	return nil
}
