package explain

import (
	"math"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/sql/internal/exec"
)

// item is one node as it is shown.
type item struct {
	// title is its line in text, where JSON has kind and identity.
	kind, title string
	identity    []property
	details     []property
	children    []*item
	// role is its relation to its parent, and label its name as a subplan.
	role, label string
	// storage marks a node that runs in DSQL's storage layer.
	storage bool

	output        []string
	startup, cost float64
	rows          float64
	width         int
	// stats is nil unless the statement ran.
	stats *exec.Stats
	// buckets and kilobytes are the size of a hash table that was built. It never
	// spills, so it always has one batch.
	buckets, kilobytes int
}

// property is a named string, list of strings or number.
type property struct {
	name  string
	value any
}

// The cost model: a round trip to storage, a row read there, a row handled here.
const (
	requestCost = 100
	storageCost = 0.1
	rowCost     = 0.01
)

func newItem(kind string, inputs ...*item) *item {
	it := &item{kind: kind, title: kind, children: inputs}
	for i, input := range inputs {
		input.role = "Outer"
		if i > 0 {
			input.role = "Inner"
		}
		it.cost += input.cost + input.rows*rowCost
	}
	if len(inputs) > 0 {
		it.startup = inputs[0].startup
	}
	return it
}

// blocking marks a node that reads all its input before it yields a row.
func (it *item) blocking() *item {
	it.startup = it.cost
	return it
}

// is adds a property that JSON shows, and text has in its title.
func (it *item) is(name string, value any) *item {
	it.identity = append(it.identity, property{name, value})
	return it
}

// show adds a detail, unless it is empty.
func (it *item) show(name, text string) *item {
	if text != "" {
		it.details = append(it.details, property{name, text})
	}
	return it
}

func (it *item) list(name string, texts []string) *item {
	if len(texts) > 0 {
		it.details = append(it.details, property{name, texts})
	}
	return it
}

func (it *item) has(name string) bool {
	return slices.ContainsFunc(it.details, func(p property) bool { return p.name == name })
}

// count adds a number of rows for each loop, if the node ran.
func (it *item) count(name string, total int64) {
	if it.stats != nil && it.stats.Loops > 0 {
		it.details = append(it.details, property{name, it.perLoop(total)})
	}
}

func (it *item) perLoop(total int64) int64 {
	return int64(math.Round(float64(total) / float64(max(it.stats.Loops, 1))))
}

func (it *item) millisecondsPerLoop(total time.Duration) float64 {
	return milliseconds(total) / float64(max(it.stats.Loops, 1))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (it *item) estimatedRows() int64 { return int64(math.Round(min(max(it.rows, 1), 1e18))) }
