package sql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// set runs SET and RESET.
func (c *Conn) set(stmt *pg.VariableSetStmt) (Tag, error) {
	if stmt.IsLocal {
		c.warnOutsideBlock("SET LOCAL")
	}
	tag, login := Tag{Command: "SET"}, c.settings.login
	switch stmt.Kind {
	case pg.VariableSetKind_VAR_RESET_ALL:
		return Tag{Command: "RESET"}, c.changeSettings(func(s *settings) error { return s.resetAll(login) }, false)
	case pg.VariableSetKind_VAR_RESET:
		tag.Command = "RESET"
		fallthrough
	case pg.VariableSetKind_VAR_SET_DEFAULT:
		return tag, c.changeSettings(func(s *settings) error { return s.reset(stmt.Name, login) }, stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_MULTI:
		return tag, c.setCharacteristics(stmt)
	case pg.VariableSetKind_VAR_SET_CURRENT:
		value, ok := c.setting(stmt.Name)
		if !ok {
			return tag, unknownParameter(stmt.Name)
		}
		return tag, c.setParameter(stmt.Name, value, stmt.IsLocal)
	}
	value, err := settingText(stmt.Name, stmt.Args)
	if err != nil {
		return tag, err
	}
	return tag, c.setParameter(stmt.Name, value, stmt.IsLocal)
}

func (c *Conn) changeSettings(apply change, local bool) error {
	defer c.refreshEnv(c.env.Catalog)
	return c.settings.change(apply, local)
}

func (c *Conn) setParameter(name, value string, local bool) error {
	if strings.EqualFold(name, paramRole) && local && c.inBlock() {
		return c.setRole(value)
	}
	return c.changeSettings(func(s *settings) error { return s.assign(name, value) }, local)
}

// setCharacteristics runs SET SESSION CHARACTERISTICS. The rules have refused
// all isolation levels but the one.
func (c *Conn) setCharacteristics(stmt *pg.VariableSetStmt) error {
	if stmt.Name != "SESSION CHARACTERISTICS" {
		return refuseParameter(stmt.Name)
	}
	readOnly, ok := readOnlyOption(stmt.Args)
	if !ok {
		return nil
	}
	return c.changeSettings(func(s *settings) error {
		s.values[paramDefaultReadOnly] = onOff(readOnly)
		return nil
	}, stmt.IsLocal)
}

func (c *Conn) setRole(name string) error {
	if c.asDefiner() {
		return pgerr.New(pgerrcode.InsufficientPrivilege, `cannot set parameter "role" within security-definer function`)
	}
	id, cat := c.settings.login.role, c.env.Catalog
	if name != "none" {
		role := catalog.Find[*catalog.Role](cat, 0, name)
		if role == nil {
			return pgerr.New(pgerrcode.InvalidParameterValue, `role "%s" does not exist`, name)
		}
		if !c.env.Trusted && !cat.CanBecome(id, role.ID) {
			return pgerr.New(pgerrcode.InsufficientPrivilege, `permission denied to set role "%s"`, name)
		}
		id = role.ID
	}
	return c.changeSettings(func(s *settings) error {
		s.role, s.values[paramRole] = id, name
		return nil
	}, true)
}

// settingText joins the arguments of SET into the value that set_config takes.
func settingText(name string, args []*pg.Node) (string, error) {
	var traits trait
	if p := findParameter(name); p != nil {
		if traits = p.traits; len(args) > 1 && traits&listed == 0 {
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

// setting returns a parameter's value as SHOW prints it.
func (c *Conn) setting(name string) (string, bool) {
	p := findParameter(name)
	switch {
	case p == nil:
		value, ok := c.settings.current.values[strings.ToLower(name)]
		return value, ok
	case p.name == paramReadOnly:
		return onOff(c.readOnly), true
	}
	if _, own := c.settings.current.values[p.name]; !own && c.system[p.name] != "" {
		return c.system[p.name], true
	}
	return c.settings.current.value(p), true
}

// settingNames lists the built-in parameters in the order of SHOW ALL.
func settingNames() []string {
	var names []string
	for _, p := range parameters {
		if p.name != paramRole && p.name != paramAuthorization && p.name != "is_superuser" {
			names = append(names, p.name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return names
}

func (c *Conn) compileShow(name string) (*program, error) {
	if name == "all" {
		return &program{description: textColumns("name", "setting", "description"), run: showAll}, nil
	}
	if _, ok := c.setting(name); !ok {
		return nil, unknownParameter(name)
	}
	if p := findParameter(name); p != nil {
		name = p.name
	}
	return &program{description: textColumns(name), run: func(c *Conn, _ []types.Value, yield rowFunc) (Tag, error) {
		value, ok := c.setting(name)
		if !ok {
			return Tag{}, unknownParameter(name)
		}
		return Tag{Command: "SHOW"}, yield([]types.Value{types.NewString(value)})
	}}, nil
}

func showAll(c *Conn, _ []types.Value, yield rowFunc) (Tag, error) {
	for _, name := range settingNames() {
		value, _ := c.setting(name)
		if err := yield([]types.Value{types.NewString(name), types.NewString(value), types.Null}); err != nil {
			return Tag{}, err
		}
	}
	return Tag{Command: "SHOW"}, nil
}

func textColumns(names ...string) Description {
	d := Description{HasRows: true}
	for _, name := range names {
		d.Columns = append(d.Columns, types.Field{Name: name, Type: types.Text, Typmod: types.NoTypmod})
	}
	return d
}
