package settings

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// parameter describes a configuration parameter.
type parameter struct {
	name    string
	initial string
	// assign checks a value, applies it to s, and returns it as SHOW prints it.
	// It is nil if DSQL lets nobody set the parameter.
	assign func(s *State, name, value string) (string, error)
	traits trait
}

type trait uint8

const (
	// reported parameters are sent to the client when they change.
	reported trait = 1 << iota
	// planned parameters can change a statement's plan.
	planned
	// listed parameters take several values, and quoted ones take identifiers.
	listed
	quoted
)

// The parameters that this package itself reads or computes.
const (
	paramRole            = "role"
	paramAuthorization   = "session_authorization"
	paramSuperuser       = "is_superuser"
	paramDeferrable      = "transaction_deferrable"
	paramReadOnly        = "transaction_read_only"
	paramDefaultReadOnly = "default_transaction_read_only"
)

// parameters are those that DSQL lets a client set, that clients are told of, or
// whose value is not PostgreSQL's default.
var parameters = []parameter{
	{"application_name", "", assignApplicationName, reported},
	{"client_encoding", "UTF8", assignEncoding, reported},
	{"DateStyle", "ISO, MDY", assignDateStyle, reported | planned | listed},
	{"extra_float_digits", "1", assignFloatDigits, planned},
	{"IntervalStyle", "postgres", assignIntervalStyle, reported | planned},
	{"TimeZone", "UTC", assignTimeZone, reported | planned},
	{"search_path", `"$user", public`, assignSearchPath, planned | listed | quoted},
	{"enable_bitmapscan", "on", assignBool, planned},
	{"enable_hashjoin", "on", assignBool, planned},
	{"enable_indexonlyscan", "on", assignBool, planned},
	{"enable_indexscan", "on", assignBool, planned},
	{"enable_material", "on", assignBool, planned},
	{"enable_mergejoin", "on", assignBool, planned},
	{"enable_nestloop", "on", assignBool, planned},
	{"enable_seqscan", "on", assignBool, planned},
	{"dsql.enable_batched_nestloop", "on", assignBool, planned},
	{"disable_sync_create_index", "on", assignBool, 0},

	{paramRole, "none", nil, 0},
	{paramAuthorization, "", nil, reported},
	{paramDefaultReadOnly, "off", nil, reported},
	{paramReadOnly, "off", nil, 0},

	{paramSuperuser, "off", nil, reported},
	{"in_hot_standby", "off", nil, reported},
	{"integer_datetimes", "on", nil, reported},
	{"server_encoding", "UTF8", nil, reported},
	{"server_version", "16.15", nil, reported},
	{"standard_conforming_strings", "on", nil, reported},

	{"default_table_access_method", "btree_table", nil, 0},
	{"default_toast_compression", "lz4", nil, 0},
	{"default_transaction_isolation", "repeatable read", nil, 0},
	{"jit", "off", nil, 0},
	{"lc_messages", "C", nil, 0},
	{"log_timezone", "UTC", nil, 0},
	{"max_connections", "20", nil, 0}, // as DSQL shows, although far more can connect
	{"max_index_keys", "256", nil, 0},
	{"server_version_num", "160015", nil, 0},
	{"timezone_abbreviations", "Default", nil, 0},
	{"transaction_isolation", "repeatable read", nil, 0},
}

var parametersByName = func() map[string]*parameter {
	byName := make(map[string]*parameter, len(parameters))
	for i, p := range parameters {
		byName[strings.ToLower(p.name)] = &parameters[i]
	}
	return byName
}()

// findParameter returns the parameter with that name, in any case, or nil.
func findParameter(name string) *parameter {
	name = strings.ToLower(name)
	if p := parametersByName[name]; p != nil || strings.Contains(name, ".") {
		return p
	}
	if recorded := pgcatalog.Parameters()[name]; recorded != nil {
		return &parameter{name: recorded.Name, initial: recorded.ShownDefault()}
	}
	return nil
}

// facts returns what pg_settings says of the parameter, whatever the session.
func (p *parameter) facts() pgcatalog.Parameter {
	facts := pgcatalog.Parameter{Name: p.name, Examinable: true, Category: "Customized Options", Context: "user", Type: "bool"}
	if recorded := pgcatalog.Parameters()[strings.ToLower(p.name)]; recorded != nil {
		facts = *recorded
	}
	if p.name == paramSuperuser {
		facts.Context = "internal"
	}
	if facts.Unit == "" {
		facts.Default = p.initial
	}
	return facts
}

