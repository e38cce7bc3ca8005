package exec

import (
	"math/bits"
	"slices"
)

// A result can depend on the order of rows that tie: row_number and lag tell them
// apart, and DISTINCT ON keeps the first. SQL leaves that order open, and PostgreSQL
// does not keep the input's. So that such queries give its values, they sort as it
// does, by Bentley and McIlroy's quicksort ("Engineering a Sort Function"), with a
// test for input that is already in order.

const (
	// Lists shorter than minPartitioned are sorted by insertion.
	minPartitioned = 7
	// In a list longer than maxMedianOfThree, the pivot is chosen among nine items.
	maxMedianOfThree = 40
)

type comparer = func(a, b ranked) int

func quicksort(list []ranked, compare comparer) {
	quicksortWithin(list, compare, 4*bits.Len(uint(len(list))))
}

// quicksortWithin hands over to the library after so many levels, which only
// input that would take quadratic time reaches.
func quicksortWithin(list []ranked, compare comparer, levels int) {
	switch {
	case len(list) < minPartitioned:
		slices.SortStableFunc(list, compare)
	case slices.IsSortedFunc(list, compare):
	case levels == 0:
		slices.SortFunc(list, compare)
	default:
		less, greater := partitionAround(list, choosePivot(list, compare), compare)
		quicksortWithin(less, compare, levels-1)
		quicksortWithin(greater, compare, levels-1)
	}
}

func choosePivot(list []ranked, compare comparer) int {
	median := func(a, b, c int) int {
		ab, bc, ac := compare(list[a], list[b]), compare(list[b], list[c]), compare(list[a], list[c])
		switch {
		case ab < 0 && bc < 0, ab >= 0 && bc > 0:
			return b
		case (ab < 0) == (ac < 0):
			return c
		}
		return a
	}
	first, middle, last := 0, len(list)/2, len(list)-1
	if len(list) == minPartitioned {
		return middle
	}
	if len(list) > maxMedianOfThree {
		step := len(list) / 8
		first = median(first, first+step, first+2*step)
		middle = median(middle-step, middle, middle+step)
		last = median(last-2*step, last-step, last)
	}
	return median(first, middle, last)
}

// partitionAround moves the items that equal the pivot to the middle of the list,
// and returns the parts on either side of them.
func partitionAround(list []ranked, pivot int, compare comparer) (less, greater []ranked) {
	swap := func(i, j int) { list[i], list[j] = list[j], list[i] }
	swap(0, pivot)
	// While low and high close in, equal items gather before lowEqual and after highEqual.
	last := len(list) - 1
	lowEqual, low, high, highEqual := 1, 1, last, last
	for {
		for ; low <= high; low++ {
			order := compare(list[low], list[0])
			if order > 0 {
				break
			}
			if order == 0 {
				swap(lowEqual, low)
				lowEqual++
			}
		}
		for ; low <= high; high-- {
			order := compare(list[high], list[0])
			if order < 0 {
				break
			}
			if order == 0 {
				swap(high, highEqual)
				highEqual--
			}
		}
		if low > high {
			break
		}
		swap(low, high)
		low, high = low+1, high-1
	}
	lessCount, greaterCount := low-lowEqual, highEqual-high
	exchange := func(i, j, count int) {
		for k := range count {
			swap(i+k, j+k)
		}
	}
	moved := min(lowEqual, lessCount)
	exchange(0, low-moved, moved)
	moved = min(greaterCount, last-highEqual)
	exchange(low, len(list)-moved, moved)
	return list[:lessCount], list[len(list)-greaterCount:]
}
