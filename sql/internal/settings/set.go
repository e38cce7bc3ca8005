package settings

import (
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Run runs SET and RESET.
func (t *Settings) Run(env *fn.Env, stmt *pg.VariableSetStmt, inBlock bool) error {
	switch stmt.Kind {
	case pg.VariableSetKind_VAR_RESET_ALL:
		return t.change(func(s *State) error { return s.resetAll(t.login) }, false)
	case pg.VariableSetKind_VAR_RESET, pg.VariableSetKind_VAR_SET_DEFAULT:
		return t.change(func(s *State) error { return s.reset(stmt.Name, t.login) }, stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_MULTI:
		return t.setCharacteristics(stmt)
	}
	value, err := t.valueOf(stmt)
	if err != nil {
		return err
	}
	return t.Set(env, stmt.Name, value, stmt.IsLocal, inBlock)
}

// valueOf returns the value of SET ... TO or of SET ... FROM CURRENT.
func (t *Settings) valueOf(stmt *pg.VariableSetStmt) (string, error) {
	if stmt.Kind == pg.VariableSetKind_VAR_SET_CURRENT {
		return t.Show(stmt.Name)
	}
	return Text(stmt.Name, stmt.Args)
}

// Set gives a parameter a value, if DSQL allows that.
func (t *Settings) Set(env *fn.Env, name, value string, local, inBlock bool) error {
	if strings.EqualFold(name, paramRole) && local && inBlock {
		return t.setRole(env, value)
	}
	return t.change(func(s *State) error { return s.assign(name, value) }, local)
}

// Store gives a parameter a value that DSQL's SET would refuse.
func (t *Settings) Store(name, value string, local bool) error {
	return t.change(func(s *State) error {
		s.values[strings.ToLower(name)] = value
		return nil
	}, local)
}

// Become makes a role the current one, without any check.
func (t *Settings) Become(role catalog.OID, local bool) error {
	return t.change(func(s *State) error {
		s.Role = role
		return nil
	}, local)
}

// setCharacteristics runs SET SESSION CHARACTERISTICS. The rules have refused
// all isolation levels but the one.
func (t *Settings) setCharacteristics(stmt *pg.VariableSetStmt) error {
	if stmt.Name != "SESSION CHARACTERISTICS" {
		return refuseParameter(stmt.Name)
	}
	for _, name := range []string{paramReadOnly, paramDeferrable} {
		if on, found := modeOption(stmt.Args, name); found {
			if err := t.Store("default_"+name, OnOff(on), stmt.IsLocal); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadOnlyOption finds the last READ ONLY or READ WRITE among transaction modes.
func ReadOnlyOption(options []*pg.Node) (readOnly, found bool) {
	return modeOption(options, paramReadOnly)
}

// NoteDeferrable keeps a transaction's DEFERRABLE for SHOW. It changes nothing
// else, as in PostgreSQL below SERIALIZABLE.
func (t *Settings) NoteDeferrable(options []*pg.Node) error {
	if on, found := modeOption(options, paramDeferrable); found {
		return t.Store(paramDeferrable, OnOff(on), true)
	}
	return nil
}

func modeOption(options []*pg.Node, name string) (on, found bool) {
	for _, option := range options {
		if def := option.GetDefElem(); def.GetDefname() == name {
			on, found = def.Arg.GetAConst().GetIval().GetIval() != 0, true
		}
	}
	return on, found
}

func (t *Settings) setRole(env *fn.Env, name string) error {
	if t.definers > 0 {
		return pgerr.New(pgerrcode.InsufficientPrivilege, `cannot set parameter "role" within security-definer function`)
	}
	id := t.login.Role
	if name != "none" {
		role := catalog.Find[*catalog.Role](env.Catalog, 0, name)
		if role == nil {
			return pgerr.New(pgerrcode.InvalidParameterValue, `role "%s" does not exist`, name)
		}
		if !env.Trusted && !env.Catalog.CanBecome(id, role.ID) {
			return pgerr.New(pgerrcode.InsufficientPrivilege, `permission denied to set role "%s"`, name)
		}
		id = role.ID
	}
	return t.change(func(s *State) error {
		s.Role, s.values[paramRole] = id, name
		return nil
	}, true)
}

// Text joins the arguments of SET into the value that set_config takes.
func Text(name string, args []*pg.Node) (string, error) {
	var traits trait
	if p := findParameter(name); p != nil {
		traits = p.traits
		if len(args) > 1 && traits&listed == 0 {
			return "", pgerr.New(pgerrcode.InvalidParameterValue, "SET %s takes only one argument", name)
		}
	}
	parts := make([]string, len(args))
	for i, arg := range args {
		switch constant := arg.GetAConst(); {
		case arg.GetTypeCast() != nil: // SET TIME ZONE INTERVAL '...'
			parts[i] = "INTERVAL " + parse.QuoteLiteral(arg.GetTypeCast().Arg.GetAConst().GetSval().GetSval())
		case constant.GetIval() != nil:
			parts[i] = strconv.Itoa(int(constant.GetIval().Ival))
		case constant.GetFval() != nil:
			parts[i] = constant.GetFval().Fval
		case traits&quoted != 0:
			parts[i] = parse.QuoteIdent(constant.GetSval().Sval)
		default:
			parts[i] = constant.GetSval().Sval
		}
	}
	return strings.Join(parts, ", "), nil
}
