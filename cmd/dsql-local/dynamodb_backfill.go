package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/dynamofill"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

func dynamoBackfillCommand() *cobra.Command {
	var o dynamofill.Options
	cmd := &cobra.Command{
		Use:   "dynamodb-backfill --table NAME --index NAME --set NAME=TEMPLATE [flags]",
		Short: "give a live table's old items the keys of a new index, on dsql-local or DynamoDB",
		Example: `  dsql-local dynamodb-backfill --endpoint http://127.0.0.1:8000 --table Work --index GSI1 \
      --where 'attribute_exists(memberId)' --set 'GSI1PK=MEMBER#{memberId}' --set 'GSI1SK={createdAt}'
  dsql-local dynamodb-backfill --region eu-west-1 --table Work --index GSI1 --check \
      --where '#s = :s' --names '{"#s": "status"}' --values '{":s": {"S": "open"}}'`,
		Long: `Give a live table's old items the keys of a new index, on dsql-local or DynamoDB.
A key that an item has is left alone, so a run can be stopped and started again.

Exit status:
  0  every item that matches is in the index, or a dry run has ended
  1  some items are not, or the index is still being built
  2  it could not finish`,
	}
	dynamoBackfillFlags(cmd.Flags(), &o)
	return withExitStatus(cmd, func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			return errors.New("dynamodb-backfill takes flags only; put quotes around a value with spaces")
		}
		// An unset shell variable must not widen the run to DynamoDB itself, or to all items.
		for name, value := range map[string]string{"endpoint": o.Endpoint, "where": o.Where} {
			if cmd.Flags().Changed(name) && value == "" {
				return fmt.Errorf("--%s is empty", name)
			}
		}
		return runDynamoBackfill(ctx, o)
	})
}

func dynamoBackfillFlags(f *pflag.FlagSet, o *dynamofill.Options) {
	f.StringVar(&o.Endpoint, "endpoint", "", "send requests to `URL` (default DynamoDB itself, as AWS's configuration says)")
	f.StringVar(&o.Region, "region", "", "use the region `NAME` (default from AWS's configuration; a loopback endpoint needs no region or credentials)")
	f.StringVar(&o.Table, "table", "", "sweep the table `NAME`")
	f.StringVar(&o.Index, "index", "", "fill and check the keys of the index `NAME`, which may still be building")
	onceVar(f, &o.Where, "where", "the `CONDITION` of the items that belong in the index, as a condition expression (default all)")
	onceVar(f, &o.Names, "names", "the condition's ExpressionAttributeNames, as `JSON`")
	onceVar(f, &o.Values, "values", "the condition's ExpressionAttributeValues, as `JSON`")
	f.StringArrayVar(&o.Set, "set", nil, "fill a key by `NAME=TEMPLATE`, in which {name} is an attribute's value; give it for each key")
	f.IntVar(&o.Segments, "segments", dynamofill.DefaultSegments, "sweep `N` segments of the table in parallel")
	f.IntVar(&o.Batch, "batch", backfill.DefaultBatch, "read at most `N` items in a request")
	f.IntVar(&o.Rate, "rate", 0, "use at most `N` capacity units a second, reads and writes together (default no limit)")
	f.DurationVar(&o.RetryTimeout, "retry-timeout", client.DefaultRetryTimeout,
		"give up after `DURATION` in which every request is throttled or fails, or of waiting for the index's build")
	f.BoolVar(&o.DryRun, "dry-run", false, "count the items and the capacity that a run would use, but change nothing")
	f.BoolVar(&o.Check, "check", false, "only check that every item that matches is in the index; it needs no --set")
}

func runDynamoBackfill(ctx context.Context, o dynamofill.Options) error {
	bar := backfillBar{unit: "items"}
	o.Progress, o.Notify = bar.progress(), bar.notify
	r, err := dynamofill.Run(ctx, o)
	bar.clear()
	items := plural.Count(r.Changed, "item")
	capacity := fmt.Sprintf("%.0f read and %.0f write capacity units", r.ReadUnits, r.WriteUnits)
	if !o.DryRun && !o.Check && (err == nil || r.Changed > 0) {
		fmt.Printf("%s updated, with %s, using %s.\n", items, plural.Choose(r.Retries, "retry", "retries"), capacity)
	}
	if r.Refused > 0 {
		fmt.Printf("%s refused, the first with %s\n", plural.Choose(r.Refused, "update was", "updates were"), r.Refusal)
	}
	switch {
	case err != nil:
		return err
	case o.DryRun:
		fmt.Printf("Would have updated %s, using about %s.\n", items, capacity)
		if !r.Complete() {
			fmt.Printf("\nIt would be incomplete: %s\n", r.Shortfall())
		}
	case !r.Complete():
		fmt.Println("Incomplete:", r.Shortfall())
		return errNotPassed
	case r.Matching == 0:
		fmt.Println("Complete, but only because no item matches. Check the table's name and --where.")
	default:
		fmt.Println("Complete: every item that matches is in the index.")
	}
	return nil
}
