// Package admin has the operations on tables: creating, describing, updating,
// deleting and listing them, and their tags, time to live and other settings.
package admin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// DynamoDB's limits on a table's indexes.
const (
	maxLocal       = 5
	maxGlobal      = 20
	maxKeyPart     = 4
	maxIncluded    = 20
	maxAllIncluded = 100
)

// The billing modes, and the types of key.
const (
	provisioned = "PROVISIONED"
	onDemand    = "PAY_PER_REQUEST"
	hashKey     = "HASH"
	rangeKey    = "RANGE"
)

type definition struct{ AttributeName, AttributeType string }

type definitions []definition

// UnmarshalJSONFrom bounds the list.
func (ds *definitions) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return (*check.List[definition])(ds).UnmarshalJSONFrom(dec)
}

func checkAttributeName(r *check.Request, path, name string) {
	r.Text(path, &name, 1, 255)
	if len(name) > 255 && len([]rune(name)) <= 255 {
		r.Length(path, name, len(name), 1, 255)
	}
}

func checkChoice(r *check.Request, path, value string, set ...string) {
	r.Present(path, value != "")
	r.Enum(path, value, set...)
}

func (ds definitions) check(r *check.Request) {
	for i, d := range ds {
		path := check.Member("attributeDefinitions", i)
		checkAttributeName(r, path+"attributeName", d.AttributeName)
		checkChoice(r, path+"attributeType", d.AttributeType, "B", "N", "S")
	}
}

func (ds definitions) names() []string {
	names := make([]string, len(ds))
	for i, d := range ds {
		names[i] = d.AttributeName
	}
	return names
}

func (ds definitions) checkDistinct() error {
	if name, found := repeated(ds.names()); found {
		return fault.Parameter("Duplicate AttributeName in AttributeDefinitions: %s", name)
	}
	return nil
}

func repeated(names []string) (string, bool) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}

func list(names []string) string { return fmt.Sprintf("[%.2000s]", strings.Join(names, ", ")) }

type keyElement struct{ AttributeName, KeyType string }

type keySchema []keyElement

// UnmarshalJSONFrom bounds the list.
func (ks *keySchema) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return (*check.List[keyElement])(ks).UnmarshalJSONFrom(dec)
}

func (ks keySchema) String() string {
	elements := make([]string, len(ks))
	for i, e := range ks {
		elements[i] = fmt.Sprintf("KeySchemaElement(attributeName=%s, keyType=%s)", e.AttributeName, e.KeyType)
	}
	return list(elements)
}

func (ks keySchema) check(r *check.Request, path string, longest int) {
	if !r.Present(path, ks != nil) || !r.Length(path, ks, len(ks), 1, longest) {
		return
	}
	for i, e := range ks {
		checkAttributeName(r, check.Member(path, i)+"attributeName", e.AttributeName)
		checkChoice(r, check.Member(path, i)+"keyType", e.KeyType, hashKey, rangeKey)
	}
}

func (ks keySchema) names() []string {
	names := make([]string, len(ks))
	for i, e := range ks {
		names[i] = e.AttributeName
	}
	return names
}

func noDefinition() error {
	return fault.Invalid("Invalid KeySchema: Some index key attribute have no definition")
}

// key gives the attributes their types. Each part of it may have widest of them.
func (ks keySchema) key(ds definitions, widest int) (key table.Key, err error) {
	for i, e := range ks {
		at := slices.IndexFunc(ds, func(d definition) bool { return d.AttributeName == e.AttributeName })
		if at < 0 {
			return key, fault.Parameter("Some index key attributes are not defined in AttributeDefinitions. Keys: %s, AttributeDefinitions: %s",
				list(ks.names()), list(ds.names()))
		}
		switch a := (table.Attribute{Name: e.AttributeName, Type: attr.TypeNamed(ds[at].AttributeType)}); {
		case i == 0 && e.KeyType != hashKey:
			return key, fault.Invalid("Invalid KeySchema: The first KeySchemaElement is not a HASH key type")
		case key.Has(a.Name):
			return key, fault.Invalid("Both the Hash Key and the Range Key element in the KeySchema have the same name")
		case e.KeyType == rangeKey:
			key.Sort = append(key.Sort, a)
		case i > 0 && widest == 1:
			return key, fault.Invalid("Invalid KeySchema: The second KeySchemaElement is not a RANGE key type")
		case key.Sort != nil:
			return key, fault.Parameter("All HASH key attributes must precede RANGE key attributes in the KeySchema")
		default:
			key.Partition = append(key.Partition, a)
		}
	}
	const tooMany = "The KeySchema exceeds the maximum allowed number of %s key attributes"
	if len(key.Partition) > widest {
		return key, fault.Parameter(tooMany, hashKey)
	}
	if len(key.Sort) > widest {
		return key, fault.Parameter(tooMany, rangeKey)
	}
	return key, nil
}

type throughput struct{ ReadCapacityUnits, WriteCapacityUnits *int64 }

func (p *throughput) check(r *check.Request, path string) {
	if p == nil {
		return
	}
	r.Present(path+".writeCapacityUnits", p.WriteCapacityUnits != nil)
	r.Range(path+".writeCapacityUnits", p.WriteCapacityUnits, 1, maxUnits)
	r.Present(path+".readCapacityUnits", p.ReadCapacityUnits != nil)
	r.Range(path+".readCapacityUnits", p.ReadCapacityUnits, 1, maxUnits)
}

func (p *throughput) value() table.Throughput {
	if p == nil {
		return table.Throughput{}
	}
	return table.Throughput{Read: *p.ReadCapacityUnits, Write: *p.WriteCapacityUnits}
}

func throughputOnDemand() error {
	return fault.Parameter("Neither ReadCapacityUnits nor WriteCapacityUnits can be specified when BillingMode is PAY_PER_REQUEST")
}

func indexThroughputOnDemand(index string) error {
	return fault.Parameter("ProvisionedThroughput should not be specified for index: %s when BillingMode is PAY_PER_REQUEST", index)
}
