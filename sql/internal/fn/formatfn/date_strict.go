package formatfn

import (
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// StrictTemplate reads dates and times as the SQL standard does, for jsonpath:
// the input must have every character of the template, and no more.
type StrictTemplate struct {
	// Type follows from the fields in the template. It is nil if they make up none.
	Type    *types.Type
	items   []dateItem
	hasZone bool
}

// ParseStrictTemplate refuses a character that is no separator, unless it is in quotes.
func ParseStrictTemplate(text string) (*StrictTemplate, error) {
	items, err := parseDateTemplate(text)
	t := &StrictTemplate{items: items}
	hasDate, hasTime := false, false
	for _, item := range items {
		switch field := item.field; {
		case field == literalField && !item.quoted && !strings.Contains("-./,':; ", item.name):
			return nil, badInput(`invalid datetime format separator: "%s"`, item.name)
		case field == literalField || field == fixedField:
		case zoneNameField <= field && field <= offsetMinuteField:
			t.hasZone = true
		case field == meridiemField || hour12Field <= field && field <= daySecondsField:
			hasTime = true
		default:
			hasDate = true
		}
	}
	switch {
	case hasTime && hasDate && t.hasZone:
		t.Type = types.TimestampTZ
	case hasTime && hasDate:
		t.Type = types.Timestamp
	case hasTime && t.hasZone:
		t.Type = types.TimeTZ
	case hasTime:
		t.Type = types.Time
	case hasDate:
		t.Type = types.Date
	}
	return t, err
}

// Read returns a value of the template's Type, and the zone that the input gave.
func (t *StrictTemplate) Read(input string) (types.Value, *time.Location, error) {
	found, err := t.scan(input)
	if err != nil {
		return types.Null, nil, err
	}
	day, clock, err := found.moment(input)
	if err != nil {
		return types.Null, nil, err
	}
	offset := found.offset()
	zone := time.FixedZone("", offset)
	if found.precision != 0 {
		clock = clock.Round(found.precision)
	}
	switch {
	case t.Type == nil:
		return types.Null, nil, badInput("datetime format is not dated and not timed")
	case t.Type == types.Time:
		return types.NewInt(int64(clock)), zone, nil
	case t.Type == types.TimeTZ:
		return types.NewTimeTZ(datetime.TimeTZ{Time: clock, Offset: offset}), zone, nil
	case t.Type == types.Date && t.hasZone:
		return types.Null, nil, badInput("datetime format is zoned but not timed")
	case t.Type == types.Date:
		return types.NewInt(int64(day)), zone, checkDate(day, input)
	}
	instant := day.At(clock).Shift(-offset)
	if !instant.Valid() {
		return types.Null, nil, pgerr.New(pgerrcode.DatetimeFieldOverflow, "%s out of range", t.Type.Name)
	}
	return types.NewInt(int64(instant)), zone, nil
}

func (t *StrictTemplate) scan(input string) (scanned, error) {
	s := dateScan{Cursor: ascii.Cursor{Rest: input}, input: input, fixed: true}
	for i, item := range t.items {
		var err error
		switch {
		case s.Rest == "":
			err = badInput("input string is too short for datetime format")
		case item.field != literalField:
			err = s.readField(&item, isOpen(t.items, i))
		case s.Sees(item.name):
			s.Rest = s.Rest[len(item.name):]
		case item.quoted:
			err = badInput(`unmatched format character "%s"`, item.name)
		default:
			err = badInput(`unmatched format separator "%s"`, item.name)
		}
		if err != nil {
			return s.found, err
		}
	}
	if strings.TrimLeft(s.Rest, ascii.Space) != "" {
		return s.found, badInput("trailing characters remain in input string after datetime format")
	}
	return s.found, nil
}
