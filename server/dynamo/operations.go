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

// operations has, by an operation's name, what makes its empty input.
var operations = map[string]func() request{
	"CreateTable":               empty[admin.CreateTable],
	"DescribeTable":             empty[admin.DescribeTable],
	"UpdateTable":               empty[admin.UpdateTable],
	"DeleteTable":               empty[admin.DeleteTable],
	"ListTables":                empty[admin.ListTables],
	"UpdateTimeToLive":          empty[admin.UpdateTimeToLive],
	"DescribeTimeToLive":        empty[admin.DescribeTimeToLive],
	"TagResource":               empty[admin.TagResource],
	"UntagResource":             empty[admin.UntagResource],
	"ListTagsOfResource":        empty[admin.ListTagsOfResource],
	"DescribeContinuousBackups": empty[admin.DescribeContinuousBackups],
	"UpdateContinuousBackups":   empty[admin.UpdateContinuousBackups],
	"GetResourcePolicy":         empty[admin.GetResourcePolicy],
	"PutResourcePolicy":         empty[admin.PutResourcePolicy],
	"DeleteResourcePolicy":      empty[admin.DeleteResourcePolicy],
	"PutItem":                   empty[items.PutItem],
	"GetItem":                   empty[items.GetItem],
	"UpdateItem":                empty[items.UpdateItem],
	"DeleteItem":                empty[items.DeleteItem],
	"Query":                     empty[items.Query],
	"Scan":                      empty[items.Scan],
	"BatchGetItem":              empty[items.BatchGetItem],
	"BatchWriteItem":            empty[items.BatchWriteItem],
	"TransactGetItems":          empty[items.TransactGetItems],
	"TransactWriteItems":        empty[items.TransactWriteItems],
}

// empty returns a new Input, whose pointer is a request.
func empty[Input any, Pointer interface {
	*Input
	request
}]() request {
	return Pointer(new(Input))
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
	switch {
	case target == "":
		return nil, fault.New(fault.UnknownOperation, "This is dsql-local's DynamoDB endpoint, which takes POST requests with an X-Amz-Target header")
	case strings.HasPrefix(target, "DynamoDBStreams_"):
		return nil, fault.New(fault.UnknownOperation, "dsql-local does not implement DynamoDB Streams: a table keeps the setting, but records no changes")
	case slices.Contains(partiQL, operation):
		return nil, fault.New(fault.UnknownOperation, "dsql-local does not implement the operation %s, or any other of PartiQL", operation)
	case operations[operation] == nil || !ours:
		return nil, fault.New(fault.UnknownOperation, "dsql-local does not implement the operation %.200s", operation)
	}
	in := operations[operation]()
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
