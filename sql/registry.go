package sql

import (
	"sync"

	"github.com/dsql-local/dsql-local/sql/internal/emulator"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/aggfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/arrayfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/comparefn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/formatfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/jsonfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/mathfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/netfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/textfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/timefn"
	"github.com/dsql-local/dsql-local/sql/internal/sysview"
)

// The registries never change, so all databases share them.
var (
	registry         = sync.OnceValue(func() *fn.Registry { return fn.NewRegistry(registerDSQL) })
	emulatorRegistry = sync.OnceValue(func() *fn.Registry { return fn.NewRegistry(registerDSQL, emulator.Register) })
)

// registerDSQL adds what a cluster has.
func registerDSQL(r *fn.Registry) {
	for _, register := range []func(*fn.Registry){
		aggfn.Register,
		arrayfn.Register,
		comparefn.Register,
		formatfn.Register,
		jsonfn.Register,
		mathfn.Register,
		netfn.Register,
		textfn.Register,
		timefn.Register,
		sysview.Register,
		registerProcedures,
	} {
		register(r)
	}
}
