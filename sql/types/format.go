package types

import "time"

// MaxValueSize bounds the bytes of a computed value. It is DSQL's limit on a
// query's memory, so nothing larger could be computed there either.
const MaxValueSize = 128 << 20

// Format holds the settings of a connection that text input and output follow.
type Format struct {
	Zone *time.Location
	// DateStyle is ISO, SQL, Postgres or German, and DateOrder MDY, DMY or YMD.
	DateStyle, DateOrder string
	// IntervalStyle is postgres, postgres_verbose, sql_standard or iso_8601.
	IntervalStyle    string
	ExtraFloatDigits int
	// Now is when the transaction began, for inputs such as 'today'.
	Now time.Time
	// Names resolves the reg* types. Without it they read and print as numbers.
	Names Names
}

// DefaultFormat returns the settings of a new connection.
func DefaultFormat() Format {
	return Format{Zone: time.UTC, DateStyle: "ISO", DateOrder: "MDY", IntervalStyle: "postgres", ExtraFloatDigits: 1}
}

// Names translates between oids and names for the reg* type whose oid is reg.
type Names interface {
	Lookup(reg OID, name string) (OID, error)
	// Name returns the name, qualified if the search path would not find it.
	Name(reg, id OID) (string, bool)
}
