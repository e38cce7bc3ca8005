package items

import (
	"cmp"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// conditional is the members that all writes have, alone or in a transaction.
type conditional struct {
	TableName                           *string
	ConditionExpression                 *string
	ExpressionAttributeNames            map[string]string
	ExpressionAttributeValues           expr.Values
	ReturnValuesOnConditionCheckFailure string
}

type putAction struct {
	conditional
	Item *attr.Item
}

type keyAction struct {
	conditional
	Key *attr.Item
}

type updateAction struct {
	keyAction
	UpdateExpression *string
}

// action is a write as a request words it.
type action struct {
	*conditional
	verb   verb
	item   *attr.Item
	update *string
}

func (a *putAction) action() action { return action{&a.conditional, put, a.Item, nil} }

func (a *keyAction) action(v verb) action { return action{&a.conditional, v, a.Key, nil} }

func (a *updateAction) action() action {
	return action{&a.conditional, update, a.Key, a.UpdateExpression}
}

func (a action) check(r *check.Request, path string) {
	r.Table(path+"tableName", a.TableName)
	if a.verb == put {
		r.Present(path+"item", a.item != nil)
	} else {
		r.Present(path+"key", a.item != nil)
	}
	r.Enum(path+"returnValuesOnConditionCheckFailure", a.ReturnValuesOnConditionCheckFailure, "ALL_OLD", "NONE")
}

// parse returns the write of an action that has passed its check.
func (a action) parse(legacy legacyWrite) (*write, error) {
	w := &write{verb: a.verb, tableName: *a.TableName, item: *a.item, showOld: a.ReturnValuesOnConditionCheckFailure == "ALL_OLD"}
	scope := expr.NewScope(a.ExpressionAttributeNames, a.ExpressionAttributeValues)
	if a.verb == update {
		w.update = scope.Update(a.update)
	}
	w.condition = scope.Condition(a.ConditionExpression)
	legacy.translate(scope, w)
	return w, scope.Close()
}

// alone is the members of a write that is a request by itself.
type alone struct {
	ReturnValues string
	writeReports
	legacyWrite
}

// PutItem is the request of that name.
type PutItem struct {
	putAction
	alone
}

// Run adds or replaces an item.
func (in *PutItem) Run(db *table.DB) (any, error) { return in.run(db, in.action()) }

// UpdateItem is the request of that name.
type UpdateItem struct {
	updateAction
	alone
	AttributeUpdates map[string]expr.AttributeUpdate
}

// Run changes an item, or adds it.
func (in *UpdateItem) Run(db *table.DB) (any, error) {
	in.updates = in.AttributeUpdates
	return in.run(db, in.action())
}

// DeleteItem is the request of that name.
type DeleteItem struct {
	keyAction
	alone
}

// Run removes an item, if there is one.
func (in *DeleteItem) Run(db *table.DB) (any, error) { return in.run(db, in.action(remove)) }

type written struct {
	Attributes            attr.Item          `json:",omitzero"`
	ConsumedCapacity      *capacity.Consumed `json:",omitzero"`
	ItemCollectionMetrics *metrics           `json:",omitzero"`
}

func (in alone) run(db *table.DB, a action) (*written, error) {
	var r check.Request
	a.check(&r, "")
	in.checkReports(&r)
	r.Enum("returnValues", in.ReturnValues, "ALL_NEW", "UPDATED_OLD", "ALL_OLD", "NONE", "UPDATED_NEW")
	checkConditionalOperator(&r, in.ConditionalOperator)
	if err := cmp.Or(r.Err(), in.checkUnmixed(a)); err != nil {
		return nil, err
	}
	if a.verb != update && in.ReturnValues != "" && in.ReturnValues != "NONE" && in.ReturnValues != "ALL_OLD" {
		return nil, fault.Invalid("ReturnValues can only be ALL_OLD or NONE")
	}
	if a.verb == put && a.ExpressionAttributeValues != nil && a.ConditionExpression == nil {
		return nil, fault.Invalid("1 validation error detected: ExpressionAttributeValues can only be specified when using expressions")
	}
	w, err := a.parse(in.legacyWrite)
	if err != nil {
		return nil, err
	}
	out := new(written)
	return out, db.Write(func(tx *table.Txn) error {
		if err := w.bind(tx); err != nil {
			return err
		}
		use, err := w.run(tx)
		if err != nil {
			return err
		}
		out.Attributes, out.ConsumedCapacity = in.returned(w), use.Report(in.ReturnConsumedCapacity, capacity.Plain)
		out.ItemCollectionMetrics, err = in.measure(tx, w)
		return err
	})
}

func (in alone) returned(w *write) attr.Item {
	switch in.ReturnValues {
	case "ALL_OLD":
		return w.change.Old
	case "ALL_NEW":
		return w.change.New
	case "UPDATED_OLD":
		return w.update.Changed.Apply(w.change.Old)
	case "UPDATED_NEW":
		return w.update.Changed.Apply(w.change.New)
	}
	return ""
}
