package searchfn

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

// passage is a document whose headline is being chosen.
type passage struct {
	*highlighter
	words []passageWord
	// found has the indexes of the words that a term matches.
	found []int
}

// passageWord is a token, with the term that matches it if there is one. A token
// that several terms match is repeated for each further one.
type passageWord struct {
	token
	position        int
	term            *textsearch.Query
	repeated, shown bool
}

func (h *highlighter) read(document string) *passage {
	p, terms, position := &passage{highlighter: h}, termsOf(h.query), 0
	pgerr.Check(eachShortToken(h.call, document, func(t token) error {
		if len(p.words) > maxHits {
			return errTooManyHits
		}
		w := passageWord{token: t}
		if t.typ.isIndexed() {
			position = min(position+1, textsearch.MaxPosition)
			normal := lexeme(t.text)
			for _, term := range terms {
				if names(term, normal) {
					w = passageWord{token: t, position: position, term: term, repeated: w.term != nil}
					p.found, p.words = append(p.found, len(p.words)), append(p.words, w)
				}
			}
		}
		if w.term == nil {
			p.words = append(p.words, w)
		}
		return nil
	}))
	return p
}

// among finds terms among some of the words.
func (p *passage) among(indexes []int) finder {
	return func(term *textsearch.Query) (m matches) {
		pgerr.Check(p.call.Interrupted())
		for _, i := range indexes {
			if p.words[i].term == term {
				m.ends = append(m.ends, p.words[i].position)
			}
		}
		m.ends = slices.Compact(m.ends)
		return m
	}
}

// requirements reports whether q is satisfied, and returns lists of matches such
// that an excerpt needs one of each list to satisfy it too.
func (find finder) requirements(q *textsearch.Query) (lists []matches, satisfied bool) {
	switch q.Op {
	case textsearch.Not:
		_, satisfied = find.requirements(q.Right)
		return nil, !satisfied
	case textsearch.Term, textsearch.Phrase:
		m := find.locate(q)
		if !m.found() || m.negated {
			return nil, m.found()
		}
		return []matches{m}, true
	}
	left, hasLeft := find.requirements(q.Left)
	right, hasRight := find.requirements(q.Right)
	switch {
	case q.Op == textsearch.And && (!hasLeft || !hasRight):
		return nil, false
	case q.Op == textsearch.And || left == nil || right == nil:
		return append(left, right...), hasLeft || hasRight
	}
	size := 0
	for _, a := range left {
		for _, b := range right {
			size += len(a.ends) + len(b.ends)
			if size > maxHits {
				pgerr.Raise(errTooManyHits)
			}
			lists = append(lists, matches{ends: sortedSet(slices.Concat(a.ends, b.ends)), width: max(a.width, b.width)})
		}
	}
	return lists, true
}

// covers yields the first and the last word of each shortest run that satisfies the query.
func (p *passage) covers() iter.Seq2[int, int] {
	return func(yield func(first, last int) bool) {
		if p.query == nil {
			return
		}
		lists, _ := p.among(p.found).requirements(p.query)
		for start, end := nextSpan(lists, 0); end >= 0; start, end = nextSpan(lists, start+1) {
			pgerr.Check(p.call.Interrupted())
			from := sort.Search(len(p.found), func(i int) bool { return p.words[p.found[i]].position >= start })
			to := sort.Search(len(p.found), func(i int) bool { return p.words[p.found[i]].position > end })
			if from < to && p.among(p.found[from:to]).satisfies(p.query) && !yield(p.found[from], p.found[to-1]) {
				return
			}
		}
	}
}

// nextSpan returns the first shortest span of positions, starting no sooner than
// from, that has a match of each list. Its end is -1 if there is none.
func nextSpan(lists []matches, from int) (start, end int) {
	start, end = math.MaxInt, -1
	for _, m := range lists {
		i, _ := slices.BinarySearch(m.ends, from)
		if i == len(m.ends) {
			return 0, -1
		}
		end = max(end, m.ends[i])
	}
	for _, m := range lists {
		after, _ := slices.BinarySearch(m.ends, end+m.width+1)
		start = min(start, m.ends[after-1]-m.width)
	}
	return max(start, from), end
}

// excerpt is a run of words, from first to last.
type excerpt struct {
	first, last int
	// length counts its real words, and hits those that the query names.
	length, hits int
}

func (w passageWord) isReal() bool { return w.typ != blank && w.typ != tag && !w.typ.hasParts() }
func (w passageWord) isHit() bool  { return w.term != nil && !w.repeated }

// count adds a word to the excerpt's counts, or with a sign of -1 takes it away.
func (e *excerpt) count(w passageWord, sign int) {
	if w.isReal() {
		e.length += sign
	}
	if w.isHit() {
		e.hits += sign
	}
}

