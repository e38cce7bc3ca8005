package budget

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Default returns the budget that the databases of a process share, unless they are
// given another. It is three fifths of the memory that the process can get. The rest
// is for garbage, for the runtime and for what else the machine does.
var Default = sync.OnceValue(func() *Budget {
	available := processLimit()
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil && limit > 0 {
			available = min(available, limit)
		}
	}
	return New(max(int(min(available, math.MaxInt/2))/5*3, MinLimit))
})
