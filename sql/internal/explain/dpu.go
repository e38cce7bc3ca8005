package explain

import (
	"time"

	"github.com/dsql-local/dsql-local/internal/activity"
)

// The least that a transaction pays for.
const (
	minBytesRead    = 2048
	minBytesWritten = 1024
)

// usage is what a statement is billed for.
type usage struct {
	compute time.Duration
	activity.Usage
}

// charge is one line of the DPU estimate.
type charge struct {
	name         string
	dpu, minimum float64
}

func (u usage) charges() []charge {
	compute, read, write := u.compute.Seconds(), u.ReadDPU(), u.WriteDPU()
	return []charge{
		{"Compute", compute, 0},
		{"Read", read, minBytesRead * activity.ReadDPUPerByte},
		{"Write", write, minBytesWritten * activity.WriteDPUPerByte},
		{"Total", compute + read + write, 0},
	}
}
