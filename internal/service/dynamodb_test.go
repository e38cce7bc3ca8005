package service_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/service"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

func TestTheAccessKeyChoosesAForksDynamoDBTables(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	config := service.Defaults()
	config.DynamoDB.Lag = 0
	s, err := service.StartOnLoopback(sql.Open, config)
	must(err)
	t.Cleanup(s.Close)
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must(err)
	endpoint := s.DynamoDB.Serve(listener)
	send := func(accessKey, operation, members, want string) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint, strings.NewReader(`{"TableName": "tab", `+members+`}`))
		must(err)
		request.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
		request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+accessKey+"/20260101/us-east-1/dynamodb/aws4_request")
		response, err := http.DefaultClient.Do(request)
		must(err)
		defer response.Body.Close()
		if reply, _ := io.ReadAll(response.Body); !strings.Contains(string(reply), want) {
			t.Errorf("%s as %s gave %s, want %s in it", operation, accessKey, reply, want)
		}
	}
	const key = `"KeySchema": [{"AttributeName": "p", "KeyType": "HASH"}]`
	send("any", "CreateTable", key+`, "BillingMode": "PAY_PER_REQUEST", "AttributeDefinitions": [{"AttributeName": "p", "AttributeType": "S"}],
		"GlobalSecondaryIndexes": [{"IndexName": "idx", "Projection": {"ProjectionType": "ALL"}, `+key+`}]`, "CREATING")
	send("any", "PutItem", `"Item": {"p": {"S": "shared"}}`, "{}")

	root := testserver.Connect(t, s.Server.URL())
	var fork string
	must(root.QueryRow(t.Context(), "SELECT emulator.fork()").Scan(&fork))
	_, err = testserver.Connect(t, strings.TrimSuffix(s.Server.URL(), sql.DatabaseName)+fork).Exec(t.Context(), "CALL emulator.hold_dynamodb_lag()")
	must(err)
	send(fork, "PutItem", `"Item": {"p": {"S": "own"}}`, "{}")
	send(fork, "Scan", `"Select": "COUNT"`, `"Count":2`)
	send(fork, "Scan", `"IndexName": "idx"`, `"Count":1`)
	send("any", "Scan", `"Select": "COUNT"`, `"Count":1`)

	_, err = root.Exec(t.Context(), "CALL emulator.drop_fork($1)", fork)
	must(err)
	send(fork, "Scan", `"Select": "COUNT"`, "UnrecognizedClientException")
}
