package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxArguments is PostgreSQL's limit on the arguments of a call.
const maxArguments = 100

// invocation is a call whose arguments are bound, and whose function is not chosen yet.
type invocation struct {
	name resolve.Name
	args []plan.Expr
	// names belong to the last arguments.
	names []string
	// variadic says that the last argument was written with VARIADIC.
	variadic  bool
	procedure bool
	location  int32
}

func (s *scope) invocation(c *pg.FuncCall) *invocation {
	name, err := resolve.Searched(s.env, parse.Strings(c.Funcname))
	pgerr.Check(pgerr.Locate(err, c.Location))
	in := &invocation{name: name, variadic: c.FuncVariadic, location: c.Location}
	s.checkRefusedFunction(in)
	if len(c.Args) > maxArguments {
		fail(c.Location, pgerrcode.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments)
	}
	for _, node := range c.Args {
		if named := node.GetNamedArgExpr(); named != nil {
			if slices.Contains(in.names, named.Name) {
				fail(named.Location, pgerrcode.SyntaxError, `argument name "%s" used more than once`, named.Name)
			}
			in.names, node = append(in.names, named.Name), named.Arg
		} else if len(in.names) > 0 {
			fail(locate(node), pgerrcode.SyntaxError, "positional argument cannot follow named argument")
		}
		e := s.expr(node)
		if p, ok := e.(*plan.Param); ok && p.T == types.Void && len(in.names) == 0 {
			continue // JDBC passes one in the place of each output.
		}
		in.args = append(in.args, e)
	}
	return in
}

// checkRefusedFunction fails if DSQL refuses the function that a call names.
func (b *binder) checkRefusedFunction(in *invocation) {
	switch err := rules.CheckFunction(in.name.Name); {
	case err == nil:
	case rules.AdvisoryLock.Raised(err) && len(b.env.Registry.Funcs(in.name.Name)) > 0:
		b.stmt.Private = true // Only a test runner's session has these, so no other may get the plan.
	case !b.hasUserFunction(in.name):
		pgerr.Raise(pgerr.Locate(err, in.location))
	}
}

// checkHiddenFunction fails if a call that fits a user's function would go to a refused
// one of that name on DSQL, whose schema comes first in the search path.
func (b *binder) checkHiddenFunction(in *invocation) {
	err := rules.CheckFunction(in.name.Name)
	if err == nil {
		return
	}
	builtins := postgresSignatures(pgcatalog.Functions().ByName[in.name.Name])
	if found := b.choose(b.candidatesAmong(in, builtins), typesOf(in.args)); len(found) == 1 && found[0].user == nil {
		pgerr.Raise(pgerr.Locate(err, in.location))
	}
}

func (b *binder) hasUserFunction(name resolve.Name) bool {
	for schema := range resolve.Schemas(b.env, name.Schema) {
		if catalog.Find[*catalog.Function](b.env.Catalog, schema, name.Name) != nil {
			return true
		}
	}
	return false
}

// call binds a function call of any kind.
func (s *scope) call(c *pg.FuncCall) plan.Expr {
	setsBefore := len(s.setCalls)
	in := s.invocation(c)
	if c.AggWithinGroup {
		for _, key := range c.AggOrder {
			in.args = append(in.args, s.expr(key.GetSortBy().Node))
		}
	}
	return s.resolveCall(c, in, setsBefore)
}

// resolveCall finishes a call whose arguments are bound. setsBefore counts the
// set-returning calls that had been met before them.
func (s *scope) resolveCall(c *pg.FuncCall, in *invocation, setsBefore int) plan.Expr {
	candidates := s.candidates(in)
	if field := s.fieldByCall(c, in, candidates); field != nil {
		return field
	}
	if cast := s.castByName(in, candidates); cast != nil {
		return cast
	}
	chosen := s.chooseFunction(in, candidates)
	call := s.invoke(in, chosen, c)
	e := s.callValue(c, in, call, setsBefore)
	s.pin.call(e, c, call, chosen)
	return e
}

// callValue returns the expression that stands for a call in its query.
func (s *scope) callValue(c *pg.FuncCall, in *invocation, call *plan.Call, setsBefore int) plan.Expr {
	switch f := call.Func; {
	case f.Procedure:
		pgerr.Raise(s.procedureCalled(in, f))
	case c.Over != nil:
		return s.windowCall(c, call, setsBefore)
	case f.Window != nil:
		fail(c.Location, pgerrcode.WrongObjectType, "window function %s requires an OVER clause", in.name)
	case f.NewAggregate != nil:
		return s.aggregateCall(c, call, setsBefore)
	}
	checkPlainCall(c, in.name)
	if call.Func.Rows != nil {
		return s.checkFilled(call, s.setReturning(call, c.Location))
	}
	return s.checkFilled(call, s.describeArgument(call))
}

