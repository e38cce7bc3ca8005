package sysview

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerOperators(r *fn.Registry) {
	addCatalog(r, 2616, "pg_opclass", derived(opclassRows))
	addCatalog(r, 2753, "pg_opfamily", derived(opfamilyRows))
}

// keyTypes are the types that DSQL allows in a key, with the oids of their
// operator classes. Each class is its own family.
var keyTypes = []struct {
	*types.Type
	opclass oid
}{
	{types.Int4, 1978}, {types.Int2, 1979}, {types.Date, 3122}, {types.Float8, 3123}, {types.Int8, 3124},
	{types.Numeric, 3125}, {types.Text, 3126}, {types.TimestampTZ, 3127}, {types.Timestamp, 3128},
	{types.Bool, 10003}, {types.Bpchar, 10004}, {types.Float4, 10012}, {types.Time, 10038}, {types.UUID, 10065},
	{types.Oid, 1981}, {types.Inet, 10015}, {types.Macaddr, 10024}, {types.Macaddr8, 10026}, {types.Name, 10028},
}

func opclassOf(t *types.Type) oid {
	for _, key := range keyTypes {
		if key.Type == choose(t == types.Varchar, types.Text, choose(t == types.CIDR, types.Inet, t)) {
			return key.opclass
		}
	}
	return 0
}

type pgOpclass struct {
	OID, Opcmethod                               oid
	Opcname                                      name
	Opcnamespace, Opcowner, Opcfamily, Opcintype oid
	Opcdefault                                   bool
	Opckeytype                                   oid
}

func opclassRows(*fn.Env) (rows []pgOpclass, _ error) {
	for _, key := range keyTypes {
		rows = append(rows, pgOpclass{key.opclass, indexMethodID, name(key.Name + "_ops"), catalog.PgCatalogID, catalog.SuperuserID, key.opclass, key.OID, true, 0})
	}
	return rows, nil
}

type pgOpfamily struct {
	OID, Opfmethod         oid
	Opfname                name
	Opfnamespace, Opfowner oid
}

func opfamilyRows(env *fn.Env) ([]pgOpfamily, error) {
	classes, err := opclassRows(env)
	return mapSlice(classes, func(c pgOpclass) pgOpfamily {
		return pgOpfamily{c.Opcfamily, c.Opcmethod, c.Opcname, c.Opcnamespace, c.Opcowner}
	}), err
}
