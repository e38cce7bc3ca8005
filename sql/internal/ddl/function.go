package ddl

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/settings"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func badFunction(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerrcode.InvalidFunctionDefinition, format, args...)
}

func (c *change) createFunction(s *pg.CreateFunctionStmt) error {
	meta, err := c.newDottedMeta(s.Funcname)
	if err != nil {
		return err
	}
	f := &catalog.Function{Meta: meta, Procedure: s.IsProcedure, Standard: s.SqlBody != nil}
	opts, err := c.setAttributes(f, s.Options)
	if err != nil {
		return err
	}
	if err := setLanguage(f, opts); err != nil {
		return err
	}
	if err := c.setSignature(f, s); err != nil {
		return err
	}
	if f.Rows > 0 && !f.ReturnsSet {
		return pgerr.New(pgerrcode.InvalidParameterValue, "ROWS is not applicable when function does not return a set")
	}
	old := resolve.Overload(c.env.Catalog, f.Schema, f)
	if old != nil {
		if err := c.checkReplacement(f, old, s.Replace); err != nil {
			return err
		}
		f.Meta = old.Meta
	}
	if f.Standard {
		err = c.addStandardFunction(f, s.SqlBody)
	} else {
		err = c.addTextFunction(f, opts.list("as"))
	}
	if err != nil || old == nil || sameResults(old, f) {
		return err
	}
	return c.checkUnindexed(f, map[catalog.OID]bool{})
}

func sameResults(a, b *catalog.Function) bool {
	return slices.Equal(strings.Fields(a.Body.SQL), strings.Fields(b.Body.SQL)) && a.Language == b.Language &&
		a.Strict == b.Strict && slices.Equal(a.Settings, b.Settings)
}

