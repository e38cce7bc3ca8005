package dynamofill

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

type visitor func(context.Context, item) error

// scan is one pass over the table. It calls visit with each item that matches, from
// a goroutine for each segment.
func (s *sweep) scan(ctx context.Context, checking bool, visit visitor) error {
	s.progress = backfill.Progress{Checking: checking, Total: s.schema.items}
	segments, ctx := errgroup.WithContext(ctx)
	for segment := range s.options.Segments {
		segments.Go(func() error { return s.scanSegment(ctx, s.scanInput(segment), visit) })
	}
	return segments.Wait()
}

func (s *sweep) scanInput(segment int) *dynamodb.ScanInput {
	o, p := s.options, s.where.clone()
	limit := o.Batch
	if o.Rate > 0 {
		limit = min(limit, o.pageUnits())
	}
	in := &dynamodb.ScanInput{
		TableName: &o.Table, Segment: aws.Int32(int32(segment)), TotalSegments: aws.Int32(int32(o.Segments)),
		Limit: aws.Int32(int32(limit)), ConsistentRead: aws.Bool(true), ReturnConsumedCapacity: types.ReturnConsumedCapacityTotal,
	}
	if s.where.text != "" {
		in.FilterExpression = &s.where.text
	}
	if !o.DryRun { // which needs the whole item, for its size
		projection := lists.Map(s.neededAttributes(), p.name)
		in.ProjectionExpression = aws.String(strings.Join(projection, ", "))
	}
	in.ExpressionAttributeNames, in.ExpressionAttributeValues = p.names, p.values
	return in
}

// pageUnits is what a page should cost under a rate. It is paid for only after it
// is read, so it must be no more than a second's worth for its segment.
func (o Options) pageUnits() int { return max(1, o.Rate/o.Segments) }

// nextLimit sizes a page by what the last one cost. Small pages are dearer, as each
// is rounded up to a whole unit.
func (o Options) nextLimit(limit int, units float64) int {
	switch wanted := float64(o.pageUnits()); {
	case o.Rate == 0:
		return limit
	case units > wanted:
		return max(1, int(float64(limit)*wanted/units))
	}
	return min(o.Batch, limit+1+limit/2)
}

func (s *sweep) neededAttributes() []string {
	names := slices.Concat(s.schema.key.names(), s.schema.target.key.names())
	for _, t := range s.templates {
		names = append(names, t.sources()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *sweep) scanSegment(ctx context.Context, in *dynamodb.ScanInput, visit visitor) error {
	for {
		var page *dynamodb.ScanOutput
		err := s.db.retry(ctx, func() (err error) {
			page, err = s.db.Scan(ctx, in)
			return err
		})
		if err != nil {
			return fmt.Errorf("scanning the table: %w", err)
		}
		units := consumed(page.ConsumedCapacity)
		s.record(func(r *Result) { r.ReadUnits += units })
		if err := s.db.pay(ctx, units); err != nil {
			return err
		}
		s.advance(int(page.ScannedCount) - len(page.Items))
		for _, it := range page.Items {
			if err := visit(ctx, it); err != nil {
				return err
			}
			s.advance(1)
		}
		if len(page.LastEvaluatedKey) == 0 {
			return nil
		}
		in.ExclusiveStartKey = page.LastEvaluatedKey
		in.Limit = aws.Int32(int32(s.options.nextLimit(int(*in.Limit), units)))
	}
}

// consumed returns a request's capacity units. One that reports none has still used one.
func consumed(c *types.ConsumedCapacity) float64 {
	if c == nil || c.CapacityUnits == nil {
		return 1
	}
	return *c.CapacityUnits
}

// advance reports that a pass has dealt with more items, matching or not.
func (s *sweep) advance(items int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.Read += int64(items)
	if s.options.Progress != nil {
		s.options.Progress(s.progress)
	} else if time.Since(s.lastNotice) >= client.DefaultProgressInterval {
		s.lastNotice = time.Now()
		read := plural.Count(s.progress.Read, "item")
		if s.progress.Checking {
			s.options.Notify("checked " + read)
		} else {
			s.options.Notify(fmt.Sprintf("read %s and updated %d, with %s", read, s.result.Changed, plural.Choose(s.db.retries.Load(), "retry", "retries")))
		}
	}
}
