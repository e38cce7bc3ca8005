package formatfn

import (
	"bytes"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// romanWidth is the length of the longest numeral, MMMDCCCLXXXVIII.
const romanWidth = 15

// layout spreads a number's digits over the places of a template. The point
// takes a place too.
type layout struct {
	*numberTemplate
	out []byte
	// digits has no sign, and next indexes the first that is not yet written.
	digits string
	next   int
	// sign is + or -, or 0 for a Roman numeral.
	sign byte
	// padding counts the places before the first digit, and place those done.
	padding, place int
	// closing is the count of places after which a trailing sign goes.
	closing int
	// lastKept indexes the last digit that FM keeps, or is -1 if all stay.
	lastKept int
	// bareFraction marks the likes of 0.5, whose zero is left out.
	bareFraction bool
	signPending  bool
	// signAnchor and bracketed are the template's, as they hold for this number.
	signAnchor signPlace
	bracketed  bool
	// inDigits is whether the last place had a digit, so that a comma may follow.
	inDigits bool
}

func layOut(t *numberTemplate, digits string, decimals int) (string, error) {
	l := layout{numberTemplate: t, digits: digits, lastKept: -1}
	if !t.romanNumerals {
		l.fit(decimals)
		l.planSign(decimals)
	}
	for _, item := range t.items {
		if err := l.write(item); err != nil {
			return "", err
		}
	}
	// A place past the digits holds a NUL, and ends the text.
	text, _, _ := bytes.Cut(l.out, []byte{0})
	return string(text), nil
}

// fit aligns the digits with the template, and puts # for them if they overflow it.
func (l *layout) fit(decimals int) {
	l.sign = '+'
	if l.digits[0] == '-' {
		l.sign, l.digits = '-', l.digits[1:]
	}
	whole, _, _ := strings.Cut(l.digits, ".")
	l.padding = l.whole + l.shift - len(whole)
	if l.padding < 0 {
		l.padding, l.digits = 0, strings.Repeat("#", l.whole+l.shift)+"."+strings.Repeat("#", decimals)
	}
	l.bareFraction = l.firstZero < 0 && l.digits[0] == '0' && decimals > 0
	if l.fill && l.point && strings.Contains(l.digits, ".") {
		l.lastKept = max(len(strings.TrimRight(l.digits, "0"))-1, min(l.lastZero-l.padding, len(l.digits)-1))
	}
}

func (l *layout) planSign(decimals int) {
	l.signAnchor, l.bracketed = l.anchor, l.brackets
	if l.plus || l.minus {
		l.signPending = !l.minus
	} else {
		dropped := l.fill && l.sign == '+'
		l.signPending, l.bracketed = !dropped || l.anchor != unanchored, l.brackets && !dropped
		if l.anchor == beforeDigits && l.anchorPlace == l.whole+l.shift {
			l.signAnchor = afterDigits
		}
	}
	l.closing = l.whole + l.shift + decimals
	if l.point {
		l.closing++
	}
	if !l.signPending && l.padding == 0 {
		l.closing--
	}
}

func (l *layout) write(item numberItem) error {
	switch item.pattern {
	case "":
		l.out = append(l.out, item.literal...)
	case "9", "0", ".", "D":
		if !l.romanNumerals {
			l.writePlace(item.pattern == "0")
		}
	case ",", "G":
		l.writeOrPad(l.inDigits, ',')
	case "L":
		l.out = append(l.out, ' ')
	case "MI":
		l.writeOrPad(l.sign == '-', '-')
	case "PL":
		l.writeOrPad(l.sign == '+', '+')
	case "SG":
		l.out = append(l.out, l.sign)
	case "RN":
		l.writeRoman(item.lower)
	case "TH":
		return l.writeOrdinal(item.lower)
	}
	return nil
}

func (l *layout) writeOrPad(wanted bool, c byte) {
	if wanted {
		l.out = append(l.out, c)
	} else if !l.fill {
		l.out = append(l.out, ' ')
	}
}

func (l *layout) writeRoman(lower bool) {
	numeral := l.digits
	if lower {
		numeral = strings.ToLower(numeral)
	}
	if !l.fill {
		l.out = append(l.out, strings.Repeat(" ", romanWidth-len(numeral))...)
	}
	l.out = append(l.out, numeral...)
}

func (l *layout) writeOrdinal(lower bool) error {
	switch {
	case l.romanNumerals || l.digits[0] == '#' || l.sign == '-' || l.point:
	case !ascii.IsDigit(l.digits[len(l.digits)-1]):
		return pgerr.New(pgerrcode.InvalidTextRepresentation, `"%s" is not a number`, l.digits)
	default:
		l.out = append(l.out, ordinalSuffix(l.digits, !lower)...)
	}
	return nil
}

// onlyPointKept reports whether FM drops every decimal.
func (l *layout) onlyPointKept() bool { return l.lastKept >= 0 && l.digits[l.lastKept] == '.' }

func (l *layout) writePlace(zero bool) {
	inPadding := l.place < l.padding
	atOmittedZero := l.bareFraction && l.next == 0 && !l.onlyPointKept()
	if l.signPending && (!inPadding || l.place == l.firstZero) && !atOmittedZero {
		l.writeLeadingSign()
	}
	if inPadding {
		l.inDigits = 0 <= l.firstZero && l.firstZero <= l.place
		l.writeOrPad(l.inDigits, '0')
	} else {
		l.writeDigit(zero)
	}
	l.place++
	if l.place == l.closing && l.next != l.lastKept {
		l.writeTrailingSign()
	}
}

func (l *layout) writeDigit(zero bool) {
	var c byte
	if l.next < len(l.digits) {
		c = l.digits[l.next]
	}
	l.inDigits = false
	switch {
	case c == '.':
		l.out = append(l.out, c)
	case 0 <= l.lastKept && l.lastKept < l.next && !zero:
	case l.bareFraction && l.next == 0:
		l.writeOrPad(l.onlyPointKept(), '0')
	default:
		l.out, l.inDigits = append(l.out, c), true
	}
	l.next = min(l.next+1, len(l.digits))
}

func (l *layout) writeLeadingSign() {
	switch {
	case l.signAnchor == afterDigits:
		return
	case l.signAnchor == beforeDigits:
		l.out = append(l.out, l.sign)
	case l.bracketed:
		l.writeBracket('<')
	default:
		l.writeOrPad(l.sign == '-', '-')
	}
	l.signPending = false
}

func (l *layout) writeTrailingSign() {
	if l.bracketed && !l.signPending {
		l.writeBracket('>')
	} else if l.signAnchor == afterDigits {
		l.out = append(l.out, l.sign)
	}
}

func (l *layout) writeBracket(c byte) {
	if l.sign == '+' {
		c = ' '
	}
	l.out = append(l.out, c)
}
