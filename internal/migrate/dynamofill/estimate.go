package dynamofill

import (
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

const writeUnitBytes = 1024

// writeUnits returns the capacity that adding attributes to a whole item would use,
// in the table and in each index whose entry would change.
func (s schema) writeUnits(old, added item) float64 {
	it := maps.Clone(old)
	maps.Copy(it, added)
	units := unitsOf(it)
	for _, x := range s.indexes {
		if slices.ContainsFunc(x.key, func(a keyAttribute) bool { return a.flaw(it[a.name]) != "" }) {
			continue
		}
		entry, changes := item{}, false
		for name, v := range it {
			if s.projects(x, name) {
				entry[name] = v
				changes = changes || added[name] != nil
			}
		}
		if changes {
			units += unitsOf(entry)
		}
	}
	return float64(units)
}

func (s schema) projects(x index, name string) bool {
	return x.projection == nil || x.projection.ProjectionType == types.ProjectionTypeAll ||
		slices.Contains(slices.Concat(s.key.names(), x.key.names(), x.projection.NonKeyAttributes), name)
}

func unitsOf(it item) int { return (itemSize(it) + writeUnitBytes - 1) / writeUnitBytes }

func itemSize(it item) (size int) {
	for name, v := range it {
		size += len(name) + valueSize(v)
	}
	return size
}

// valueSize follows the rules of DynamoDB's developer guide, which are approximate for numbers.
func valueSize(v types.AttributeValue) int {
	const containerBytes = 3
	switch v := v.(type) {
	case *types.AttributeValueMemberS:
		return len(v.Value)
	case *types.AttributeValueMemberN:
		return numberSize(v.Value)
	case *types.AttributeValueMemberB:
		return len(v.Value)
	case *types.AttributeValueMemberSS:
		return sum(v.Value, func(s string) int { return len(s) })
	case *types.AttributeValueMemberNS:
		return sum(v.Value, numberSize)
	case *types.AttributeValueMemberBS:
		return sum(v.Value, func(b []byte) int { return len(b) })
	case *types.AttributeValueMemberL:
		return containerBytes + len(v.Value) + sum(v.Value, valueSize)
	case *types.AttributeValueMemberM:
		return containerBytes + len(v.Value) + itemSize(v.Value)
	}
	return 1
}

func numberSize(text string) int {
	digits := strings.Trim(strings.Replace(text, ".", "", 1), "-0")
	return 1 + (len(digits)+1)/2
}

func sum[T any](values []T, size func(T) int) (total int) {
	for _, v := range values {
		total += size(v)
	}
	return total
}
