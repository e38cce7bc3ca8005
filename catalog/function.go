package catalog

import "github.com/dsql-local/dsql-local/internal/lists"

// Volatility is pg_proc.provolatile, ordered from the most predictable.
type Volatility uint8

// The volatilities.
const (
	Immutable Volatility = iota
	Stable
	Volatile
)

// ParamMode is pg_proc.proargmodes' letter for a parameter.
type ParamMode string

// The parameter modes.
const (
	ParamIn       ParamMode = "i"
	ParamOut      ParamMode = "o"
	ParamInOut    ParamMode = "b"
	ParamVariadic ParamMode = "v"
	ParamTable    ParamMode = "t"
)

// Function is a function or procedure in LANGUAGE sql.
type Function struct {
	Meta
	Params []Param
	// Result is record where several parameters are outputs.
	Result     TypeRef
	ReturnsSet bool `json:",omitempty"`
	Procedure  bool `json:",omitempty"`
	// Body is the user's own text, with no Uses, if it was given as a string. A
	// Standard body (RETURN or BEGIN ATOMIC) is stored as qualified statements.
	Body            Expr
	Standard        bool     `json:",omitempty"`
	Language        Language `json:",omitempty"`
	Volatility      Volatility
	Strict          bool `json:",omitempty"`
	SecurityDefiner bool `json:",omitempty"`
	// Settings are its SET clauses, each as name=value.
	Settings []string `json:",omitempty"`
	// Parallel is safe or restricted, or empty for unsafe. It is only shown, as is Rows.
	// Cost orders conditions. Both numbers are 0 unless they were given.
	Parallel   string  `json:",omitempty"`
	Cost, Rows float32 `json:",omitempty"`
	Window     bool    `json:",omitempty"`
}

// The COST and ROWS of a user's function that names none.
const (
	DefaultCost = 100
	DefaultRows = 1000
)

// Language is the language of a function's body.
type Language string

// The languages.
const (
	SQL     Language = ""
	PLpgSQL Language = "plpgsql"
)

// Param is a parameter of a Function.
type Param struct {
	Name    string `json:",omitempty"`
	Mode    ParamMode
	Type    TypeRef
	Default *Expr `json:",omitempty"`
}

// IsInput reports whether a caller passes the parameter.
func (p Param) IsInput() bool { return p.Mode != ParamOut && p.Mode != ParamTable }

// IsOutput reports whether the parameter is a column of the result.
func (p Param) IsOutput() bool { return p.Mode != ParamIn && p.Mode != ParamVariadic }

// Inputs returns the parameters that a caller passes.
func (f *Function) Inputs() []Param { return lists.Filter(f.Params, Param.IsInput) }

// Outputs returns the parameters that are columns of the result.
func (f *Function) Outputs() []Param { return lists.Filter(f.Params, Param.IsOutput) }

// Dependencies implements Object.
func (f *Function) Dependencies() []Ref {
	refs := append(f.Result.uses(), f.Body.Uses...)
	for _, p := range f.Params {
		refs = append(append(refs, p.Type.uses()...), p.Default.Dependencies()...)
	}
	return refs
}
