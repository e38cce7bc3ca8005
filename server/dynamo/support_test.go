package dynamo_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"net"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server/dynamo"
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/disk"
	"github.com/dsql-local/dsql-local/storage/memory"
)

// These tests speak the protocol itself; those through the SDKs are in the module
// clients. They write JSON with single quotes, and with names left unquoted.

type object = map[string]any

// rig is a server whose jobs move only when told.
type rig struct {
	*testing.T
	db     *catalog.Database
	url    string
	runner *jobs.Runner
	server *dynamo.Server
	log    *bytes.Buffer
}

func serve(t *testing.T, options dynamo.Options) *rig {
	t.Parallel()
	return serveOn(t, catalog.NewDatabase(storage.Open(memory.New())), options, nil)
}

func openDirectory(t *testing.T, dir string) *catalog.Database {
	engine, err := disk.Open(dir, disk.Options{})
	must(t, err)
	must(t, engine.Complete())
	db, err := catalog.OpenDatabase(storage.Open(engine))
	must(t, err)
	return db
}

func serveOn(t *testing.T, db *catalog.Database, options dynamo.Options, hook jobs.Hook) *rig {
	r := &rig{T: t, db: db, log: new(bytes.Buffer)}
	var err error
	r.runner, err = jobs.NewRunner(db, jobs.Config{
		Kinds: dynamo.JobKinds(), Mode: jobs.OnDemand, Hook: hook, Logger: slog.New(slog.NewTextHandler(r.log, nil)),
	})
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	options.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	r.server = dynamo.New(db, r.runner, options)
	r.url = r.server.Serve(listener)
	t.Cleanup(r.stop)
	return r
}

func (r *rig) stop() {
	r.server.Close()
	r.runner.Close()
	must(r.T, r.db.Close())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var bareName = regexp.MustCompile(`([{,]\s*)(\w+):`)

func strict(loose string) string {
	parts := strings.Split(loose, "'")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = bareName.ReplaceAllString(parts[i], `$1"$2":`)
	}
	return strings.Join(parts, `"`)
}

// post sends a body as it is. It may be called from any goroutine.
func (r *rig) post(operation string, body io.Reader) (reply object) {
	request, _ := http.NewRequestWithContext(r.Context(), http.MethodPost, r.url, body)
	request.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.Errorf("%s: %v", operation, err)
		return nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	wantStatus := http.StatusOK
	if err = json.Unmarshal(text, &reply); reply["__type"] != nil {
		wantStatus = http.StatusBadRequest
	}
	if strings.HasPrefix(failure(reply), "Request size exceeded") {
		wantStatus = http.StatusRequestEntityTooLarge
	}
	if failure(reply) == outOfMemory {
		wantStatus = http.StatusInternalServerError
	}
	if h := response.Header; err != nil || response.StatusCode != wantStatus || h.Get("x-amzn-RequestId") == "" ||
		h.Get("x-amz-crc32") != strconv.Itoa(int(crc32.ChecksumIEEE(text))) || h.Get("Content-Type") != "application/x-amz-json-1.0" {
		r.Errorf("%s: status %d, %v, %.300s", operation, response.StatusCode, h, text)
	}
	return reply
}

func (r *rig) try(operation, body string) object {
	return r.post(operation, strings.NewReader(strict(body)))
}

// do sends a request that must succeed.
func (r *rig) do(operation, format string, args ...any) object {
	r.Helper()
	body := fmt.Sprintf(format, args...)
	reply := r.try(operation, body)
	if reply["__type"] != nil {
		r.Fatalf("%s %.300s: %s", operation, body, failure(reply))
	}
	return reply
}

// failure returns "Name: message", without the name of a ValidationException.
func failure(reply object) string {
	kind, _ := reply["__type"].(string)
	message, ok := reply["message"].(string)
	if !ok {
		message, _ = reply["Message"].(string)
	}
	_, name, _ := strings.Cut(kind, "#")
	return strings.TrimPrefix(name+": "+message, "ValidationException: ")
}

// The prefixes of many messages.
const (
	invalid = "One or more parameter values were invalid: "
	inUse   = "ResourceInUseException: Attempt to change a resource which is still in use: "
)

const outOfMemory = "InternalServerError: dsql-local is out of memory; raise --max-memory"

// refuses checks a request's error. One that ends in "..." is only its start.
func (r *rig) refuses(operation, body, want string) {
	r.Helper()
	got := failure(r.try(operation, body))
	if start, partial := strings.CutSuffix(want, "..."); got != want && !(partial && strings.HasPrefix(got, start)) {
		r.Errorf("%s %.300s\n got %.400s\nwant %s", operation, body, got, want)
	}
}

// at follows a path of names and indexes, divided by dots. It may return nil.
func at(v any, path string) any {
	for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' }) {
		list, _ := v.([]any)
		members, _ := v.(object)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			v = list[i]
		} else {
			v = members[step]
		}
	}
	return v
}

