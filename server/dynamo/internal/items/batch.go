package items

import (
	"maps"
	"slices"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// DynamoDB's limits on batches.
const (
	maxBatchWrites = 25
	maxBatchKeys   = 100
	maxBatchBytes  = 16 << 20
)

func duplicateKeys() error { return fault.Invalid("Provided list of item keys contains duplicates") }

// checkBatch checks a batch's tables, each of which has the requests that count
// gives, and returns their names in order.
func checkBatch[T any](r *check.Request, operation string, tables map[string]T, member string, most int, count func(T) int) ([]string, error) {
	if tables != nil && len(tables) == 0 {
		return nil, fault.Invalid("The requestItems parameter is required for %s", operation)
	}
	if r.Present("requestItems", tables != nil) && !r.Length("RequestItems", check.Unshown{}, len(tables), 1, most) {
		return nil, r.Err()
	}
	names, total := slices.Sorted(maps.Keys(tables)), 0
	for _, name := range names {
		r.Table("requestItems", &name)
		r.Length("RequestItems."+name+member, check.Unshown{}, count(tables[name]), 1, most)
		total += count(tables[name])
	}
	if r.Err() == nil && total > most {
		return nil, fault.Invalid("Too many items requested for the %s call", operation)
	}
	return names, r.Err()
}

type batchKeys struct {
	Keys           check.List[attr.Item]
	ConsistentRead bool `json:",omitzero"`
	choice
	legacyChoice
}

// BatchGetItem is the request of that name.
type BatchGetItem struct {
	RequestItems map[string]batchKeys
	readReports
}

type batchRead struct {
	Responses        map[string][]attr.Item
	UnprocessedKeys  map[string]batchKeys
	ConsumedCapacity []*capacity.Consumed `json:",omitzero"`

	bill  capacity.Bill
	bytes int
}

// Run reads items until the reply is full, and hands back the other keys.
func (in *BatchGetItem) Run(db *table.DB) (any, error) {
	var r check.Request
	in.checkReports(&r)
	names, err := checkBatch(&r, "BatchGetItem", in.RequestItems, ".member.Keys", maxBatchKeys, func(b batchKeys) int { return len(b.Keys) })
	if err != nil {
		return nil, err
	}
	keys := seen{}
	for _, name := range names {
		for _, key := range in.RequestItems[name].Keys {
			if keys.again(check.TableName(name), string(key)) {
				return nil, duplicateKeys()
			}
		}
	}
	out := &batchRead{Responses: map[string][]attr.Item{}, UnprocessedKeys: map[string]batchKeys{}}
	return out, db.Read(func(tx *table.Txn) error {
		for _, name := range names {
			if err := out.read(tx, name, in.RequestItems[name]); err != nil {
				return err
			}
		}
		out.ConsumedCapacity = out.bill.Report(in.ReturnConsumedCapacity, capacity.Plain)
		return nil
	})
}

func (out *batchRead) read(tx *table.Txn, name string, b batchKeys) error {
	from, err := b.reader(tx, name, b.legacyChoice)
	if err != nil {
		return err
	}
	var items, rest []attr.Item
	for _, key := range b.Keys {
		item, size, err := from.read(key)
		out.bytes += size
		switch {
		case err != nil:
			return err
		case out.bytes > maxBatchBytes:
			rest = append(rest, key)
			continue
		case item != nil:
			items = append(items, *item)
		}
		out.bill.Add(readUse(name, size, b.ConsistentRead))
	}
	// DynamoDB promises no order, so code that counts on the keys' should fail here.
	slices.Reverse(items)
	out.Responses[name], b.Keys = items, rest
	if rest != nil {
		out.UnprocessedKeys[name] = b
	}
	return nil
}

type batchWrite struct {
	PutRequest    *struct{ Item attr.Item } `json:",omitzero"`
	DeleteRequest *struct{ Key attr.Item }  `json:",omitzero"`
}

// BatchWriteItem is the request of that name.
type BatchWriteItem struct {
	RequestItems map[string]check.List[batchWrite]
	writeReports
}

type batchWritten struct {
	UnprocessedItems map[string][]batchWrite
	manyWritten
}

// Run makes the writes, and hands back those that are throttled. If it fails, it
// has made none.
func (in *BatchWriteItem) Run(db *table.DB) (any, error) {
	var r check.Request
	in.checkReports(&r)
	names, err := checkBatch(&r, "BatchWriteItem", in.RequestItems, ".member", maxBatchWrites, func(b check.List[batchWrite]) int { return len(b) })
	if err != nil {
		return nil, err
	}
	var requests []batchWrite
	var writes []*write
	for _, name := range names {
		for _, request := range in.RequestItems[name] {
			w := &write{tableName: name, batched: true}
			switch {
			case (request.PutRequest == nil) == (request.DeleteRequest == nil):
				return nil, fault.Invalid("Supplied WriteRequest must contain exactly one of PutRequest and DeleteRequest")
			case request.PutRequest != nil:
				w.verb, w.item = put, request.PutRequest.Item
			default:
				w.verb, w.item = remove, request.DeleteRequest.Key
			}
			requests, writes = append(requests, request), append(writes, w)
		}
	}
	out := new(batchWritten)
	return out, db.Write(func(tx *table.Txn) error {
		keys := seen{}
		for _, w := range writes {
			if err := w.bind(tx); err != nil {
				return err
			}
			if keys.again(w.t.Name, w.change.Key) {
				return duplicateKeys()
			}
		}
		return in.run(tx, requests, writes, out)
	})
}

func (in *BatchWriteItem) run(tx *table.Txn, requests []batchWrite, writes []*write, out *batchWritten) (err error) {
	var bill capacity.Bill
	var made []*write
	out.UnprocessedItems = map[string][]batchWrite{}
	for i, w := range writes {
		switch use, err := w.run(tx); {
		case err == nil:
			bill.Add(use)
			made = append(made, w)
		case !fault.Is(err, fault.Throttled), made == nil && i == len(writes)-1:
			return err
		default:
			out.UnprocessedItems[w.tableName] = append(out.UnprocessedItems[w.tableName], requests[i])
		}
	}
	out.ConsumedCapacity = bill.Report(in.ReturnConsumedCapacity, capacity.Plain)
	out.ItemCollectionMetrics, err = in.measureAll(tx, made)
	return err
}
