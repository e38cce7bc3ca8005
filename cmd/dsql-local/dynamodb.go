package main

import (
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/pflag"

	"github.com/dsql-local/dsql-local/server/dynamo"
)

// dynamoConfig sets up the DynamoDB endpoint.
type dynamoConfig struct {
	address string
	options dynamo.Options
}

func (c *dynamoConfig) flags(f *pflag.FlagSet) {
	f.StringVar(&c.address, "dynamodb-listen", "", "also serve DynamoDB's protocol, on `HOST:PORT`; port 0 picks a free one")
	f.DurationVar(&c.options.Lag, "dynamodb-lag", dynamo.DefaultLag, "the `DURATION` for which a global secondary index hides a write")
	f.Int64Var(&c.options.CollectionLimit, "dynamodb-collection-limit", dynamo.DefaultCollectionLimit, "the most `BYTES` in an item collection")
	f.BoolVar(&c.options.Throttle, "dynamodb-throttle", false, "refuse writes for which a global secondary index has no write capacity left")
}

// listen checks the flags. It returns nil if the endpoint is off.
func (c *dynamoConfig) listen(log *slog.Logger) (net.Listener, error) {
	switch {
	case c.options.Lag < 0:
		return nil, fmt.Errorf("--dynamodb-lag is %v, but must not be negative", c.options.Lag)
	case c.options.CollectionLimit <= 0:
		return nil, fmt.Errorf("--dynamodb-collection-limit is %d, but must be positive", c.options.CollectionLimit)
	case c.address == "":
		return nil, nil
	}
	listener, err := listen("--dynamodb-listen", c.address, "8000")
	if err != nil {
		return nil, err
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && c.options.SecretKey == "" {
		log.Warn("the DynamoDB endpoint listens beyond loopback, and takes any credentials: set --password on a shared host", "address", listener.Addr())
	}
	c.options.Logger = log
	return listener, nil
}
