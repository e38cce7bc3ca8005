package sql

import "github.com/dsql-local/dsql-local/sql/internal/parse"

// Outline is a statement of a script, with its offset, its kind and the names
// of its objects.
type Outline = parse.Outline

// Name is the name of an object, as a statement gives it.
type Name = parse.Name

// Split cuts a script into statements where psql would, with the rows of each
// COPY FROM STDIN and with psql's meta-commands as statements of their own. It
// goes by the tokens, so one that is not valid SQL hides no other.
//
// The error, a *pgerr.Error with an Offset, is for a quote, comment or COPY
// block that never ends. The statements before it are returned too.
func Split(script string) ([]Outline, error) { return parse.Outlines(script) }
