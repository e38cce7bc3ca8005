package main

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// series holds at least one measurement of one thing.
type series []float64

// quantile interpolates between the two nearest measurements.
func (s series) quantile(q float64) float64 {
	sorted, place := slices.Sorted(slices.Values(s)), q*float64(len(s)-1)
	below, above := sorted[int(place)], sorted[int(math.Ceil(place))]
	return below + (above-below)*(place-math.Floor(place))
}

func (s series) median() float64 { return s.quantile(0.5) }
func (s series) least() float64  { return slices.Min(s) }
func (s series) most() float64   { return slices.Max(s) }

// summary returns the median and the spread.
func (s series) summary(unit string) string {
	return fmt.Sprintf("%s %s (%s to %s)", number(s.median()), unit, number(s.least()), number(s.most()))
}

var english = message.NewPrinter(language.English)

// number prints fewer decimals of larger numbers.
func number(n float64) string {
	switch {
	case n < 10:
		return english.Sprintf("%.2f", n)
	case n < 100:
		return english.Sprintf("%.1f", n)
	}
	return english.Sprintf("%.0f", n)
}
