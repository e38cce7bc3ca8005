package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Code names a kind of finding.
type Code string

// The findings that several commands have.
const (
	Refused         Code = "refused"
	TransactionRule Code = "transaction-rule"
	Quota           Code = "quota"
	Failed          Code = "failed"
	NotImplemented  Code = "not-implemented"
	UnboundedWrite  Code = "unbounded-write"
	FullScan        Code = "full-scan"
	UnfinishedIndex Code = "unfinished-index"
)

// Check fails unless the code is one of those that a command has.
func (c Code) Check(all []Code) error {
	if slices.Contains(all, c) {
		return nil
	}
	return fmt.Errorf("there is no finding %q; the codes are %s", c, strings.Trim(fmt.Sprint(all), "[]"))
}

// CheckAllowed checks each value of --allow.
func CheckAllowed(allowed, all []Code) error {
	for _, c := range allowed {
		if err := c.Check(all); err != nil {
			return fmt.Errorf("--allow: %w", err)
		}
	}
	return nil
}

// CodeOf sorts an error by the rule that raised it.
func CodeOf(sqlState, routine string) Code {
	if routine == pgerr.NotImplementedRoutine || sqlState == pgerrcode.InternalError && routine == "" {
		return NotImplemented // a gap or a fault of ours, and none of the user's
	}
	switch rules.ByID(routine) {
	case nil:
		return Failed
	case rules.MultipleDDL, rules.DDLWithDML, rules.AnalyzeInBlock, rules.WaitInBlock, rules.AlterSystemInBlock:
		return TransactionRule
	case rules.RowLimit, rules.TransactionSize, rules.TransactionAge, rules.RowSize, rules.ValueSize, rules.KeySize,
		rules.QueryMemory, rules.MessageSize:
		return Quota
	case rules.IndexNotValid:
		return UnfinishedIndex
	}
	return Refused
}
