package fn

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// Random is PostgreSQL's generator, xoroshiro128**, so that a seed gives the same
// numbers as there. The zero value seeds itself.
type Random struct{ low, high uint64 }

// Seed restarts the sequence from a number between -1 and 1.
func (r *Random) Seed(seed float64) {
	state := uint64(int64(seed * (1<<52 - 1)))
	r.low = splitMix(&state)
	r.high = splitMix(&state)
}

func splitMix(state *uint64) uint64 {
	*state += 0x9e3779b97f4a7c15
	n := (*state ^ *state>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}

// Float returns the next number from 0 up to 1.
func (r *Random) Float() float64 {
	for r.low|r.high == 0 {
		r.low, r.high = rand.Uint64(), rand.Uint64()
	}
	n, mixed := bits.RotateLeft64(r.low*5, 7)*9, r.low^r.high
	r.low, r.high = bits.RotateLeft64(r.low, 24)^mixed^mixed<<16, bits.RotateLeft64(mixed, 37)
	return math.Ldexp(float64(n>>12), -52)
}

// Normal returns the next number of the standard normal distribution.
func (r *Random) Normal() float64 {
	radius := math.Sqrt(-2 * math.Log(1-r.Float()))
	return radius * math.Sin(2*math.Pi*(1-r.Float()))
}
