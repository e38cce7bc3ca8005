//go:build !linux

package budget

import "math"

// processLimit is unbounded where the system does not hold a heap to ulimit.
func processLimit() uint64 { return math.MaxUint64 }
