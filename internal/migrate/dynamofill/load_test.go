package dynamofill

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/dsqltest"
)

var (
	loadItems = flag.Int("items", 600, "the items that TestSweepBesideWriters sweeps")
	loadUnits = flag.Int64("units", 300, "the write capacity of its index")
)

// modelItem is what the application has last written of an item.
type modelItem struct {
	visits  int
	member  string
	deleted bool
}

// write changes an item as the application would: it counts a visit, moves the item
// to another member along with its key, or deletes it.
func (r *rig) write(id int, m *modelItem, random *rand.Rand) (err error) {
	key, next := parseItem(fmt.Sprint("PK=", id)), *m
	update := &dynamodb.UpdateItemInput{TableName: work, Key: key}
	switch random.IntN(3) {
	case 0:
		next.visits++
		update.UpdateExpression, update.ExpressionAttributeValues = aws.String("ADD visits :one"), item{":one": parseItem("n:1")["n"]}
	case 1:
		next.member = fmt.Sprint("moved", random.Int())
		update.UpdateExpression = aws.String("SET memberId = :m, GSI1PK = :k")
		update.ExpressionAttributeValues = parseItem(":m=" + next.member + " :k=MEMBER#" + next.member)
	default:
		next.deleted = true
	}
	if next.deleted {
		_, err = r.client.DeleteItem(r.Context(), &dynamodb.DeleteItemInput{TableName: work, Key: key})
	} else {
		_, err = r.client.UpdateItem(r.Context(), update)
	}
	if errorCode(err) == "ProvisionedThroughputExceededException" {
		return nil
	}
	*m = next
	return err
}

func TestSweepBesideWriters(t *testing.T) {
	const writers = 2
	r := newRig(t, dsqltest.DynamoDBThrottle())
	model, old := make([]modelItem, *loadItems), make([]string, *loadItems)
	for id := range model {
		model[id].member = fmt.Sprint("m", id%100)
		old[id] = fmt.Sprintf("PK=%d memberId=%s createdAt=t%[1]d visits:0", id, model[id].member)
	}
	r.put(old...)
	r.addIndex(*loadUnits)

	sweeping, stop := context.WithCancel(t.Context())
	defer stop()
	var application errgroup.Group
	for writer := range writers {
		application.Go(func() error {
			random := rand.New(rand.NewPCG(1, uint64(writer)))
			for n := 0; sweeping.Err() == nil && n < len(model)/2; n++ {
				id := random.IntN(len(model)/writers)*writers + writer // each writer has its own items
				if model[id].deleted {
					continue
				}
				if err := r.write(id, &model[id], random); err != nil {
					return err
				}
			}
			return nil
		})
	}
	r.options.Segments = DefaultSegments
	result := r.run()
	stop()
	r.must(nil, application.Wait())
	if !result.Complete() {
		t.Error(result.Shortfall())
	}

	var want []string
	for id, m := range model {
		if !m.deleted {
			want = append(want, fmt.Sprintf("%d %s MEMBER#%[2]s t%[1]d %[3]d", id, m.member, m.visits))
		}
	}
	slices.Sort(want)
	for _, index := range []*string{nil, aws.String("GSI1")} {
		if got := r.contents(index, "PK", "memberId", "GSI1PK", "GSI1SK", "visits"); !slices.Equal(got, want) {
			t.Errorf("the %d items of %q differ from the %d that the application wrote", len(got), aws.ToString(index), len(want))
		}
	}
	t.Logf("updated %d items with %d retries, while %d were deleted", result.Changed, result.Retries, len(model)-len(want))
}
