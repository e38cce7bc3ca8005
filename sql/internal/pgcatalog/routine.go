package pgcatalog

import (
	"strings"
	"sync"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Routine is a built-in function, aggregate or operator. Its types may be ones
// that we lack, for which TypeRef.Type gives nil and TypeByOID a stand-in.
type Routine struct {
	catalog.Function
	// Kind is pg_proc.prokind, and empty for an operator.
	Kind string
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

func readFunction(row []string) *Routine {
	const id, schema, name, kind, volatility, strict, returnsSet, result, params = 0, 1, 2, 3, 4, 5, 6, 7, 8
	r := &Routine{Kind: row[kind], Function: catalog.Function{
		Meta:       catalog.Meta{ID: oid(row[id]), Schema: schemas[row[schema]], Name: row[name]},
		Volatility: catalog.Volatility(strings.Index("isv", row[volatility])), Strict: row[strict] == "t",
		ReturnsSet: row[returnsSet] == "t", Result: typeRef(row[result]), Body: catalog.Expr{SQL: row[name]},
	}}
	for param := range strings.FieldsFuncSeq(row[params], func(c rune) bool { return c == '|' }) {
		r.Params = append(r.Params, readParam(param))
	}
	return r
}

// readParam reads a parameter's type, which its mode, name and default may follow.
func readParam(text string) catalog.Param {
	const mode, name, initial = 1, 2, 3
	words := strings.SplitN(text, " ", initial+1)
	p := catalog.Param{Mode: catalog.ParamIn, Type: typeRef(words[0])}
	if len(words) > mode {
		p.Mode = catalog.ParamMode(words[mode])
	}
	if len(words) > name {
		p.Name = words[name]
	}
	if len(words) > initial {
		p.Default = &catalog.Expr{SQL: words[initial]}
	}
	return p
}

func readOperator(row []string) *Routine {
	const id, name, left, right, result = 0, 1, 7, 8, 9
	r := &Routine{Function: catalog.Function{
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
