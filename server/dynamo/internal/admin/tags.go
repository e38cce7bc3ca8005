package admin

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// DynamoDB's limits on tags.
const (
	maxTags     = 50
	maxTagKey   = 128
	maxTagValue = 256
)

type tag struct{ Key, Value *string }

func checkTags(r *check.Request, tags []tag) {
	for i, t := range tags {
		path := check.Member("tags", i)
		r.Present(path+"key", t.Key != nil)
		r.Text(path+"key", t.Key, 1, maxTagKey)
		r.Present(path+"value", t.Value != nil)
		r.Text(path+"value", t.Value, 0, maxTagValue)
	}
}

// addTags adds or replaces tags that have passed their check.
func addTags(s *table.Settings, tags []tag) error {
	added := map[string]string{}
	for _, t := range tags {
		if _, twice := added[*t.Key]; twice {
			return fault.Parameter("Duplicate Tag Keys provided as input: Duplicate Tag Key found %s", *t.Key)
		}
		if strings.HasPrefix(*t.Key, "aws:") {
			return fault.Parameter("Tag Key cannot be prefixed with aws:, Key: %s", *t.Key)
		}
		added[*t.Key] = *t.Value
	}
	if s.Tags == nil {
		s.Tags = map[string]string{}
	}
	maps.Copy(s.Tags, added)
	if len(s.Tags) > maxTags {
		return fault.Parameter("Number of Tags exceed the current limit for the provided ResourceArn")
	}
	return nil
}

// resource is the member by which requests on tags and policies name a table.
type resource struct{ ResourceArn *string }

var tableARN = regexp.MustCompile(`^arn:[a-z-]+:dynamodb:[^:]+:[^:]+:table/[a-zA-Z0-9_.-]{3,255}$`)

func (in resource) checkARN() error {
	var r check.Request
	switch {
	case !r.Present("resourceArn", in.ResourceArn != nil):
		return r.Err()
	case strings.Contains(*in.ResourceArn, "/stream/"):
		return fault.Missing("streams")
	case !tableARN.MatchString(*in.ResourceArn):
		return fault.Invalid("Invalid TableArn: Invalid ResourceArn provided as input %.1283s", *in.ResourceArn)
	}
	return nil
}

// TagResource is the request of that name.
type TagResource struct {
	resource
	Tags check.List[tag]
}

// Run adds tags to a table, or replaces those with the same keys.
func (in *TagResource) Run(db *table.DB) (any, error) {
	var r check.Request
	r.Present("tags", in.Tags != nil)
	checkTags(&r, in.Tags)
	if err := cmp.Or(in.checkARN(), r.Err()); err != nil {
		return nil, err
	}
	return struct{}{}, change(db, in.ResourceArn, func(_ *table.Txn, t *table.Table) error { return addTags(&t.Settings, in.Tags) })
}

// UntagResource is the request of that name.
type UntagResource struct {
	resource
	TagKeys check.List[string]
}

// Run removes those of the tags that a table has.
func (in *UntagResource) Run(db *table.DB) (any, error) {
	var r check.Request
	r.Present("tagKeys", in.TagKeys != nil)
	if err := cmp.Or(in.checkARN(), r.Err()); err != nil {
		return nil, err
	}
	return struct{}{}, change(db, in.ResourceArn, func(_ *table.Txn, t *table.Table) error {
		for _, key := range in.TagKeys {
			delete(t.Settings.Tags, key)
		}
		return nil
	})
}

// ListTagsOfResource is the request of that name.
type ListTagsOfResource struct{ resource }

// Run returns all of a table's tags, on one page.
func (in *ListTagsOfResource) Run(db *table.DB) (any, error) {
	if err := in.checkARN(); err != nil {
		return nil, err
	}
	t, err := lookUp(db, in.ResourceArn)
	if fault.Is(err, fault.NotFound) {
		return nil, fault.New(fault.AccessDenied, "User is not authorized to perform: dynamodb:ListTagsOfResource on resource: %s", *in.ResourceArn)
	}
	if err != nil {
		return nil, err
	}
	var out struct{ Tags []tag }
	for _, key := range slices.Sorted(maps.Keys(t.Settings.Tags)) {
		out.Tags = append(out.Tags, tag{&key, new(t.Settings.Tags[key])})
	}
	return out, nil
}
