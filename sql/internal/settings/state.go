package settings

import (
	"maps"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// State is one immutable state of a session's parameters, so a rollback only has
// to restore a pointer.
type State struct {
	// values holds what differs from the initial values, by parameter.name.
	values     map[string]string
	Format     types.Format
	searchPath []string
	// Role is the current role.
	Role catalog.OID
	// PlanKey is equal for two states exactly if they give the same plans.
	PlanKey string
	// NameKey is equal for two states if they have the same role and search path.
	NameKey string
}

// change alters a copy of a state.
type change func(*State) error

// maxSettings bounds the parameters that a client can invent.
const maxSettings = 1000

// initialState returns a user's settings before any is given.
func initialState(user catalog.OID, name string) *State {
	s := &State{
		values: map[string]string{paramAuthorization: name},
		Format: types.DefaultFormat(), searchPath: []string{"$user", "public"}, Role: user,
	}
	s.setKeys()
	return s
}

func (s *State) with(apply change) (*State, error) {
	next := *s
	next.values = maps.Clone(s.values)
	if err := apply(&next); err != nil {
		return nil, err
	}
	if len(next.values) > maxSettings {
		return nil, pgerr.New(pgerrcode.ProgramLimitExceeded, "a connection can have at most %d configuration parameters", maxSettings)
	}
	next.setKeys()
	return &next, nil
}

func (s *State) setKeys() {
	key := strconv.AppendUint(nil, uint64(s.Role), 10)
	s.NameKey = string(key) + "\x00" + strings.Join(s.searchPath, "\x00")
	for i := range parameters {
		if p := &parameters[i]; p.traits&planned != 0 {
			key = append(append(key, 0), s.value(p)...)
		}
	}
	s.PlanKey = string(key)
}

func (s *State) value(p *parameter) string {
	if value, ok := s.values[p.name]; ok {
		return value
	}
	return p.initial
}

// assign sets a parameter that DSQL lets clients set, and refuses any other.
func (s *State) assign(name, value string) error {
	p := findParameter(name)
	if p == nil || p.assign == nil {
		return refuseParameter(name)
	}
	shown, err := p.assign(s, p.name, value)
	s.values[p.name] = shown
	return err
}

// assignAll sets parameters that are written as name=value.
func (s *State) assignAll(list []string) error {
	for _, setting := range list {
		name, value, _ := strings.Cut(setting, "=")
		if err := s.assign(name, value); err != nil {
			return err
		}
	}
	return nil
}

// Check fails unless a connection could start with those name=value pairs.
func Check(list []string) error { return initialState(0, "").assignAll(list) }

func refuseParameter(name string) error {
	if isAuditParameter(name) {
		return unknownParameter(name)
	}
	if reservedParameter(name) {
		return rules.ReservedSetting.Err(name).WithDetail(`"dsql" is a reserved prefix.`)
	}
	if name == "jit" {
		return rules.Setting.Err(name).WithHint("asyncpg sets jit while it looks up a type, such as an array's. " +
			"Send the array as text[], and cast it: $1::text[]::int[].")
	}
	return rules.Setting.Err(name)
}

func reservedParameter(name string) bool { return strings.HasPrefix(strings.ToLower(name), "dsql.") }

// IsCustom reports whether name is one that a client has made up.
func IsCustom(name string) bool {
	return strings.Contains(name, ".") && !reservedParameter(name) && !isAuditParameter(name)
}

// reset gives a parameter the value that it had at login.
func (s *State) reset(name string, login *State) error {
	switch p := findParameter(name); {
	case IsCustom(name):
		s.values[strings.ToLower(name)] = ""
	case p == nil && reservedParameter(name):
		return refuseParameter(name)
	case p == nil:
		return unknownParameter(name)
	case p.mayReset() != nil:
		return p.mayReset()
	case reservedParameter(name): // never given at login, but perhaps by ALTER SYSTEM
		delete(s.values, p.name)
	case p.assign != nil:
		return s.assign(name, login.value(p))
	case p.name == paramRole || p.name == paramAuthorization:
		s.Role = login.Role
		delete(s.values, paramRole)
	default:
		delete(s.values, p.name)
	}
	return nil
}

// resetAll is RESET ALL, which leaves the role alone.
func (s *State) resetAll(login *State) error {
	for name := range s.values {
		if name != paramRole && name != paramAuthorization && name != paramDeferrable {
			if err := s.reset(name, login); err != nil {
				return err
			}
		}
	}
	return nil
}

// Schemas returns the search path in a catalog.
func (s *State) Schemas(cat *catalog.Catalog) []catalog.OID {
	return resolve.SearchPath(&fn.Env{Catalog: cat, User: s.Role}, s.searchPath)
}
