package formatfn

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// numberPatterns has each pattern before any that is a prefix of it. All may
// also be written in lower case. B, C and SP are accepted, and do nothing.
var numberPatterns = strings.Fields(", . 0 9 B C D EEEE FM G L MI PL PR RN SG SP S TH V")

// numberItem is a pattern, or else literal text.
type numberItem struct {
	pattern string
	lower   bool
	literal string
}

// signPlace is where S puts the sign.
type signPlace uint8

const (
	unanchored signPlace = iota
	beforeDigits
	afterDigits
)

// numberTemplate is a template with what its patterns add up to.
type numberTemplate struct {
	items []numberItem
	// The places before the point, after it, and after V.
	whole, fraction, shift int
	// firstZero is the place of the first 0 before the point, or -1. lastZero
	// counts the places up to the last 0.
	firstZero, lastZero int
	anchor              signPlace
	// anchorPlace counts the places before S.
	anchorPlace int

	point, shifted, fill, blank bool
	minus, plus, brackets       bool
	romanNumerals, scientific   bool
}

func parseNumberTemplate(s string) (*numberTemplate, error) {
	if len(s) > maxTemplate {
		return nil, errLongTemplate
	}
	t := &numberTemplate{firstZero: -1}
	for s != "" {
		i := slices.IndexFunc(numberPatterns, func(p string) bool {
			return strings.HasPrefix(s, p) || strings.HasPrefix(s, strings.ToLower(p))
		})
		if i < 0 {
			literal, rest, _ := cutLiteral(s)
			t.items, s = append(t.items, numberItem{literal: literal}), rest
			continue
		}
		pattern := numberPatterns[i]
		if err := t.check(pattern); err != nil {
			return nil, err
		}
		t.count(pattern)
		t.items, s = append(t.items, numberItem{pattern: pattern, lower: s[0] != pattern[0]}), s[len(pattern):]
	}
	return t, nil
}

func badTemplate(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerrcode.SyntaxError, format, args...)
}

// check refuses a pattern that cannot follow those so far.
func (t *numberTemplate) check(pattern string) error {
	if t.scientific && pattern != "EEEE" {
		return badTemplate(`"EEEE" must be the last pattern used`)
	}
	isPoint := pattern == "." || pattern == "D"
	switch {
	case (pattern == "9" || pattern == "0") && t.brackets:
		return badTemplate(`"%s" must be ahead of "PR"`, pattern)
	case isPoint && t.point:
		return badTemplate("multiple decimal points")
	case isPoint && t.shifted, pattern == "V" && t.point:
		return badTemplate(`cannot use "V" and decimal point together`)
	case pattern != "EEEE":
		return t.checkSign(pattern)
	case t.scientific:
		return badTemplate(`cannot use "EEEE" twice`)
	case t.blank || t.fill || t.anchor != unanchored || t.brackets || t.minus || t.plus || t.romanNumerals || t.shifted:
		return badTemplate(`"EEEE" is incompatible with other formats`).
			WithDetail(`"EEEE" may only be used together with digit and decimal point patterns.`)
	}
	return nil
}

func (t *numberTemplate) checkSign(pattern string) error {
	anchored := t.anchor != unanchored
	switch {
	case pattern == "S" && anchored:
		return badTemplate(`cannot use "S" twice`)
	case pattern == "S" && (t.plus || t.minus || t.brackets):
		return badTemplate(`cannot use "S" and "PL"/"MI"/"SG"/"PR" together`)
	case (pattern == "MI" || pattern == "PL" || pattern == "SG") && anchored:
		return badTemplate(`cannot use "S" and "%s" together`, pattern)
	case pattern == "PR" && (anchored || t.plus || t.minus):
		return badTemplate(`cannot use "PR" and "S"/"PL"/"MI"/"SG" together`)
	}
	return nil
}

func (t *numberTemplate) count(pattern string) {
	switch pattern {
	case "9", "0":
		t.countDigit(pattern == "0")
	case ".", "D":
		t.point = true
	case "B":
		t.blank = t.blank || t.whole+t.fraction == 0
	case "FM":
		t.fill = true
	case "S":
		t.anchor, t.anchorPlace = beforeDigits, t.whole
		if t.point {
			t.anchor = afterDigits
		}
	case "MI":
		t.minus = true
	case "PL":
		t.plus = true
	case "SG":
		t.minus, t.plus = true, true
	case "PR":
		t.brackets = true
	case "RN":
		t.romanNumerals = true
	case "V":
		t.shifted = true
	case "EEEE":
		t.scientific = true
	}
}

func (t *numberTemplate) countDigit(zero bool) {
	switch {
	case t.shifted && !zero:
		t.shift++
	case t.point:
		t.fraction++
	default:
		if zero && t.firstZero < 0 {
			t.firstZero = t.whole
		}
		t.whole++
	}
	if zero {
		t.lastZero = t.whole + t.fraction
	}
}
