package pgcatalog

import (
	"cmp"
	"strings"
	"sync"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Routine is a built-in function, aggregate or operator. Its types may be ones
// that we lack, for which TypeRef.Type gives nil and TypeByOID a stand-in.
type Routine struct {
	catalog.Function
	Traits
	// Code is the function that implements an operator.
	Code catalog.OID
}

// Traits are the columns of pg_proc that only describe how a built-in function runs.
type Traits struct {
	Kind, ParallelSafety string
	LanguageID, Support  catalog.OID
	Cost, Rows           float32
	Leakproof            bool
}

// Routines is a list of routines, in the order of their oids.
type Routines struct {
	All    []*Routine
	ByOID  map[catalog.OID]*Routine
	ByName map[string][]*Routine
}

func readRoutines(recording string, read func(row []string) *Routine) *Routines {
	list := &Routines{ByOID: map[catalog.OID]*Routine{}, ByName: map[string][]*Routine{}}
	for _, row := range Rows(recording) {
		r := read(row)
		r.Owner = catalog.SuperuserID
		list.All, list.ByOID[r.ID], list.ByName[r.Name] = append(list.All, r), r, append(list.ByName[r.Name], r)
	}
	return list
}

// Functions returns the rows of pg_proc, and Operators those of pg_operator. The
// caller must not change them.
var (
	Functions = sync.OnceValue(func() *Routines { return readRoutines("functions", readFunction) })
	Operators = sync.OnceValue(func() *Routines { return readRoutines("pg_operator", readOperator) })
)

func typeRef(field string) catalog.TypeRef {
	return catalog.TypeRef{Base: oid(field), Typmod: types.NoTypmod}
}

// The positions of a recorded function's fields.
const (
	funcID = iota
	funcSchema
	funcName
	funcKind
	funcVolatility
	funcStrict
	funcReturnsSet
	funcResult
	funcParams
	funcLanguage
	funcSymbol
	funcCost
	funcRows
	funcSupport
	funcParallel
	funcLeakproof
	funcPublic
)

func readFunction(row []string) *Routine {
	r := &Routine{Function: catalog.Function{
		Meta:       catalog.Meta{ID: oid(row[funcID]), Schema: schemas[row[funcSchema]], Name: row[funcName]},
		Volatility: catalog.Volatility(strings.Index("isv", row[funcVolatility])), Strict: row[funcStrict] == "t",
		ReturnsSet: row[funcReturnsSet] == "t", Result: typeRef(row[funcResult]),
		Body: catalog.Expr{SQL: cmp.Or(row[funcSymbol], row[funcName])},
	}, Traits: Traits{
		Kind: row[funcKind], ParallelSafety: row[funcParallel], LanguageID: oid(row[funcLanguage]), Support: oid(row[funcSupport]),
		Cost: float32(number(row[funcCost])), Rows: float32(number(row[funcRows])), Leakproof: row[funcLeakproof] == "t",
	}}
	if row[funcPublic] != "t" {
		r.Grants = ownerOnly(catalog.Execute)
	}
	for param := range strings.FieldsFuncSeq(row[funcParams], func(c rune) bool { return c == '|' }) {
		r.Params = append(r.Params, readParam(param))
	}
	return r
}

// readParam reads a parameter's type, mode, name and default. All but the first may be empty.
func readParam(text string) catalog.Param {
	id, rest, _ := strings.Cut(text, " ")
	mode, rest, _ := strings.Cut(rest, " ")
	name, initial, _ := strings.Cut(rest, " ")
	p := catalog.Param{Name: name, Mode: cmp.Or(catalog.ParamMode(mode), catalog.ParamIn), Type: typeRef(id)}
	if initial != "" {
		p.Default = &catalog.Expr{SQL: initial}
	}
	return p
}

func readOperator(row []string) *Routine {
	const id, name, left, right, result, code = 0, 1, 7, 8, 9, 12
	r := &Routine{Code: oid(row[code]), Function: catalog.Function{
		Meta: catalog.Meta{ID: oid(row[id]), Schema: catalog.PgCatalogID, Name: row[name]}, Result: typeRef(row[result]),
	}}
	for _, operand := range []string{row[left], row[right]} {
		if operand != "0" {
			r.Params = append(r.Params, readParam(operand))
		}
	}
	return r
}

// UndescribedSysRoutines are the routines of DSQL's schema sys that we lack. Most are
// known only by name, so the catalogs list them without parameters.
var UndescribedSysRoutines = []string{
	"base_type_oid", "current_transaction_id", "decode_job_ext_status", "decode_job_statement", "decode_job_status",
	"fetch_seq_data_tuple", "get_key_desc", "job_err_msg", "reset_audit_config", "set_audit_config", "supported_datatypes",
}
