package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// keyTypes may be columns, and keys too.
var keyTypes = []*types.Type{
	types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric, types.Bool, types.UUID,
	types.Bpchar, types.Varchar, types.Text, types.Date, types.Time, types.Timestamp, types.TimestampTZ,
}

// nonKeyTypes may be columns only.
var nonKeyTypes = []*types.Type{types.TimeTZ, types.Interval, types.Bytea, types.JSON, types.JSONB}

// declaredType resolves a type, and gives DSQL's answer for one that it lacks.
func (c *change) declaredType(name *pg.TypeName) (catalog.TypeRef, error) {
	ref, err := resolve.Type(c.env, name)
	if err != nil {
		return ref, pgerr.Locate(cmp.Or(rules.CheckType(last(name.Names), len(name.ArrayBounds) > 0), err), name.Location)
	}
	if d := c.env.Catalog.Object(ref.Domain); d != nil && !c.env.Holds(d, 0, catalog.Usage) {
		return ref, denied("permission denied for type %s", resolve.ShortName(c.env, d))
	}
	return ref, nil
}

// columnType resolves the type of a table's column.
func (c *change) columnType(def *pg.ColumnDef) (catalog.TypeRef, error) {
	if def.TypeName.Setof {
		return catalog.TypeRef{}, pgerr.New(pgerrcode.InvalidTableDefinition, `column "%s" cannot be declared SETOF`, def.Colname)
	}
	ref, err := c.declaredType(def.TypeName)
	if err != nil {
		return ref, err
	}
	return c.storable(def.Colname, ref)
}

// storable returns the type that a column gets if it is declared with ref.
func (c *change) storable(column string, ref catalog.TypeRef) (catalog.TypeRef, error) {
	if err := notPseudo(column, ref); err != nil {
		return ref, err
	}
	switch t := ref.Type(); {
	case !slices.Contains(keyTypes, t) && !slices.Contains(nonKeyTypes, t):
		return ref, rules.Datatype.Err(c.baseName(ref))
	case t == types.Varchar && declaredSize(ref) > rules.MaxVarcharSize:
		return ref, rules.DeclaredSize.Err(rules.MaxVarcharSize, "varchar")
	case t == types.Bpchar && declaredSize(ref) > rules.MaxCharSize:
		return ref, rules.DeclaredSize.Err(rules.MaxCharSize, "char")
	case t == types.Numeric && ref.Typmod == types.NoTypmod && ref.Domain == 0:
		m, err := t.Typmod([]int32{18, 6})
		return catalog.TypeOf(t, m), err
	}
	return ref, nil
}

func isPseudo(ref catalog.TypeRef) bool {
	t := cmp.Or(ref.Type().Elem, ref.Type())
	return ref.RowOf == 0 && (t.Category == types.CategoryPseudo || t == types.Unknown)
}

func notPseudo(column string, ref catalog.TypeRef) error {
	if isPseudo(ref) {
		return pgerr.New(pgerrcode.InvalidTableDefinition, `column "%s" has pseudo-type %s`, column, ref.Type())
	}
	return nil
}

// baseName names the type of ref's values, without modifier or domain.
func (c *change) baseName(ref catalog.TypeRef) string {
	ref.Domain = 0
	return resolve.TypeName(c.env, unmodified(ref))
}

// declaredSize returns the bytes that a type's declaration promises, or 0.
func declaredSize(ref catalog.TypeRef) int {
	const lengthBias = 4 // PostgreSQL's modifier counts a value's header.
	t := ref.Type()
	if t.Category == types.CategoryString {
		return max(int(ref.Typmod)-lengthBias, 0)
	}
	return max(int(t.Len), 0)
}

func (c *change) checkKeyTypes(keys []catalog.IndexKey) error {
	size := 0
	for _, key := range keys {
		if !slices.Contains(keyTypes, key.Type.Type()) {
			return rules.KeyDatatype.Err(c.baseName(key.Type))
		}
		size += declaredSize(key.Type)
	}
	if size > rules.MaxDeclaredKeySize {
		return rules.DeclaredKeySize.Err()
	}
	return nil
}

// setStorage records a STORAGE clause, which only the catalogs show.
func (c *change) setStorage(column *catalog.Column, name string) error {
	letter, ok := map[string]string{"": "", "default": "", "plain": "p", "external": "e", "extended": "x", "main": "m"}[strings.ToLower(name)]
	if !ok {
		return pgerr.New(pgerrcode.InvalidParameterValue, `invalid storage type "%s"`, name)
	}
	if letter != "" && letter != "p" && column.Type.Type().Len > 0 {
		return pgerr.New(pgerrcode.FeatureNotSupported, "column data type %s can only have storage PLAIN", resolve.TypeName(c.env, column.Type))
	}
	column.Storage = letter
	return nil
}
