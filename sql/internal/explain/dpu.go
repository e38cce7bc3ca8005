package explain

import (
	"time"

	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// The published rates of DSQL, and the least that a transaction pays for.
const (
	readDPUPerByte  = 0.00000183105
	writeDPUPerByte = 0.00004883
	minBytesRead    = 2048
	minBytesWritten = 1024
	// minBytesTouched is what any visit to storage counts as.
	minBytesTouched = 128
)

// usage is what a statement is billed for.
type usage struct {
	compute       time.Duration
	read, written int64
}

// charge is one line of the DPU estimate.
type charge struct {
	name         string
	dpu, minimum float64
}

func (u usage) charges() []charge {
	compute, read, write := u.compute.Seconds(), float64(u.read)*readDPUPerByte, float64(u.written)*writeDPUPerByte
	return []charge{
		{"Compute", compute, 0},
		{"Read", read, minBytesRead * readDPUPerByte},
		{"Write", write, minBytesWritten * writeDPUPerByte},
		{"Total", compute + read + write, 0},
	}
}

// bytesRead adds up what a statement's scans read, and the keys that its writes probed.
func bytesRead(profile exec.Profile, probed int64) (total int64) {
	for n, stats := range profile {
		switch n.(type) {
		case *plan.Scan:
			total += max(stats.Bytes, min(stats.Loops, 1)*minBytesTouched)
		case *plan.Insert:
			probed = max(probed, min(stats.Rows+stats.Conflicts, 1)*minBytesTouched)
		}
	}
	return total + probed
}