// fixedReasons has the contexts in which a session cannot change a parameter.
var fixedReasons = map[string]string{
	"internal": "cannot be changed", "postmaster": "cannot be changed without restarting the server", "sighup": "cannot be changed now",
	"backend": "cannot be set after connection start",
}

// mayReset fails for a parameter that PostgreSQL lets no session of a user's change.
func (p *parameter) mayReset() error {
	if p.assign != nil {
		return nil
	}
	if strings.HasPrefix(p.name, "transaction_") {
		return pgerr.New(pgerrcode.FeatureNotSupported, `parameter "%s" cannot be reset`, p.name)
	}
	context := p.facts().Context
	if strings.HasPrefix(context, "superuser") {
		return pgerr.New(pgerrcode.InsufficientPrivilege, `permission denied to set parameter "%s"`, p.name)
	}
	if reason := fixedReasons[context]; reason != "" {
		return pgerr.New(pgerrcode.CantChangeRuntimeParam, `parameter "%s" %s`, p.name, reason)
	}
	return nil
}

func isAuditParameter(name string) bool {
	return strings.HasPrefix(strings.ToLower(name), "dsql_audit.")
}

func unknownParameter(name string) error {
	if isAuditParameter(name) {
		return pgerr.NotImplemented("audit logging")
	}
	return pgerr.New(pgerrcode.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

func invalidValue(name, value string) *pgerr.Error {
	return pgerr.New(pgerrcode.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, value)
}

// OnOff spells a Boolean parameter.
func OnOff(b bool) string {
	if b {
		return "on"
	}
	return "off"
}

func assignBool(s *State, name, value string) (string, error) {
	v, err := types.Bool.ParseText(value, &s.Format)
	if err != nil {
		return "", pgerr.New(pgerrcode.InvalidParameterValue, `parameter "%s" requires a Boolean value`, name)
	}
	return OnOff(v.Bool()), nil
}

func assignApplicationName(_ *State, _, value string) (string, error) {
	var shown []byte
	for _, b := range []byte(parse.TruncateName(value)) {
		if ' ' <= b && b <= '~' {
			shown = append(shown, b)
		} else {
			shown = fmt.Appendf(shown, `\x%02x`, b)
		}
	}
	return string(shown), nil
}

// assignEncoding accepts the encodings that need no conversion. psql asks for
// SQL_ASCII in the C locale.
func assignEncoding(_ *State, name, value string) (string, error) {
	// Like PostgreSQL, ignore punctuation: some drivers send 'utf-8' with its quotes.
	encoding := strings.ToUpper(strings.NewReplacer("-", "", "_", "", "'", "", " ", "").Replace(value))
	switch encoding {
	case "UTF8", "UNICODE":
		return "UTF8", nil
	case "SQLASCII":
		return "SQL_ASCII", nil
	}
	for _, family := range []string{"LATIN", "ISO8859", "WIN", "EUC", "KOI8", "SJIS", "SHIFTJIS", "BIG5", "GB", "UHC", "JOHAB"} {
		if strings.HasPrefix(encoding, family) {
			return "", pgerr.NotImplemented("the client encoding %s", value)
		}
	}
	return "", invalidValue(name, value)
}

func assignDateStyle(s *State, _, value string) (shown string, err error) {
	f := &s.Format
	f.DateStyle, f.DateOrder, err = datetime.ParseDateStyle(value, f.DateStyle, f.DateOrder)
	return f.DateStyle + ", " + f.DateOrder, err
}

func assignIntervalStyle(s *State, _, value string) (shown string, err error) {
	s.Format.IntervalStyle, err = datetime.ParseIntervalStyle(value)
	return s.Format.IntervalStyle, err
}

func assignTimeZone(s *State, _, value string) (shown string, err error) {
	s.Format.Zone, shown, err = datetime.ParseTimeZone(value)
	return shown, err
}

func assignFloatDigits(s *State, name, value string) (string, error) {
	const least, most = -15, 3
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || !(math.Abs(number) <= math.MaxInt32) {
		return "", invalidValue(name, value)
	}
	digits := int(math.RoundToEven(number))
	if digits < least || digits > most {
		return "", pgerr.New(pgerrcode.InvalidParameterValue,
			`%d is outside the valid range for parameter "%s" (%d .. %d)`, digits, name, least, most)
	}
	s.Format.ExtraFloatDigits = digits
	return strconv.Itoa(digits), nil
}

func assignSearchPath(s *State, name, value string) (string, error) {
	var ok bool
	s.searchPath, ok = parse.NameList(value, ',')
	if !ok {
		return "", invalidValue(name, value).WithDetail("List syntax is invalid.")
	}
	return value, nil
}
