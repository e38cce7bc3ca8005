package budget

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Default returns the budget that the databases of a process share, unless they are
// given another. It is two thirds of the memory that the process can get beyond what
// the program itself needs. The rest is for garbage and for what is not counted.
var Default = sync.OnceValue(func() *Budget {
	available := processLimit()
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil && limit > 0 {
			available = min(available, limit)
		}
	}
	const program = 128 << 20
	return New(max((int(min(available, math.MaxInt/2))-program)/3*2, MinLimit))
})
