package sql

import (
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/internal/sysview"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// maxPreparedBytes bounds the memory of a connection's named statements and
// portals. The unnamed ones need no bound, because each replaces the last.
const maxPreparedBytes = 256 << 20

// bytesPerPortal estimates a portal without its arguments.
const bytesPerPortal = 4 << 10

var errTooMuchPrepared = pgerr.New(pgerrcode.ProgramLimitExceeded,
	"prepared statements and portals of this connection take more than %d MiB", maxPreparedBytes>>20).
	WithHint("Close those that are done with, or send DEALLOCATE ALL.")

// namedObjects holds a connection's prepared statements and portals.
type namedObjects struct {
	statements map[string]*Prepared
	// Most queries make the unnamed portal and no other, so it is kept outside the map.
	unnamed       *Portal
	portals       map[string]*Portal
	preparedBytes int
	// memory has been charged for their trees, programs and values as those were made.
	memory *budget.Budget
	// running is the portal whose first Execute is under way, or nil.
	running *Portal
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
	if err := n.memory.Check(n.preparedBytes + bytes); err != nil {
		return err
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

func (n *namedObjects) portal(name string) *Portal {
	if name == "" {
		return n.unnamed
	}
	return n.portals[name]
}

// setPortal gives a name to a portal, or with nil frees the name.
func (n *namedObjects) setPortal(name string, p *Portal) {
	switch {
	case name == "":
		n.unnamed = p
	case p == nil:
		delete(n.portals, name)
	default:
		n.portals[name] = p
	}
}

func (n *namedObjects) allPortals(yield func(*Portal) bool) {
	if n.unnamed == nil || yield(n.unnamed) {
		maps.Values(n.portals)(yield)
	}
}

func (n *namedObjects) closePortal(name string) {
	if p := n.portal(name); p != nil {
		n.setPortal(name, nil)
		n.preparedBytes -= p.bytes
		p.halt()
	}
}

func (n *namedObjects) closePortals() {
	for p := range n.allPortals {
		n.closePortal(p.name)
	}
}

func (p *Prepared) size() int {
	return statement.TreeBytes(p.text) + p.program.Bytes()
}

// size includes the portal's statement if that is unnamed, because the portal
// may outlive it.
func (p *Portal) size() int {
	size := bytesPerPortal
	if p.prepared.name == "" {
		size += p.prepared.size()
	}
	for _, v := range p.args {
		size += v.Size()
	}
	return size
}
