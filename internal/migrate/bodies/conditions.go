package bodies

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// Condition is what must hold for a statement to run. Statements that depend on the
// same test share its Condition.
type Condition struct {
	// Test is a boolean expression. If it is "", the condition is that one of Unless fails.
	Test   string
	Unless []*Condition
}

func unless(all ...*Condition) *Condition { return &Condition{Unless: all} }

// maxStayed bounds the conditions that each later statement copies. More are joined into one.
const maxStayed = 16

// construct is an IF, a CASE or a loop that is open, or else the body itself.
type construct struct {
	// entered are the conditions of its current arm. Those of an IF end with the arm's own test.
	entered []*Condition
	// stayed are those under which no RETURN, EXIT or CONTINUE has left it.
	stayed []*Condition
	// subject is what the arms of a CASE are compared with, or "".
	subject string
	loop    *Loop
}

func (r *reader) innermost() *construct { return r.open[len(r.open)-1] }

// enter begins an arm of the innermost construct.
func (r *reader) enter(test string) {
	if test != "" {
		r.innermost().entered = append(r.innermost().entered, &Condition{Test: test})
	}
}

// enterLaterArm begins an arm that runs only if the tests above it have failed.
func (r *reader) enterLaterArm(test string) {
	if entered := r.innermost().entered; len(entered) > 0 {
		last := len(entered) - 1
		entered[last] = unless(entered[last])
	}
	r.enter(test)
}

// readWhen begins an arm of a CASE.
func (r *reader) readWhen(values []parse.Token) {
	test := r.textOf(values)
	if subject := r.innermost().subject; subject != "" {
		test = "(" + subject + ") IN (" + test + ")"
	}
	r.enterLaterArm(test)
}

// leave takes a statement that skips the rest of an open construct, if a test holds or there is none.
func (r *reader) leave(depth int, test string) {
	var path []*Condition
	for _, c := range r.open[depth+1:] {
		path = append(path, c.entered...)
	}
	if test != "" {
		path = append(path, &Condition{Test: test})
	}
	for _, c := range r.open[depth:] {
		if c.loop != nil {
			c.loop.IsLeft = true
		}
	}
	left := r.open[depth]
	if len(left.stayed) >= maxStayed {
		left.stayed = []*Condition{unless(unless(left.stayed...))}
	}
	left.stayed = append(left.stayed, unless(path...))
}

// depthOfLoop returns the place of the innermost loop among the open constructs, or 0.
func (r *reader) depthOfLoop() int {
	for depth, c := range slices.Backward(r.open) {
		if c.loop != nil {
			return depth
		}
	}
	return 0
}

func (r *reader) conditions() (conditions []*Condition) {
	for _, c := range r.open {
		conditions = append(append(conditions, c.entered...), c.stayed...)
	}
	return conditions
}

func (r *reader) openLoops() (loops []*Loop) {
	for _, c := range r.open {
		if c.loop != nil {
			loops = append(loops, c.loop)
		}
	}
	return loops
}
