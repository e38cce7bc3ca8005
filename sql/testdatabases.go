package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/sysview"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// HasTestDatabases reports whether clients may create and drop databases.
func (db *Database) HasTestDatabases() bool { return db.options.TestDatabases }

func isEmptyTemplate(name string) bool { return name == "template0" || name == "template1" }

func errNoDatabase(name string) error {
	return pgerr.New(pgerrcode.InvalidCatalogName, `database "%s" does not exist`, name)
}

// forkEmpty returns data that has none of the database's contents.
func (db *Database) forkEmpty() (*catalog.Database, error) {
	data := emptyData()
	data.SetBudget(db.Data().Budget())
	return data, nil
}

// CreateDatabase implements statement.Connection.
func (h host) CreateDatabase(name, template, ownerName string) error {
	if strings.HasPrefix(name, ForkPrefix) {
		return pgerr.New(pgerrcode.ReservedName, `unacceptable database name "%s"`, name).
			WithDetail(`The prefix "%s" is reserved for emulator.fork.`, ForkPrefix)
	}
	owner, err := h.findOwner(ownerName)
	if err != nil {
		return err
	}
	root := h.db.forks.root
	source, fork := root, root.forkEmpty
	if template != "" && !isEmptyTemplate(template) {
		source = root.Named(template)
		if source == nil {
			return pgerr.New(pgerrcode.InvalidCatalogName, `template database "%s" does not exist`, template)
		}
		fork = source.Data().Fork
	}
	_, err = h.db.forks.add(name, func(options Options) (*Database, error) {
		data, err := fork()
		if err != nil {
			return nil, err
		}
		data, err = withOwner(data, owner)
		if err != nil {
			return nil, err
		}
		return start(data, options, source)
	})
	return err
}

// MarkTemplates implements statement.Connection.
func (h host) MarkTemplates(names []string, isTemplate bool) {
	f := h.db.forks
	for _, name := range names {
		if db := f.root.Named(name); db != nil {
			db.isTemplate.Store(isTemplate)
		}
	}
}

// Databases implements statement.Connection.
func (h host) Databases() []sysview.Database {
	f := h.db.forks
	f.mu.Lock()
	defer f.mu.Unlock()
	list := []sysview.Database{{ID: sysview.DatabaseID, Name: DatabaseName, IsTemplate: f.root.isTemplate.Load()}}
	for name, fork := range f.byName {
		db := sysview.Database{ID: fork.id, Name: name, IsTemplate: fork.isTemplate.Load()}
		if owner := ownerOf(fork.Data().Catalog()); owner != nil {
			db.Owner = owner.Name
		}
		list = append(list, db)
	}
	slices.SortFunc(list, func(a, b sysview.Database) int { return cmp.Compare(a.ID, b.ID) })
	return list
}
