package admin

import (
	"cmp"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

func find(tx *table.Txn, name *string) (*table.Table, error) {
	var r check.Request
	r.Table("tableName", name)
	if r.Err() != nil {
		return nil, r.Err()
	}
	t, err := tx.Table(check.TableName(*name))
	if t == nil && err == nil {
		err = fault.New(fault.NotFound, "Requested resource not found: Table: %s not found", check.TableName(*name))
	}
	return t, err
}

// lookUp returns a table as it was last committed.
func lookUp(db *table.DB, name *string) (t *table.Table, err error) {
	err = db.Read(func(tx *table.Txn) error {
		t, err = find(tx, name)
		return err
	})
	return t, err
}

// change lets edit change a copy of a table's descriptor, and stores that.
func change(db *table.DB, name *string, edit func(*table.Txn, *table.Table) error) error {
	return db.Write(func(tx *table.Txn) error {
		t, err := find(tx, name)
		if err != nil {
			return err
		}
		t = t.Clone()
		if err := edit(tx, t); err != nil {
			return err
		}
		return tx.Save(t)
	})
}

func inUse(format string, args ...any) error {
	return fault.New(fault.InUse, "Attempt to change a resource which is still in use: "+format, args...)
}

// DescribeTable is the request of that name.
type DescribeTable struct{ TableName *string }

// Run describes a table, with exact counts and sizes.
func (in *DescribeTable) Run(db *table.DB) (any, error) {
	var out struct{ Table *description }
	return &out, db.Read(func(tx *table.Txn) error {
		t, err := find(tx, in.TableName)
		if err == nil {
			out.Table, err = describe(tx, t)
		}
		return err
	})
}

// DeleteTable is the request of that name.
type DeleteTable struct{ TableName *string }

// Run deletes a table. The reply says DELETING, as DynamoDB's does, but the table
// is gone at once.
func (in *DeleteTable) Run(db *table.DB) (any, error) {
	var d *description
	err := db.Write(func(tx *table.Txn) error {
		t, err := find(tx, in.TableName)
		switch {
		case err != nil:
			return err
		case t.Protected:
			return fault.Invalid("Resource cannot be deleted as it is currently protected against deletion. Disable deletion protection first.")
		case t.Find(func(x *table.Index) bool { return x.State != table.Active || x.Updating }) != nil:
			return inUse("Cannot delete table while indexes are being created, updated, or deleted.")
		}
		d, err = describe(tx, t)
		tx.Drop(t)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.inStatus(deleting), nil
}

// ListTables is the request of that name.
type ListTables struct {
	ExclusiveStartTableName *string
	Limit                   *int64
}

// Run returns a page of the tables' names.
func (in *ListTables) Run(db *table.DB) (any, error) {
	const longestPage = 100
	var r check.Request
	r.Name("exclusiveStartTableName", in.ExclusiveStartTableName)
	r.Range("limit", in.Limit, 1, longestPage)
	if r.Err() != nil {
		return nil, r.Err()
	}
	var out struct {
		TableNames             []string
		LastEvaluatedTableName string `json:",omitzero"`
	}
	limit := int(*cmp.Or(in.Limit, new(int64(longestPage))))
	return &out, db.Read(func(tx *table.Txn) (err error) {
		out.TableNames, err = tx.Names(*cmp.Or(in.ExclusiveStartTableName, new("")), limit+1)
		if len(out.TableNames) > limit {
			out.TableNames, out.LastEvaluatedTableName = out.TableNames[:limit], out.TableNames[limit-1]
		}
		return err
	})
}
