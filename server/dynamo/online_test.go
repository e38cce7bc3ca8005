package dynamo_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server/dynamo"
)

// status checks "TableStatus IndexStatus Backfilling" for the second global index.
func (r *rig) status(want string) {
	r.Helper()
	d := r.describe()
	got := fmt.Sprint(at(d, "TableStatus"), " ", at(d, "GlobalSecondaryIndexes.1.IndexStatus"), " ", at(d, "GlobalSecondaryIndexes.1.Backfilling"))
	if got != want {
		r.Errorf("the status is %s, want %s", got, want)
	}
}

func TestPhasesOfAGlobalIndex(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(units(1), defs("p o"), keys("p"), global(index("old", "o", "ALL", units(1))))
	const (
		oneAtATime = "LimitExceededException: Subscriber limit exceeded: Only 1 online index can be created or deleted simultaneously per table"
		unknown    = "The table does not have the specified index: idx"
		place      = " Table: tab Index: idx"
	)
	create := func(name string) string {
		return on(defs("k unused"), indexUpdates("Create: "+index(name, "k", "ALL", units(1))))
	}
	drop := func(name string) string { return on(indexUpdates("Delete: {IndexName: '" + name + "'}")) }
	n := 1
	raise := func(name string) string {
		n++
		return on(indexUpdates("Update: {IndexName: '" + name + "', " + units(n) + "}"))
	}
	busy := func() {
		t.Helper()
		r.refuses("UpdateTable", create("other"), oneAtATime)
		r.refuses("UpdateTable", drop("old"), oneAtATime)
		r.refuses("DeleteTable", on(), inUse+"Cannot delete table while indexes are being created, updated, or deleted.")
		r.do("UpdateTable", "%s", raise("old"))
		r.has(r.describe(), "GlobalSecondaryIndexes.0.IndexStatus", "'UPDATING'")
		r.refuses("UpdateTable", raise("old"), inUse+"Index is being updated. Table: tab Index: old")
		r.runTo(jobs.PhaseDone)
	}

	r.has(r.do("UpdateTable", "%s", create("idx")), "TableDescription.TableStatus", "'UPDATING'")
	build := r.lastJob().ID
	r.status("UPDATING CREATING false")
	r.refuses("Scan", on("IndexName: 'idx'"), unknown)
	r.refuses("UpdateTable", drop("idx"), inUse+"Index creation is in resource allocation phase. Retry deletion during backfilling phase or when the index is active."+place)
	r.refuses("UpdateTable", on(units(2)), inUse+"Can't change table IOPS when an index is being created. Table: tab Indexes: [idx]")
	r.refuses("UpdateTable", raise("idx"), inUse+"Index is being created but is not backfilling yet."+place)
	busy()

	_, err := r.runner.RunTo(t.Context(), build, jobs.PhaseBackfill)
	must(t, err)
	r.status("ACTIVE CREATING true")
	r.refuses("Scan", on("IndexName: 'idx'"), "Cannot read from backfilling global secondary index: idx")
	r.alter(units(2))
	busy()
	r.do("UpdateTable", "%s", raise("idx"))
	r.status("ACTIVE UPDATING true")

	r.finishJobs()
	r.status("ACTIVE ACTIVE <nil>")
	r.has(r.describe(), "AttributeDefinitions", "[{AttributeName: 'k', AttributeType: 'S'}, {AttributeName: 'o', AttributeType: 'S'}, {AttributeName: 'p', AttributeType: 'S'}]")
	r.do("Scan", "%s", on("IndexName: 'idx'"))
	r.refuses("UpdateTable", create("idx"), "Attempting to create an index which already exists")

	r.do("UpdateTable", "%s", drop("idx"))
	r.status("UPDATING DELETING <nil>")
	r.refuses("Scan", on("IndexName: 'idx'"), unknown)
	r.refuses("UpdateTable", on(units(3)), inUse+"Can't change table IOPS when an index is being deleted. Table: tab Indexes: [idx]")
	r.refuses("UpdateTable", raise("idx"), inUse+"Index is being deleted."+place)
	busy()
	r.finishJobs()
	r.status("ACTIVE <nil> <nil>")
	r.has(r.describe(), "AttributeDefinitions.0.AttributeName", "'o'")
	r.refuses("UpdateTable", drop("idx"), "ResourceNotFoundException: Requested resource not found: Index idx for table tab")

	// A deletion cancels a build, and a failed build leaves nothing.
	r.do("UpdateTable", "%s", create("idx"))
	r.runTo(jobs.PhaseValidate)
	r.do("UpdateTable", "%s", drop("idx"))
	if all := r.jobs(); all[len(all)-2].Status != jobs.StatusCancelled {
		t.Errorf("the build is %s", all[len(all)-2].Status)
	}
	r.finishJobs()
	r.do("UpdateTable", "%s", create("idx"))
	must(t, r.runner.Fail(t.Context(), r.lastJob().ID, "on purpose"))
	r.status("ACTIVE <nil> <nil>")
	r.do("DeleteTable", "%s", on())
}

