package sql

// loadingClient marks the client of a loading connection.
type loadingClient struct{ Client }

// ConnectLoader opens a loading connection: one that puts a database into a
// state, and so is not held to DSQL's rules on how to get there. Nothing that a
// client sends can make a connection one.
func (db *Database) ConnectLoader(login Login, client Client) (*Conn, error) {
	return db.Connect(login, loadingClient{client})
}

// loading reports whether this is a loading connection.
func (c *Conn) loading() bool {
	_, ok := c.client.(loadingClient)
	return ok
}
