package dynamo

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/admin"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/items"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// request is an operation's input. Its fields are all the parameters that
// dsql-local implements, so any other is refused and none is ignored.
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

// run runs the operation that an X-Amz-Target header names.
func (s *Server) run(target string, body []byte) (reply any, err error) {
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
	case in == nil || !ours:
		return nil, fault.New(fault.UnknownOperation, "dsql-local does not implement the operation %.200s", operation)
	}
	if err := decode(body, in); err != nil {
		return nil, err
	}
	s.gate.RLock()
	defer s.gate.RUnlock()
	if s.closed {
		return nil, fault.New(fault.Internal, "dsql-local is stopping")
	}
	return in.Run(s.db)
}

func decode(body []byte, in request) error {
	err := json.Unmarshal(body, in, json.RejectUnknownMembers(true))
	if err == nil || fault.Of(err) != nil {
		return err
	}
	switch e, ok := errors.AsType[*json.SemanticError](err); {
	case ok && errors.Is(err, json.ErrUnknownName):
		return fault.Missing(fmt.Sprintf("the parameter %.200s", e.JSONPointer.LastToken()))
	case ok && e.JSONKind != 0:
		return fault.New(fault.Serialization, "Unexpected %s at '%.200s'", e.JSONKind, e.JSONPointer)
	case ok && e.Err != nil:
		err = e.Err
	}
	return fault.New(fault.Serialization, "The request is not valid JSON: %.300s", strings.TrimPrefix(err.Error(), "jsontext: "))
}
