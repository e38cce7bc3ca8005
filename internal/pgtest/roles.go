package pgtest

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// NewDatabaseWithRoles is [NewDatabase] for a user that may create roles, which
// outlive a database. Its disposal also drops every role created in the meantime,
// so nothing else may create any on the server.
func NewDatabaseWithRoles(server string) (string, func(), error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return "", nil, err
	}
	defer conn.Close(ctx)
	var before string
	if err := conn.QueryRow(ctx, "SELECT array_agg(oid)::text FROM pg_roles").Scan(&before); err != nil {
		return "", nil, err
	}
	url, drop, err := NewDatabase(server)
	if err != nil {
		return "", nil, err
	}
	return url, func() {
		drop()
		// A role that is left shows when the next script creates it.
		_ = execute(server, fmt.Sprintf(`DO $$ BEGIN
			EXECUTE coalesce((SELECT 'DROP ROLE ' || string_agg(quote_ident(rolname), ', ') FROM pg_roles WHERE oid <> ALL ('%s')), '');
		END $$`, before))
	}, nil
}
