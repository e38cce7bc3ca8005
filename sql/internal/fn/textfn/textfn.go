// Package textfn registers the functions and casts of strings and binary
// strings, and pattern matching.
package textfn

import "github.com/dsql-local/dsql-local/sql/internal/fn"

// Register adds the package's operators, functions and casts.
func Register(*fn.Registry) {}
