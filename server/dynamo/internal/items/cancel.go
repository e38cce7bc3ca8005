package items

import (
	"maps"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// reasonCodes has the exceptions that cancel a transaction, instead of refusing it.
var reasonCodes = map[fault.Kind]string{
	fault.Validation:      "ValidationError",
	fault.ConditionFailed: "ConditionalCheckFailed",
	fault.CollectionFull:  "ItemCollectionSizeLimitExceeded",
	fault.Throttled:       "ProvisionedThroughputExceeded",
}

// reasons has, for each action of a transaction, why it cancels that, or nil.
type reasons []*fault.Error

// note keeps an action's error if it is a reason to cancel, and else returns it.
func (rs reasons) note(i int, err error) error {
	if e := fault.Of(err); e != nil && !e.Upfront && reasonCodes[e.Kind] != "" {
		rs[i] = e
		return nil
	}
	return err
}

// err returns the TransactionCanceledException, or nil if there is no reason.
func (rs reasons) err() error {
	if !slices.ContainsFunc(rs, func(e *fault.Error) bool { return e != nil }) {
		return nil
	}
	codes, members := make([]string, len(rs)), make([]map[string]any, len(rs))
	for i, e := range rs {
		codes[i], members[i] = "None", map[string]any{}
		if e != nil {
			codes[i], members[i]["Message"] = reasonCodes[e.Kind], e.Message
			maps.Copy(members[i], e.Members)
		}
		members[i]["Code"] = codes[i]
	}
	return fault.New(fault.TransactionCanceled, "Transaction cancelled, please refer cancellation reasons for specific reasons [%s]",
		strings.Join(codes, ", ")).With("CancellationReasons", members)
}
