package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// tokenCommand serves clients that have no AWS SDK to sign with, such as psql.
func tokenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "token [flags] [ROLE]",
		Short:   "print a password that --auth token accepts for a week",
		Example: `  PGPASSWORD=$(dsql-local token) psql 'postgres://admin@127.0.0.1:5432/postgres?sslmode=require'`,
		Long:    `Print a password that --auth token accepts for a week. The role is admin unless one is named.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usageError(cmd, errors.New("token takes one role at most"))
			}
			role := sql.AdminUser
			if len(args) > 0 {
				role = args[0]
			}
			_, err := fmt.Println(server.UnsignedToken(role))
			return err
		},
	}
}
