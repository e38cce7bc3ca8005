package datetime

import "github.com/dsql-local/dsql-local/sql/pgerr"

var errNoInput = pgerr.NotImplemented("date and time input")

// ParseDate reads a date.
func (s Settings) ParseDate(string) (Date, error) { return 0, errNoInput }

// ParseTime reads a time of day.
func (s Settings) ParseTime(string, bool) (TimeTZ, error) { return TimeTZ{}, errNoInput }

// ParseTimestamp reads a timestamp.
func (s Settings) ParseTimestamp(string, bool) (Timestamp, error) { return 0, errNoInput }

// ParseInterval reads an interval.
func ParseInterval(string, Fields, bool) (Interval, error) { return Interval{}, errNoInput }
