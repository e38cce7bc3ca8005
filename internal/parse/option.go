package parse

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// OptionsByName returns the options of a list. Of several with one name, it has the last.
func OptionsByName(list []*pg.Node) map[string]*pg.DefElem {
	options := map[string]*pg.DefElem{}
	for _, node := range list {
		options[node.GetDefElem().GetDefname()] = node.GetDefElem()
	}
	return options
}

// OptionText returns an option's value as text, if it has one that is not a list.
func OptionText(def *pg.DefElem) (string, bool) {
	switch arg := def.GetArg().GetNode().(type) {
	case *pg.Node_String_:
		return arg.String_.Sval, true
	case *pg.Node_Integer:
		return strconv.Itoa(int(arg.Integer.Ival)), true
	case *pg.Node_Float:
		return arg.Float.Fval, true
	case *pg.Node_Boolean:
		return strconv.FormatBool(arg.Boolean.Boolval), true
	case *pg.Node_TypeName: // The grammar reads a bare word as one.
		return strings.Join(Strings(arg.TypeName.Names), "."), true
	case *pg.Node_AStar:
		return "*", true
	}
	return "", false
}

// OptionBool returns the value of an option that is a switch, if it is a valid one.
func OptionBool(def *pg.DefElem) (value, ok bool) {
	text, _ := OptionText(def)
	switch strings.ToLower(text) {
	case "true", "on":
		return true, true
	case "false", "off":
		return false, true
	case "0", "1":
		return text == "1", def.Arg.GetInteger() != nil
	}
	return true, def.Arg == nil
}
