package admin

import (
	"cmp"
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

type streamSpec struct {
	StreamEnabled  bool
	StreamViewType string
}

// settingsSpec is the members of CreateTable and UpdateTable that are only kept
// and read back.
type settingsSpec struct {
	StreamSpecification *streamSpec
	SSESpecification    *struct {
		Enabled        bool
		SSEType        string
		KMSMasterKeyID string `json:"KMSMasterKeyId"`
	}
	TableClass string
	scalingSpec
}

func (s settingsSpec) hasSettings() bool { return s != settingsSpec{} }

func (s settingsSpec) checkSettings(r *check.Request) {
	if s.StreamSpecification != nil {
		r.Enum("streamSpecification.streamViewType", s.StreamSpecification.StreamViewType, "NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES", "KEYS_ONLY")
	}
	if s.SSESpecification != nil {
		r.Enum("sSESpecification.sSEType", s.SSESpecification.SSEType, "AES256", "KMS")
		r.Text("sSESpecification.kMSMasterKeyId", &s.SSESpecification.KMSMasterKeyID, 0, 2048)
	}
	r.Enum("tableClass", s.TableClass, "STANDARD", "STANDARD_INFREQUENT_ACCESS")
	s.checkScaling(r, "")
}

// configure changes those of a table's settings that are given.
func (s settingsSpec) configure(t *table.Table, now time.Time) error {
	to := &t.Settings
	switch stream := s.StreamSpecification; {
	case stream == nil:
	case !stream.StreamEnabled:
		to.StreamView = ""
	case stream.StreamViewType == "":
		return fault.Parameter("StreamViewType must be specified when StreamEnabled is true")
	case to.StreamView != "":
		return fault.Invalid("Table already has an enabled stream: TableName: %s", t.Name)
	default:
		to.StreamView, to.StreamLabel = stream.StreamViewType, now.UTC().Format("2006-01-02T15:04:05.000")
	}
	switch sse := s.SSESpecification; {
	case sse == nil:
	case sse.Enabled:
		to.KMSKey = keyARN(cmp.Or(sse.KMSMasterKeyID, "alias/aws/dynamodb"))
	default:
		to.KMSKey = ""
	}
	to.Class = cmp.Or(s.TableClass, to.Class)
	return s.scale(&t.Scaling, t)
}

// keyARN returns the ARN of a KMS key that is given by its id, alias or ARN.
func keyARN(key string) string {
	const prefix = "arn:aws:kms:" + table.RegionAndAccount + ":"
	switch {
	case strings.HasPrefix(key, "arn:"):
		return key
	case strings.HasPrefix(key, "alias/"):
		return prefix + key
	}
	return prefix + "key/" + key
}

type settingsDescription struct {
	StreamSpecification streamSpec                  `json:",omitzero"`
	LatestStreamLabel   string                      `json:",omitzero"`
	LatestStreamArn     string                      `json:",omitzero"`
	SSEDescription      sseDescription              `json:",omitzero"`
	TableClassSummary   struct{ TableClass string } `json:",omitzero"`
}

type sseDescription struct{ Status, SSEType, KMSMasterKeyArn string }

func describeSettings(t *table.Table) (d settingsDescription) {
	s := t.Settings
	d.StreamSpecification = streamSpec{StreamEnabled: s.StreamView != "", StreamViewType: s.StreamView}
	if s.StreamLabel != "" {
		d.LatestStreamLabel, d.LatestStreamArn = s.StreamLabel, t.ARN()+"/stream/"+s.StreamLabel
	}
	if s.KMSKey != "" {
		d.SSEDescription = sseDescription{Status: enabledStatus(true), SSEType: "KMS", KMSMasterKeyArn: s.KMSKey}
	}
	d.TableClassSummary.TableClass = s.Class
	return d
}

// unsupported is the members of CreateTable and UpdateTable that dsql-local lacks.
type unsupported struct {
	ReplicaUpdates, GlobalTableWitnessUpdates check.List[struct{}]

	MultiRegionConsistency, GlobalTableSourceArn, GlobalTableSettingsReplicationMode string
	DisassociationProtectionEnabled                                                  bool

	VectorIndexes, VectorIndexUpdates check.List[struct{}]
}

func (u unsupported) refuse() error {
	switch {
	case len(u.ReplicaUpdates)+len(u.GlobalTableWitnessUpdates) > 0, u.DisassociationProtectionEnabled,
		cmp.Or(u.MultiRegionConsistency, u.GlobalTableSourceArn, u.GlobalTableSettingsReplicationMode) != "":
		return fault.Missing("global tables")
	case len(u.VectorIndexes)+len(u.VectorIndexUpdates) > 0:
		return fault.Missing("vector indexes")
	}
	return nil
}
