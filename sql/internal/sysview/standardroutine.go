package sysview

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
)

func registerStandardRoutines(r *fn.Registry) {
	addStandard(r, "routines", standardRoutineRows)
	addStandard(r, "parameters", standardParameterRows)
}

func usableRoutines(env *fn.Env) []routine {
	return slices.DeleteFunc(routines(env), func(r routine) bool { return !mayUse(env, r.Function, 0) })
}

// specific names a routine apart from its overloads.
func specific(env *fn.Env, f *catalog.Function) qualified {
	q := qualify(env, f)
	q.Name = nameWithOID(f.Name, f.ID)
	return q
}

// nameWithOID cuts base short where the oid would not fit after it.
func nameWithOID(base string, id oid) name {
	suffix := "_" + strconv.Itoa(int(id))
	for len(parse.TruncateName(base+suffix)) < len(base+suffix) {
		_, size := utf8.DecodeLastRuneInString(base)
		base = base[:len(base)-size]
	}
	return name(base + suffix)
}

type standardRoutine struct {
	Specific, Routine qualified
	RoutineType       varchar
	Module, UDT       qualified
	characterFacts
	CharacterSet, Collation qualified
	numberFacts
	TypeUDT qualified
	descriptor
	RoutineBody, RoutineDefinition, ExternalName, ExternalLanguage, ParameterStyle varchar

	IsDeterministic                          yesOrNo
	SQLDataAccess                            varchar
	IsNullCall                               *yesOrNo
	SQLPath                                  varchar
	SchemaLevelRoutine                       yesOrNo
	MaxDynamicResultSets                     int32
	IsUserDefinedCast, IsImplicitlyInvocable *yesOrNo
	SecurityType                             varchar
	ToSQLSpecific                            qualified
	AsLocator                                yesOrNo
	Created, LastAltered                     time.Time
	NewSavepointLevel                        *yesOrNo
	IsUDTDependent                           yesOrNo
	ResultCast                               resultCast
}

// resultCast describes a feature that PostgreSQL lacks, and is all NULL.
type resultCast struct {
	FromDataType                   varchar
	AsLocator                      *yesOrNo
	CharMaxLength, CharOctetLength *int32
	CharSet, Collation             qualified
	numberFacts
	TypeUDT qualified
	descriptor
}

func standardRoutineRows(env *fn.Env) ([]standardRoutine, error) {
	return lists.Map(usableRoutines(env), func(r routine) standardRoutine {
		row := standardRoutine{
			Specific: specific(env, r.Function), Routine: qualify(env, r.Function),
			RoutineType: map[char]varchar{"f": "FUNCTION", "p": "PROCEDURE"}[r.kind()],
			RoutineBody: choose[varchar](r.language() == "sql", "SQL", "EXTERNAL"), RoutineDefinition: varchar(when(owns(env, r.Function), r.source())),
			ExternalLanguage: varchar(strings.ToUpper(r.language())), ParameterStyle: "GENERAL",
			IsDeterministic: r.Volatility == catalog.Immutable, SQLDataAccess: "MODIFIES", SchemaLevelRoutine: true,
			SecurityType: choose[varchar](r.SecurityDefiner, "DEFINER", "INVOKER"),
		}
		if !r.Procedure {
			characters, _, udt := describeType(env, r.Result)
			row.DataType, row.TypeUDT, row.DTDIdentifier, row.IsNullCall = characters.DataType, udt, "0", new(yesOrNo(r.Strict))
		}
		return row
	}), nil
}

type standardParameter struct {
	Specific            qualified
	OrdinalPosition     int32
	ParameterMode       varchar
	IsResult, AsLocator yesOrNo
	ParameterName       name
	characterFacts
	CharacterSet, Collation qualified
	numberFacts
	UDT qualified
	descriptor
	ParameterDefault varchar
}

func standardParameterRows(env *fn.Env) (rows []standardParameter, _ error) {
	for _, r := range usableRoutines(env) {
		for i, p := range r.Params {
			characters, _, udt := describeType(env, p.Type)
			row := standardParameter{
				Specific: specific(env, r.Function), OrdinalPosition: int32(i + 1), ParameterName: name(p.Name), UDT: udt,
				ParameterMode: varchar(when(p.IsInput(), "IN") + when(p.IsOutput(), "OUT")),
			}
			row.DataType, row.DTDIdentifier = characters.DataType, name(strconv.Itoa(i+1))
			if owns(env, r.Function) {
				text, err := paramDefault(env, p)
				if err != nil {
					return nil, err
				}
				row.ParameterDefault = varchar(text)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}
