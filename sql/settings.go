package sql

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// settings is one immutable state of a connection's parameters, so a rollback
// only has to restore a pointer.
type settings struct {
	// values holds what differs from the initial values, by parameter.name.
	values     map[string]string
	format     types.Format
	searchPath []string
	// role is the current role.
	role catalog.OID
	// planKey is equal for two states exactly if they give the same plans.
	planKey string
}

// change alters a copy of the settings.
type change func(*settings) error

// maxSettings bounds the parameters that a client can invent.
const maxSettings = 1000

// initialSettings returns a user's settings before any is given.
func initialSettings(user catalog.OID, name string) *settings {
	s := &settings{
		values: map[string]string{paramAuthorization: name},
		format: types.DefaultFormat(), searchPath: []string{"$user", "public"}, role: user,
	}
	s.planKey = s.newPlanKey()
	return s
}

// startupSettings returns the settings with which a login begins.
func startupSettings(user *catalog.Role, values map[string]string) (*settings, error) {
	return initialSettings(user.ID, user.Name).with(func(s *settings) error {
		if err := s.assignAll(user.Settings); err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if name == "amzn_cluster_id" {
				continue // PrivateLink's routing hint, which AWS's connectors may send
			}
			if strings.Contains(name, ".") {
				return unknownParameter(name)
			}
			if err := s.assign(name, values[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *settings) with(apply change) (*settings, error) {
	next := *s
	next.values = maps.Clone(s.values)
	if err := apply(&next); err != nil {
		return nil, err
	}
	if len(next.values) > maxSettings {
		return nil, pgerr.New(pgerrcode.ProgramLimitExceeded, "a connection can have at most %d configuration parameters", maxSettings)
	}
	next.planKey = next.newPlanKey()
	return &next, nil
}

func (s *settings) newPlanKey() string {
	key := strconv.AppendUint(nil, uint64(s.role), 10)
	for i := range parameters {
		if p := &parameters[i]; p.traits&planned != 0 {
			key = append(append(key, 0), s.value(p)...)
		}
	}
	return string(key)
}

func (s *settings) value(p *parameter) string {
	if value, ok := s.values[p.name]; ok {
		return value
	}
	return p.initial
}

// assign sets a parameter that DSQL lets clients set, and refuses any other.
func (s *settings) assign(name, value string) error {
	p := findParameter(name)
	if p == nil || p.assign == nil {
		return refuseParameter(name)
	}
	shown, err := p.assign(s, p.name, value)
	s.values[p.name] = shown
	return err
}

// assignAll sets parameters that are written as name=value.
func (s *settings) assignAll(list []string) error {
	for _, setting := range list {
		name, value, _ := strings.Cut(setting, "=")
		if err := s.assign(name, value); err != nil {
			return err
		}
	}
	return nil
}

// checkSettings fails unless a connection could start with those parameters.
func (c *Conn) checkSettings(list []string) error {
	_, err := c.settings.current.with(func(s *settings) error { return s.assignAll(list) })
	return err
}

func refuseParameter(name string) error {
	if reservedParameter(name) {
		return rules.ReservedSetting.Err(name).WithDetail(`"dsql" is a reserved prefix.`)
	}
	return rules.Setting.Err(name)
}

func reservedParameter(name string) bool { return strings.HasPrefix(strings.ToLower(name), "dsql.") }

// customParameter reports whether name is one that a client has made up.
func customParameter(name string) bool {
	return strings.Contains(name, ".") && !reservedParameter(name)
}

// reset gives a parameter the value that it had at login.
func (s *settings) reset(name string, login *settings) error {
	switch p := findParameter(name); {
	case customParameter(name):
		s.values[strings.ToLower(name)] = ""
	case p == nil && reservedParameter(name):
		return refuseParameter(name)
	case p == nil:
		return unknownParameter(name)
	case p.traits&builtIn != 0:
		return pgerr.New(pgerrcode.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, p.name)
	case reservedParameter(name): // never given at login, but perhaps by ALTER SYSTEM
		delete(s.values, p.name)
	case p.assign != nil:
		return s.assign(name, login.value(p))
	case p.name == paramRole || p.name == paramAuthorization:
		s.role = login.role
		delete(s.values, paramRole)
	default:
		delete(s.values, p.name)
	}
	return nil
}

// resetAll is RESET ALL, which leaves the role alone.
func (s *settings) resetAll(login *settings) error {
	for name := range s.values {
		if name != paramRole && name != paramAuthorization {
			if err := s.reset(name, login); err != nil {
				return err
			}
		}
	}
	return nil
}

// schemas returns those schemas of the search path that exist, and that the role may use.
func (s *settings) schemas(cat *catalog.Catalog) []catalog.OID {
	ids := make([]catalog.OID, 0, len(s.searchPath))
	for _, name := range s.searchPath {
		if role := catalog.Get[*catalog.Role](cat, s.role); name == "$user" && role != nil {
			name = role.Name
		}
		schema := catalog.Find[*catalog.Schema](cat, 0, name)
		if schema != nil && !slices.Contains(ids, schema.ID) && cat.Holds(s.role, schema, 0, catalog.Usage) {
			ids = append(ids, schema.ID)
		}
	}
	return ids
}

// settingStates holds a connection's settings through a transaction.
type settingStates struct {
	login *settings
	// committed is what a rollback restores, and pending what a commit keeps.
	committed, pending *settings
	// current is pending with the changes of SET LOCAL.
	current *settings
	// told is the state that the client knows of.
	told *settings
}

func (t *settingStates) change(apply change, local bool) error {
	current, err := t.current.with(apply)
	if err != nil {
		return err
	}
	switch {
	case local:
	case t.pending == t.current:
		t.pending = current
	default:
		pending, err := t.pending.with(apply)
		if err != nil {
			return err
		}
		t.pending = pending
	}
	t.current = current
	return nil
}

func (t *settingStates) end(commit bool) {
	if commit {
		t.committed = t.pending
	}
	t.pending, t.current = t.committed, t.committed
}

// ChangedParameters returns the parameters that the protocol reports, as far as
// they have changed since the last call.
func (c *Conn) ChangedParameters() []Parameter {
	told, current := c.settings.told, c.settings.current
	if told == current {
		return nil
	}
	c.settings.told = current
	var changed []Parameter
	for i := range parameters {
		if p := &parameters[i]; p.traits&reported != 0 && (told == nil || told.value(p) != current.value(p)) {
			changed = append(changed, Parameter{p.name, current.value(p)})
		}
	}
	return changed
}
