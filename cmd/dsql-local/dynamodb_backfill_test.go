package main

import (
	"strings"
	"testing"
)

func TestDynamoBackfillStatus(t *testing.T) {
	server := serveDir(t, t.TempDir(), withDynamo...)
	server.dynamo("CreateTable", `{"TableName": "Work", "BillingMode": "PAY_PER_REQUEST",
		"AttributeDefinitions": [{"AttributeName": "PK", "AttributeType": "S"}, {"AttributeName": "rank", "AttributeType": "N"}],
		"KeySchema": [{"AttributeName": "PK", "KeyType": "HASH"}],
		"GlobalSecondaryIndexes": [{"IndexName": "ByRank", "KeySchema": [{"AttributeName": "rank", "KeyType": "HASH"}],
			"Projection": {"ProjectionType": "KEYS_ONLY"}}]}`)
	server.dynamo("PutItem", `{"TableName": "Work", "Item": {"PK": {"S": "a"}, "score": {"S": "12"}}}`)
	server.dynamo("PutItem", `{"TableName": "Work", "Item": {"PK": {"S": "b"}, "score": {"S": "high"}}}`)
	env := []string{
		"HOME=" + t.TempDir(), "AWS_ACCESS_KEY_ID=any", "AWS_SECRET_ACCESS_KEY=any", "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
	}
	// Each case meets the items that the one before has left.
	for _, c := range []struct {
		args   string
		status int
		output string
	}{
		{"--set|rank={score}|--dry-run", 0, "Would have updated 1 item, using about"},
		{"--check", 1, "Incomplete: 2 items match and are not in the index."},
		{"--set|rank={score}", 1, `1 where the new rank is not a number: PK = "b"`},
		{"--set|rank=0|--rate|1000", 0, "1 item updated, with 0 retries"},
		{"--check", 0, "Complete: every"},
		{"--check|--where|attribute_exists(scroe)", 0, "no item matches"},
		{"--check|--where|a =", 2, "Syntax error"},
		{"--check|--where|", 2, "--where is empty"},
		{"--check|--typo", 2, "dynamodb-backfill --help"},
		{"--segments|1", 2, "give one of --set and --check"},
	} {
		args := append([]string{"dynamodb-backfill", "--endpoint", server.dynamoURL, "--table", "Work", "--index", "ByRank"}, strings.Split(c.args, "|")...)
		cmd := process(t, env, args...)
		output, _ := cmd.CombinedOutput()
		if status := cmd.ProcessState.ExitCode(); status != c.status || !strings.Contains(string(output), c.output) {
			t.Errorf("%s ended with %d, want %d and %q:\n%s", c.args, status, c.status, c.output, output)
		}
	}
}
