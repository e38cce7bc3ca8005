package statement

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// allowsDatabaseStatement reports whether a statement is CREATE DATABASE or DROP
// DATABASE, and the server has test databases.
func (s *Session) allowsDatabaseStatement(stmt *Statement) bool {
	return s.DB.TestDatabases && s.Conn != nil && (stmt.Node.GetCreatedbStmt() != nil || stmt.Node.GetDropdbStmt() != nil)
}

// databaseUtility returns a program that acts at once, and that only admin may run.
func databaseUtility(tag string, run func(*Context) error) *Program {
	return utility(tag, func(c *Context) error {
		if err := c.mayChangeDatabases(tag); err != nil {
			return err
		}
		return run(c)
	})
}

func (c *Context) mayChangeDatabases(command string) error {
	switch {
	case c.inBlock() || c.InFunction():
		return pgerr.New(pgerrcode.ActiveSQLTransaction, "%s cannot run inside a transaction block", command)
	case c.Settings.ReadOnly:
		return readOnlyError(command)
	case c.Env.User != catalog.AdminID:
		return pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied to %s", strings.ToLower(command))
	}
	return nil
}

// databaseOptions lists, in lower case, the values of each option of CREATE DATABASE
// that describe a DSQL cluster.
var databaseOptions = map[string][]string{
	"encoding":        {"utf8", "utf-8", "unicode"},
	"locale":          {"c", "posix"},
	"lc_collate":      {"c", "posix"},
	"lc_ctype":        {"c", "posix"},
	"locale_provider": {"libc"},
	"tablespace":      {"pg_default"},
	"strategy":        {"wal_log", "file_copy"},
}

func compileCreateDatabase(stmt *pg.CreatedbStmt) (*Program, error) {
	var template, owner string
	for _, node := range stmt.Options {
		option := node.GetDefElem()
		value := option.Arg.GetString_().GetSval()
		allowed, isKnown := databaseOptions[option.Defname]
		switch {
		case option.Defname == "template":
			template = value
		case option.Defname == "owner" && (value != "" || option.Arg == nil):
			owner = value
		case !isKnown:
			return nil, pgerr.NotImplemented("the option %s of CREATE DATABASE", option.Defname)
		case option.Arg != nil && !slices.Contains(allowed, strings.ToLower(value)):
			return nil, pgerr.NotImplemented("a test database whose %s is not %s", option.Defname, allowed[0])
		}
	}
	return databaseUtility("CREATE DATABASE", func(c *Context) error { return c.Conn.CreateDatabase(stmt.Dbname, template, owner) }), nil
}

// compileDropDatabase treats each DROP as if it had FORCE, which is its only option.
func compileDropDatabase(stmt *pg.DropdbStmt) *Program {
	return databaseUtility("DROP DATABASE", func(c *Context) error {
		err := c.Conn.DropFork(stmt.Dbname)
		if stmt.MissingOk && pgerr.Is(err, pgerrcode.InvalidCatalogName) {
			c.Notice(pgerr.Notice(pgerrcode.SuccessfulCompletion, `database "%s" does not exist, skipping`, stmt.Dbname))
			return nil
		}
		return err
	})
}
