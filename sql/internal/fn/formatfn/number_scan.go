package formatfn

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxPrecision is the largest that a numeric's modifier can have.
const maxPrecision = 1000

// numberScan picks a number out of an input. Each place of the template takes
// about one character, and whatever does not fit there is passed over.
type numberScan struct {
	*numberTemplate
	ascii.Cursor
	// sign is a space until one is read.
	sign   byte
	digits []byte
	// read counts all digits, and decimals those after the point.
	read, decimals int
	pastPoint      bool
}

func toNumber(c fn.Call, args []types.Value) (types.Value, error) {
	t, err := fn.Cached(c.Site, args[1].Str(), parseNumberTemplate)
	switch {
	case err != nil || args[1].Str() == "":
		return types.Null, err
	case t.scientific:
		return types.Null, pgerr.New(pgerrcode.FeatureNotSupported, `"EEEE" not supported for input`)
	case t.romanNumerals:
		return types.Null, pgerr.New(pgerrcode.FeatureNotSupported, `"RN" not supported for input`)
	}
	s := numberScan{numberTemplate: t, Cursor: ascii.Cursor{Rest: args[0].Str()}, sign: ' '}
	for i := 0; i < len(t.items) && s.Rest != ""; i++ {
		s.readItem(t.items[i])
	}
	return s.result()
}

func (s *numberScan) result() (types.Value, error) {
	v, err := types.ParseNumeric(string(s.sign) + strings.TrimSuffix(string(s.digits), "."))
	if err != nil {
		return types.Null, err
	}
	// The template's places bound the result, as numeric(precision, scale) would.
	precision := s.whole + s.shift + s.decimals
	if precision <= maxPrecision {
		// The modifier is encoded here because its precision may be 0.
		v, err = types.Numeric.ApplyTypmod(v, types.Typmod(precision<<16+s.decimals+4), false)
	}
	if err != nil || !s.shifted {
		return v, err
	}
	// PostgreSQL's power of ten has 16 decimals more than it needs.
	return timesPowerOfTen(v, "1.0000000000000000e-"+strconv.Itoa(s.shift))
}

func (s *numberScan) readItem(item numberItem) {
	switch item.pattern {
	case "":
		s.Rest = skipChars(s.Rest, utf8.RuneCountInString(item.literal))
	case "9", "0", ".", "D":
		s.readPlace(item.pattern == "9" || item.pattern == "0")
		s.Rest = s.Rest[min(1, len(s.Rest)):]
	case ",", "G":
		if !s.fill {
			s.Accept(",")
		}
	case "L":
		s.skipNonData()
	case "TH":
		if !s.point {
			s.skipNonData()
			s.skipNonData()
		}
	case "MI":
		s.readSignOrSkip("-")
	case "PL":
		s.readSignOrSkip("+")
	case "SG":
		s.readSignOrSkip("+-")
	}
}

func (s *numberScan) skipNonData() {
	if !s.SeesAny("0123456789.,+-") {
		s.Rest = skipChars(s.Rest, 1)
	}
}

func (s *numberScan) readSignOrSkip(signs string) {
	if s.SeesAny(signs) {
		s.sign, s.Rest = s.Rest[0], s.Rest[1:]
	} else {
		s.skipNonData()
	}
}

// readPlace leaves the last character that it looked at for its caller to skip.
func (s *numberScan) readPlace(digitPlace bool) {
	s.Accept(" ")
	if s.sign == ' ' && digitPlace && s.read == 0 {
		if s.SeesAny("+-") {
			s.sign, s.Rest = s.Rest[0], s.Rest[1:]
		} else if s.brackets && s.SeesAny("<") {
			s.sign, s.Rest = '-', s.Rest[1:]
		}
	}
	switch {
	case s.SeesAny(ascii.Digits):
		if s.pastPoint {
			if s.decimals == s.fraction {
				return
			}
			s.decimals++
		}
		s.read++
	case s.point && !s.pastPoint && s.SeesAny("."):
		s.pastPoint = true
	default:
		if s.sign == ' ' && s.read > 0 && (s.plus || s.minus) && s.SeesAny("+-") {
			s.sign = s.Rest[0]
		}
		return
	}
	s.digits = append(s.digits, s.Rest[0])
	if s.sign == ' ' && s.read > 0 && s.anchor != unanchored && len(s.Rest) > 1 && (s.Rest[1] == '+' || s.Rest[1] == '-') {
		s.sign, s.Rest = s.Rest[1], s.Rest[1:]
	}
}
