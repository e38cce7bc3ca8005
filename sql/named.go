package sql

import (
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/sysview"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// maxPreparedBytes bounds the memory of a connection's named statements and
// portals. The unnamed ones need no bound, because each replaces the last. The
// other figures estimate a tree and its program.
const (
	maxPreparedBytes = 256 << 20
	bytesPerObject   = 4 << 10
	bytesPerToken    = 150
	bytesPerPlanSlot = 200
)

var errTooMuchPrepared = pgerr.New(pgerrcode.ProgramLimitExceeded,
	"prepared statements and portals of this connection take more than %d MiB", maxPreparedBytes>>20).
	WithHint("Close those that are done with, or send DEALLOCATE ALL.")

// namedObjects holds a connection's prepared statements and portals.
type namedObjects struct {
	statements    map[string]*Prepared
	portals       map[string]*Portal
	preparedBytes int
}

// charge adds some bytes to the share of the statement or portal with that name.
func (n *namedObjects) charge(name string, share *int, size func() int) error {
	if name == "" {
		return nil
	}
	bytes := size()
	if n.preparedBytes+bytes > maxPreparedBytes {
		return errTooMuchPrepared
	}
	n.preparedBytes, *share = n.preparedBytes+bytes, *share+bytes
	return nil
}

func (n *namedObjects) closeStatement(name string) {
	if p := n.statements[name]; p != nil {
		delete(n.statements, name)
		n.preparedBytes, p.bytes = n.preparedBytes-p.bytes, 0
	}
}

// DeallocateAll leaves the unnamed statement, which may be the one running.
func (n *namedObjects) DeallocateAll() {
	for name := range n.statements {
		if name != "" {
			n.closeStatement(name)
		}
	}
}

// PreparedStatements lists the named statements, in the order of their names.
func (n *namedObjects) PreparedStatements() (list []sysview.Prepared) {
	for _, name := range slices.Sorted(maps.Keys(n.statements)) {
		if p := n.statements[name]; name != "" {
			list = append(list, sysview.Prepared{
				Name: name, Text: p.text, Time: p.time, Parameters: p.params, Columns: p.program.Result.Columns, Binds: p.binds,
			})
		}
	}
	return list
}

func (n *namedObjects) closePortal(name string) {
	if p := n.portals[name]; p != nil {
		delete(n.portals, name)
		n.preparedBytes -= p.bytes
		p.halt()
	}
}

func (n *namedObjects) closePortals() {
	for name := range n.portals {
		n.closePortal(name)
	}
}

func (p *Prepared) size() int {
	return bytesPerObject + 2*len(p.text) + bytesPerToken*parse.CountTokens(p.text) + bytesPerPlanSlot*p.program.Slots
}

// size includes the portal's statement if that is unnamed, because the portal
// may outlive it.
func (p *Portal) size() int {
	size := bytesPerObject
	if p.prepared.name == "" {
		size += p.prepared.size()
	}
	for _, v := range p.args {
		size += v.Size()
	}
	return size
}
