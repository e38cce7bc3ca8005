package storage

import (
	"errors"
	"math/rand/v2"
)

// Picker is a [Reader] that can reach any entry without a scan.
type Picker interface {
	// Pick returns a random entry of a space that is not empty.
	Pick(space Space, random *rand.Rand) (key, value string)
}

const (
	// scannedPerPick is how many entries a scan passes in the time of one pick.
	scannedPerPick = 16
	// maxSampleScan bounds the entries that Sample scans.
	maxSampleScan = 250_000
)

// Sample calls yield for about n different entries of a space, which are picked at
// random, or for all if there are no more. The same contents give the same entries.
// If the space is large and must be scanned, they all come from near its two ends.
func Sample(from Reader, space Space, n int, yield func(key, value string)) error {
	size, random := from.Len(space), rand.New(rand.NewPCG(0, 0))
	if txn, ok := from.(*Txn); ok && txn.under.Len(space) > size/2 {
		from = txn.under
		size = from.Len(space)
	}
	if picker, ok := from.(Picker); ok && size > n*scannedPerPick {
		seen := make(map[string]bool, n)
		for range n {
			if key, value := picker.Pick(space, random); !seen[key] {
				seen[key] = true
				yield(key, value)
			}
		}
		return nil
	}
	ends := []Range{{}}
	if size > maxSampleScan {
		ends, size, n = append(ends, Range{Reverse: true}), maxSampleScan/2, n/2
	}
	for _, end := range ends {
		left, wanted := size, n
		err := from.Scan(space, end, func(key, value string) error {
			if left == 0 || wanted == 0 {
				return errFound
			}
			if random.IntN(left) < wanted {
				wanted--
				yield(key, value)
			}
			left--
			return nil
		})
		if err != nil && !errors.Is(err, errFound) {
			return err
		}
	}
	return nil
}
