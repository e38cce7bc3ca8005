// Package builtin gathers the families of built-in functions, operators and casts.
package builtin

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/aggfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/arrayfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/bitfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/comparefn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/datumfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/derived"
	"github.com/dsql-local/dsql-local/sql/internal/fn/formatfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/jsonfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/mathfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/netfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/rangefn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/searchfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/textfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/timefn"
)

// Register adds every family.
func Register(r *fn.Registry) {
	aggfn.Register(r)
	arrayfn.Register(r)
	bitfn.Register(r)
	comparefn.Register(r)
	datumfn.Register(r)
	derived.Register(r)
	formatfn.Register(r)
	jsonfn.Register(r)
	mathfn.Register(r)
	netfn.Register(r)
	rangefn.Register(r)
	searchfn.Register(r)
	textfn.Register(r)
	timefn.Register(r)
}
