package textfn

import (
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

const percentHint = `For a single "%%" use "%%%%".`

var (
	errUnterminated = pgerr.InvalidParameter("unterminated format() type specifier").WithHint(percentHint)
	errFormatNumber = pgerr.New(pgerrcode.NumericValueOutOfRange, "number is out of range")
)

// formatter runs format(). It keeps the first error, after which its results mean nothing.
type formatter struct {
	// Cursor reads the format string.
	ascii.Cursor
	call fn.Call
	args []types.Value
	// used is the last argument taken.
	used int
	out  builder
	err  error
}

// specifier is one %[position$][-][width]verb. A position of 0 means the next argument.
type specifier struct {
	position      int
	leftAlign     bool
	width         int
	widthFromArg  bool
	widthPosition int
	verb          string
}

func format(c fn.Call, a []types.Value) (types.Value, error) {
	if a[0].IsNull() {
		return types.Null, nil
	}
	f := formatter{Cursor: ascii.Cursor{Rest: a[0].Str()}, call: c, args: a}
	for f.err == nil && !f.out.full {
		literal, rest, found := strings.Cut(f.Rest, "%")
		f.out.add(literal)
		f.Rest = rest
		if !found {
			break
		}
		if f.Accept("%") {
			f.out.add("%")
		} else if spec := f.specifier(); f.err == nil {
			f.write(spec)
		}
	}
	if f.err != nil {
		return types.Null, f.err
	}
	return f.out.value()
}

func (f *formatter) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *formatter) number() (n int, found bool) {
	digits := f.Span(ascii.Digits)
	n, _ = strconv.Atoi(digits)
	switch {
	case n > math.MaxInt32:
		f.fail(errFormatNumber)
	case f.Rest == "":
		f.fail(errUnterminated)
	}
	return n, digits != ""
}

func (f *formatter) checkPosition(n int) int {
	if n == 0 {
		f.fail(pgerr.InvalidParameter("format specifies argument 0, but arguments are numbered from 1"))
	}
	return n
}

func (f *formatter) specifier() (spec specifier) {
	n, found := f.number()
	if found && !f.Accept("$") {
		spec.width = n
	} else {
		if found {
			spec.position = f.checkPosition(n)
		}
		f.flagsAndWidth(&spec)
	}
	spec.verb = types.FirstChar(f.Rest)
	switch spec.verb {
	case "s", "I", "L":
		f.Accept(spec.verb)
	case "":
		f.fail(errUnterminated)
	default:
		f.fail(pgerr.InvalidParameter(`unrecognized format() type specifier "%s"`, spec.verb).WithHint(percentHint))
	}
	return spec
}

func (f *formatter) flagsAndWidth(spec *specifier) {
	for f.Accept("-") {
		spec.leftAlign = true
	}
	spec.widthFromArg = f.Accept("*")
	switch n, found := f.number(); {
	case !spec.widthFromArg:
		spec.width = n
	case found && f.Accept("$"):
		spec.widthPosition = f.checkPosition(n)
	case found:
		f.fail(pgerr.InvalidParameter(`width argument position must be ended by "$"`))
	}
}

// take returns the text of the argument at a position, and false for NULL.
func (f *formatter) take(position int) (string, bool) {
	f.used++
	if position != 0 {
		f.used = position
	}
	if f.used >= len(f.args) {
		f.fail(pgerr.InvalidParameter("too few arguments for format()"))
		return "", false
	}
	if f.args[f.used].IsNull() {
		return "", false
	}
	return output(f.call, f.args, f.used), true
}

func (f *formatter) takeWidth(position int) int {
	s, ok := f.take(position)
	if !ok {
		return 0
	}
	v, err := int4.ParseText(s, f.call.Format)
	if err != nil {
		f.fail(err)
		return 0
	}
	if v.Int() == math.MinInt32 {
		f.fail(errFormatNumber)
	}
	return int(v.Int())
}

func (f *formatter) write(spec specifier) {
	if spec.widthFromArg {
		width := f.takeWidth(spec.widthPosition)
		spec.width, spec.leftAlign = max(width, -width), spec.leftAlign || width < 0
	}
	s, present := f.take(spec.position)
	switch {
	case spec.verb == "I" && present:
		s = parse.QuoteIdent(s)
	case spec.verb == "I":
		f.fail(pgerr.New(pgerrcode.NullValueNotAllowedDataException, "null values cannot be formatted as an SQL identifier"))
	case spec.verb == "L" && present:
		s = parse.QuoteLiteral(s)
	case spec.verb == "L":
		s = "NULL"
	}
	if spec.leftAlign {
		f.out.add(s)
	}
	f.out.repeat(" ", spec.width-inChars.count(s))
	if !spec.leftAlign {
		f.out.add(s)
	}
}
