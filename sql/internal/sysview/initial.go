package sysview

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
)

// pg_dump leaves out what a database starts with, and knows it by two marks:
// privileges that pg_init_privs lists, and membership in an extension.

func registerInitialPrivileges(r *fn.Registry) {
	addCatalog(r, 3394, "pg_init_privs", derived(initialPrivilegeRows))
}

type pgInitPrivs struct {
	Objoid, Classoid oid
	Objsubid         int32
	Privtype         char
	Initprivs        []aclItem
}

func initialPrivilegeRows(env *fn.Env) (rows []pgInitPrivs, _ error) {
	add := func(o catalog.Object) {
		rows = append(rows, pgInitPrivs{o.Header().ID, classOf(o), 0, "i", aclOf(env.Catalog, o)})
	}
	for s := range catalog.All[*catalog.Schema](env.Catalog) {
		if s.ID < catalog.FirstUserID {
			add(s)
		}
	}
	for t := range env.Registry.AllTables() {
		add(t)
	}
	for _, r := range postgresRoutines() {
		if r.Grants != nil {
			add(r.Function)
		}
	}
	return rows, nil
}

// extensionMembers returns what belongs to the one extension: its language, and
// the schema sys with its contents, which a dump of DSQL leaves out.
func extensionMembers(env *fn.Env) []address {
	members := []address{{pgLanguageID, plpgsqlLanguageID, 0}, {pgNamespaceID, catalog.SysID, 0}}
	for t := range env.Registry.AllTables() {
		if t.Schema == catalog.SysID {
			members = append(members, addressOf(t, 0))
		}
	}
	for _, f := range resolve.SysRoutines(env.Registry) {
		members = append(members, addressOf(f, 0))
	}
	return members
}
