package ddl

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// options are the DefElems of a statement, by name.
type options map[string]*pg.DefElem

func readOptions(nodes []*pg.Node) (options, error) {
	found := options{}
	for _, node := range nodes {
		def := node.GetDefElem()
		if found[def.Defname] != nil {
			return nil, pgerr.New(pgerrcode.SyntaxError, "conflicting or redundant options").At(def.Location)
		}
		found[def.Defname] = def
	}
	return found, nil
}

// text returns an option's value, or "" if it was not given.
func (o options) text(name string) string {
	text, _ := parse.OptionText(o[name])
	return text
}

func (o options) isOn(name string) bool { return o[name].GetArg().GetBoolean().GetBoolval() }

func (o options) list(name string) []*pg.Node { return o[name].GetArg().GetList().GetItems() }

// number sets *to if the option was given: to its value, or for NO to fallback.
func (o options) number(name string, to *int64, fallback int64) error {
	switch def := o[name]; {
	case def == nil:
	case def.Arg == nil:
		*to = fallback
	default:
		v, err := types.Int8.ParseText(o.text(name), nil)
		if err != nil {
			return err
		}
		*to = v.Int()
	}
	return nil
}
