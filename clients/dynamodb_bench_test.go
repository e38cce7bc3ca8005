package clients

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// dynalite starts that emulator in memory, with no delay before a table is active.
const dynalite = `const server = require("./node/node_modules/dynalite")({createTableMs: 0})
server.listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port))`

const benchItems, benchForums = 10000, 500

// BenchmarkDynamoDB measures dsql-local beside dynalite, each a process with its
// data in memory. The client is bare HTTP: an SDK's own work would hide theirs.
// Each of -cpu's goroutines has one connection.
func BenchmarkDynamoDB(b *testing.B) {
	if _, err := os.Stat("node/node_modules/dynalite"); err != nil {
		b.Skip("dynalite is not installed: run npm ci in clients/node")
	}
	ours, _ := startDynamo(b)
	theirs, _ := startProgram(b, 1, "node", "--input-type=commonjs", "--eval", dynalite)
	servers := []benchServer{{"dsql-local", ours[1]}, {"dynalite", theirs[0]}}
	key := func(i int) string {
		return fmt.Sprintf(`"ForumName":{"S":"forum %d"},"Subject":{"S":"subject %d"}`, i%benchForums, i%benchItems)
	}
	// Each put moves its item's entry in the index.
	var clock atomic.Int64
	put := func(i int) string {
		return fmt.Sprintf(`{"TableName":"Thread","Item":{%s,"LastPostDateTime":{"S":"%024d"},"Replies":{"N":"%d"},"Tags":{"SS":["a","b"]},"Message":{"S":"%s"}}}`,
			key(i), clock.Add(1), i, strings.Repeat("x", 200))
	}
	for _, s := range servers {
		s.load(b, put)
	}
	for _, operation := range []struct {
		name, want string
		body       func(int) string
	}{
		{"PutItem", "{}", put},
		{"GetItem", `"Message"`, func(i int) string { return `{"TableName":"Thread","Key":{` + key(i) + `}}` }},
		{"Query", `"Count":20`, func(i int) string {
			return fmt.Sprintf(`{"TableName":"Thread","IndexName":"LastPostIndex","KeyConditionExpression":"ForumName = :f",`+
				`"ExpressionAttributeValues":{":f":{"S":"forum %d"}}}`, i%benchForums)
		}},
	} {
		for _, s := range servers {
			b.Run(operation.name+"/"+s.name, func(b *testing.B) {
				var n atomic.Int64
				b.RunParallel(func(pb *testing.PB) {
					conn := s.dial()
					defer conn.Close()
					for pb.Next() {
						if err := conn.call(operation.name, operation.body(int(n.Add(1))), operation.want); err != nil {
							b.Error(err)
							return
						}
					}
				})
			})
		}
	}
}

type benchServer struct{ name, url string }

func (s benchServer) load(b *testing.B, put func(int) string) {
	conn := s.dial()
	defer conn.Close()
	const keys = `"KeySchema":[{"AttributeName":"ForumName","KeyType":"HASH"},{"AttributeName":"%s","KeyType":"RANGE"}]`
	err := conn.call("CreateTable", fmt.Sprintf(`{"TableName":"Thread","BillingMode":"PAY_PER_REQUEST",`+keys+`,"AttributeDefinitions":[
		{"AttributeName":"ForumName","AttributeType":"S"},{"AttributeName":"Subject","AttributeType":"S"},{"AttributeName":"LastPostDateTime","AttributeType":"S"}],
		"LocalSecondaryIndexes":[{"IndexName":"LastPostIndex",`+keys+`,"Projection":{"ProjectionType":"INCLUDE","NonKeyAttributes":["Replies"]}}]}`,
		"Subject", "LastPostDateTime"), "TableDescription")
	for tries := 0; err == nil && tries < 1000; tries++ {
		if conn.call("DescribeTable", `{"TableName":"Thread"}`, `"TableStatus":"ACTIVE"`) == nil {
			break
		}
	}
	for i := 0; i < benchItems && err == nil; i++ {
		err = conn.call("PutItem", put(i), "{}")
	}
	if err != nil {
		b.Fatal(err)
	}
}

// benchConn is a connection that stays open. net/http's client would pass each
// request among goroutines, which takes about as long as a server's work.
type benchConn struct {
	net.Conn
	replies *bufio.Reader
}

func (s benchServer) dial() benchConn {
	conn := sure(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
	return benchConn{conn, bufio.NewReader(conn)}
}

const benchRequest = "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-amz-json-1.0\r\nX-Amz-Date: 20260101T000000Z\r\n" +
	"Authorization: AWS4-HMAC-SHA256 Credential=any/20260101/eu-west-1/dynamodb/aws4_request, SignedHeaders=host, Signature=any\r\n" +
	"X-Amz-Target: DynamoDB_20120810.%s\r\nContent-Length: %d\r\n\r\n%s"

// call sends a request, whose reply must hold the text want.
func (c benchConn) call(operation, body, want string) error {
	if _, err := fmt.Fprintf(c, benchRequest, operation, len(body), body); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || !bytes.Contains(reply, []byte(want))) {
		return fmt.Errorf("%s was answered with %.300s", operation, reply)
	}
	return err
}
