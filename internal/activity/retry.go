package activity

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxAwaited bounds the failures for whose retry the log watches.
const maxAwaited = 256

// failure is a transaction that has failed with 40001.
type failure struct {
	kind     *Transaction
	recorder uint64
	// write is its first call that writes, or else its opening one.
	opening, write fingerprint
	// later are the writes that followed before it had an answer to go by. A retry makes the same.
	later []fingerprint
}

// fingerprint is what a call is known again by.
type fingerprint struct {
	statement *Statement
	values    []string
}

func (c recordedCall) fingerprint() fingerprint { return fingerprint{c.statement, c.stableValues()} }

func (f fingerprint) equals(other fingerprint) bool {
	return f.statement == other.statement && slices.Equal(f.values, other.values)
}

// asFailure describes an attempt by what it would have in common with its retry.
func (a *attempt) asFailure() failure {
	f := failure{kind: a.kind, opening: a.opening.fingerprint()}
	if len(a.fromWrite) == 0 {
		f.write = f.opening
		return f
	}
	f.write = a.fromWrite[0].fingerprint()
	// Of a long list, another run may have another part, since a map's items come in any order.
	for i := 1; i < len(a.fromWrite) && len(a.fromWrite) < maxDistinct && !a.fromWrite[i-1].mayReturnRows(); i++ {
		if a.fromWrite[i].writes() {
			f.later = append(f.later, a.fromWrite[i].fingerprint())
		}
	}
	return f
}

func (c Call) writes() bool { return c.Plan != nil && len(c.Plan.Writes) > 0 }

func (c Call) mayReturnRows() bool {
	return !c.writes() || hasWord(types.Clip(c.Text, maxExample), "returning", "select")
}

func hasWord(text string, words ...string) bool {
	return slices.ContainsFunc(parse.Tokens(text), func(t parse.Token) bool { return t.Is(words...) })
}

// awaitRetry counts the transaction that has just ended as unretried, until it is.
func (r *Recorder) awaitRetry() {
	a, l := &r.ended, r.log
	if a.kind == nil {
		return
	}
	f := a.asFailure()
	f.recorder = r.id
	l.mu.Lock()
	defer l.mu.Unlock()
	a.kind.Conflicts++
	a.kind.Unretried++
	l.unretried = append(l.unretried[max(len(l.unretried)+1-maxAwaited, 0):], f)
	l.unretriedCount.Store(int32(len(l.unretried)))
}

// isRetriedBy reports whether a later attempt, on any connection, makes the same writes. The values may differ
// if they come from reading the same again. One that has not committed may have stopped early.
func (f failure) isRetriedBy(later failure, committed bool) bool {
	if rereads := f.opening.statement != f.write.statement && f.opening.equals(later.opening); rereads {
		return f.write.statement == later.write.statement
	}
	isMissing := func(write fingerprint) bool { return !slices.ContainsFunc(later.later, write.equals) }
	isWhole := !committed || !slices.ContainsFunc(f.later, isMissing)
	return (f.write.equals(later.write) || f.write.equals(later.opening)) && isWhole
}

// noteRetry settles the failure that the ending transaction repeats. A retry only does what has been done before. So if this
// one writes something new, its connection has given up on the other failures, unless it serves several callers.
func (r *Recorder) noteRetry(committed bool) {
	l, a := r.log, &r.current
	self := sync.OnceValue(a.asFailure)
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.unretried, func(f failure) bool {
		return slices.Contains(a.statements, f.write.statement) && f.isRetriedBy(self(), committed)
	})
	if i >= 0 {
		l.unretried[i].kind.Unretried--
		l.unretried = slices.Delete(l.unretried, i, i+1)
	} else if a.isFirst && !l.hasConcurrentWriters {
		l.unretried = slices.DeleteFunc(l.unretried, func(f failure) bool { return f.recorder == r.id })
	}
	l.unretriedCount.Store(int32(len(l.unretried)))
}

// maxCompared bounds the values by which a call is known again, and the length of each.
const maxCompared = 64

// stableValues returns a call's values, less those that a retry may well generate
// anew, such as UUIDs, tokens and times. A UUID in its condition names a row, and so stays.
func (c Call) stableValues() (values []string) {
	text := types.Clip(c.Text, maxExample)
	condition, isCompared := conditionOf(text)
	add := func(value string, isInCondition bool) {
		if len(values) < maxCompared && (isInCondition && uuidForm.MatchString(value) || !looksGenerated(value)) {
			values = append(values, strings.Clone(types.Clip(value, maxCompared)))
		}
	}
	for _, literal := range parse.AppendLiterals(nil, text) {
		value, _ := literal.Text()
		add(value, literal.Offset > condition)
	}
	format := types.DefaultFormat()
	for i, arg := range c.Args[:min(len(c.Args), maxCompared)] {
		if !arg.IsNull() {
			add(c.Params[i].Text(arg, &format), isCompared[strconv.Itoa(i+1)])
		}
	}
	return values
}

// conditionOf returns where the last WHERE of a statement stands, or else its end, and
// the numbers of the parameters after that.
func conditionOf(text string) (offset int, parameters map[string]bool) {
	offset = len(text)
	tokens := parse.Tokens(text)
	for i, t := range tokens {
		switch {
		case strings.EqualFold(t.Text, "where"):
			offset, parameters = t.Offset, map[string]bool{}
		case parameters != nil && i > 0 && tokens[i-1].Text == "$":
			parameters[t.Text] = true
		}
	}
	return offset, parameters
}

var (
	uuidForm = regexp.MustCompile(`^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$`)
	// tokenForm matches base64 and its kin, and a password's hash. Random characters change
	// between capitals, small letters and digits more often than a name's do.
	tokenForm = regexp.MustCompile(`^[\w+/=$.,-]{16,}$`)
	classRun  = regexp.MustCompile(`[A-Z]+|[a-z]+|\d+`)
)

func looksGenerated(value string) bool {
	const manyDigits, charactersPerRun = 8, 3
	value = types.Clip(value, maxCompared)
	digits := 0
	for _, b := range []byte(value) {
		if '0' <= b && b <= '9' {
			digits++
		}
	}
	return digits >= manyDigits || tokenForm.MatchString(value) && len(classRun.FindAllString(value, -1))*charactersPerRun >= len(value)
}
