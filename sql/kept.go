package sql

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// maxKept bounds the memory of a connection's named statements and portals. The
// unnamed ones need no bound, because each replaces the last. The other figures
// estimate a tree and its program.
const (
	maxKept         = 256 << 20
	keptPerObject   = 4 << 10
	keptPerToken    = 150
	keptPerPlanSlot = 200
)

var errTooMuchKept = pgerr.New(pgerrcode.ProgramLimitExceeded, "prepared statements and portals of this connection take more than %d MiB", maxKept>>20).
	WithHint("Close those that are done with, or send DEALLOCATE ALL.")

// keep adds some bytes to the share of the statement or portal with that name.
func (c *Conn) keep(name string, share *int, size func() int) error {
	if name == "" {
		return nil
	}
	bytes := size()
	if c.kept+bytes > maxKept {
		return errTooMuchKept
	}
	c.kept, *share = c.kept+bytes, *share+bytes
	return nil
}

func (p *Prepared) size() int {
	return keptPerObject + 2*len(p.text) + keptPerToken*parse.CountTokens(p.text) + keptPerPlanSlot*p.program.slots
}

// size includes the portal's statement if that is unnamed, because the portal
// may outlive it.
func (p *Portal) size() int {
	size := keptPerObject
	if p.prepared.name == "" {
		size += p.prepared.size()
	}
	for _, v := range p.args {
		size += v.Size()
	}
	return size
}
