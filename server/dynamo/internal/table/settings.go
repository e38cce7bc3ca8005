package table

import "time"

// Settings are what tools set on a table and read back. None changes how its
// items are served.
type Settings struct {
	Tags map[string]string `json:"tags,omitempty"`
	// StreamView is the view type of a stream that is enabled. StreamLabel names
	// the latest stream, and stays when that is disabled.
	StreamView  string `json:"streamView,omitzero"`
	StreamLabel string `json:"streamLabel,omitzero"`
	// KMSKey is the ARN of the key of a table that is encrypted with one.
	KMSKey string `json:"kmsKey,omitzero"`
	Class  string `json:"class,omitzero"`
	// Policy is the resource policy, and PolicyRevision its revision's id.
	Policy         string `json:"policy,omitzero"`
	PolicyRevision string `json:"policyRevision,omitzero"`
	// RecoveryDays is the period of point-in-time recovery, and 0 if that is off.
	RecoveryDays int64 `json:"recoveryDays,omitzero"`
}

// Scaling is what a table or a global index says of its capacity, besides its
// provisioned throughput. Units of zero have not been set.
type Scaling struct {
	// Maximum is the OnDemandThroughput, and Warm the WarmThroughput.
	Maximum Throughput `json:"maximum,omitzero"`
	Warm    Throughput `json:"warm,omitzero"`

	LastIncrease time.Time `json:"lastIncrease,omitzero"`
	LastDecrease time.Time `json:"lastDecrease,omitzero"`
	// Decreases counts those on the day of the last one.
	Decreases int64 `json:"decreases,omitzero"`
}

// NoteChange records a change of the provisioned throughput.
func (s *Scaling) NoteChange(from, to Throughput, now time.Time) {
	if from == (Throughput{}) || to == (Throughput{}) {
		return // it is a change of the billing mode
	}
	if to.Read > from.Read || to.Write > from.Write {
		s.LastIncrease = now
	}
	if to.Read < from.Read || to.Write < from.Write {
		s.Decreases, s.LastDecrease = s.DecreasesToday(now)+1, now
	}
}

// DecreasesToday returns the number of decreases since midnight, in UTC.
func (s *Scaling) DecreasesToday(now time.Time) int64 {
	if s.LastDecrease.Before(now.Truncate(24 * time.Hour)) {
		return 0
	}
	return s.Decreases
}
