package sql

import "github.com/dsql-local/dsql-local/catalog"

// checkStale imitates the catalog that each DSQL connection caches. A statement
// fails with OC001, once, if the connection has used one of its tables and that
// table's schema has changed since, though no transaction overlapped the change.
func (c *Conn) checkStale(p *program) error {
	if !c.db.options.StaleCatalog || c.loading() {
		return nil
	}
	for _, t := range p.tables {
		version := c.txn.SchemaVersion(t.Schema)
		if seen, ok := c.cachedVersions[t.ID]; ok && seen != version {
			c.refreshCatalog()
			return catalog.SchemaConflict()
		}
		if c.cachedVersions == nil {
			c.cachedVersions = map[catalog.OID]uint64{}
		}
		c.cachedVersions[t.ID] = version
	}
	return nil
}

// refreshCatalog is for a connection that has learnt of the newest catalog: by a
// conflict, by its own DDL, or by waiting for a job.
func (c *Conn) refreshCatalog() { clear(c.cachedVersions) }
