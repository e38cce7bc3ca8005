package sql

import (
	"sync"

	"github.com/dsql-local/dsql-local/sql/internal/emulator"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/builtin"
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
		builtin.Register,
		sysview.Register,
		registerProcedures,
	} {
		register(r)
	}
}
