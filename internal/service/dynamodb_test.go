package service_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/service"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

// site is a service that has the DynamoDB table "tab", with the index "idx" and one item.
type site struct {
	*testing.T
	url, endpoint string
	root          *pgx.Conn
}

func startSite(t *testing.T) site {
	s := site{T: t}
	config := service.Defaults()
	config.DynamoDB.Lag, config.DynamoDB.Throttle = 0, true
	running, err := service.StartOnLoopback(sql.Open, config)
	s.must(err)
	t.Cleanup(running.Close)
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	s.must(err)
	s.url, s.endpoint = running.Server.URL(), running.DynamoDB.Serve(listener)
	s.root = testserver.Connect(t, s.url)

	const key = `"KeySchema": [{"AttributeName": "p", "KeyType": "HASH"}], "ProvisionedThroughput": {"ReadCapacityUnits": 1, "WriteCapacityUnits": 1}`
	s.send("any", "CreateTable", key+`, "AttributeDefinitions": [{"AttributeName": "p", "AttributeType": "S"}],
		"GlobalSecondaryIndexes": [{"IndexName": "idx", "Projection": {"ProjectionType": "ALL"}, `+key+`}]`, "CREATING")
	s.exec(s.root, "CALL emulator.advance_clock('1 minute')") // in which the index gains capacity
	s.send("any", "PutItem", fmt.Sprintf(`"Item": {"p": {"S": "shared"}, "ends": {"N": "%d"}}`, time.Now().Add(time.Hour).Unix()), "{}")
	return s
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) exec(conn *pgx.Conn, query string, args ...any) {
	s.Helper()
	_, err := conn.Exec(s.Context(), query, args...)
	s.must(err)
}

func (s site) fork() (name string, conn *pgx.Conn) {
	s.must(s.root.QueryRow(s.Context(), "SELECT emulator.fork()").Scan(&name))
	return name, testserver.Connect(s.T, strings.TrimSuffix(s.url, sql.DatabaseName)+name)
}

func (s site) send(accessKey, operation, members, want string) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), http.MethodPost, s.endpoint, strings.NewReader(`{"TableName": "tab", `+members+`}`))
	s.must(err)
	request.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+accessKey+"/20260101/us-east-1/dynamodb/aws4_request")
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); !strings.Contains(string(reply), want) {
		s.Errorf("%s as %s gave %s, want %s in it", operation, accessKey, reply, want)
	}
}

func TestTheAccessKeyChoosesAForksDynamoDBTables(t *testing.T) {
	s := startSite(t)
	fork, conn := s.fork()
	s.exec(conn, "CALL emulator.hold_dynamodb_lag()")
	s.send(fork, "PutItem", `"Item": {"p": {"S": "own"}}`, "{}")
	s.send(fork, "Scan", `"Select": "COUNT"`, `"Count":2`)
	s.send(fork, "Scan", `"IndexName": "idx"`, `"Count":1`)
	s.send("any", "Scan", `"Select": "COUNT"`, `"Count":1`)

	s.exec(s.root, "CALL emulator.drop_fork($1)", fork)
	s.send(fork, "Scan", `"Select": "COUNT"`, "UnrecognizedClientException")
}

func TestDynamoDBBehavesTheSameAfterEachReset(t *testing.T) {
	s := startSite(t)
	s.send("any", "UpdateTimeToLive", `"TimeToLiveSpecification": {"Enabled": true, "AttributeName": "ends"}`, "ends")
	fork, conn := s.fork()
	large := `"Item": {"p": {"S": "large"}, "v": {"S": "` + strings.Repeat("x", 350<<10) + `"}}`
	for range 3 {
		s.send(fork, "Scan", `"IndexName": "idx"`, `"Count":1`)
		s.exec(conn, "CALL emulator.hold_dynamodb_lag()")
		s.send(fork, "PutItem", large, "{}")
		s.send(fork, "PutItem", `"Item": {"p": {"S": "small"}}`, "ProvisionedThroughputExceededException")
		s.exec(conn, "CALL emulator.advance_clock('2 hours')")
		s.send(fork, "Scan", `"Select": "COUNT"`, `"Count":1`) // The shared item has expired.
		s.exec(conn, "CALL emulator.reset()")
	}
}
