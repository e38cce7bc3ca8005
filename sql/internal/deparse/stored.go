package deparse

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Stored prints an expression, or a list of statements, for the catalog. No
// setting or search path changes what the text means: every name is qualified,
// and every constant has its type and is written in a form that all settings
// read alike. Objects and columns are named as in after, which may be a later
// catalog than the one in which the sources were bound.
func Stored(env *fn.Env, after *catalog.Catalog, sources ...*Source) (stored catalog.Expr, err error) {
	neutral, format := *env, types.DefaultFormat()
	neutral.Catalog, neutral.SearchPath, neutral.Format = after, nil, &format
	format.IntervalStyle = "iso_8601" // The default style cannot read its own smallest value.
	used := &usage{seen: map[catalog.Ref]bool{}}
	format.Names = storedNames{resolve.Names(&neutral), after, used}
	texts := make([]string, len(sources))
	err = pgerr.Try(func() {
		for i, s := range sources {
			w := Printer{Env: &neutral}.writer(s)
			w.storing, w.usage = true, used
			texts[i] = w.print(nil)
		}
	})
	return catalog.Expr{SQL: strings.Join(texts, ";\n"), Uses: used.refs}, err
}

// usage lists the user's objects and columns that a text names.
type usage struct {
	refs []catalog.Ref
	seen map[catalog.Ref]bool
}

// use notes an object, or its column with that number. A nil usage notes nothing.
func (u *usage) use(id catalog.OID, column int) {
	ref := catalog.Ref{ID: id, Column: column}
	if u != nil && id >= catalog.FirstUserID && !u.seen[ref] {
		u.refs, u.seen[ref] = append(u.refs, ref), true
	}
}

// storedNames prints the constants of regclass and its like, and notes what they name.
type storedNames struct {
	types.Names
	catalog *catalog.Catalog
	usage   *usage
}

func (n storedNames) Name(reg, id catalog.OID) (string, bool) {
	if reg == types.RegRole.OID {
		pgerr.Raise(pgerr.New(pgerrcode.FeatureNotSupported, "constant of the type regrole cannot be used here"))
	}
	name, ok := n.Names.Name(reg, id)
	if !ok || id < catalog.FirstUserID {
		return name, ok
	}
	if reg == types.RegType.OID {
		ref, _ := resolve.TypeByID(n.catalog, id)
		id = max(ref.Domain, ref.RowOf)
	}
	n.usage.use(id, 0)
	// A function keeps its number, since its name may be overloaded later, and the
	// types of its arguments renamed.
	return name, reg != types.RegProc.OID && reg != types.RegProcedure.OID
}
