// Package settings holds a session's configuration parameters: which there are,
// which of them DSQL lets a client set, and how long each change lasts.
package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/internal/sysview"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Settings holds one session's parameters through its transactions.
type Settings struct {
	// ReadOnly is the mode of the transaction.
	ReadOnly bool

	login *State
	// committed is what a rollback restores, and pending what a commit keeps.
	committed, pending *State
	// current is pending with the changes of SET LOCAL.
	current *State
	// reported is the state that the client knows of.
	reported *State
	// system is what ALTER SYSTEM had set when the transaction began.
	system map[string]string
	// definers counts the running functions that are SECURITY DEFINER.
	definers int
}

// New returns the settings of a user who logs in with those values.
func New(user *catalog.Role, values map[string]string) (*Settings, error) {
	login, err := initialState(user.ID, user.Name).with(func(s *State) error {
		if err := s.assignAll(user.Settings); err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if name == "amzn_cluster_id" {
				continue // PrivateLink's routing hint, which AWS's connectors may send
			}
			if strings.Contains(name, ".") || findParameter(name) == nil {
				return unknownParameter(name)
			}
			if err := s.assign(name, values[name]); err != nil {
				return err
			}
		}
		return nil
	})
	return &Settings{login: login, committed: login, pending: login, current: login}, err
}

// ForJob returns the settings of a job, which only reads, as that role.
func ForJob(role catalog.OID, name string) *Settings {
	s := initialState(role, name)
	return &Settings{ReadOnly: true, login: s, committed: s, pending: s, current: s}
}

// Current returns the state that is in force.
func (t *Settings) Current() *State { return t.current }

// Begin starts a transaction.
func (t *Settings) Begin(system *System) {
	t.system, t.ReadOnly = system.load(), t.current.values[paramDefaultReadOnly] == "on"
}

// End keeps or undoes the changes of a transaction.
func (t *Settings) End(commit bool) {
	if commit {
		t.committed = t.pending
	}
	t.pending, t.current, t.system, t.ReadOnly = t.committed, t.committed, nil, false
}

func (t *Settings) change(apply change, local bool) error {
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

// Enter puts a function's SET clauses and its owner's role in force, until leave is called.
func (t *Settings) Enter(f *catalog.Function) (leave func(), err error) {
	outer, pending, definers := t.current, t.pending, t.definers
	err = t.change(func(s *State) error {
		if f.SecurityDefiner {
			s.Role = f.Owner
			t.definers++
		}
		return s.assignAll(f.Settings)
	}, true)
	inner := t.current
	return func() {
		t.definers = definers
		if t.current == inner {
			t.current = outer
			return
		}
		// What the function's own statements have set stays, but for a SET LOCAL of
		// one of its clauses. Values that were in force before cannot fail.
		_ = t.change(func(s *State) error {
			if f.SecurityDefiner {
				s.Role = outer.Role
			}
			for _, setting := range f.Settings {
				name, _, _ := strings.Cut(setting, "=")
				if p := findParameter(name); t.pending.value(p) == pending.value(p) {
					_ = s.assign(name, outer.value(p))
				}
			}
			return nil
		}, true)
	}, err
}

// Show returns a parameter's value as SHOW prints it.
func (t *Settings) Show(name string) (string, error) {
	p := findParameter(name)
	value, isSet := t.current.values[Spelling(name)]
	switch {
	case isSet:
		return value, nil
	case p == nil:
		return "", unknownParameter(name)
	case parametersByName[strings.ToLower(name)] == nil && !p.facts().Examinable:
		return "", pgerr.New(pgerrcode.InsufficientPrivilege, `permission denied to examine "%s"`, p.name).
			WithDetail(`Only roles with privileges of the "pg_read_all_settings" role may examine this parameter.`)
	case p.name == paramDeferrable:
		return t.Show("default_" + paramDeferrable)
	case p.name == paramReadOnly:
		return OnOff(t.ReadOnly), nil
	}
	return cmp.Or(t.system[p.name], p.initial), nil
}

// Spelling returns a parameter's name in the letter case that SHOW gives it.
func Spelling(name string) string {
	if p := findParameter(name); p != nil {
		return p.name
	}
	return strings.ToLower(name)
}

// All lists the built-in parameters in the order of SHOW ALL.
func (t *Settings) All() (list []sysview.Setting) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(parametersByName)), maps.Keys(pgcatalog.Parameters()))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		p := findParameter(name)
		value, err := t.Show(name)
		if err == nil && name != paramRole && name != paramAuthorization && name != paramSuperuser {
			list = append(list, sysview.Setting{Parameter: p.facts(), Value: value, Reset: t.login.value(p)})
		}
	}
	return list
}

// Parameter is a setting of which clients are told.
type Parameter struct{ Name, Value string }

// Changed returns the parameters that the protocol reports, as far as they have
// changed since the last call.
func (t *Settings) Changed() (changed []Parameter) {
	known := t.reported
	t.reported = t.current
	if known == t.current {
		return nil
	}
	for i := range parameters {
		if p := &parameters[i]; p.traits&reported != 0 && (known == nil || known.value(p) != t.current.value(p)) {
			changed = append(changed, Parameter{p.name, t.current.value(p)})
		}
	}
	return changed
}
