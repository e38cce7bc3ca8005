package backfill

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// withMarker returns the options of an update that records in a column which
// rows it has done, and adds that column unless nothing is to be changed.
func (o Options) withMarker(ctx context.Context, db *client.Conn) (Options, error) {
	name, err := oneName("--marker", o.Marker)
	if err != nil {
		return o, err
	}
	t, err := findTable(ctx, db, "--table", o.Table)
	if err != nil {
		return o, err
	}
	marker := parse.QuoteIdent(name)
	i := slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })
	switch {
	case i >= 0 && t.columns[i].typeName != "boolean":
		return o, fmt.Errorf("--marker: %s already has a column %s, of type %s; name a new one", t, marker, t.columns[i].typeName)
	case i < 0 && (o.DryRun || o.Check):
		o.Where = cmp.Or(o.Where, "true") // no row is marked yet
		return o, nil
	case i < 0:
		if _, err := db.Texts(ctx, fmt.Sprintf("ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s boolean", t, marker)); err != nil {
			return o, err
		}
	}
	o.Where = fmt.Sprintf("(%s\n) AND %s IS NULL", cmp.Or(o.Where, "true"), marker)
	if set, _ := assigned(o.Set); !slices.Contains(set, name) { // it has been checked
		o.Set += "\n, " + marker + " = true"
	}
	return o, nil
}
