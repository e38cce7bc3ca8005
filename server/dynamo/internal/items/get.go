package items

import (
	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// choice is the members that choose what a read by key returns.
type choice struct {
	ProjectionExpression     *string           `json:",omitzero"`
	ExpressionAttributeNames map[string]string `json:",omitzero"`
}

// reader reads items of one table by their keys.
type reader struct {
	tx         *table.Txn
	t          *table.Table
	projection *expr.Projection
}

func (c choice) reader(tx *table.Txn, name string, legacy legacyChoice) (r reader, err error) {
	var s styles
	s.noteLegacy("AttributesToGet", legacy.AttributesToGet != nil)
	s.noteExpression("ProjectionExpression", c.ProjectionExpression)
	if err := s.checkUnmixed(); err != nil {
		return r, err
	}
	scope := expr.NewScope(c.ExpressionAttributeNames, nil)
	r = reader{tx: tx, projection: legacy.projection(scope, c.ProjectionExpression)}
	if err := scope.Close(); err != nil {
		return r, err
	}
	r.t, err = find(tx, name)
	if err != nil {
		return r, err
	}
	return r, checkScalarKeys(r.t, r.projection.Paths())
}

// read returns the chosen parts of an item, or nil, and the whole item's size.
func (r reader) read(key attr.Item) (*attr.Item, int, error) {
	if err := r.t.Key.Check(key); err != nil {
		return nil, 0, err
	}
	item, err := r.tx.Get(r.t, r.t.Key.Encode(key))
	if item == "" {
		return nil, 0, err
	}
	return new(r.projection.Apply(item)), item.Size(), nil
}

func readUse(name string, size int, consistent bool) capacity.Use {
	return capacity.Use{TableName: name, Table: capacity.Read(capacity.ReadBlocks(size), consistent)}
}

// get is GetItem's part of a transaction.
type get struct {
	TableName *string
	Key       *attr.Item
	choice
}

func (g *get) check(r *check.Request, path string) {
	r.Table(path+"tableName", g.TableName)
	r.Present(path+"key", g.Key != nil)
}

// GetItem is the request of that name.
type GetItem struct {
	get
	legacyChoice
	ConsistentRead bool
	readReports
}

// Run reads an item.
func (in *GetItem) Run(db *table.DB) (any, error) {
	var r check.Request
	in.check(&r, "")
	in.checkReports(&r)
	if err := r.Err(); err != nil {
		return nil, err
	}
	var out struct {
		Item             *attr.Item         `json:",omitzero"`
		ConsumedCapacity *capacity.Consumed `json:",omitzero"`
	}
	return &out, db.Read(func(tx *table.Txn) error {
		from, err := in.reader(tx, *in.TableName, in.legacyChoice)
		if err != nil {
			return err
		}
		var size int
		out.Item, size, err = from.read(*in.Key)
		out.ConsumedCapacity = readUse(*in.TableName, size, in.ConsistentRead).Report(in.ReturnConsumedCapacity, capacity.Plain)
		return err
	})
}
