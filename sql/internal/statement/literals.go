package statement

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// literalContext is what gave their values to literals such as '2030-01-01'::timestamptz and 'now'::date.
type literalContext struct {
	format     types.Format
	searchPath []catalog.OID
}

func (c *Context) literalFormat() types.Format {
	format := c.format
	format.Names = nil
	return format
}

// ReadLiteralsAs is for compiling a statement again. Until restore is called, its literals
// get the values that they have in the old program, whatever the time and the time zone are now.
// As in PostgreSQL, they are read anew only if the search path or an object in use has changed.
func (c *Context) ReadLiteralsAs(old *Program) (restore func()) {
	own := c.format
	if old.literals != nil && slices.Equal(old.literals.searchPath, c.Env.SearchPath) && old.hasSameObjectsIn(c.Env.Catalog) {
		c.format = old.literals.format
		c.format.Names = own.Names
	}
	return func() { c.format = own }
}

func (p *Program) hasSameObjectsIn(cat *catalog.Catalog) bool {
	for _, used := range p.Tables {
		if cat.Object(used.ID) != p.catalog.Object(used.ID) || !slices.Equal(cat.Indexes(used.ID), p.catalog.Indexes(used.ID)) {
			return false
		}
	}
	return true
}
