package admin

import (
	"cmp"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

const (
	// maxUnits bounds every number of capacity units.
	maxUnits = 1_000_000_000_000
	// noMaximum removes a limit of OnDemandThroughput.
	noMaximum = -1
)

// onDemandWarmth is the WarmThroughput of a new table that is billed on demand.
var onDemandWarmth = table.Throughput{Read: 12000, Write: 4000}

// scalingSpec is the members on capacity that a table and a global index may have
// besides ProvisionedThroughput. They are kept and read back, and limit nothing.
type scalingSpec struct {
	OnDemandThroughput struct{ MaxReadRequestUnits, MaxWriteRequestUnits *int64 }
	WarmThroughput     struct{ ReadUnitsPerSecond, WriteUnitsPerSecond *int64 }
}

func (s scalingSpec) hasScaling() bool { return s != scalingSpec{} }

func (s scalingSpec) checkScaling(r *check.Request, path string) {
	checkMaximum := func(name string, units *int64) {
		if units != nil && *units != noMaximum {
			r.Range(path+"onDemandThroughput."+name, units, 1, maxUnits)
		}
	}
	checkMaximum("maxReadRequestUnits", s.OnDemandThroughput.MaxReadRequestUnits)
	checkMaximum("maxWriteRequestUnits", s.OnDemandThroughput.MaxWriteRequestUnits)
	r.Range(path+"warmThroughput.readUnitsPerSecond", s.WarmThroughput.ReadUnitsPerSecond, 1, maxUnits)
	r.Range(path+"warmThroughput.writeUnitsPerSecond", s.WarmThroughput.WriteUnitsPerSecond, 1, maxUnits)
}

// scale sets those of the units that are given, for a table or one of its indexes.
func (s scalingSpec) scale(to *table.Scaling, t *table.Table) error {
	set := func(units, given *int64) {
		if given != nil {
			*units = max(*given, 0)
		}
	}
	set(&to.Maximum.Read, s.OnDemandThroughput.MaxReadRequestUnits)
	set(&to.Maximum.Write, s.OnDemandThroughput.MaxWriteRequestUnits)
	set(&to.Warm.Read, s.WarmThroughput.ReadUnitsPerSecond)
	set(&to.Warm.Write, s.WarmThroughput.WriteUnitsPerSecond)
	if !t.OnDemand() && to.Maximum != (table.Throughput{}) {
		return fault.Parameter("OnDemandThroughput cannot be specified when table BillingMode is PROVISIONED")
	}
	return nil
}

// capacityDescription is what the descriptions of a table and a global index share.
type capacityDescription struct {
	ProvisionedThroughput *throughputDescription `json:",omitzero"`
	OnDemandThroughput    maximumDescription     `json:",omitzero"`
	WarmThroughput        warmDescription        `json:",omitzero"`
}

type throughputDescription struct {
	ReadCapacityUnits, WriteCapacityUnits, NumberOfDecreasesToday int64

	LastIncreaseDateTime float64 `json:",omitzero"`
	LastDecreaseDateTime float64 `json:",omitzero"`
}

type maximumDescription struct {
	MaxReadRequestUnits  int64 `json:",omitzero"`
	MaxWriteRequestUnits int64 `json:",omitzero"`
}

type warmDescription struct {
	ReadUnitsPerSecond, WriteUnitsPerSecond int64
	Status                                  string
}

func describeCapacity(p table.Throughput, s table.Scaling, now time.Time) capacityDescription {
	usual := cmp.Or(p, onDemandWarmth)
	return capacityDescription{
		ProvisionedThroughput: &throughputDescription{
			ReadCapacityUnits: p.Read, WriteCapacityUnits: p.Write, NumberOfDecreasesToday: s.DecreasesToday(now),
			LastIncreaseDateTime: timestamp(s.LastIncrease), LastDecreaseDateTime: timestamp(s.LastDecrease),
		},
		OnDemandThroughput: maximumDescription{s.Maximum.Read, s.Maximum.Write},
		WarmThroughput:     warmDescription{cmp.Or(s.Warm.Read, usual.Read), cmp.Or(s.Warm.Write, usual.Write), active},
	}
}
