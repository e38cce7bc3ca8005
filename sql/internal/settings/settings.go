// Package settings holds a session's configuration parameters: which there are,
// which of them DSQL lets a client set, and how long each change lasts.
package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/sysview"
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
			if strings.Contains(name, ".") {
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

// ForJob returns the settings of a job, which reads as the administrator.
func ForJob() *Settings {
	s := initialState(catalog.AdminID, "admin")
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
	outer, definers := t.current, t.definers
	err = t.change(func(s *State) error {
		if f.SecurityDefiner {
			s.Role = f.Owner
			t.definers++
		}
		return s.assignAll(f.Settings)
	}, true)
	return func() { t.current, t.definers = outer, definers }, err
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
	for _, key := range slices.Sorted(maps.Keys(parametersByName)) {
		if p := parametersByName[key]; p.name != paramRole && p.name != paramAuthorization && p.name != "is_superuser" {
			value, _ := t.Show(p.name) // only an unknown name fails
			list = append(list, sysview.Setting{Name: p.name, Value: value, Reset: t.login.value(p), Settable: p.assign != nil})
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
