package items

import (
	"slices"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
	"github.com/dsql-local/dsql-local/storage"
)

// Query is the request of that name.
type Query struct {
	paged
	KeyConditionExpression     *string
	ScanIndexForward           *bool
	KeyConditions, QueryFilter map[string]expr.Comparison
}

// Run reads a page of one partition of a table or index.
func (in *Query) Run(db *table.DB) (any, error) {
	var r check.Request
	if in.Limit != nil && *in.Limit < 1 { // DynamoDB words this otherwise for a Scan
		r.Fail("Limit", check.Unshown{}, "Member must have value greater than or equal to 1")
		return nil, r.Err()
	}
	s := in.styles("QueryFilter", in.QueryFilter)
	s.noteLegacy("KeyConditions", in.KeyConditions != nil)
	s.noteExpression("KeyConditionExpression", in.KeyConditionExpression)
	if err := in.check(&r, s); err != nil {
		return nil, err
	}
	if in.KeyConditionExpression == nil && in.KeyConditions == nil {
		return nil, fault.Invalid("Either the KeyConditions or KeyConditionExpression parameter must be specified in the request.")
	}
	scope := expr.NewScope(in.ExpressionAttributeNames, in.ExpressionAttributeValues)
	tests, p := scope.KeyCondition(in.KeyConditionExpression), in.parse(scope, "queryFilter", in.QueryFilter)
	if in.KeyConditions != nil {
		tests = scope.KeyConditions(in.KeyConditions)
	}
	if err := scope.Close(); err != nil {
		return nil, err
	}
	out := new(page)
	return out, db.Read(func(tx *table.Txn) error {
		if err := p.bind(tx); err != nil {
			return err
		}
		condition, err := match(p.key, tests)
		if err != nil {
			return err
		}
		start, err := p.start()
		if err == nil && start != "" {
			err = condition.checkStart(*in.ExclusiveStartKey)
		}
		if err == nil {
			err = checkFilter(p)
		}
		if err != nil {
			return err
		}
		r := condition.keys(p.key)
		r.Reverse = in.ScanIndexForward != nil && !*in.ScanIndexForward
		return p.read(after(r, start), out)
	})
}

func checkFilter(p *pager) error {
	paths, parameter := p.filter.Paths(), "Filter Expression"
	if p.FilterExpression == nil {
		parameter = "QueryFilter"
	}
	for _, path := range paths {
		if p.key.Has(path.Attribute()) {
			return fault.Invalid("%s can only contain non-primary key attributes: Primary key attribute: %s", parameter, path.Attribute())
		}
	}
	if beyond := p.unprojected(paths); beyond != "" {
		return fault.Parameter("Secondary index %s does not project one or more filter attributes: [%s]", p.x.Name, beyond)
	}
	return nil
}

// keyCondition has tests in the order of a key's attributes, with none left out
// before the last. All but the last of sort are equalities.
type keyCondition struct{ partition, sort []expr.KeyTest }

func match(key table.Key, tests []expr.KeyTest) (keyCondition, error) {
	const unsupported = "Query key condition not supported"
	if len(tests) > max(2, key.Len()) {
		return keyCondition{}, fault.Invalid("The number of query conditions (%d) exceeds the number of key attributes defined in the schema (%d)", len(tests), key.Len())
	}
	ordered, n := make([]expr.KeyTest, 0, len(tests)), len(key.Partition)
	for i, a := range key.Attributes() {
		if i >= n && i == len(tests) {
			break
		}
		at := slices.IndexFunc(tests, func(t expr.KeyTest) bool { return t.Attribute == a.Name })
		if at < 0 {
			return keyCondition{}, fault.Invalid("Query condition missed key schema element: %s", a.Name)
		}
		for _, v := range tests[at].Values {
			if err := key.CheckOperand(i, v); err != nil {
				return keyCondition{}, err
			}
		}
		ordered = append(ordered, tests[at])
	}
	for i, t := range ordered {
		if len(ordered) < len(tests) || t.Operator != "=" && (i < n || i < len(ordered)-1) {
			return keyCondition{}, fault.Invalid(unsupported)
		}
	}
	return keyCondition{ordered[:n], ordered[n:]}, nil
}

func (c keyCondition) checkStart(key attr.Item) error {
	fails := func(t expr.KeyTest) bool { return !t.Holds(key) }
	switch {
	case slices.ContainsFunc(c.sort, fails):
		return fault.Invalid("The provided starting key does not match the range key predicate")
	case !slices.ContainsFunc(c.partition, fails):
		return nil
	case len(c.sort) > 0:
		return fault.Invalid("The query can return at most one row and cannot be restarted")
	}
	return fault.Invalid("The provided starting key is outside query boundaries based on provided conditions")
}

// keys returns the stored keys that meet the condition.
func (c keyCondition) keys(key table.Key) storage.Range {
	attributes := make([]attr.Attribute, len(c.partition))
	for i, t := range c.partition {
		attributes[i] = attr.Attribute{Name: t.Attribute, Value: t.Values[0]}
	}
	prefix := key.AppendPartition(nil, attr.NewItem(attributes))
	if len(c.sort) == 0 {
		return storage.Prefix(string(prefix))
	}
	last := c.sort[len(c.sort)-1]
	for _, t := range c.sort[:len(c.sort)-1] {
		prefix = t.Values[0].AppendKey(prefix)
	}
	equalTo := func(i int) storage.Range { return storage.Prefix(string(last.Values[i].AppendKey(prefix))) }
	r := storage.Prefix(string(prefix))
	switch equal := equalTo(0); last.Operator {
	case "=":
		r = equal
	case "<":
		r.End = equal.Start
	case "<=":
		r.End = equal.End
	case ">":
		r.Start = equal.End
	case ">=":
		r.Start = equal.Start
	case "BETWEEN":
		r.Start, r.End = equal.Start, equalTo(1).End
	default:
		r = storage.Prefix(string(last.Values[0].AppendKeyPrefix(prefix)))
	}
	return r
}
