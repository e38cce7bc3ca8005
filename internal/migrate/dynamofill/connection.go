package dynamofill

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/smithy-go"
	"golang.org/x/time/rate"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// requestTimeout ends the wait for a reply that has been lost.
const requestTimeout = 30 * time.Second

// connection is the SDK's client, with the retries and the rate limit that all
// segments share.
type connection struct {
	*dynamodb.Client
	retryTimeout time.Duration
	retries      atomic.Int64
	successes    atomic.Int64
	// halfUnits counts in halves, the least that a request can cost. It is nil for no limit.
	halfUnits *rate.Limiter
}

func connect(ctx context.Context, o Options) (*connection, error) {
	settings, err := loadSettings(ctx, o)
	if err != nil {
		return nil, err
	}
	c := &connection{retryTimeout: o.RetryTimeout}
	c.Client = dynamodb.NewFromConfig(settings, func(options *dynamodb.Options) {
		options.Retryer, options.RetryMaxAttempts = aws.NopRetryer{}, 0
		if o.Endpoint != "" {
			options.BaseEndpoint = &o.Endpoint
		}
	})
	if o.Rate > 0 {
		c.halfUnits = rate.NewLimiter(2*rate.Limit(o.Rate), max(1, o.Rate/5)) // banks a tenth of a second
	}
	return c, nil
}

// loadSettings reads AWS's usual configuration. An endpoint on this machine needs
// none, and for it no metadata service is asked.
func loadSettings(ctx context.Context, o Options) (aws.Config, error) {
	local, err := isLocal(o.Endpoint)
	if err != nil {
		return aws.Config{}, err
	}
	httpClient := awshttp.NewBuildableClient().WithTimeout(requestTimeout).WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConns, t.MaxIdleConnsPerHost = o.Segments, o.Segments
	})
	options := []func(*config.LoadOptions) error{config.WithRegion(o.Region), config.WithHTTPClient(httpClient)}
	if local {
		options = append(options, config.WithDefaultRegion("us-east-1"), config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return settings, fmt.Errorf("reading AWS's configuration: %w", err)
	}
	if settings.Region == "" {
		return settings, errors.New("give --endpoint for dsql-local, or --region for DynamoDB")
	}
	if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		if !local {
			return settings, fmt.Errorf("no AWS credentials could be found: %w", err)
		}
		settings.Credentials = credentials.NewStaticCredentialsProvider("local", "local", "")
	}
	return settings, nil
}

func isLocal(endpoint string) (bool, error) {
	if endpoint == "" {
		return false, nil
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return false, errors.New("--endpoint must be a URL such as http://127.0.0.1:8000")
	}
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback(), nil
}

// retry repeats a request that may pass later. It gives up only when no segment has
// got a request through for the timeout, as under throttling one may wait long for its turn.
func (c *connection) retry(ctx context.Context, request func() error) error {
	var last error
	retrier := client.Retrier{
		Timeout: c.retryTimeout, FirstPause: 25 * time.Millisecond, Successes: &c.successes, OnRetry: func() { c.retries.Add(1) },
		MayPass: func(error) bool { return c.mayPass(last) }, // The SDK judges its own error, of which explained keeps only a part.
	}
	return retrier.Run(ctx, func() error {
		last = request()
		if last == nil {
			c.successes.Add(1)
		}
		return explained(last)
	})
}

func (c *connection) mayPass(err error) bool {
	code := errorCode(err)
	if code == "" && c.successes.Load() == 0 {
		return false // an endpoint that has never answered is likely the wrong one
	}
	return code == "TransactionConflictException" || code == "ReplicatedWriteConflictException" ||
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool()
}

// errorCode returns the name of DynamoDB's exception, or "" for any other error.
func errorCode(err error) string {
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		return e.ErrorCode()
	}
	return ""
}

// exception is one of DynamoDB's exceptions, told without the SDK's account of the request.
type exception struct{ smithy.APIError }

func (e exception) Error() string { return e.ErrorCode() + ": " + e.ErrorMessage() }

func (e exception) Unwrap() error { return e.APIError }

func explained(err error) error {
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		return exception{e}
	}
	return err
}

// pay waits until the rate allows for units that have been used.
func (c *connection) pay(ctx context.Context, units float64) error {
	if c.halfUnits == nil {
		return nil
	}
	for owed := int(math.Ceil(2 * units)); owed > 0; owed -= c.halfUnits.Burst() {
		if err := c.halfUnits.WaitN(ctx, min(owed, c.halfUnits.Burst())); err != nil {
			return err
		}
	}
	return nil
}
