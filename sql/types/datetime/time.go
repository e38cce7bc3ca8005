package datetime

// Time is a time of day in microseconds, from 00:00 up to and including 24:00.
type Time int64

// TimeTZ is a time of day with an offset.
type TimeTZ struct {
	Time   Time
	Offset int
}

// MaxOffset is the largest offset that may be written in numbers: 15:59:59.
const MaxOffset = 16*3600 - 1

// TimeOf joins the fields of a time of day, and does not check them.
func TimeOf(hour, minute, second, micro int) Time {
	return Time(hour)*Hour + Time(minute)*Minute + Time(second)*Second + Time(micro)
}

// Clock is the inverse of TimeOf. The fields of a negative span are negative.
func (t Time) Clock() (hour, minute, second, micro int) {
	return int(t / Hour), int(t % Hour / Minute), int(t % Minute / Second), int(t % Second)
}

// Add moves round the clock.
func (t Time) Add(micros int64) Time {
	_, sum := FloorDiv(int64(t)+micros%Day, Day)
	return Time(sum)
}

// Round rounds to a number of fractional digits.
func (t Time) Round(digits int) Time { return Time(roundMicros(int64(t), digits)) }

// UTC returns the microseconds since midnight in UTC, without wrapping.
func (t TimeTZ) UTC() int64 { return int64(t.Time) - int64(t.Offset)*Second }

// In returns the same moment under another offset.
func (t TimeTZ) In(offset int) TimeTZ {
	return TimeTZ{t.Time.Add(int64(offset-t.Offset) * Second), offset}
}
