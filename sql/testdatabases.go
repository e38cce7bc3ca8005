package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/sysview"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// HasTestDatabases reports whether clients may create and drop databases.
func (db *Database) HasTestDatabases() bool { return db.options.TestDatabases }

func isEmptyTemplate(name string) bool { return name == "template0" || name == "template1" }

func errNoDatabase(name string) error {
	return pgerr.New(pgerrcode.InvalidCatalogName, `database "%s" does not exist`, name)
}

// forkEmpty returns a fork that has none of the database's contents.
func (db *Database) forkEmpty(options Options) (*Database, error) {
	data := emptyData()
	data.SetBudget(db.Data().Budget())
	return start(data, options, db)
}

// CreateDatabase implements statement.Connection.
func (h host) CreateDatabase(name, template string) error {
	if strings.HasPrefix(name, ForkPrefix) {
		return pgerr.New(pgerrcode.ReservedName, `unacceptable database name "%s"`, name).
			WithDetail(`The prefix "%s" is reserved for emulator.fork.`, ForkPrefix)
	}
	root := h.db.forks.root
	open := root.forkEmpty
	if template != "" && !isEmptyTemplate(template) {
		source := root.Named(template)
		if source == nil {
			return pgerr.New(pgerrcode.InvalidCatalogName, `template database "%s" does not exist`, template)
		}
		open = source.Fork
	}
	_, err := h.db.forks.add(name, open)
	return err
}

// Databases implements statement.Connection.
func (h host) Databases() []sysview.Database {
	f := h.db.forks
	f.mu.Lock()
	defer f.mu.Unlock()
	list := []sysview.Database{{ID: sysview.DatabaseID, Name: DatabaseName}}
	for name, fork := range f.byName {
		list = append(list, sysview.Database{ID: fork.id, Name: name})
	}
	slices.SortFunc(list, func(a, b sysview.Database) int { return cmp.Compare(a.ID, b.ID) })
	return list
}
