package bodies

import (
	"regexp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// Unknown stands in a statement for each part that its EXECUTE computes. It reads as a name.
const Unknown = "not_known"

var formatSpecifier = regexp.MustCompile(`%(\d+\$)?[sIL%]`)

// executedText returns the text that constants, || and format build.
func executedText(e *pg.Node) string {
	call, operation := e.GetFuncCall(), e.GetAExpr()
	switch {
	case e.GetAConst().GetSval() != nil:
		return e.GetAConst().GetSval().Sval
	case parse.LastName(operation.GetName()) == "||":
		return executedText(operation.Lexpr) + executedText(operation.Rexpr)
	case parse.FunctionName(call) == "format" && call.Args != nil:
		return formatSpecifier.ReplaceAllStringFunc(executedText(call.Args[0]), func(specifier string) string {
			if specifier == "%%" {
				return "%"
			}
			return Unknown
		})
	}
	return Unknown
}
