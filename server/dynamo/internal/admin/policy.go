package admin

import (
	"cmp"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// A resource policy is kept and read back, and never enforced.

const (
	maxPolicyBytes = 20 << 10
	// noPolicy is the ExpectedRevisionId of a table that has no policy.
	noPolicy = "NO_POLICY"
)

func setPolicy(s *table.Settings, policy string, now time.Time) error {
	switch document := jsontext.Value(policy); {
	case len(policy) > maxPolicyBytes:
		return fault.Parameter("Invalid policy document: Maximum policy size of %d bytes exceeded", maxPolicyBytes)
	case !document.IsValid() || document.Kind() != '{':
		return fault.Parameter("Invalid policy document: This policy contains invalid Json")
	case policy != s.Policy:
		last, _ := strconv.ParseInt(s.PolicyRevision, 10, 64) // 0 if there is none
		s.Policy, s.PolicyRevision = policy, strconv.FormatInt(max(now.UnixMilli(), last+1), 10)
	}
	return nil
}

func policyNotFound(t *table.Table) error {
	return fault.New(fault.PolicyNotFound, "Resource-based policy not found for the provided ResourceArn: %s", t.ARN())
}

func checkRevision(t *table.Table, expected string) error {
	if expected != "" && expected != cmp.Or(t.Settings.PolicyRevision, noPolicy) {
		return policyNotFound(t)
	}
	return nil
}

type policyReply struct {
	Policy     string `json:",omitzero"`
	RevisionID string `json:"RevisionId,omitzero"`
}

// GetResourcePolicy is the request of that name.
type GetResourcePolicy struct{ resource }

// Run returns a table's policy.
func (in *GetResourcePolicy) Run(db *table.DB) (any, error) {
	if err := in.checkARN(); err != nil {
		return nil, err
	}
	t, err := lookUp(db, in.ResourceArn)
	if err != nil {
		return nil, err
	}
	if t.Settings.Policy == "" {
		return nil, policyNotFound(t)
	}
	return policyReply{t.Settings.Policy, t.Settings.PolicyRevision}, nil
}

// PutResourcePolicy is the request of that name.
type PutResourcePolicy struct {
	resource
	Policy             *string
	ExpectedRevisionID string `json:"ExpectedRevisionId"`
}

// Run sets a table's policy.
func (in *PutResourcePolicy) Run(db *table.DB) (any, error) {
	var r check.Request
	r.Present("policy", in.Policy != nil)
	if err := cmp.Or(in.checkARN(), r.Err()); err != nil {
		return nil, err
	}
	out := new(policyReply)
	return out, change(db, in.ResourceArn, func(tx *table.Txn, t *table.Table) error {
		if err := checkRevision(t, in.ExpectedRevisionID); err != nil {
			return err
		}
		err := setPolicy(&t.Settings, *in.Policy, tx.Now())
		out.RevisionID = t.Settings.PolicyRevision
		return err
	})
}

// DeleteResourcePolicy is the request of that name.
type DeleteResourcePolicy struct {
	resource
	ExpectedRevisionID string `json:"ExpectedRevisionId"`
}

// Run removes a table's policy, if it has one.
func (in *DeleteResourcePolicy) Run(db *table.DB) (any, error) {
	if err := in.checkARN(); err != nil {
		return nil, err
	}
	out := new(policyReply)
	return out, change(db, in.ResourceArn, func(_ *table.Txn, t *table.Table) error {
		if err := checkRevision(t, in.ExpectedRevisionID); err != nil {
			return err
		}
		out.RevisionID = t.Settings.PolicyRevision
		t.Settings.Policy, t.Settings.PolicyRevision = "", ""
		return nil
	})
}
