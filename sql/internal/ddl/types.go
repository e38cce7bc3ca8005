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
	types.Inet, types.CIDR, types.Macaddr, types.Macaddr8, types.Name, types.Oid,
}

// nonKeyTypes may be columns only.
var nonKeyTypes = []*types.Type{types.TimeTZ, types.Interval, types.Bytea, types.JSON, types.JSONB}

// declaredType resolves a type that the user may use.
func (c *change) declaredType(name *pg.TypeName) (catalog.TypeRef, error) {
	ref, err := resolve.Type(c.env, name)
	if err != nil {
		return ref, err
	}
	return ref, c.mayUseType(ref)
}

func (c *change) mayUseType(ref catalog.TypeRef) error {
	if d := c.env.Catalog.Object(ref.Domain); d != nil && !c.env.Holds(d, 0, catalog.Usage) {
		return denied("permission denied for type %s", resolve.ShortName(c.env, d))
	}
	return nil
}

// columnType resolves the type of a table's column.
func (c *change) columnType(def *pg.ColumnDef) (catalog.TypeRef, error) {
	if def.TypeName.Setof {
		return catalog.TypeRef{}, pgerr.New(pgerrcode.InvalidTableDefinition, `column "%s" cannot be declared SETOF`, def.Colname)
	}
	if err := c.refuseType(def.TypeName, isColumnType); err != nil {
		return catalog.TypeRef{}, err
	}
	ref, err := c.declaredType(def.TypeName)
	if err != nil {
		return ref, err
	}
	return c.storable(def.Colname, ref)
}

// refuseType gives DSQL's refusal of a type that is not allowed, whether or not we
// have the type. It leaves any other fault of the name to declaredType.
func (c *change) refuseType(name *pg.TypeName, allowed func(*types.Type) bool) error {
	ref, err := resolve.KnownType(c.env, name)
	if err != nil || allowed(resolve.BaseType(ref)) || ref.Type() != nil && isPseudo(ref) {
		return nil
	}
	return rules.Datatype.Err(c.baseName(ref)).At(name.Location)
}

func isColumnType(t *types.Type) bool {
	return slices.Contains(keyTypes, t) || slices.Contains(nonKeyTypes, t)
}

// isResultType reports whether a function may return t.
func isResultType(t *types.Type) bool {
	const geometric = 'G'
	return t.Category != types.CategoryRange && t.Category != types.CategoryBitString && t.Category != geometric &&
		t.Name != "xml" && t.Name != "money"
}

// storable returns the type that a column gets if it is declared with ref.
func (c *change) storable(column string, ref catalog.TypeRef) (catalog.TypeRef, error) {
	if err := notPseudo(column, ref); err != nil {
		return ref, err
	}
	switch t := ref.Type(); {
	case !isColumnType(t):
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
	return resolve.TypeName(c.env, ref.Unmodified())
}

// declaredSize returns the bytes that a type's declaration promises, or 0.
func declaredSize(ref catalog.TypeRef) int {
	const lengthBias = 4 // PostgreSQL's modifier counts a value's header.
	t := ref.Type()
	switch {
	case t.Category == types.CategoryNetwork:
		return rules.IPv6Size
	case t == types.Varchar || t == types.Bpchar:
		return max(int(ref.Typmod)-lengthBias, 0)
	}
	return max(int(t.Len), 0)
}

func (c *change) checkKeyTypes(keys []catalog.IndexKey) error {
	size := 0
	for _, key := range keys {
		if !slices.Contains(keyTypes, key.Type.Type()) {
			return rules.KeyDatatype.Err(resolve.TypeName(c.env, key.Type.Unmodified()))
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
