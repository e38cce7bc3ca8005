package ddl

import (
	"cmp"
	"slices"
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
	if err := checkLanguage(f, opts); err != nil {
		return err
	}
	if err := c.setSignature(f, s); err != nil {
		return err
	}
	old := c.overload(f)
	if old != nil {
		if err := c.checkReplacement(f, old, s.Replace); err != nil {
			return err
		}
		f.Meta = old.Meta
	}
	if f.Standard {
		err = c.addStandardFunction(f, s.SqlBody)
	} else {
		err = c.addTextFunction(f, opts["as"].Arg.GetList().GetItems())
	}
	if err != nil || old == nil || sameResults(old, f) {
		return err
	}
	return c.checkUnindexed(f, map[catalog.OID]bool{})
}

func sameResults(a, b *catalog.Function) bool {
	return slices.Equal(strings.Fields(a.Body.SQL), strings.Fields(b.Body.SQL)) && a.Strict == b.Strict && slices.Equal(a.Settings, b.Settings)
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
		case def.Defname == "window" || def.Defname == "support" || def.Defname == "transform":
			return nil, pgerr.NotImplemented("%s in CREATE FUNCTION", strings.ToUpper(def.Defname))
		default:
			single = append(single, node)
		}
	}
	// COST, ROWS, PARALLEL and LEAKPROOF are advice to a planner, and change no result.
	opts, err := readOptions(single)
	f.Volatility = catalog.Volatile
	if def := opts["volatility"]; def != nil {
		f.Volatility = catalog.Volatility(slices.Index([]string{"immutable", "stable", "volatile"}, optionText(def.Arg)))
	}
	f.Strict = opts["strict"].GetArg().GetBoolean().GetBoolval()
	f.SecurityDefiner = opts["security"].GetArg().GetBoolean().GetBoolval()
	return opts, err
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

func checkLanguage(f *catalog.Function, opts options) error {
	language := opts["language"].GetArg().GetString_().GetSval()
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
	case language == "plpgsql":
		return pgerr.NotImplemented("PL/pgSQL")
	}
	return nil
}

// overload returns the function of f's schema that has its name and inputs, or nil.
func (c *change) overload(f *catalog.Function) *catalog.Function {
	for other := range catalog.Named[*catalog.Function](c.env.Catalog, f.Schema, f.Name) {
		if slices.Equal(resolve.InputTypes(other), resolve.InputTypes(f)) {
			return other
		}
	}
	return nil
}

// addTextFunction checks a body that is bound anew, by name, wherever it is called.
func (c *change) addTextFunction(f *catalog.Function, as []*pg.Node) error {
	if len(as) != 1 {
		return badFunction(`only one AS item needed for language "sql"`)
	}
	f.Body.SQL = last(as)
	c.put(f)
	err := c.checkBody(f)
	if err == nil {
		return nil
	}
	e := *pgerr.From(err)
	if start := strings.Index(c.stmt.Text, f.Body.SQL); start >= 0 && e.Offset > 0 {
		e.Offset += c.stmt.Offset + start
	} else {
		e.Offset = 0
	}
	return &e
}

func (c *change) checkBody(f *catalog.Function) error {
	stmts, err := parse.Script(f.Body.SQL)
	if err != nil {
		return err
	}
	if err := each(stmts, rules.Check); err != nil || slices.ContainsFunc(resolve.InputTypes(f), isPolymorphic) {
		return err
	}
	// A dump creates functions before the tables that they read.
	if check, _ := c.env.Session.Setting("check_function_bodies"); check == "off" {
		return nil
	}
	env := withCatalog(c.env, c.env.Catalog)
	for _, setting := range f.Settings {
		if list, ok := strings.CutPrefix(setting, "search_path="); ok {
			env.SearchPath = c.searchPath(list)
		}
	}
	_, err = bind.FunctionBody(env, f)
	return err
}

func (c *change) searchPath(list string) (path []catalog.OID) {
	names, _ := parse.NameList(list, ',')
	for _, name := range names {
		path = slices.AppendSeq(path, resolve.Schemas(c.env, cmp.Or(name, "pg_catalog")))
	}
	return path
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
	if f.Body, err = bind.PinBody(c.env, f, stmts); err != nil {
		return err
	}
	c.put(f)
	if _, err := bind.FunctionBody(c.env, f); err != nil {
		return pgerr.From(err).At(-1)
	}
	return nil
}
