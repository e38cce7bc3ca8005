package dynamo

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/admin"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/items"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// request is an operation's input. As in DynamoDB, a member that has no field is
// ignored, so a parameter that dsql-local lacks needs a field by which to refuse it.
type request interface {
	Run(*table.DB) (reply any, err error)
}

// newRequest returns the empty input of an operation, or nil.
func newRequest(operation string) request {
	switch operation {
	case "CreateTable":
		return new(admin.CreateTable)
	case "DescribeTable":
		return new(admin.DescribeTable)
	case "UpdateTable":
		return new(admin.UpdateTable)
	case "DeleteTable":
		return new(admin.DeleteTable)
	case "ListTables":
		return new(admin.ListTables)
	case "UpdateTimeToLive":
		return new(admin.UpdateTimeToLive)
	case "DescribeTimeToLive":
		return new(admin.DescribeTimeToLive)
	case "TagResource":
		return new(admin.TagResource)
	case "UntagResource":
		return new(admin.UntagResource)
	case "ListTagsOfResource":
		return new(admin.ListTagsOfResource)
	case "DescribeContinuousBackups":
		return new(admin.DescribeContinuousBackups)
	case "UpdateContinuousBackups":
		return new(admin.UpdateContinuousBackups)
	case "GetResourcePolicy":
		return new(admin.GetResourcePolicy)
	case "PutResourcePolicy":
		return new(admin.PutResourcePolicy)
	case "DeleteResourcePolicy":
		return new(admin.DeleteResourcePolicy)
	case "PutItem":
		return new(items.PutItem)
	case "GetItem":
		return new(items.GetItem)
	case "UpdateItem":
		return new(items.UpdateItem)
	case "DeleteItem":
		return new(items.DeleteItem)
	case "Query":
		return new(items.Query)
	case "Scan":
		return new(items.Scan)
	case "BatchGetItem":
		return new(items.BatchGetItem)
	case "BatchWriteItem":
		return new(items.BatchWriteItem)
	case "TransactGetItems":
		return new(items.TransactGetItems)
	case "TransactWriteItems":
		return new(items.TransactWriteItems)
	}
	return nil
}

var partiQL = []string{"ExecuteStatement", "BatchExecuteStatement", "ExecuteTransaction"}

// run runs the operation that an X-Amz-Target header names.
func (s *Server) run(d *Database, target string, body []byte) (reply any, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	operation, ours := strings.CutPrefix(target, "DynamoDB_20120810.")
	in := newRequest(operation)
	switch {
	case target == "":
		return nil, fault.New(fault.UnknownOperation, "This is dsql-local's DynamoDB endpoint, which takes POST requests with an X-Amz-Target header")
	case strings.HasPrefix(target, "DynamoDBStreams_"):
		return nil, fault.New(fault.UnknownOperation, "dsql-local does not implement DynamoDB Streams: a table keeps the setting, but records no changes")
	case slices.Contains(partiQL, operation):
		return nil, fault.New(fault.UnknownOperation, "dsql-local does not implement the operation %s, or any other of PartiQL", operation)
	case in == nil || !ours:
		return nil, fault.New(fault.UnknownOperation, "dsql-local does not implement the operation %.200s", operation)
	}
	if err := decode(body, in); err != nil {
		return nil, err
	}
	d.gate.RLock()
	defer d.gate.RUnlock()
	if d.closed {
		return nil, fault.New(fault.Internal, "dsql-local is closing the database")
	}
	if err := d.tables.Expire(); err != nil {
		s.log.Warn("cannot delete DynamoDB's expired items", "error", err)
	}
	return in.Run(d.tables)
}

func decode(body []byte, in request) error {
	err := json.Unmarshal(body, in)
	if err == nil || fault.Of(err) != nil {
		return err
	}
	switch e, ok := errors.AsType[*json.SemanticError](err); {
	case ok && e.JSONKind != 0:
		return fault.New(fault.Serialization, "Unexpected %s at '%.200s'", e.JSONKind, e.JSONPointer)
	case ok && e.Err != nil:
		err = e.Err
	}
	return fault.New(fault.Serialization, "The request is not valid JSON: %.300s", strings.TrimPrefix(err.Error(), "jsontext: "))
}
