// Package lists has the two functions on slices that the standard library lacks.
// Both leave their input alone, and return nil for no items.
package lists

import "slices"

// Map converts each item.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := slices.Grow([]To(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Filter returns the items that are wanted.
func Filter[T any](items []T, isWanted func(T) bool) (wanted []T) {
	for _, item := range items {
		if isWanted(item) {
			wanted = append(wanted, item)
		}
	}
	return wanted
}
