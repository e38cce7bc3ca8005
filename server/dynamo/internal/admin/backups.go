package admin

import (
	"cmp"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// Point-in-time recovery is a setting that is kept and read back. Nothing can be restored.

const maxRecoveryDays = 35

type backupsReply struct {
	ContinuousBackupsDescription struct {
		ContinuousBackupsStatus        string
		PointInTimeRecoveryDescription struct {
			PointInTimeRecoveryStatus string
			RecoveryPeriodInDays      int64 `json:",omitzero"`
		}
	}
}

func describeBackups(recoveryDays int64) (out backupsReply) {
	d := &out.ContinuousBackupsDescription
	d.ContinuousBackupsStatus = enabledStatus(true)
	d.PointInTimeRecoveryDescription.PointInTimeRecoveryStatus = enabledStatus(recoveryDays > 0)
	d.PointInTimeRecoveryDescription.RecoveryPeriodInDays = recoveryDays
	return out
}

// backupsError gives a missing table the exception that operations on backups have for it.
func backupsError(err error, name *string) error {
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.TableNotFound, "Table not found: %s", check.TableName(*name))
	}
	return err
}

// DescribeContinuousBackups is the request of that name.
type DescribeContinuousBackups struct{ TableName *string }

// Run says whether point-in-time recovery is on.
func (in *DescribeContinuousBackups) Run(db *table.DB) (any, error) {
	t, err := lookUp(db, in.TableName)
	if err != nil {
		return nil, backupsError(err, in.TableName)
	}
	return describeBackups(t.Settings.RecoveryDays), nil
}

// UpdateContinuousBackups is the request of that name.
type UpdateContinuousBackups struct {
	TableName                        *string
	PointInTimeRecoverySpecification struct {
		PointInTimeRecoveryEnabled *bool
		RecoveryPeriodInDays       *int64
	}
}

// Run turns point-in-time recovery on or off.
func (in *UpdateContinuousBackups) Run(db *table.DB) (any, error) {
	var r check.Request
	spec := in.PointInTimeRecoverySpecification
	r.Present("pointInTimeRecoverySpecification.pointInTimeRecoveryEnabled", spec.PointInTimeRecoveryEnabled != nil)
	r.Range("pointInTimeRecoverySpecification.recoveryPeriodInDays", spec.RecoveryPeriodInDays, 1, maxRecoveryDays)
	if err := r.Err(); err != nil {
		return nil, err
	}
	var days int64
	if *spec.PointInTimeRecoveryEnabled {
		days = *cmp.Or(spec.RecoveryPeriodInDays, new(int64(maxRecoveryDays)))
	}
	err := change(db, in.TableName, func(_ *table.Txn, t *table.Table) error {
		t.Settings.RecoveryDays = days
		return nil
	})
	return describeBackups(days), backupsError(err, in.TableName)
}
