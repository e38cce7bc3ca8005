package statement

import "github.com/dsql-local/dsql-local/internal/parse"

// These estimate the memory of trees and programs.
const (
	bytesPerObject   = 2 << 10
	bytesPerToken    = 150
	bytesPerPlanSlot = 200
)

// TreeBytes estimates the memory of a text and its parsed statements.
func TreeBytes(text string) int {
	return bytesPerObject + 2*len(text) + bytesPerToken*parse.CountTokens(text)
}

// Bytes estimates the memory of a program, without the constants that were computed for it.
func (p *Program) Bytes() int {
	if p.replans {
		return 3 * programBytes(p.Slots) // It also has the bound statement, and a plan made from that.
	}
	return programBytes(p.Slots)
}

func programBytes(slots int) int { return bytesPerObject + bytesPerPlanSlot*slots }
