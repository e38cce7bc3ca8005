package dynamo_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo"
)

const tableARN = "ResourceArn: 'arn:aws:dynamodb:us-east-1:000000000000:table/tab'"

func TestSettingsAreReadBack(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p k"), keys("p"), global(index("far", "k", "ALL", "OnDemandThroughput: {MaxReadRequestUnits: 7}")),
		"StreamSpecification: {StreamEnabled: true, StreamViewType: 'KEYS_ONLY'}, SSESpecification: {Enabled: true, KMSMasterKeyId: 'k1'}",
		"TableClass: 'STANDARD_INFREQUENT_ACCESS', WarmThroughput: {ReadUnitsPerSecond: 15000}, ResourcePolicy: '{}'",
		"OnDemandThroughput: {MaxReadRequestUnits: 5, MaxWriteRequestUnits: 6}")
	d := r.describe()
	r.has(d, "StreamSpecification", "{StreamEnabled: true, StreamViewType: 'KEYS_ONLY'}")
	r.has(d, "SSEDescription.KMSMasterKeyArn", "'arn:aws:kms:us-east-1:000000000000:key/k1'")
	r.has(d, "TableClassSummary.TableClass", "'STANDARD_INFREQUENT_ACCESS'")
	r.has(d, "WarmThroughput", "{ReadUnitsPerSecond: 15000, WriteUnitsPerSecond: 4000, Status: 'ACTIVE'}")
	r.has(d, "GlobalSecondaryIndexes.0.OnDemandThroughput", "{MaxReadRequestUnits: 7}")

	r.alter("StreamSpecification: {StreamEnabled: false}, OnDemandThroughput: {MaxReadRequestUnits: -1}",
		indexUpdates("Update: {IndexName: 'far', OnDemandThroughput: {MaxWriteRequestUnits: 8}}"))
	d = r.describe()
	r.has(d, "StreamSpecification", "null")
	r.has(d, "OnDemandThroughput", "{MaxWriteRequestUnits: 6}")
	r.has(d, "GlobalSecondaryIndexes.0.OnDemandThroughput", "{MaxReadRequestUnits: 7, MaxWriteRequestUnits: 8}")
	r.refuses("UpdateTable", on("ReplicaUpdates: [{Create: {RegionName: 'eu-west-1'}}]"), "dsql-local does not implement global tables")

	const recovery = "ContinuousBackupsDescription.PointInTimeRecoveryDescription.PointInTimeRecoveryStatus"
	r.has(r.do("DescribeContinuousBackups", "%s", on()), recovery, "'DISABLED'")
	r.do("UpdateContinuousBackups", "%s", on("PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}"))
	r.has(r.do("DescribeContinuousBackups", "%s", on()), recovery, "'ENABLED'")

	r.has(r.do("GetResourcePolicy", "{%s}", tableARN), "Policy", "'{}'")
	r.refuses("PutResourcePolicy", "{Policy: '{}', ExpectedRevisionId: 'NO_POLICY', "+tableARN+"}", "PolicyNotFoundException: ...")
	r.do("DeleteResourcePolicy", "{%s}", tableARN)
	r.refuses("GetResourcePolicy", "{"+tableARN+"}", "PolicyNotFoundException: ...")
}

func TestTags(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.refuses("ListTagsOfResource", "{"+tableARN+"}", "AccessDeniedException: ...")
	r.create(onDemand, defs("p"), keys("p"), "Tags: [{Key: 'a', Value: '1'}, {Key: 'b', Value: '2'}]")
	r.do("TagResource", "{%s, Tags: [{Key: 'b', Value: ''}, {Key: 'c', Value: '3'}]}", tableARN)
	r.do("UntagResource", "{%s, TagKeys: ['a', 'z']}", tableARN)
	var many string
	for i := range 48 {
		many += fmt.Sprintf("{Key: 'k%d', Value: ''}, ", i)
	}
	r.refuses("TagResource", "{Tags: ["+many+"{Key: 'z', Value: ''}], "+tableARN+"}", invalid+"Number of Tags exceed...")
	r.refuses("TagResource", "{ResourceArn: 'tab', Tags: []}", "Invalid TableArn...")
	r.has(r.do("ListTagsOfResource", "{%s}", tableARN), "Tags", "[{Key: 'b', Value: ''}, {Key: 'c', Value: '3'}]")
}

