package rules

import "github.com/jackc/pgerrcode"

// DSQL's quotas. Sizes are in bytes.
const (
	MaxRowsWritten = 3000
	// MaxTablesDropped is a guess. DSQL counts a table's catalog rows, and some 200
	// tables were too many for one DROP SCHEMA.
	MaxTablesDropped   = 150
	MaxTransactionSize = 10 << 20
	// MaxTransactionSeconds counts from BEGIN.
	MaxTransactionSeconds = 300
	MaxConnectionSeconds  = 3600
	MaxConnections        = 10_000
	// ConnectionsPerSecond is the rate at which a burst of MaxConnectionBurst is made up for.
	ConnectionsPerSecond = 100
	MaxConnectionBurst   = 1000
	MaxRowSize           = 2 << 20
	MaxValueSize         = 1 << 20
	MaxVarcharSize       = 65535
	MaxCharSize          = 4096
	// MaxKeySize is the size observed to pass on a write; the guide says 1 KiB.
	MaxKeySize         = 1981
	MaxDeclaredKeySize = 2000
	MaxKeyColumns      = 8
	// MaxColumns is the number observed to pass, one more than the message says.
	MaxColumns = 256
	// MaxColumnsEver counts dropped columns too.
	MaxColumnsEver      = 1600
	MaxIndexes          = 24
	MaxStatistics       = 5
	MaxStatisticsTarget = 100
	MaxSchemas          = 10
	MaxTables           = 1000
	MaxViews            = 5000
	// MaxViewSize is the most text observed to pass; the guide says 2 MiB.
	MaxViewSize    = 512 << 10
	MaxSequences   = 5000
	MaxQueryMemory = 128 << 20
	MaxMessageSize = 10 << 20
	// MinLargeCache is the least CACHE of a sequence, other than 1.
	MinLargeCache = 65536
)

// Quotas that reads and writes meet.
var (
	RowLimit = add(Rule{
		ID: "row-limit", Construct: "More than 3,000 rows written in a transaction", Evidence: Observed, Seen: "2026-09-18",
		Code: pgerrcode.ProgramLimitExceeded, Message: "transaction row limit exceeded",
		Hint:    "Write in batches of at most 3,000 rows, each in a transaction of its own.",
		Example: "INSERT INTO t SELECT generate_series(1, 1000000000000)",
	})
	TransactionSize = add(Rule{
		ID: "transaction-size", Construct: "More than 10 MiB written in a transaction", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.ProgramLimitExceeded, Message: "transaction size limit 10mb exceeded",
		Hint: "Write smaller batches. Index entries count towards the size.",
	})
	TransactionAge = add(Rule{
		ID: "transaction-age", Construct: "A transaction older than 300 seconds", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.ProgramLimitExceeded, Message: "transaction age limit of 300s exceeded",
		Hint: "Split the work into transactions that each end within five minutes.",
	})
	ConnectionCount = add(Rule{
		ID: "connection-count", Construct: "More than 10,000 open connections", Evidence: Documented, Seen: "2026-11-19",
		Code: pgerrcode.TooManyConnections, Message: "Unable to accept connection, too many open connections.",
		Hint: "Close the connections that are done with, or make the pools smaller.",
	})
	ConnectionRate = add(Rule{
		ID: "connection-rate", Construct: "More than 100 new connections a second after 1,000 at once, under --limit-connection-rate", Evidence: Documented, Seen: "2026-11-19",
		Code: pgerrcode.ConfigurationLimitExceeded, Message: "Unable to accept connection, rate exceeded.",
		Hint: "Use a pool, and retry with a backoff.",
	})
	IdleFailedBlock = add(Rule{
		ID: "idle-failed-block", Construct: "A failed transaction block left idle for 315 seconds", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.IdleInTransactionSessionTimeout, Message: "terminating connection due to idle-in-transaction timeout",
		Hint: "Send ROLLBACK after an error, before the connection goes back to its pool.",
	})
	RowSize = add(Rule{
		ID: "row-size", Construct: "A row above 2 MiB", Evidence: Documented, Seen: "2026-11-09",
		Code: pgerrcode.ProgramLimitExceeded, Message: "maximum row size exceeded",
		Hint: "Move large values to rows of their own, or to an object store.",
	})
	ValueSize = add(Rule{
		ID: "value-size", Construct: "A value above 1 MiB, or above the cap of varchar or char", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.ProgramLimitExceeded, Message: "datatype limit greater than %d bytes not supported for %s",
		Hint: "Split the value across rows, or keep it in an object store.",
	})
	KeySize = add(Rule{
		ID: "key-size", Construct: "A key above about 1,981 bytes", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.ProgramLimitExceeded, Message: "key size too large",
		Hint: "Index a prefix or a hash of the value, such as md5(column). An index's key includes the primary key.",
	})
	QueryMemory = add(Rule{
		ID: "query-memory", Construct: "A query that holds more than 128 MiB", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.ProgramLimitExceeded, Message: "query requires more than allowed temp space of 131072 KB to execute",
		Hint:    "Read less at a time, or add an index that gives the order.",
		Example: "SELECT repeat('x', 1000000) || g FROM generate_series(1, 200) g ORDER BY 1",
	})
	MessageSize = add(Rule{
		ID: "message-size", Construct: "A protocol message above 10 MiB", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.ProtocolViolation, Message: "invalid message length",
		Hint: "Send smaller statements and parameters.",
	})
)

