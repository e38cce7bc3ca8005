package dynamo_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server/dynamo"
)

var seeds = flag.Int("seeds", 4, "how many seeds TestIndexesMatchTheirTable tries")

// TestIndexesMatchTheirTable writes at random while global indexes are built,
// cancelled and deleted and the server restarts. Writers also run inside each
// backfill and activation, and beside them.
func TestIndexesMatchTheirTable(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &world{dir: t.TempDir(), random: rand.New(rand.NewPCG(seed, 0))}
			w.start(t)
			w.create(onDemand, defs("p s a"), keys("p/s"), local(index("near", "p/a", "c")))
			for range 80 {
				w.step()
				w.verify()
			}
			w.finishJobs()
			w.verify()
			if !slices.ContainsFunc(w.jobs(), func(j jobs.Job) bool { return j.RowsDone > 0 }) {
				t.Error("no build has read an item")
			}
		})
	}
}

type world struct {
	*rig
	dir    string
	mu     sync.Mutex
	random *rand.Rand
}

func (w *world) start(t *testing.T) {
	w.rig = serveOn(t, openDirectory(t, w.dir), dynamo.Options{}, func(string, jobs.Job) error {
		w.write()
		return nil
	})
}

func (w *world) pick(choices ...string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return choices[w.random.IntN(len(choices))]
}

func (w *world) step() {
	name := w.pick("one", "two")
	// Changes of indexes are often refused, as they come in the wrong phase.
	switch w.pick("write", "write", "create", "create", "delete", "run", "run", "run", "run", "restart") {
	case "write":
		w.write()
	case "create":
		w.try("UpdateTable", on(defs("a b c p"), indexUpdates("Create: "+index(name, w.pick("b", "b/a", "a/c", "c b/p"), w.pick("ALL", "KEYS_ONLY", "c d")))))
	case "delete":
		w.try("UpdateTable", on(indexUpdates("Delete: {IndexName: '"+name+"'}")))
	case "run":
		var beside sync.WaitGroup
		defer beside.Wait()
		if beside.Go(w.write); len(w.jobs()) > 0 {
			w.runTo(jobs.Phase(w.pick("backfill", "validate", "activate", "done")))
		}
	case "restart":
		w.stop()
		w.start(w.T)
	}
}

// write makes a few writes, of which some have values that a key cannot.
func (w *world) write() {
	key := func() string {
		return "p: {S: '" + w.pick("x", "y", "z") + "'}, s: {S: '" + w.pick("1", "2", "3", "4") + "'}"
	}
	value := func() string {
		return w.pick("{S: 'u'}", "{S: 'u'}", "{S: 'v'}", "{S: 'ww'}", "{S: 'ww'}", "{S: ''}", "{BOOL: true}")
	}
	item := func() string {
		attributes := key()
		for _, name := range []string{"a", "b", "c", "d"} {
			attributes += w.pick("", ", "+name+": "+value(), ", "+name+": {S: 'u'}")
		}
		return "Item: {" + attributes + "}"
	}
	update := func() string {
		return on("Key: {"+key()+"}", "ExpressionAttributeValues: {':v': "+value()+"}",
			"UpdateExpression: 'SET "+w.pick("a = :v", "b = :v", "c = :v REMOVE a", "d = :v REMOVE b")+"'")
	}
	w.try("PutItem", on(item()))
	w.try("UpdateItem", update())
	w.try("BatchWriteItem", "{RequestItems: {tab: [{PutRequest: {"+item()+"}}, {DeleteRequest: {Key: {"+key()+"}}}]}}")
	w.try("TransactWriteItems", "{TransactItems: [{Put: "+on(item())+"}, {Update: "+update()+"}]}")
}

// verify works out each readable index from a scan of the table, and compares the
// entries, their count and their size.
func (w *world) verify() {
	items, d := w.pages("Scan", "TableName: 'tab'"), w.describe()
	w.has(d, "ItemCount", fmt.Sprint(len(items)))
	w.has(d, "TableSizeBytes", fmt.Sprint(sizeOf(items)))
	globals, _ := at(d, "GlobalSecondaryIndexes").([]any)
	for _, x := range append(globals, at(d, "LocalSecondaryIndexes.0")) {
		if status := at(x, "IndexStatus"); status != nil && status != "ACTIVE" {
			continue
		}
		want := implied(x, items)
		w.has(sorted(w.pages("Scan", fmt.Sprintf("TableName: 'tab', IndexName: '%s', Limit: 5", at(x, "IndexName")))), "", text(sorted(want)))
		w.has(x, "ItemCount", fmt.Sprint(len(want)))
		w.has(x, "IndexSizeBytes", fmt.Sprint(sizeOf(want)+100*len(want)))
	}
	if w.Failed() {
		w.FailNow()
	}
}

func implied(index any, items []any) (entries []any) {
	key := strings.Fields(column(at(index, "KeySchema"), "AttributeName"))
	kept := append([]string{"p", "s"}, key...)
	if included := at(index, "Projection.NonKeyAttributes"); included != nil {
		kept = append(kept, strings.Fields(column(included, ""))...)
	}
	for _, item := range items {
		if slices.ContainsFunc(key, func(name string) bool { return at(item, name+".S") == nil || at(item, name+".S") == "" }) {
			continue
		}
		entry := maps.Clone(item.(object))
		if at(index, "Projection.ProjectionType") != "ALL" {
			maps.DeleteFunc(entry, func(name string, _ any) bool { return !slices.Contains(kept, name) })
		}
		entries = append(entries, entry)
	}
	return entries
}

func sorted(items []any) []any {
	return append([]any{}, slices.SortedFunc(slices.Values(items), func(a, b any) int { return strings.Compare(text(a), text(b)) })...)
}

// sizeOf knows strings and booleans.
func sizeOf(items []any) (size int) {
	for _, item := range items {
		for name, value := range item.(object) {
			data, isString := at(value, "S").(string)
			if size += len(name) + len(data); !isString {
				size++
			}
		}
	}
	return size
}
