package dynamofill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// mostAttempts bounds the race with the writers of one item. If they win it, the
// coverage check reports the item.
const mostAttempts = 20

// fill gives an item the keys that it lacks. If a writer has changed the item since
// it was read, fill starts again from the item as it is now.
func (s *sweep) fill(ctx context.Context, it item) (err error) {
	var previous *dynamodb.UpdateItemInput
	for range mostAttempts {
		missing, _ := s.missingKeys(it)
		if len(missing) == 0 {
			return nil
		}
		in := s.updateInput(it, missing)
		if reflect.DeepEqual(in, previous) {
			return nil // what failed was --where, so the item no longer matches
		}
		previous = in
		it, err = s.update(ctx, in)
		if it == nil {
			return err
		}
	}
	return nil
}

// updateInput sets the missing keys if the item exists, matches, still lacks them,
// and still has the values that they were made from.
func (s *sweep) updateInput(it, missing item) *dynamodb.UpdateItemInput {
	p := s.where.clone()
	tests := []string{"attribute_exists(" + p.name(s.schema.key[0].name) + ")"}
	if s.where.text != "" {
		tests = append(tests, s.where.text)
	}
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		placeholder := p.name(name)
		assignments = append(assignments, placeholder+" = "+p.value(missing[name]))
		tests = append(tests, "attribute_not_exists("+placeholder+")")
		for _, source := range s.templates[name].sources() {
			tests = append(tests, p.name(source)+" = "+p.value(it[source]))
		}
	}
	// A key that was there must still be, or the item would get only half of its keys.
	for _, a := range s.schema.target.key {
		if missing[a.name] == nil {
			tests = append(tests, "attribute_exists("+p.name(a.name)+")")
		}
	}
	return &dynamodb.UpdateItemInput{
		TableName:                           &s.options.Table,
		Key:                                 s.schema.key.of(it),
		UpdateExpression:                    aws.String("SET " + strings.Join(assignments, ", ")),
		ConditionExpression:                 aws.String(strings.Join(tests, " AND ")),
		ExpressionAttributeNames:            p.names,
		ExpressionAttributeValues:           p.values,
		ReturnConsumedCapacity:              types.ReturnConsumedCapacityTotal,
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	}
}

// update sends an update. If its condition fails, it returns the item, unless that is gone.
func (s *sweep) update(ctx context.Context, in *dynamodb.UpdateItemInput) (current item, err error) {
	var out *dynamodb.UpdateItemOutput
	err = s.db.retry(ctx, func() (err error) {
		out, err = s.db.UpdateItem(ctx, in)
		return err
	})
	var units float64
	failure, conditionFailed := errors.AsType[*types.ConditionalCheckFailedException](err)
	switch code := errorCode(err); {
	case err == nil:
		units = consumed(out.ConsumedCapacity)
		s.record(func(r *Result) { r.Changed++ })
	case conditionFailed:
		current, units = failure.Item, float64(max(1, unitsOf(failure.Item)))
	case code == "ValidationException" || code == "ItemCollectionSizeLimitExceededException":
		// One item, such as one that would grow too large, must not hold up the others.
		s.record(func(r *Result) {
			r.Refused++
			r.Refusal = cmp.Or(r.Refusal, err.Error())
		})
	default:
		return nil, fmt.Errorf("updating the item %s: %w", s.schema.key.show(in.Key), err)
	}
	s.record(func(r *Result) { r.WriteUnits += units })
	if err := s.db.pay(ctx, units); err != nil {
		return nil, err
	}
	return current, nil
}
