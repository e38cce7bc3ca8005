package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// tokenCommand serves clients that have no AWS SDK to sign with, such as psql.
func tokenCommand() *cli.Command {
	return &cli.Command{
		Name:      "token",
		Usage:     "print a password that --auth token accepts for a week",
		ArgsUsage: "[ROLE]",
		Description: `The role is admin unless one is named. Example:

  PGPASSWORD=$(dsql-local token) psql 'postgres://admin@127.0.0.1:5432/postgres?sslmode=require'`,
		Action: func(_ context.Context, cmd *cli.Command) error {
			if cmd.NArg() > 1 {
				return errors.New("token takes one role at most; see token --help")
			}
			role := sql.AdminUser
			if cmd.Args().Present() {
				role = cmd.Args().First()
			}
			_, err := fmt.Println(server.UnsignedToken(role))
			return err
		},
	}
}
