package sysview

import (
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerStandardTypes(r *fn.Registry) {
	addStandard(r, "domains", standardDomainRows)
	addStandard(r, "column_domain_usage", columnDomainUsageRows)
	addStandard(r, "collations", standardCollationRows)
	addStandard(r, "character_sets", characterSetRows)

	// The helpers of PostgreSQL's information_schema, which drivers call too.
	addFact := func(function string, fact func(characterFacts, numberFacts) *int32) {
		r.Scalar(function, fn.Args(types.Oid, types.Int4), types.Int4, func(_ fn.Call, args []types.Value) (types.Value, error) {
			t, m := types.ByOID(oidOf(args[0])), types.Typmod(args[1].Int())
			if n := fact(characterFactsOf(t, m), numberFactsOf(t, m)); n != nil {
				return types.NewInt(int64(*n)), nil
			}
			return types.Null, nil
		}).Schema = catalog.InformationSchemaID
	}
	addFact("_pg_char_max_length", func(c characterFacts, _ numberFacts) *int32 { return c.CharacterMaximumLength })
	addFact("_pg_char_octet_length", func(c characterFacts, _ numberFacts) *int32 { return c.CharacterOctetLength })
	addFact("_pg_numeric_precision", func(_ characterFacts, n numberFacts) *int32 { return n.NumericPrecision })
	addFact("_pg_numeric_precision_radix", func(_ characterFacts, n numberFacts) *int32 { return n.NumericPrecisionRadix })
	addFact("_pg_numeric_scale", func(_ characterFacts, n numberFacts) *int32 { return n.NumericScale })
	addFact("_pg_datetime_precision", func(_ characterFacts, n numberFacts) *int32 { return n.DatetimePrecision })
	r.Add(fn.Func{
		Schema: catalog.InformationSchemaID, Name: "_pg_expandarray", Args: fn.Args(types.AnyArray), Result: types.AnyRecord, Rows: expandArray,
		Columns: []types.Field{types.NewField("x", types.AnyElement), types.NewField("n", types.Int4)},
	})
}

func expandArray(_ fn.Call, args []types.Value, yield func([]types.Value) error) error {
	for i, v := range args[0].Array().Values {
		if err := yield([]types.Value{v, types.NewInt(int64(i + 1))}); err != nil {
			return err
		}
	}
	return nil
}

// characterFacts, numberFacts and descriptor are runs of columns that describe a type.
type characterFacts struct {
	DataType                                     varchar
	CharacterMaximumLength, CharacterOctetLength *int32
}

type numberFacts struct {
	NumericPrecision, NumericPrecisionRadix, NumericScale, DatetimePrecision *int32
	IntervalType                                                             varchar
	IntervalPrecision                                                        *int32
}

type descriptor struct {
	Scope              qualified
	MaximumCardinality *int32
	DTDIdentifier      name
}

// describeType also returns the type's name in pg_type.
func describeType(env *fn.Env, ref catalog.TypeRef) (characterFacts, numberFacts, qualified) {
	if o := env.Catalog.Object(max(ref.Domain, ref.RowOf)); o != nil {
		id, udt := resolve.TypeID(env.Catalog, ref), qualify(env, o)
		if id == resolve.ArrayTypeID(id) {
			udt.Name = "_" + udt.Name
			return characterFacts{DataType: "ARRAY"}, numberFacts{}, udt
		}
		return characterFacts{DataType: "USER-DEFINED"}, numberFacts{}, udt
	}
	t := resolve.BaseType(ref)
	characters := characterFactsOf(t, ref.Typmod)
	characters.DataType = varchar(choose(t.Elem != nil, "ARRAY", t.SQLName))
	return characters, numberFactsOf(t, ref.Typmod), qualified{databaseName(env), "pg_catalog", name(t.Name)}
}

// typmodBias is what PostgreSQL adds to the modifiers of strings and numerics.
const typmodBias = 4

func characterFactsOf(t *types.Type, m types.Typmod) (facts characterFacts) {
	const bytesPerCharacter, unlimited = 4, 1 << 30
	switch {
	case (t == types.Bit || t == types.Varbit) && m != types.NoTypmod:
		facts.CharacterMaximumLength = new(int32(m))
	case t != types.Text && t != types.Varchar && t != types.Bpchar:
	case m == types.NoTypmod:
		facts.CharacterOctetLength = new(int32(unlimited))
	default:
		length := int32(m) - typmodBias
		facts.CharacterMaximumLength, facts.CharacterOctetLength = &length, new(length*bytesPerCharacter)
	}
	return facts
}

func numberFactsOf(t *types.Type, m types.Typmod) (facts numberFacts) {
	const defaultDigits, halfWord = 6, 0xffff
	low := int32(m) & halfWord
	switch t {
	case types.Int2, types.Int4, types.Int8:
		facts.NumericPrecision, facts.NumericPrecisionRadix, facts.NumericScale = new(int32(t.Len)*8), new(int32(2)), new(int32(0))
	case types.Float4, types.Float8:
		facts.NumericPrecision, facts.NumericPrecisionRadix = new(choose[int32](t == types.Float4, 24, 53)), new(int32(2))
	case types.Numeric:
		facts.NumericPrecisionRadix = new(int32(10))
		if m != types.NoTypmod {
			facts.NumericPrecision, facts.NumericScale = new((int32(m)-typmodBias)>>16), new((int32(m)-typmodBias)&halfWord)
		}
	case types.Date:
		facts.DatetimePrecision = new(int32(0))
	case types.Time, types.TimeTZ, types.Timestamp, types.TimestampTZ:
		facts.DatetimePrecision = new(choose(m < 0, defaultDigits, low))
	case types.Interval:
		facts.DatetimePrecision = new(choose(low == halfWord, defaultDigits, low))
		_, fields, _ := strings.Cut(t.Format(m), " ")
		facts.IntervalType = varchar(strings.ToUpper(fields))
	}
	return facts
}

type standardDomain struct {
	Domain qualified
	characterFacts
	CharacterSet, Collation qualified
	numberFacts
	DomainDefault varchar
	UDT           qualified
	descriptor
}

func standardDomainRows(env *fn.Env) (rows []standardDomain, _ error) {
	for d := range catalog.All[*catalog.Domain](env.Catalog) {
		text, err := stored(bind.Default, &d.Type, d.Default).print(env, nil, false)
		if err != nil {
			return nil, err
		}
		row := standardDomain{Domain: qualify(env, d), DomainDefault: varchar(text), descriptor: descriptor{DTDIdentifier: "1"}}
		row.characterFacts, row.numberFacts, row.UDT = describeType(env, d.Type)
		if mayUse(env, d, 0) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

type columnDomainUsage struct {
	Domain, Table qualified
	ColumnName    name
}

func columnDomainUsageRows(env *fn.Env) (rows []columnDomainUsage, _ error) {
	for o := range catalog.All[catalog.Object](env.Catalog) {
		for _, c := range liveColumns(o) {
			if d := env.Catalog.Object(c.Type.Domain); d != nil && owns(env, d) {
				rows = append(rows, columnDomainUsage{qualify(env, d), qualify(env, o), name(c.Name)})
			}
		}
	}
	return rows, nil
}

type standardCollation struct {
	Collation    qualified
	PadAttribute varchar
}

func standardCollationRows(env *fn.Env) ([]standardCollation, error) {
	return lists.Map(collations, func(c pgCollation) standardCollation {
		return standardCollation{qualified{databaseName(env), "pg_catalog", c.Collname}, "NO PAD"}
	}), nil
}

type characterSet struct {
	CharacterSet                   qualified
	CharacterRepertoire, FormOfUse name
	DefaultCollate                 qualified
}

func characterSetRows(env *fn.Env) ([]characterSet, error) {
	return []characterSet{{qualified{Name: "UTF8"}, "UCS", "UTF8", qualified{databaseName(env), "pg_catalog", "C"}}}, nil
}