// checkUnindexed refuses to change a function that an index calls. A write finds
// a row's old entry by computing it again, so the entry would outlive the row.
func (c *change) checkUnindexed(f *catalog.Function, seen map[catalog.OID]bool) error {
	if seen[f.ID] {
		return nil
	}
	seen[f.ID] = true
	for user := range catalog.Dependents[catalog.Object](c.env.Catalog, f.ID) {
		switch user := user.(type) {
		case *catalog.Index:
			return pgerr.NotImplemented("changing a function that an index uses").
				WithHint("Drop the index %s, replace the function, and create the index again.", parse.QuoteIdent(user.Name))
		case *catalog.Function:
			if err := c.checkUnindexed(user, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// setAttributes applies the clauses after the signature, and returns them but for SET.
func (c *change) setAttributes(f *catalog.Function, nodes []*pg.Node) (options, error) {
	var single []*pg.Node
	for _, node := range nodes {
		switch def := node.GetDefElem(); {
		case def.Defname == "set":
			if err := c.addSetting(&f.Settings, def.Arg.GetVariableSetStmt()); err != nil {
				return nil, err
			}
		case f.Procedure && !slices.Contains([]string{"as", "language", "security"}, def.Defname):
			return nil, badFunction("invalid attribute in procedure definition").At(def.Location)
		case def.Defname == "support":
			return nil, denied("must be superuser to specify a support function")
		case def.Defname == "transform":
			return nil, pgerr.NotImplemented("%s in CREATE FUNCTION", strings.ToUpper(def.Defname))
		default:
			single = append(single, node)
		}
	}
	opts, err := readOptions(single)
	if err != nil {
		return nil, err
	}
	volatility := cmp.Or(opts.text("volatility"), "volatile")
	f.Volatility = catalog.Volatility(slices.Index([]string{"immutable", "stable", "volatile"}, volatility))
	f.Strict = opts.isOn("strict")
	f.SecurityDefiner = opts.isOn("security")
	f.Window = opts["window"] != nil
	if opts.isOn("leakproof") {
		return nil, denied("only superuser can define a leakproof function")
	}
	return opts, setAdvice(f, opts)
}

// setAdvice records the clauses that advise a planner, and change no result.
func setAdvice(f *catalog.Function, opts options) error {
	for name, figure := range map[string]*float32{"cost": &f.Cost, "rows": &f.Rows} {
		if opts[name] != nil {
			value, _ := strconv.ParseFloat(opts.text(name), 32) // The grammar lets only numbers through.
			if value <= 0 {
				return pgerr.New(pgerrcode.InvalidParameterValue, "%s must be positive", strings.ToUpper(name))
			}
			*figure = float32(min(value, math.MaxFloat32))
		}
	}
	switch mode := opts.text("parallel"); mode {
	case "safe", "restricted":
		f.Parallel = mode
	case "", "unsafe":
	default:
		return pgerr.New(pgerrcode.SyntaxError, `parameter "parallel" must be SAFE, RESTRICTED, or UNSAFE`)
	}
	return nil
}

// addSetting applies a SET or RESET clause to a list of name=value pairs.
func (c *change) addSetting(list *[]string, set *pg.VariableSetStmt) (err error) {
	*list = slices.DeleteFunc(*list, func(s string) bool { return set.Name == "" || strings.HasPrefix(s, set.Name+"=") })
	var value string
	switch set.Kind {
	case pg.VariableSetKind_VAR_SET_CURRENT:
		value, _ = c.env.Session.Setting(set.Name)
	case pg.VariableSetKind_VAR_SET_VALUE:
		value, err = settings.Text(set.Name, set.Args)
	default:
		return nil
	}
	*list = append(*list, set.Name+"="+value)
	return cmp.Or(err, settings.Check(*list))
}

func setLanguage(f *catalog.Function, opts options) error {
	language := opts.text("language")
	switch hasText := opts["as"] != nil; {
	case language == "" && !f.Standard:
		return badFunction("no language specified")
	case language == "c" || language == "internal":
		return rules.Language.Err(language)
	case language != "" && language != "sql" && language != "plpgsql":
		return pgerr.New(pgerrcode.UndefinedObject, `language "%s" does not exist`, language)
	case !hasText && !f.Standard:
		return badFunction("no function body specified")
	case hasText && f.Standard:
		return badFunction("duplicate function body specified")
	case language == "plpgsql" && f.Standard:
		return badFunction("inline SQL function body only valid for language SQL")
	case language == "plpgsql":
		f.Language = catalog.PLpgSQL
	}
	return nil
}

// InlineFunction returns the procedure that a DO statement runs.
func InlineFunction(s *pg.DoStmt) (*catalog.Function, error) {
	opts, err := readOptions(s.Args)
	switch language := cmp.Or(opts.text("language"), "plpgsql"); {
	case err != nil:
		return nil, err
	case opts["as"] == nil:
		return nil, pgerr.New(pgerrcode.SyntaxError, "no inline code specified")
	case language == "sql" || language == "c" || language == "internal":
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, `language "%s" does not support inline code execution`, language)
	case language != "plpgsql":
		return nil, pgerr.New(pgerrcode.UndefinedObject, `language "%s" does not exist`, language)
	}
	return &catalog.Function{
		Meta: catalog.Meta{Name: "inline_code_block"}, Procedure: true, Language: catalog.PLpgSQL, Volatility: catalog.Volatile,
		Result: catalog.TypeOf(types.Void, types.NoTypmod), Body: catalog.Expr{SQL: opts.text("as")},
	}, nil
}

// addTextFunction checks a body that is bound anew, by name, wherever it is called.
func (c *change) addTextFunction(f *catalog.Function, as []*pg.Node) error {
	if len(as) != 1 {
		return badFunction(`only one AS item needed for language "%s"`, cmp.Or(f.Language, "sql"))
	}
	f.Body.SQL = parse.LastName(as)
	c.put(f)
	return LocateInBody(c.checkBody(f), f, c.stmt)
}

// LocateInBody turns an error's position in a function's body into one in the
// statement that holds the body.
func LocateInBody(err error, f *catalog.Function, stmt parse.Statement) error {
	if err == nil {
		return nil
	}
	e := *pgerr.From(err)
	if start := strings.Index(stmt.Text, f.Body.SQL); start >= 0 && e.Offset > 0 {
		e.Offset += stmt.Offset + start
	} else if e.Offset > 0 {
		e.InternalQuery, e.InternalOffset, e.Offset = f.Body.SQL, e.Offset, 0
	}
	return &e
}

func (c *change) checkBody(f *catalog.Function) error {
	if f.Language == catalog.SQL {
		stmts, err := parse.Script(f.Body.SQL)
		if err != nil {
			return err
		}
		if err := each(stmts, checkBodyStatement); err != nil || slices.ContainsFunc(resolve.InputTypes(f), isPolymorphic) {
			return err
		}
	}
	// A dump creates functions before the tables that they read.
	if check, _ := c.env.Session.Setting("check_function_bodies"); check == "off" {
		return nil
	}
	env := resolve.WithCatalog(c.env, c.env.Catalog)
	for _, setting := range f.Settings {
		if list, ok := strings.CutPrefix(setting, "search_path="); ok {
			names, _ := parse.NameList(list, ',') // addSetting has checked it.
			env.SearchPath = resolve.SearchPath(env, names)
		}
	}
	if f.Language == catalog.PLpgSQL {
		return c.checkPLpgSQL(env, f)
	}
	_, err := bind.FunctionBody(env, f, nil)
	return err
}

// checkBodyStatement gives the refusals that DSQL gives when a SQL function is created.
func checkBodyStatement(stmt parse.Statement) error {
	if set := stmt.Node.GetVariableSetStmt(); settings.IsCustom(set.GetName()) {
		return rules.Setting.Err(set.Name)
	}
	return rules.Check(stmt)
}

// addStandardFunction pins a body of RETURN or BEGIN ATOMIC to what it names now.
func (c *change) addStandardFunction(f *catalog.Function, body *pg.Node) (err error) {
	if slices.ContainsFunc(resolve.InputTypes(f), isPolymorphic) {
		return badFunction("SQL function with unquoted function body cannot have polymorphic arguments")
	}
	stmts := []*pg.Node{body}
	if block := body.GetList(); block != nil {
		stmts = block.Items[0].GetList().GetItems()
	}
	f.Body, err = bind.PinBody(c.env, f, stmts)
	if err != nil {
		return err
	}
	c.put(f)
	_, err = bind.FunctionBody(c.env, f, nil)
	return err
}
