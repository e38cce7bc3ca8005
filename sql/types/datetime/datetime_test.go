package datetime

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The scripts under sql/testdata compare answers with PostgreSQL's. These tests
// cover what scripts cannot: whole ranges of values.

const samples = 2000

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	random := seeded()
	for range samples {
		d := JulianEpoch + Date(random.Int64N(int64(endDate-JulianEpoch)>>random.IntN(12)))
		want := time.Date(2000, 1, 1+int(d), 0, 0, 0, 0, time.UTC)
		wantYear, wantWeek := want.ISOWeek()
		year, month, day := d.Civil()
		isoYear, week := d.ISOWeek()
		got := [...]int{year, month, day, d.Weekday(), d.YearDay(), isoYear, week}
		if got != [...]int{want.Year(), int(want.Month()), want.Day(), int(want.Weekday()), want.YearDay(), wantYear, wantWeek} {
			t.Fatalf("day %d has fields %v, want those of %v", d, got, want)
		}
		if DateOf(year, month, day) != d || ISOWeekStart(isoYear, week)+Date(d.ISOWeekday()-1) != d {
			t.Fatalf("fields %v do not give day %d back", got, d)
		}
	}
}

func TestTimestampsReadBackInEveryStyle(t *testing.T) {
	random := seeded()
	for _, style := range []string{"ISO", "SQL", "Postgres", "German"} {
		s := Settings{Zone: time.UTC, Style: style, Order: "DMY"}
		if style == "ISO" {
			s.Zone, _, _ = LoadZone("australia/lord_howe")
		}
		for range samples {
			ts := Timestamp(random.Int64N(int64(endTimestamp)) >> random.IntN(12))
			if random.IntN(2) == 0 {
				ts = -(ts % firstTimestamp)
			}
			text := string(s.AppendTimestamp(nil, ts, true))
			if got, err := s.ParseTimestamp(text, true); got != ts || err != nil {
				t.Fatalf("%s reads as %d, %v; want %d", text, got, err, ts)
			}
		}
	}
}

func TestIntervalsReadBackInEveryStyle(t *testing.T) {
	random := seeded()
	part := func(bits int) int64 {
		return int64(random.Uint64()) >> (64 - bits + random.IntN(bits)) * random.Int64N(2)
	}
	for _, style := range []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"} {
		for range samples {
			iv := Interval{int32(part(32)), int32(part(32)), part(64)}
			text := string(iv.Append(nil, style))
			if got, err := ParseInterval(text, AllFields, style == "sql_standard"); got != iv || err != nil {
				t.Fatalf("%s in style %s reads as %+v, %v; want %+v", text, style, got, err, iv)
			}
		}
	}
}

func TestEveryZoneAndAbbreviationLoads(t *testing.T) {
	for _, name := range ZoneNames() {
		if _, spelling, ok := LoadZone(strings.ToUpper(name)); !ok || spelling != name {
			t.Errorf("zone %s loads as %q, %v", name, spelling, ok)
		}
	}
	for line := range strings.Lines(abbreviationList) {
		words := strings.Fields(line)
		zone, err := FindZone(words[0])
		if named := strings.Contains(words[1], "/"); err != nil || named != (zone.place != nil) {
			t.Errorf("abbreviation %s loads as %+v, %v", words[0], zone, err)
		}
	}
}

// FuzzInput checks that any text gives a value in range, or an error with a SQLSTATE.
func FuzzInput(f *testing.F) {
	for _, seed := range []string{
		"2024-01-15T10:30:00.5+02", "Jan 8 99 BC 4:05 pm PST", "J2451187.5", "1999.008 040506-08",
		"P1Y2M3DT4H5M6S", "-1-2 +3 4:05:06 ago", "2024-01-01 cet-1cest", "AAA3BBB,M3.2.0/2,J300",
	} {
		f.Add(seed)
	}
	s := Settings{Zone: time.UTC, Style: "ISO", Order: "MDY"}
	f.Fuzz(func(t *testing.T, input string) {
		check := func(valid bool, err error) {
			if err == nil && !valid || err != nil && pgerr.From(err).Code == pgerrcode.InternalError {
				t.Errorf("%q: in range %v, error %v", input, valid, err)
			}
		}
		d, err := s.ParseDate(input)
		check(d.Valid() || !d.Finite(), err)
		ts, err := s.ParseTimestamp(input, true)
		check(ts.Valid() || !ts.Finite(), err)
		clock, err := s.ParseTime(input, true)
		check(0 <= clock.Time && clock.Time <= Day, err)
		_, err = ParseInterval(input, AllFields, true)
		check(true, err)
		zone, _, err := ParseTimeZone(input)
		check(zone != nil, err)
	})
}

func BenchmarkTimestampText(b *testing.B) {
	s := Settings{Zone: time.UTC, Style: "ISO", Order: "MDY"}
	const text = "2024-01-15 10:30:00.123456+00"
	ts, _ := s.ParseTimestamp(text, true)
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			_, _ = s.ParseTimestamp(text, true)
		}
	})
	b.Run("print", func(b *testing.B) {
		buffer := make([]byte, 0, len(text))
		for b.Loop() {
			s.AppendTimestamp(buffer, ts, true)
		}
	})
}
