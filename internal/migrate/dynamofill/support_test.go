package dynamofill

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/dsql-local/dsql-local/dsqltest"
)

// TestMain keeps the SDK from the developer's own AWS configuration.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "any", "AWS_SECRET_ACCESS_KEY": "any", "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		_ = os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

var work = aws.String("Work")

// rig is a table Work, whose key is PK, and the options that fill its index GSI1.
type rig struct {
	*testing.T
	db      *dsqltest.DB
	client  *dynamodb.Client
	options Options
}

func newRig(t *testing.T, options ...dsqltest.Option) *rig {
	t.Parallel()
	r := &rig{T: t, db: dsqltest.New(t, append(options, dsqltest.DynamoDBLag(0))...)}
	r.client = dynamodb.New(dynamodb.Options{
		BaseEndpoint: aws.String(r.db.DynamoDBURL()), Region: "us-east-1", Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider("any", "any", ""),
	})
	r.options = Options{
		Endpoint: r.db.DynamoDBURL(), Table: *work, Index: "GSI1", Where: "attribute_exists(memberId)",
		Set:      []string{"GSI1PK=MEMBER#{memberId}", "GSI1SK={createdAt}"},
		Segments: 3, Batch: 50, RetryTimeout: time.Minute, Notify: func(message string) { t.Log(message) },
	}
	r.must(r.client.CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName: work, ProvisionedThroughput: throughput(1), AttributeDefinitions: stringAttributes("PK"),
		KeySchema: []types.KeySchemaElement{{AttributeName: aws.String("PK"), KeyType: types.KeyTypeHash}},
	}))
	return r
}

func (r *rig) must(_ any, err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func throughput(units int64) *types.ProvisionedThroughput {
	return &types.ProvisionedThroughput{ReadCapacityUnits: &units, WriteCapacityUnits: &units}
}

func stringAttributes(names ...string) (all []types.AttributeDefinition) {
	for _, name := range names {
		all = append(all, types.AttributeDefinition{AttributeName: &name, AttributeType: types.ScalarAttributeTypeS})
	}
	return all
}

func (r *rig) startIndex(writeUnits int64) {
	r.must(r.client.UpdateTable(r.Context(), &dynamodb.UpdateTableInput{
		TableName: work, AttributeDefinitions: stringAttributes("GSI1PK", "GSI1SK"),
		GlobalSecondaryIndexUpdates: []types.GlobalSecondaryIndexUpdate{{Create: &types.CreateGlobalSecondaryIndexAction{
			IndexName: aws.String("GSI1"), ProvisionedThroughput: throughput(writeUnits),
			Projection: &types.Projection{ProjectionType: types.ProjectionTypeAll},
			KeySchema: []types.KeySchemaElement{
				{AttributeName: aws.String("GSI1PK"), KeyType: types.KeyTypeHash}, {AttributeName: aws.String("GSI1SK"), KeyType: types.KeyTypeRange},
			},
		}}},
	}))
}

func (r *rig) addIndex(writeUnits int64) {
	r.startIndex(writeUnits)
	r.db.RunJob(r.T, r.db.Jobs(r.T)[0].ID, dsqltest.PhaseDone)
}

// parseItem reads "name=text name:number".
func parseItem(text string) item {
	it := item{}
	for field := range strings.FieldsSeq(text) {
		if name, value, ok := strings.Cut(field, "="); ok {
			it[name] = &types.AttributeValueMemberS{Value: value}
		} else {
			name, value, _ = strings.Cut(field, ":")
			it[name] = &types.AttributeValueMemberN{Value: value}
		}
	}
	return it
}

func (r *rig) put(items ...string) {
	for batch := range slices.Chunk(items, 25) {
		var puts []types.WriteRequest
		for _, text := range batch {
			puts = append(puts, types.WriteRequest{PutRequest: &types.PutRequest{Item: parseItem(text)}})
		}
		r.must(r.client.BatchWriteItem(r.Context(), &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{*work: puts}}))
	}
}

// contents returns the given attributes of each item of the table or an index, sorted.
func (r *rig) contents(index *string, names ...string) (all []string) {
	for pages := dynamodb.NewScanPaginator(r.client, &dynamodb.ScanInput{TableName: work, IndexName: index}); pages.HasMorePages(); {
		page, err := pages.NextPage(r.Context())
		r.must(nil, err)
		for _, it := range page.Items {
			var values []string
			for _, name := range names {
				_, value := scalar(it[name])
				values = append(values, value)
			}
			all = append(all, strings.TrimSpace(strings.Join(values, " ")))
		}
	}
	slices.Sort(all)
	return all
}

func (r *rig) holds(want ...string) {
	r.Helper()
	if got := r.contents(nil, "PK", "GSI1PK", "GSI1SK"); !slices.Equal(got, want) {
		r.Errorf("the table holds %.60q, want %q", got, want)
	}
}

func (r *rig) run() Result {
	r.Helper()
	result, err := Run(r.Context(), r.options)
	r.must(nil, err)
	return result
}

// beforeUpdate calls a function ahead of each UpdateItem of a run. If it returns
// false, it has answered the request itself.
func (r *rig) beforeUpdate(intercept func(w http.ResponseWriter, body string) (pass bool)) {
	target, err := url.Parse(r.db.DynamoDBURL())
	r.must(nil, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		if !strings.HasSuffix(request.Header.Get("X-Amz-Target"), ".UpdateItem") || intercept(w, string(body)) {
			proxy.ServeHTTP(w, request)
		}
	}))
	r.Cleanup(server.Close)
	r.options.Endpoint = server.URL
}