// describeArgument tells the functions that report on their argument what its
// type does not show: its domain and its collation.
func (s *scope) describeArgument(call *plan.Call) plan.Expr {
	switch {
	case call.Func.Schema != catalog.PgCatalogID:
	case call.Func.Name == "pg_collation_for" && s.collation.name != "":
		return constant(types.Text, types.NewString(parse.QuoteIdent(s.collation.name)))
	case call.Func.Name == "pg_typeof" && s.domainOf(call.Args[0]) != 0:
		declared := *call.Args[0].Type()
		declared.OID = resolve.TypeID(s.env.Catalog, catalog.TypeRef{Base: declared.OID, Domain: s.domainOf(call.Args[0])})
		call.Site.ArgTypes = fn.Args(&declared)
	}
	return call
}

// procedureCalled is the error for a procedure in an expression.
func (b *binder) procedureCalled(in *invocation, f *fn.Func) error {
	written := make([]string, len(in.args))
	for i, arg := range in.args {
		written[i] = "..."
		if c, ok := arg.(*plan.Const); ok && c.T == types.Unknown && !c.Value.IsNull() {
			written[i] = parse.QuoteLiteral(c.Value.Str())
		}
	}
	err := pgerr.New(pgerrcode.WrongObjectType, "%s is a procedure", b.signature(in))
	if f.Schema == catalog.SysID {
		err = rules.WaitSelected.Err()
	}
	return err.WithHint("To call a procedure, use CALL %s(%s).", in.name, strings.Join(written, ", ")).At(in.location)
}

func checkPlainCall(c *pg.FuncCall, name resolve.Name) {
	var written string
	switch {
	case c.AggStar:
		written = name.String() + "(*)"
	case c.AggDistinct:
		written = "DISTINCT"
	case c.AggWithinGroup:
		written = "WITHIN GROUP"
	case len(c.AggOrder) > 0:
		written = "ORDER BY"
	case c.AggFilter != nil:
		written = "FILTER"
	default:
		return
	}
	fail(c.Location, pgerrcode.WrongObjectType, "%s specified, but %s is not an aggregate function", written, name)
}

// builtin calls a function of pg_catalog that some syntax stands for.
func (b *binder) builtin(name string, args ...plan.Expr) *plan.Call {
	in := &invocation{name: resolve.Name{Schema: "pg_catalog", Name: name}, args: args, location: -1}
	return b.apply(b.chooseFunction(in, b.candidates(in)), args, plan.Function)
}

// invoke applies the chosen function, as it is written in c.
func (b *binder) invoke(in *invocation, chosen *candidate, c *pg.FuncCall) *plan.Call {
	call := b.apply(chosen, in.args, plan.Function)
	if f := chosen.f; in.variadic && f.Variadic && f.Args[len(f.Args)-1] == types.Any {
		call.Spread = true
		if call.Args[len(call.Args)-1].Type().Elem == nil {
			fail(locate(c.Args[len(c.Args)-1]), pgerrcode.DatatypeMismatch, "VARIADIC argument must be an array")
		}
	}
	if c.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX {
		call.Keyword = in.name.Name
	}
	if chosen.user != nil {
		b.use(chosen.user, catalog.Execute).As = 0
	}
	return call
}

// candidates returns the functions of that name that take such arguments, less
// those that one earlier in the search path hides.
func (b *binder) candidates(in *invocation) []*candidate {
	return b.candidatesAmong(in, b.env.Registry.Funcs(in.name.Name))
}

func (b *binder) candidatesAmong(in *invocation, builtins []*fn.Func) (found []*candidate) {
	add := func(f *fn.Func, user *catalog.Function) {
		c := in.fit(f)
		if c == nil {
			return
		}
		c.user = user
		i := slices.IndexFunc(found, func(o *candidate) bool { return slices.Equal(o.params, c.params) })
		switch {
		case i < 0 || found[i].f.Schema == f.Schema && found[i].gathers == c.gathers:
			found = append(found, c)
		case found[i].f.Schema == f.Schema && found[i].gathers:
			found[i] = c
		}
	}
	for schema := range resolve.Schemas(b.env, in.name.Schema) {
		for _, f := range builtins {
			if f.Schema == schema {
				add(f, nil)
			}
		}
		for user := range catalog.Named[*catalog.Function](b.env.Catalog, schema, in.name.Name) {
			if b.mayCall(user) {
				add(b.userFunc(user), user)
			}
		}
	}
	return found
}

