package dynamofill

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
)

// The longest values of keys, in bytes.
const (
	maxPartitionKey = 2048
	maxSortKey      = 1024
)

type item = map[string]types.AttributeValue

// keyAttribute is an attribute of the key of a table or index.
type keyAttribute struct {
	name    string
	kind    types.ScalarAttributeType
	longest int
}

// scalar returns the type and the contents of a value that a key could have. For
// any other value, or none, the type is empty.
func scalar(v types.AttributeValue) (types.ScalarAttributeType, string) {
	switch v := v.(type) {
	case *types.AttributeValueMemberS:
		return types.ScalarAttributeTypeS, v.Value
	case *types.AttributeValueMemberN:
		return types.ScalarAttributeTypeN, v.Value
	case *types.AttributeValueMemberB:
		return types.ScalarAttributeTypeB, string(v.Value)
	}
	return "", ""
}

// flaw says why a value keeps its item out of the index, or is empty.
func (a keyAttribute) flaw(v types.AttributeValue) string {
	switch kind, contents := scalar(v); {
	case v == nil:
		return "is missing"
	case kind != a.kind:
		return fmt.Sprintf("has the wrong type (not %s)", a.kind)
	case contents == "":
		return "is empty"
	case len(contents) > a.longest:
		return fmt.Sprintf("is longer than %d bytes", a.longest)
	}
	return ""
}

type key []keyAttribute

func (k key) names() (names []string) {
	for _, a := range k {
		names = append(names, a.name)
	}
	return names
}

func (k key) of(it item) item {
	values := item{}
	for _, a := range k {
		values[a.name] = it[a.name]
	}
	return values
}

// show returns an item's key for a report.
func (k key) show(it item) string {
	var parts []string
	for _, a := range k {
		kind, contents := scalar(it[a.name])
		switch kind {
		case types.ScalarAttributeTypeS:
			contents = strconv.Quote(contents)
		case types.ScalarAttributeTypeB:
			contents = base64.StdEncoding.EncodeToString([]byte(contents))
		}
		parts = append(parts, contents)
	}
	return backfill.Tuple(parts)
}

type index struct {
	name       string
	key        key
	projection *types.Projection
	status     types.IndexStatus
}

// schema is a table as DescribeTable gives it.
type schema struct {
	key     key
	indexes []index
	// target is the index that is to be filled.
	target index
	// items is an estimate, which may be hours old.
	items int64
}

func (c *connection) describe(ctx context.Context, table, target string) (schema, error) {
	var out *dynamodb.DescribeTableOutput
	err := c.retry(ctx, func() (err error) {
		out, err = c.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &table})
		return err
	})
	if err != nil {
		return schema{}, fmt.Errorf("describing the table %q: %w", table, err)
	}
	t := out.Table
	if t == nil {
		return schema{}, fmt.Errorf("the endpoint did not describe the table %q; is it DynamoDB's?", table)
	}
	s := schema{key: newKey(t.KeySchema, t.AttributeDefinitions), items: aws.ToInt64(t.ItemCount)}
	for _, x := range t.GlobalSecondaryIndexes {
		if x.IndexStatus != types.IndexStatusDeleting {
			s.indexes = append(s.indexes, index{aws.ToString(x.IndexName), newKey(x.KeySchema, t.AttributeDefinitions), x.Projection, x.IndexStatus})
		}
	}
	for _, x := range t.LocalSecondaryIndexes {
		s.indexes = append(s.indexes, index{aws.ToString(x.IndexName), newKey(x.KeySchema, t.AttributeDefinitions), x.Projection, types.IndexStatusActive})
	}
	var names []string
	for _, x := range s.indexes {
		if x.name == target {
			s.target = x
			return s, nil
		}
		names = append(names, x.name)
	}
	return s, fmt.Errorf("the table %q has no index %q; its indexes are %q", table, target, names)
}

func newKey(elements []types.KeySchemaElement, definitions []types.AttributeDefinition) (k key) {
	for _, e := range elements {
		a := keyAttribute{name: aws.ToString(e.AttributeName), longest: maxSortKey}
		if e.KeyType == types.KeyTypeHash {
			a.longest = maxPartitionKey
		}
		if i := slices.IndexFunc(definitions, func(d types.AttributeDefinition) bool { return aws.ToString(d.AttributeName) == a.name }); i >= 0 {
			a.kind = definitions[i].AttributeType
		}
		k = append(k, a)
	}
	return k
}