// isPoorEnd reports whether an excerpt should rather not start or end with a word.
func (p *passage) isPoorEnd(i int) bool {
	w := p.words[i]
	isNumber := slices.Contains([]tokenType{scientific, version, decimal, signedInteger, unsignedInteger}, w.typ)
	return !w.isHit() && (!w.isReal() || !w.typ.isIndexed() || isNumber || len(w.text) <= p.shortWord)
}

// take returns the words from first to last, or as many as make up length.
func (p *passage) take(first, last, length int) excerpt {
	e := excerpt{first: first, last: first - 1}
	for e.last < last && e.length < length {
		e.last++
		e.count(p.words[e.last], 1)
	}
	return e
}

func (p *passage) show(first, last int) {
	for i := first; i <= last; i++ {
		p.words[i].shown = !p.words[i].repeated
	}
}

func (p *passage) showBeginning() { p.show(0, p.take(0, len(p.words)-1, p.minWords).last) }

// showBestExcerpt prefers an excerpt that has a whole cover, then the most hits, then a good end.
func (p *passage) showBestExcerpt() {
	var best excerpt
	var bestMerit []int
	for first, last := range p.covers() {
		e := p.around(first, last)
		merit := []int{0, e.hits, 1}
		if e.last >= last {
			merit[0] = 1
		}
		if p.isPoorEnd(e.last) {
			merit[2] = 0
		}
		if slices.Compare(merit, bestMerit) > 0 {
			best, bestMerit = e, merit
		}
	}
	if bestMerit == nil {
		p.showBeginning()
	} else {
		p.show(best.first, best.last)
	}
}

// around cuts or extends a cover to between minWords and maxWords, with good ends if it can.
func (p *passage) around(first, last int) excerpt {
	e := p.take(first, last, p.maxWords)
	if e.length >= p.maxWords {
		for i := min(e.last+1, last); e.length > p.minWords && p.isPoorEnd(i); i-- {
			e.count(p.words[i], -1)
			e.last = i - 1
		}
		return e
	}
	isDone := func(end int) bool { return e.length >= p.maxWords || e.length >= p.minWords && !p.isPoorEnd(end) }
	for e.last+1 < len(p.words) && !isDone(e.last) {
		e.last++
		e.count(p.words[e.last], 1)
	}
	for more := e.length < p.minWords; more && e.first > 0; more = !isDone(e.first) {
		e.first--
		e.count(p.words[e.first], 1)
	}
	return e
}

// showFragments shows the excerpts with the most hits, and of those the shortest.
func (p *passage) showFragments() {
	var candidates []excerpt
	for first, last := range p.covers() {
		for first <= last {
			e := p.fragment(first, last)
			candidates, first = append(candidates, e), e.last+1
		}
	}
	if len(candidates) == 0 || p.maxFragments < 0 {
		p.showBeginning()
	}
	slices.SortStableFunc(candidates, func(a, b excerpt) int { return cmp.Or(cmp.Compare(b.hits, a.hits), cmp.Compare(a.length, b.length)) })
	for shown := 0; shown < p.maxFragments && len(candidates) > 0; shown++ {
		pgerr.Check(p.call.Interrupted())
		e := p.stretch(candidates[0])
		p.show(e.first, e.last)
		candidates = slices.DeleteFunc(candidates, func(other excerpt) bool { return other.first <= e.last && other.last >= e.first })
	}
}

// fragment returns the start of a cover, of at most maxWords, with a hit at each end.
func (p *passage) fragment(first, last int) excerpt {
	for first < last && !p.words[first].isHit() {
		first++
	}
	e := p.take(first, last, p.maxWords)
	if e.last+1 >= last {
		e.last = last
		return e
	}
	for e.last++; e.last > first && !p.words[e.last].isHit(); e.last-- {
		e.count(p.words[e.last], -1)
	}
	return e
}

// stretch extends a fragment to maxWords, evenly on both sides, and up to good ends.
func (p *passage) stretch(core excerpt) excerpt {
	e := core
	for half := (core.length + p.maxWords) / 2; e.length < half && e.first > 0 && !p.words[e.first-1].shown; {
		e.first--
		e.count(p.words[e.first], 1)
	}
	for ; e.first < core.first && p.isPoorEnd(e.first); e.first++ {
		e.count(p.words[e.first], -1)
	}
	for e.length < p.maxWords && e.last+1 < len(p.words) && !p.words[e.last+1].shown {
		e.last++
		e.count(p.words[e.last], 1)
	}
	for e.last > core.last && p.isPoorEnd(e.last) {
		e.last--
	}
	return e
}