func TestThroughputChangesAreCounted(t *testing.T) {
	r := serve(t, dynamo.Options{})
	now := r.runner.Clock().Now()
	r.pass(now.Truncate(24 * time.Hour).Add(25 * time.Hour).Sub(now))
	r.create(units(5), defs("p"), keys("p"))
	r.alter(units(4))
	r.alter(units(3))
	r.has(r.describe(), "ProvisionedThroughput.NumberOfDecreasesToday", "2")
	r.has(r.describe(), "ProvisionedThroughput.LastIncreaseDateTime", "null")
	r.pass(24 * time.Hour)
	r.alter(units(9))
	p := at(r.describe(), "ProvisionedThroughput")
	r.has(p, "NumberOfDecreasesToday", "0")
	if at(p, "LastIncreaseDateTime").(float64) <= at(p, "LastDecreaseDateTime").(float64) {
		t.Errorf("the throughput is %v", p)
	}
	r.refuses("UpdateTable", on(units(1e12+1)), "2 validation errors detected...")
}

func TestItemsExpireByTheDatabasesClock(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := serveOn(t, openDirectory(t, dir), dynamo.Options{Lag: time.Minute}, nil)
	r.create(onDemand, defs("p k"), keys("k/p"), global(index("far", "p/k", "ALL")))
	put := func(name, kind string, life time.Duration) {
		r.put(fmt.Sprintf("k: {S: 'k'}, p: {S: '%s'}, ttl: {%s: '%d'}", name, kind, r.runner.Clock().Now().Add(life).Unix()))
	}
	remain := func(want string) {
		t.Helper()
		items := r.pages("Scan", "TableName: 'tab'")
		if got := column(items, "p.S"); got != want {
			t.Errorf("the items are %q, want %q", got, want)
		}
		r.has(r.do("Scan", "%s", on("IndexName: 'far'")), "Count", text(len(items)))
	}
	ttl := func(enabled bool) string {
		return on(fmt.Sprintf("TimeToLiveSpecification: {AttributeName: 'ttl', Enabled: %t}", enabled))
	}
	put("before", "N", time.Hour)
	put("ancient", "N", -6*365*24*time.Hour)
	put("text", "S", time.Hour)
	r.do("UpdateTimeToLive", "%s", ttl(true))
	r.refuses("UpdateTimeToLive", ttl(true), "TimeToLive is already enabled")
	put("renewed", "N", time.Hour)
	put("renewed", "N", 3*time.Hour)
	r.pass(30 * time.Minute)
	remain("ancient before renewed text")
	put("soon", "N", 10*time.Minute)
	r.pass(20 * time.Minute)
	remain("ancient before renewed text")
	r.pass(time.Hour)
	remain("ancient renewed text")

	r.stop()
	r = serveOn(t, openDirectory(t, dir), dynamo.Options{}, nil)
	r.has(r.do("DescribeTimeToLive", "%s", on()), "TimeToLiveDescription", "{TimeToLiveStatus: 'ENABLED', AttributeName: 'ttl'}")
	r.pass(10 * 365 * 24 * time.Hour)
	remain("ancient text")
	put("spared", "N", time.Hour)
	r.do("UpdateTimeToLive", "%s", ttl(false))
	r.pass(2 * time.Hour)
	remain("ancient spared text")
}

func TestASweepSparesAnItemThatHasJustBeenWritten(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p"), keys("p"))
	r.do("UpdateTimeToLive", "%s", on("TimeToLiveSpecification: {AttributeName: 'ttl', Enabled: true}"))
	clock := r.runner.Clock()
	r.pass(time.Minute)
	start := clock.Now()
	moveTo := func(elapsed time.Duration) { r.pass(start.Add(elapsed).Sub(clock.Now())) }
	put := func(name string) {
		r.put(fmt.Sprintf("p: {S: '%s'}, ttl: {N: '%d'}", name, start.Add(-time.Hour).Unix()))
	}
	put("first")
	moveTo(800 * time.Millisecond)
	put("second")
	moveTo(1100 * time.Millisecond) // when the first is due
	r.has(r.do("GetItem", "%s", on("Key: {p: {S: 'second'}}")), "Item.p", "{S: 'second'}")
	moveTo(time.Minute)
	r.has(r.do("Scan", "%s", on()), "Count", "0")
}