func text(v any) string {
	encoded, _ := json.Marshal(v)
	return string(encoded)
}

// has checks a part of a reply.
func (r *rig) has(reply any, path, want string) {
	r.Helper()
	var wanted any
	must(r.T, json.Unmarshal([]byte(strict(want)), &wanted))
	if got := at(reply, path); !reflect.DeepEqual(got, wanted) {
		r.Errorf("%s is %.600s, want %s", path, text(got), text(wanted))
	}
}

// pages follows a Query or Scan to its end. The members stand without braces.
func (r *rig) pages(operation, members string) (items []any) {
	r.Helper()
	for start := any(nil); ; {
		page := r.do(operation, "{%s, ExclusiveStartKey: %s}", members, text(start))
		items = append(items, page["Items"].([]any)...)
		if start = page["LastEvaluatedKey"]; start == nil {
			return items
		}
	}
}

// column joins one path of each item with spaces.
func column(items any, path string) string {
	var values []string
	for _, item := range items.([]any) {
		values = append(values, fmt.Sprint(at(item, path)))
	}
	return strings.Join(values, " ")
}

// lastJob returns the job that was submitted last.
func (r *rig) lastJob() jobs.Job {
	return r.jobs()[len(r.jobs())-1]
}

func (r *rig) jobs() []jobs.Job {
	txn := r.db.Begin()
	defer txn.Rollback()
	all, err := jobs.List(txn.Store)
	must(r.T, err)
	return all
}

func (r *rig) runTo(phase jobs.Phase) {
	_, err := r.runner.RunTo(r.Context(), r.lastJob().ID, phase)
	must(r.T, err)
}

func (r *rig) finishJobs() {
	_, err := r.runner.WaitAll(r.Context())
	must(r.T, err)
}

func (r *rig) pass(d time.Duration) { r.runner.Clock().Advance(d) }

// defs words AttributeDefinitions from "name:type" or, for S, "name".
func defs(attributes string) string {
	var all []string
	for a := range strings.FieldsSeq(attributes) {
		name, kind, _ := strings.Cut(a+":S", ":")
		all = append(all, fmt.Sprintf("{AttributeName: '%s', AttributeType: '%s'}", name, kind[:1]))
	}
	return "AttributeDefinitions: [" + strings.Join(all, ", ") + "]"
}

// keys words a KeySchema from "partition attributes/sort attributes".
func keys(key string) string {
	var all []string
	for i, part := range strings.Split(key, "/") {
		for name := range strings.FieldsSeq(part) {
			all = append(all, fmt.Sprintf("{AttributeName: '%s', KeyType: '%s'}", name, []string{"HASH", "RANGE"}[i%2]))
		}
	}
	return "KeySchema: [" + strings.Join(all, ", ") + "]"
}

// index words an index. Its projection is ALL, KEYS_ONLY or the included attributes.
func index(name, key, projection string, more ...string) string {
	if projection != "ALL" && projection != "KEYS_ONLY" {
		projection = "'INCLUDE', NonKeyAttributes: " + text(strings.Fields(projection))
	} else {
		projection = text(projection)
	}
	members := fmt.Sprintf("IndexName: '%s', %s, Projection: {ProjectionType: %s}", name, keys(key), projection)
	return "{" + strings.Join(append(more, members), ", ") + "}"
}

func local(indexes ...string) string {
	return "LocalSecondaryIndexes: [" + strings.Join(indexes, ", ") + "]"
}

func global(indexes ...string) string {
	return "GlobalSecondaryIndexes: [" + strings.Join(indexes, ", ") + "]"
}

func units(n int) string {
	return fmt.Sprintf("ProvisionedThroughput: {ReadCapacityUnits: %d, WriteCapacityUnits: %[1]d}", n)
}

const onDemand = "BillingMode: 'PAY_PER_REQUEST'"

// on words a request on the table tab.
func on(members ...string) string {
	return "{" + strings.Join(append(members, "TableName: 'tab'"), ", ") + "}"
}

func (r *rig) create(members ...string) object {
	r.Helper()
	return r.do("CreateTable", "%s", on(members...))
}

// put adds items, whose attributes stand without braces.
func (r *rig) put(items ...string) {
	r.Helper()
	for _, item := range items {
		r.do("PutItem", "%s", on("Item: {"+item+"}"))
	}
}

func (r *rig) describe() any {
	r.Helper()
	return r.do("DescribeTable", "%s", on())["Table"]
}

func indexUpdates(updates ...string) string {
	return "GlobalSecondaryIndexUpdates: [{" + strings.Join(updates, "}, {") + "}]"
}

func (r *rig) alter(members ...string) {
	r.Helper()
	r.do("UpdateTable", "%s", on(members...))
}

// filler words a string value of n bytes.
func filler(n int) string { return "{S: '" + strings.Repeat("x", n) + "'}" }
