package main

import (
	"fmt"
	"log/slog"
	"net"

	"github.com/urfave/cli/v3"

	"github.com/dsql-local/dsql-local/server/dynamo"
)

// dynamoConfig sets up the DynamoDB endpoint.
type dynamoConfig struct {
	address string
	options dynamo.Options
}

func (c *dynamoConfig) flags() []cli.Flag {
	const category = "DynamoDB"
	return []cli.Flag{
		&cli.StringFlag{
			Name: "dynamodb-listen", Sources: cli.EnvVars("DSQL_LOCAL_DYNAMODB_LISTEN"), Destination: &c.address, Category: category, Local: true,
			Usage: "also serve DynamoDB's protocol, on `HOST:PORT`; port 0 picks a free one",
		},
		&cli.DurationFlag{
			Name: "dynamodb-lag", Value: dynamo.DefaultLag, Sources: cli.EnvVars("DSQL_LOCAL_DYNAMODB_LAG"), Destination: &c.options.Lag, Category: category, Local: true,
			Usage: "the `DURATION` for which a global secondary index hides a write",
		},
		&cli.Int64Flag{
			Name: "dynamodb-collection-limit", Value: dynamo.DefaultCollectionLimit, Sources: cli.EnvVars("DSQL_LOCAL_DYNAMODB_COLLECTION_LIMIT"),
			Destination: &c.options.CollectionLimit, Category: category, Local: true, Usage: "the most `BYTES` in an item collection",
		},
		&cli.BoolFlag{
			Name: "dynamodb-throttle", Sources: cli.EnvVars("DSQL_LOCAL_DYNAMODB_THROTTLE"), Destination: &c.options.Throttle, Category: category, Local: true,
			Usage: "refuse writes for which a global secondary index has no write capacity left",
		},
	}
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
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		log.Warn("the DynamoDB endpoint listens beyond loopback, and takes any credentials", "address", listener.Addr())
	}
	c.options.Logger = log
	return listener, nil
}
