package parse

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/pganalyze/pg_query_go/v5/parser"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// codes gives the SQLSTATE of the grammar's errors that are not 42601. The
// library reports the message alone.
var codes = []struct {
	code      string
	fragments []string
}{
	{pgerrcode.FeatureNotSupported, []string{
		"not yet implemented", "is no longer", "constraints cannot be marked", "not supported on recursive views",
		"CONSTRAINT TRIGGER is not supported", "cannot include schema elements", "is only supported for ON DELETE",
		"aggregates cannot have output arguments", "with a VARIADIC direct argument", "current database cannot be changed",
	}},
	{pgerrcode.WindowingError, []string{"frame start", "frame end"}},
	{pgerrcode.InvalidParameterValue, []string{"precision for type float", "column number must be", "unrecognized partitioning strategy", "unrecognized JSON encoding"}},
	{pgerrcode.ReservedName, []string{"role name"}},
	{pgerrcode.DuplicateObject, []string{"for hash partition provided more than once"}},
	{pgerrcode.CharacterNotInRepertoire, []string{"invalid byte sequence for encoding"}},
}

// translate turns an error of the library into a client's error.
func translate(err error, text string) error {
	e, ok := errors.AsType[*parser.Error](err)
	if !ok {
		if strings.Contains(err.Error(), "recursion depth") {
			return errTooDeep
		}
		return fmt.Errorf("decoding a parse tree: %w", err)
	}
	if strings.HasPrefix(e.Message, "memory exhausted") {
		return errTooDeep
	}
	out := pgerr.New(codeOf(e), "%s", e.Message)
	if e.Cursorpos > 0 {
		out.Offset = byteOffset(text, e.Cursorpos-1) + 1
	}
	return out
}

func codeOf(e *parser.Error) string {
	if e.Funcname == "scanner_yyerror" {
		return pgerrcode.SyntaxError // its message quotes the client's text
	}
	if e.Message == "invalid Unicode escape" && e.Funcname == "core_yylex" {
		return pgerrcode.InvalidEscapeSequence
	}
	for _, c := range codes {
		for _, fragment := range c.fragments {
			if strings.Contains(e.Message, fragment) {
				return c.code
			}
		}
	}
	return pgerrcode.SyntaxError
}

// byteOffset returns where the character with the given index starts.
func byteOffset(text string, chars int) int {
	for i := range text {
		if chars == 0 {
			return i
		}
		chars--
	}
	return len(text)
}

func syntaxErrorAtEnd(end int) error {
	return pgerr.New(pgerrcode.SyntaxError, "syntax error at end of input").At(int32(end))
}
