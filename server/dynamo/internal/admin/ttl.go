package admin

import (
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

type ttlSpec struct {
	Enabled       *bool
	AttributeName *string
}

// UpdateTimeToLive is the request of that name.
type UpdateTimeToLive struct {
	TableName               *string
	TimeToLiveSpecification *ttlSpec
}

// Run turns the expiry of a table's items on or off, at once.
func (in *UpdateTimeToLive) Run(db *table.DB) (any, error) {
	var r check.Request
	r.Table("tableName", in.TableName)
	spec := in.TimeToLiveSpecification
	if r.Present("timeToLiveSpecification", spec != nil) {
		r.Present("timeToLiveSpecification.enabled", spec.Enabled != nil)
		r.Present("timeToLiveSpecification.attributeName", spec.AttributeName != nil)
		r.Text("timeToLiveSpecification.attributeName", spec.AttributeName, 1, 255)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	out := struct{ TimeToLiveSpecification *ttlSpec }{spec}
	return out, change(db, in.TableName, func(tx *table.Txn, t *table.Table) error {
		switch {
		case t.TTLAttribute != "" && t.TTLAttribute != *spec.AttributeName:
			return fault.Invalid("TimeToLive is active on a different AttributeName: current AttributeName is %s", t.TTLAttribute)
		case *spec.Enabled && t.TTLAttribute != "":
			return fault.Invalid("TimeToLive is already enabled")
		case *spec.Enabled:
			tx.SetTTL(t, *spec.AttributeName)
		case t.TTLAttribute == "":
			return fault.Invalid("TimeToLive is already disabled")
		default:
			tx.SetTTL(t, "")
		}
		return nil
	})
}

// DescribeTimeToLive is the request of that name.
type DescribeTimeToLive struct{ TableName *string }

// Run says by which attribute a table's items expire, if any.
func (in *DescribeTimeToLive) Run(db *table.DB) (any, error) {
	t, err := lookUp(db, in.TableName)
	if err != nil {
		return nil, err
	}
	type ttlDescription struct {
		TimeToLiveStatus string
		AttributeName    string `json:",omitzero"`
	}
	return struct{ TimeToLiveDescription ttlDescription }{ttlDescription{enabledStatus(t.TTLAttribute != ""), t.TTLAttribute}}, nil
}
