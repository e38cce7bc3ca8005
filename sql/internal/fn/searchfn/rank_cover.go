package searchfn

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

// hit is an occurrence of a lexeme that some terms of the query match.
type hit struct {
	textsearch.Occurrence
	lexeme string
	terms  []*textsearch.Query
}

// hits lists them in the document's order.
func (r *ranking) hits() (merged []hit) {
	var all []hit
	for _, term := range termsOf(r.query) {
		for _, e := range entriesOf(r.vector, term) {
			for _, o := range e.Occurrences {
				if term.Accepts(o.Weight) {
					all = append(all, hit{o, e.Lexeme, []*textsearch.Query{term}})
				}
			}
		}
		if len(all) > maxHits {
			pgerr.Raise(errTooManyHits)
		}
	}
	slices.SortFunc(all, func(a, b hit) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.Weight, b.Weight), strings.Compare(a.lexeme, b.lexeme))
	})
	for _, h := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].Position == h.Position && merged[last].lexeme == h.lexeme {
			merged[last].terms = append(merged[last].terms, h.terms...)
		} else {
			merged = append(merged, h)
		}
	}
	return merged
}

// firstSatisfying adds hits from start on, by step, until they satisfy the query.
// It returns the index of the last that it added, or -1 if it ran out of them.
func (r *ranking) firstSatisfying(hits []hit, start, step int) int {
	positions := map[*textsearch.Query][]int{}
	find := finder(func(term *textsearch.Query) matches { return matches{ends: positions[term]} })
	for i := start; 0 <= i && i < len(hits); i += step {
		pgerr.Check(r.call.Interrupted())
		for _, term := range hits[i].terms {
			positions[term] = sortedSet(append(positions[term], hits[i].Position))
		}
		if find.satisfies(r.query) {
			return i
		}
	}
	return -1
}

// nextCover returns the first shortest run of hits that satisfies the query, and
// the hits among which to look for the next.
func (r *ranking) nextCover(hits []hit) (cover, rest []hit) {
	for ; ; hits = hits[1:] {
		last := r.firstSatisfying(hits, 0, 1)
		if last < 0 {
			return nil, nil
		}
		if first := r.firstSatisfying(hits, last, -1); first >= 0 {
			return hits[first : last+1], hits[first+1:]
		}
	}
}

// byCoverDensity adds up, for each cover, the harmonic mean of its weights over
// one more than the number of other words in it.
func (r *ranking) byCoverDensity() float32 {
	var rank, covers, nearnessOfCovers, previousMiddle float64
	for cover, rest := r.nextCover(r.hits()); cover != nil; cover, rest = r.nextCover(rest) {
		inverses := 0.0
		for _, h := range cover {
			inverses += 1 / float64(r.weights[h.Weight])
		}
		start, end, steps := cover[0].Position, cover[len(cover)-1].Position, len(cover)-1
		noise := end - start - steps
		if noise < 0 { // Several lexemes share a position.
			noise = steps / 2
		}
		rank += float64(len(cover)) / inverses / float64(1+noise)
		middle := float64(start+end) / 2
		if covers > 0 && middle > previousMiddle {
			nearnessOfCovers += 1 / (middle - previousMiddle)
		}
		covers, previousMiddle = covers+1, middle
	}
	meanDistance := 1.0
	if nearnessOfCovers > 0 {
		meanDistance = covers / nearnessOfCovers
	}
	return r.normalize(rank, math.Log(r.length()+1), meanDistance, func(f float64) float64 { return f })
}
