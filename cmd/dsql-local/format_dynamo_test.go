package main

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
)

var withDynamo = []string{"--dynamodb-listen", "127.0.0.1:0", "--dynamodb-lag", "0"}

// dynamo sends a request, and returns what lies at a path in the answer.
func (r *running) dynamo(operation, body string, path ...string) any {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.dynamoURL, strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	request.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
	request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		r.t.Fatalf("%s: %s, %v", operation, text, err)
	}
	answer := fromJSON(r.t, string(text))
	for _, name := range path {
		answer = answer.(map[string]any)[name]
	}
	return answer
}

func fromJSON(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// The items of the table, in the order of their keys. The second has every type.
var songs = []string{
	`{"artist": {"S": "é"}, "n": {"N": "-1.5"}, "title": {"S": "b"}, "hash": {"B": "AP8A"}, "genre": {"S": "folk"}}`,
	`{"artist": {"S": "é"}, "n": {"N": "0"}, "title": {"S": "a"}, "genre": {"S": "folk"}, "live": {"BOOL": true}, "none": {"NULL": true},
	  "tags": {"SS": ["x", "y"]}, "years": {"NS": ["1999"]}, "covers": {"BS": ["AQ=="]}, "parts": {"L": [{"N": "1"}, {"M": {"k": {"S": ""}}}]}}`,
	`{"artist": {"S": "é"}, "n": {"N": "1200"}, "hash": {"B": "AP8A"}}`,
}

func fillDynamo(t *testing.T, server *running) {
	server.dynamo("CreateTable", `{"TableName": "songs", "ProvisionedThroughput": {"ReadCapacityUnits": 5, "WriteCapacityUnits": 6},
		"AttributeDefinitions": [{"AttributeName": "artist", "AttributeType": "S"}, {"AttributeName": "n", "AttributeType": "N"},
			{"AttributeName": "title", "AttributeType": "S"}, {"AttributeName": "hash", "AttributeType": "B"}],
		"KeySchema": [{"AttributeName": "artist", "KeyType": "HASH"}, {"AttributeName": "n", "KeyType": "RANGE"}],
		"LocalSecondaryIndexes": [{"IndexName": "by_title", "Projection": {"ProjectionType": "KEYS_ONLY"},
			"KeySchema": [{"AttributeName": "artist", "KeyType": "HASH"}, {"AttributeName": "title", "KeyType": "RANGE"}]}],
		"GlobalSecondaryIndexes": [{"IndexName": "by_hash", "Projection": {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["genre"]},
			"KeySchema": [{"AttributeName": "hash", "KeyType": "HASH"}, {"AttributeName": "n", "KeyType": "RANGE"}],
			"ProvisionedThroughput": {"ReadCapacityUnits": 1, "WriteCapacityUnits": 2}}]}`)
	for _, item := range songs[1:] {
		server.dynamo("PutItem", `{"TableName": "songs", "Item": `+item+`}`)
	}
	server.dynamo("TransactWriteItems", `{"ClientRequestToken": "first", "TransactItems": [{"Put": {"TableName": "songs", "Item": `+songs[0]+`}}]}`)
	server.dynamo("UpdateTable", `{"TableName": "songs", "AttributeDefinitions": [{"AttributeName": "genre", "AttributeType": "S"}, {"AttributeName": "n", "AttributeType": "N"}],
		"GlobalSecondaryIndexUpdates": [{"Create": {"IndexName": "by_genre", "Projection": {"ProjectionType": "ALL"},
			"KeySchema": [{"AttributeName": "genre", "KeyType": "HASH"}, {"AttributeName": "n", "KeyType": "RANGE"}],
			"ProvisionedThroughput": {"ReadCapacityUnits": 3, "WriteCapacityUnits": 4}}}]}`)
	conn := server.connect()
	mustQuery(t, conn, "CALL emulator.run_job('%s', 'backfill')", mustQuery(t, conn, genreJob))
}

const genreJob = "SELECT job_id FROM emulator.jobs WHERE object_name = 'songs.by_genre'"

func checkDynamo(t *testing.T, server *running) {
	wantItems := func(index, key, value string, want ...string) {
		t.Helper()
		got := server.dynamo("Query", `{"TableName": "songs", `+index+` "KeyConditionExpression": "#k = :v",
			"ExpressionAttributeNames": {"#k": "`+key+`"}, "ExpressionAttributeValues": {":v": `+value+`}}`, "Items")
		if !reflect.DeepEqual(got, fromJSON(t, "["+strings.Join(want, ",")+"]")) {
			t.Errorf("the query of %s %s returned %v", index, key, got)
		}
	}
	wantStatuses := func(want map[any]any) {
		t.Helper()
		got := map[any]any{}
		for _, x := range server.dynamo("DescribeTable", `{"TableName": "songs"}`, "Table", "GlobalSecondaryIndexes").([]any) {
			got[x.(map[string]any)["IndexName"]] = x.(map[string]any)["IndexStatus"]
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the indexes are %v", got)
		}
	}
	wantStatuses(map[any]any{"by_hash": "ACTIVE", "by_genre": "CREATING"})
	if units := server.dynamo("DescribeTable", `{"TableName": "songs"}`, "Table", "ProvisionedThroughput", "WriteCapacityUnits"); units != 6.0 {
		t.Errorf("the table has %v write units", units)
	}
	wantItems("", "artist", `{"S": "é"}`, songs...)
	if got := server.dynamo("GetItem", `{"TableName": "songs", "Key": {"artist": {"S": "é"}, "n": {"N": "-1.5"}}}`, "Item"); !reflect.DeepEqual(got, fromJSON(t, songs[0])) {
		t.Errorf("GetItem returned %v", got)
	}
	wantItems(`"IndexName": "by_title",`, "artist", `{"S": "é"}`,
		`{"artist": {"S": "é"}, "n": {"N": "0"}, "title": {"S": "a"}}`, `{"artist": {"S": "é"}, "n": {"N": "-1.5"}, "title": {"S": "b"}}`)
	wantItems(`"IndexName": "by_hash",`, "hash", `{"B": "AP8A"}`,
		`{"artist": {"S": "é"}, "n": {"N": "-1.5"}, "hash": {"B": "AP8A"}, "genre": {"S": "folk"}}`, songs[2])

	conn := server.connect()
	mustQuery(t, conn, "CALL emulator.run_job('%s', 'done')", mustQuery(t, conn, genreJob))
	wantStatuses(map[any]any{"by_hash": "ACTIVE", "by_genre": "ACTIVE"})
	wantItems(`"IndexName": "by_genre",`, "genre", `{"S": "folk"}`, songs[:2]...)
	// A delete finds the old entries only if it encodes them as they were stored.
	server.dynamo("DeleteItem", `{"TableName": "songs", "Key": {"artist": {"S": "é"}, "n": {"N": "-1.5"}}}`)
	wantItems(`"IndexName": "by_hash",`, "hash", `{"B": "AP8A"}`, songs[2])
	wantItems(`"IndexName": "by_title",`, "artist", `{"S": "é"}`, `{"artist": {"S": "é"}, "n": {"N": "0"}, "title": {"S": "a"}}`)
}
