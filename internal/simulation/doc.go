// Package simulation has no code but its test, which plays seeded, random steps
// against a server on the disk engine, and compares every answer with a model.
//
// The steps are the statements of several connections, DDL, jobs that move from
// one named point to the next, cancels, forks, restarts, and disks that fail or
// lose power at a random write. One goroutine takes them in turn, so the model is
// exact: it says what each read returns and which commits must fail. A seed fixes
// every choice; only Pebble's background work and commits that race can differ
// between two runs.
//
//	go test ./internal/simulation -timeout 0 -v -steps 1000000 -seed 1
package simulation
