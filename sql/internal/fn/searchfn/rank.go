package searchfn

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

// Ranks must agree with PostgreSQL's to the last digit, so each step below is
// taken in single or double precision as it is there.

// Each bit of a rank's last argument divides the rank by something. normalize lists
// the divisors of the five bits below this one.
const byItselfPlusOne = 1 << 5

// ranking holds the arguments of ts_rank or ts_rank_cd.
type ranking struct {
	call          fn.Call
	weights       [4]float32
	vector        textsearch.Vector
	query         *textsearch.Query
	normalization int
}

func registerRanking(r *fn.Registry) {
	all := fn.Args(types.Float4.ArrayOf(), tsvector, tsquery, types.Int4)
	for _, args := range [][]*types.Type{all, all[:3], all[1:], all[1:3]} {
		r.Scalar("ts_rank", args, types.Float4, ranked((*ranking).byFrequency))
		r.Scalar("ts_rank_cd", args, types.Float4, ranked((*ranking).byCoverDensity))
	}
}

// ranked reads the arguments for rank, which raises its errors.
func ranked(rank func(*ranking) float32) fn.Eval {
	return func(c fn.Call, a []types.Value) (_ types.Value, err error) {
		defer pgerr.Catch(&err)
		r := &ranking{call: c, weights: [...]float32{0.1, 0.2, 0.4, 1}}
		if c.ArgTypes[0] != tsvector {
			pgerr.Check(r.setWeights(a[0].Array()))
			a = a[1:]
		}
		r.vector, r.query = a[0].TSVector(), a[1].TSQuery()
		if len(a) > 2 {
			r.normalization = int(a[2].Int())
		}
		if len(r.vector) == 0 || r.query == nil {
			return types.NewFloat(0), nil
		}
		return types.NewFloat(float64(rank(r))), nil
	}
}

// setWeights keeps the default in place of a negative weight.
func (r *ranking) setWeights(array *types.Array) error {
	switch {
	case len(array.Dims) != 1:
		return pgerr.New(pgerrcode.ArraySubscriptError, "array of weight must be one-dimensional")
	case len(array.Values) < len(r.weights):
		return pgerr.New(pgerrcode.ArraySubscriptError, "array of weight is too short")
	case slices.ContainsFunc(array.Values, types.Value.IsNull):
		return pgerr.New(pgerrcode.NullValueNotAllowedDataException, "array of weight must not contain nulls")
	}
	for i := range r.weights {
		if w := array.Values[i].Float(); w > 1 {
			return pgerr.InvalidParameter("weight out of range")
		} else if w >= 0 {
			r.weights[i] = float32(w)
		}
	}
	return nil
}

// length counts the words of the document.
func (r *ranking) length() (words float64) {
	for _, e := range r.vector {
		words += float64(max(len(e.Occurrences), 1))
	}
	return words
}

// normalize applies the divisors whose bits are set. round gives each step's precision.
func (r *ranking) normalize(rank, logLength, coverDistance float64, round func(float64) float64) float32 {
	lexemes := float64(len(r.vector))
	for i, divisor := range []float64{logLength, r.length(), coverDistance, lexemes, math.Log(lexemes+1) / math.Ln2} {
		if r.normalization&(1<<i) != 0 {
			rank = round(rank / divisor)
		}
	}
	if r.normalization&byItselfPlusOne != 0 {
		rank /= round(rank + 1)
	}
	return float32(rank)
}

func (r *ranking) byFrequency() float32 {
	terms := termsOf(r.query)
	slices.SortStableFunc(terms, func(a, b *textsearch.Query) int { return strings.Compare(a.Lexeme, b.Lexeme) })
	terms = slices.CompactFunc(terms, func(a, b *textsearch.Query) bool { return a.Lexeme == b.Lexeme })
	var rank float32
	if len(terms) > 1 && (r.query.Op == textsearch.And || r.query.Op == textsearch.Phrase) {
		rank = r.byProximity(terms)
	} else {
		rank = r.byOccurrences(terms)
	}
	return r.normalize(float64(rank), math.Log(r.length()+1)/math.Ln2, 1, func(f float64) float64 { return float64(float32(f)) })
}

// occurrencesOf takes a lexeme without positions to occur once, at the very end.
func occurrencesOf(e textsearch.Entry) []textsearch.Occurrence {
	if len(e.Occurrences) == 0 {
		return []textsearch.Occurrence{{Position: textsearch.MaxPosition}}
	}
	return e.Occurrences
}

// byOccurrences averages the terms' scores. A term's nth occurrence counts for
// 1/n² of its weight, and its heaviest in full.
func (r *ranking) byOccurrences(terms []*textsearch.Query) (rank float32) {
	const sumOfInverseSquares = 1.64493406685
	for _, term := range terms {
		for _, e := range entriesOf(r.vector, term) {
			var sum, heaviestShare float32
			heaviest := float32(-1)
			for i, o := range occurrencesOf(e) {
				weight := r.weights[o.Weight]
				share := weight / float32((i+1)*(i+1))
				sum += share
				if weight > heaviest {
					heaviest, heaviestShare = weight, share
				}
			}
			rank = float32(float64(rank) + float64(heaviest+sum-heaviestShare)/sumOfInverseSquares)
		}
	}
	return rank / float32(len(terms))
}

// byProximity combines a score for each pair of occurrences of two terms, as
// independent chances combine.
func (r *ranking) byProximity(terms []*textsearch.Query) float32 {
	rank := float32(-1)
	var earlier []textsearch.Entry
	for _, term := range terms {
		entries := entriesOf(r.vector, term)
		for _, e := range entries {
			for _, other := range earlier {
				pgerr.Check(r.call.Interrupted())
				rank = r.addPairs(rank, e, other)
			}
		}
		// Of a prefix's lexemes, PostgreSQL pairs only the last with later terms.
		earlier = append(earlier, entries[max(len(entries)-1, 0):]...)
	}
	if rank < 0 {
		return 1e-20
	}
	return rank
}

func (r *ranking) addPairs(rank float32, e, other textsearch.Entry) float32 {
	unplaced := len(e.Occurrences) == 0 || len(other.Occurrences) == 0
	for _, a := range occurrencesOf(e) {
		for _, b := range occurrencesOf(other) {
			distance := max(a.Position-b.Position, b.Position-a.Position)
			if distance == 0 && !unplaced {
				continue
			}
			score := float32(math.Sqrt(float64(r.weights[a.Weight] * r.weights[b.Weight] * nearness(cmp.Or(distance, textsearch.MaxDistance)))))
			if rank < 0 {
				rank = score
			} else {
				rank = float32(1 - float64((1-float64(rank))*(1-float64(score))))
			}
		}
	}
	return rank
}

func nearness(distance int) float32 {
	if distance > 100 {
		return 1e-30
	}
	return float32(1 / (1.005 + float64(0.05*math.Exp(float64(distance)/1.5-2))))
}
