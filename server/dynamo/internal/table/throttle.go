package table

import (
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// charge is units that a transaction has taken.
type charge struct {
	bucket *capacity.Bucket
	units  float64
}

// throttle takes a write's units from every provisioned index, or from none.
func (tx *Txn) throttle(t *Table, changes []entryChange) error {
	if !tx.db.options.Throttle || t.OnDemand() || tx.expiring {
		return nil
	}
	earlier := len(tx.charges)
	for _, c := range changes {
		x := c.index
		if !x.Global {
			continue
		}
		bank := capacity.Burst
		if x.State != Active {
			bank = time.Second // the build uses whatever the writers leave
		}
		held, _ := tx.db.buckets.LoadOrStore(x.Entries, capacity.NewBucket(x.Created))
		bucket, units := held.(*capacity.Bucket), writeUnits(c.before, c.after)
		if !bucket.Take(units, float64(x.Throughput.Write), bank, tx.Now()) {
			tx.refundFrom(earlier)
			return throttled(t, x)
		}
		tx.charges = append(tx.charges, charge{bucket, units})
	}
	return nil
}

func throttled(t *Table, x *Index) error {
	reason := map[string]string{"reason": "IndexWriteProvisionedThroughputExceeded", "resource": t.IndexARN(x)}
	return fault.New(fault.Throttled, "The level of configured provisioned throughput for one or more global secondary indexes "+
		"of the table was exceeded. Consider increasing your provisioning level for the under-provisioned global secondary "+
		"indexes with the UpdateTable API").With("ThrottlingReasons", []any{reason})
}

// refundFrom undoes all but the first n charges.
func (tx *Txn) refundFrom(n int) {
	for _, c := range tx.charges[n:] {
		c.bucket.Refund(c.units)
	}
	tx.charges = tx.charges[:n]
}
