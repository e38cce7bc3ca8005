package dsqltest

import "github.com/dsql-local/dsql-local/sql"

// Engine lets a test watch for the end of a database's memory.
func (db *DB) Engine() *sql.Database { return db.engine }