// fit lays a signature over the arguments, or returns nil if their number or
// their names rule it out.
func (in *invocation) fit(f *fn.Func) *candidate {
	n, declared := len(in.args), len(f.Args)
	switch {
	case len(in.names) > 0:
		return in.fitNames(f)
	case f.Variadic && !in.variadic && n >= declared:
		last := f.Args[declared-1]
		switch last {
		case types.AnyArray:
			last = types.AnyElement
		case types.AnyCompatibleArray:
			last = types.AnyCompatible
		}
		repeated := slices.Repeat([]*types.Type{cmp.Or(last.Elem, last)}, n-declared+1)
		return &candidate{f: f, params: slices.Concat(f.Args[:declared-1], repeated), gathers: true}
	case n <= declared && n >= declared-len(f.Defaults):
		return &candidate{f: f, params: f.Args[:n]}
	}
	return nil
}

func (in *invocation) fitNames(f *fn.Func) *candidate {
	c := &candidate{f: f}
	for i := range in.args {
		position := i
		if named := i - len(in.args) + len(in.names); named >= 0 {
			position = slices.Index(f.ArgNames, in.names[named])
		}
		if position < 0 || position >= len(f.Args) || slices.Contains(c.positions, position) {
			return nil
		}
		c.positions, c.params = append(c.positions, position), append(c.params, f.Args[position])
	}
	for position := range len(f.Args) - len(f.Defaults) {
		if !slices.Contains(c.positions, position) {
			return nil
		}
	}
	return c
}

// castByName reads a call such as date(x) as a cast, unless a function of that
// name takes exactly that argument.
func (b *binder) castByName(in *invocation, candidates []*candidate) plan.Expr {
	if len(in.args) != 1 || len(in.names) > 0 {
		return nil
	}
	arg := in.args[0]
	ref, isType := resolve.FindType(b.env, in.name)
	if !isType || ref.RowOf != 0 || ref.Type() == nil || ref.Type().Category == types.CategoryPseudo || arg.Type().IsComposite() ||
		slices.ContainsFunc(candidates, func(c *candidate) bool { return c.params[0] == arg.Type() || c.user != nil && b.env.Stored }) {
		return nil
	}
	if cast := b.cast(arg, ref.Type(), ref.Typmod, fn.Explicit); cast != nil {
		return b.inDomain(cast, ref.Domain, true)
	}
	return nil
}

func (b *binder) chooseFunction(in *invocation, candidates []*candidate) *candidate {
	candidates = lists.Filter(candidates, func(c *candidate) bool { return !b.domainsClash(c.params, in.args) })
	candidates = b.byDomains(b.choose(candidates, typesOf(in.args)), in.args)
	if len(candidates) == 1 {
		if candidates[0].user != nil {
			b.checkHiddenFunction(in)
		}
		return candidates[0]
	}
	kind := "function"
	if in.procedure {
		kind = "procedure"
	}
	if ambiguous := b.failIfMissingFunction(in); ambiguous || len(candidates) > 1 {
		pgerr.Raise(pgerr.New(pgerrcode.AmbiguousFunction, "%s %s is not unique", kind, b.signature(in)).
			WithHint("Could not choose a best candidate %s. You might need to add explicit type casts.", kind).At(in.location))
	}
	absent := pgerr.New(pgerrcode.UndefinedFunction, "%s %s does not exist", kind, b.signature(in)).At(in.location)
	if b.env.Registry.IsEmulator(in.name.Schema) {
		pgerr.Raise(absent.WithHint("%s", controlsHint(b.env.Registry, in.name.Name)))
	}
	if in.name.Schema != "" {
		_, err := resolve.Schema(b.env, in.name.Schema)
		pgerr.Check(pgerr.Locate(err, in.location))
	}
	pgerr.Raise(absent.WithHint("No %s matches the given name and argument types. You might need to add explicit type casts.", kind))
	return nil
}

func (b *binder) signature(in *invocation) string {
	args := b.declaredTypeNames(in.args)
	for i := range args {
		if named := i - len(in.args) + len(in.names); named >= 0 {
			args[i] = in.names[named] + " => " + args[i]
		}
	}
	return in.name.String() + "(" + strings.Join(args, ", ") + ")"
}