func TestABuildLeavesOutItemsWithBadKeys(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p"), keys("p"))
	r.put("p: {S: 'good'}, k: {S: 'k'}", "p: {S: 'a'}", "p: {S: 'b'}", "p: {S: 'number'}, k: {N: '1'}", "p: {S: 'c'}, k: {S: ''}", "p: {S: 'd'}, k: "+filler(2049))
	r.alter(defs("k"), indexUpdates("Create: "+index("idx", "k", "KEYS_ONLY")))
	r.finishJobs()
	const want = "indexed 1 of 6 items; left out 5: 2 where k is missing, 1 where k has the wrong type (not S), 1 where k is empty, 1 where k is longer than 2048 bytes"
	if job := r.lastJob(); job.Details != want || job.RowsDone != 6 || !strings.Contains(r.log.String(), want) {
		t.Errorf("the job is %+v, and the log:\n%s", job, r.log)
	}
	r.has(r.do("Scan", "%s", on("IndexName: 'idx'")), "Items", "[{p: {S: 'good'}, k: {S: 'k'}}]")

	violation := "p: {S: 'number'}, k: {N: '1'}"
	r.refuses("PutItem", on("Item: {"+violation+"}"), invalid+"Type mismatch for Index Key k Expected: S Actual: N IndexName: idx")
	r.refuses("UpdateItem", on("Key: {p: {S: 'number'}}, UpdateExpression: 'SET k = :v', ExpressionAttributeValues: {':v': {N: '1'}}"), invalid+"Type mismatch...")
	r.do("UpdateItem", "%s", on("Key: {p: {S: 'number'}}, UpdateExpression: 'SET other1 = p'"))
	r.do("UpdateItem", "%s", on("Key: {p: {S: 'number'}}, UpdateExpression: 'SET k = p'"))
	r.has(r.describe(), "GlobalSecondaryIndexes.0.ItemCount", "2")
	r.alter(indexUpdates("Delete: {IndexName: 'idx'}"))
	r.put(violation)
}

func TestLag(t *testing.T) {
	r := serve(t, dynamo.Options{Lag: time.Hour})
	r.create(onDemand, defs("p s k"), keys("p/s"), local(index("near", "p/k", "ALL")), global(index("far", "k", "ALL")))
	put := func(s string) { r.put("p: {S: 'a'}, k: {S: 'k'}, s: {S: '" + s + "'}") }
	count := func(name, want string) {
		t.Helper()
		r.has(r.do("Scan", "%s", on("IndexName: '"+name+"'")), "Count", want)
	}
	put("1")
	count("near", "1")
	count("far", "0")
	r.pass(40 * time.Minute)
	put("2")
	r.pass(40 * time.Minute)
	count("far", "1")

	r.server.HoldLag()
	put("3")
	r.pass(24 * time.Hour)
	count("far", "2")
	// Even under a hold, an index has every earlier item when it becomes active.
	r.alter(defs("k"), indexUpdates("Create: "+index("new", "k", "ALL")))
	put("4")
	r.finishJobs()
	put("5")
	count("new", "4")
	r.server.ReleaseLag()
	count("far", "5")
	count("new", "5")
}
