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
	kind *Transaction
	// write is its first statement that writes, or else its opening one.
	opening, write       *Statement
	openingWith, written []string
}

// awaitRetry counts the transaction that has just ended as unretried, until it is.
func (r *Recorder) awaitRetry() {
	a, l := &r.ended, r.log
	if a.kind == nil {
		return
	}
	write := a.write
	if write.statement == nil {
		write = a.opening
	}
	f := &failure{a.kind, a.opening.statement, write.statement, a.opening.stableValues(), write.stableValues()}
	l.mu.Lock()
	defer l.mu.Unlock()
	a.kind.Conflicts++
	a.kind.Unretried++
	l.unretried = append(l.unretried[max(len(l.unretried)+1-maxAwaited, 0):], f)
	l.unretriedCount.Store(int32(len(l.unretried)))
}

// noteRetry finds the failures, of any connection, that a call may retry. The values
// of their write may differ if they come from reading the same again. After a rival's
// commit, a retry reads other values, and may take another way.
func (r *Recorder) noteRetry(call recordedCall) {
	l, a := r.log, &r.current
	written, openingWith := sync.OnceValue(call.stableValues), sync.OnceValue(a.opening.stableValues)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range l.unretried {
		rereads := f.opening != f.write && f.opening == a.opening.statement && slices.Equal(f.openingWith, openingWith())
		rewrites := f.write == call.statement
		isKept := func(value string) bool { return slices.Contains(f.written, value) }
		switch {
		case rewrites && (rereads || slices.Equal(f.written, written())):
			a.repeats = with(a.repeats, f)
		case f.kind.hasRivals && (rereads && call.InBlock || rewrites && slices.ContainsFunc(written(), isKept)):
			a.resembles = with(a.resembles, f)
		}
	}
}

// settleRetry takes the transaction that ends for the retry of one failure that it repeats. If there is none, it
// excuses all that it resembles, since nothing tells which of them it stands for. It needs the log's lock.
func (r *Recorder) settleRetry(committed bool) {
	l, a := r.log, &r.current
	if a.repeats == nil && a.resembles == nil {
		return
	}
	settled := a.resembles
	// The oldest are left to the retries that began before the later ones had failed.
	for _, f := range slices.Backward(a.repeats) {
		// Without a rival, a retry writes the same tables. One that has not committed may have stopped early.
		if slices.Contains(l.unretried, f) && (f.kind.hasRivals || !committed || a.writesTablesOf(f.kind)) {
			settled = []*failure{f}
			break
		}
	}
	for _, f := range settled {
		if i := slices.Index(l.unretried, f); i >= 0 {
			f.kind.Unretried--
			l.unretried = slices.Delete(l.unretried, i, i+1)
		}
	}
	l.unretriedCount.Store(int32(len(l.unretried)))
}

// writesTablesOf is also true if the attempt has had more statements than it keeps.
func (a *attempt) writesTablesOf(other *Transaction) bool {
	for _, s := range other.Statements {
		for _, table := range s.Writes {
			if !slices.ContainsFunc(a.statements, func(own *Statement) bool { return slices.Contains(own.Writes, table) }) {
				return len(a.statements) == maxDistinct
			}
		}
	}
	return true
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