// Quotas that DDL meets.
var (
	DeclaredSize = add(Rule{
		ID: "declared-size", Construct: "varchar above 65,535 or char above 4,096", Evidence: Documented, Seen: "2026-10-01",
		Code: pgerrcode.ProgramLimitExceeded, Message: "Datatype limit greater than %d bytes not supported for %s",
		Hint:    "Use text, which holds 1 MiB.",
		Example: "CREATE TABLE u (s varchar(65536))",
	})
	DeclaredKeySize = add(Rule{
		ID: "declared-key-size", Construct: "Key columns declared wider than 2,000 bytes in all", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.ProgramLimitExceeded, Message: "key size greater than 2000 bytes not supported",
		Hint:    "Declare shorter columns, or index a hash such as md5(column).",
		Example: "CREATE TABLE u (s varchar(2001) PRIMARY KEY)",
	})
	keyColumns = add(Rule{
		ID: "key-columns", Construct: "More than 8 columns in a key", Evidence: Observed, Seen: "2026-10-04",
		Code: pgerrcode.TooManyColumns, Message: "more than 8 column keys in an index are not supported",
		Hint:    "Keep the columns that narrow the search as keys, and move the rest to INCLUDE.",
		Example: "CREATE INDEX ASYNC ON t (v, v, v, v, v, v, v, v, v)",
	})
	Columns = add(Rule{
		ID: "columns", Construct: "More than 256 columns in a table without a primary key", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.TooManyColumns, Message: "tables can have at most 255 columns",
		Hint: "Split the table, or gather rarely used columns in a jsonb.",
	})
	IndexColumns = add(Rule{
		ID: "index-columns", Construct: "More than 256 columns in a table with a primary key", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.TooManyColumns, Message: "cannot use more than 256 columns in an index",
		Hint: "Split the table, or gather rarely used columns in a jsonb.",
	})
	Indexes = add(Rule{
		ID: "indexes", Construct: "More than 24 indexes on a table", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.ProgramLimitExceeded, Message: "more than 24 indexes per table are not allowed",
		Hint: "Drop one first. The primary key, unique constraints and failed builds all count.",
	})
	Statistics = add(Rule{
		ID: "statistics", Construct: "More than 5 statistics objects on a table", Evidence: Documented, Seen: "2026-11-09",
		Code: pgerrcode.ProgramLimitExceeded, Message: "more than 5 extended statistics per table are not allowed",
		Hint: "Drop one first.",
	})
	StatisticsTarget = add(Rule{
		ID: "statistics-target", Construct: "A statistics target above 100", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.InvalidParameterValue, Message: "statistics target %d exceeds maximum allowed value of 100",
		Hint: "Use a target of at most 100.",
	})
	Schemas = add(Rule{
		ID: "schemas", Construct: "More than 10 schemas, besides public", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.ProgramLimitExceeded, Message: "more than 10 schemas not allowed",
		Hint: "Keep tenants apart by a key column, or in clusters of their own.",
	})
	Tables = add(Rule{
		ID: "tables", Construct: "More than 1,000 tables", Evidence: Documented, Seen: "2026-11-09",
		Code: pgerrcode.ProgramLimitExceeded, Message: "creating more than 1000 tables not allowed",
		Hint: "Drop or merge some tables.",
	})
	Views = add(Rule{
		ID: "views", Construct: "More than 5,000 views", Evidence: Documented, Seen: "2026-11-09",
		Code: pgerrcode.ProgramLimitExceeded, Message: "creating more than 5000 views not allowed",
		Hint: "Drop some views.",
	})
	ViewSize = add(Rule{
		ID: "view-size", Construct: "A view's definition above 512 KiB", Evidence: Observed, Seen: "2026-10-01",
		Code: pgerrcode.ProgramLimitExceeded, Message: "view definition too large",
		Hint: "Build it from several views, and keep constants in a table.",
	})
	Sequences = add(Rule{
		ID: "sequences", Construct: "More than 5,000 sequences", Evidence: Documented, Seen: "2026-11-09",
		Code: pgerrcode.ProgramLimitExceeded, Message: "creating more than 5000 sequences is not allowed",
		Hint: "Share sequences, or use UUIDs.",
	})
)

// The bytes that an inet or a cidr takes.
const (
	IPv4Size = 10
	IPv6Size = 22
)
