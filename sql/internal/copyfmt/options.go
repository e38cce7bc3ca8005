// Package copyfmt reads and writes the data of COPY, in PostgreSQL's text, CSV
// and binary formats. It streams: no more than one row is held at a time.
package copyfmt

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/charset"
)

// Options are the checked options of one COPY statement.
type Options struct {
	// Binary tells the binary format from the two that are text.
	Binary bool

	csv, header, matchHeader, freeze bool
	delimiter, quote, escape         byte
	null                             string
	// defaultMark, unless nil, is the text that stands for a column's default.
	defaultMark *string
	// charset does not apply to the binary format.
	charset charset.Charset
	// listed says that the statement has a column list.
	listed                              bool
	quoteAll                            bool
	forceQuote, forceNotNull, forceNull []string
}

// spelled holds a statement's options by name, as they were written.
type spelled map[string]*pg.DefElem

// ParseOptions checks a statement's options.
func ParseOptions(stmt *pg.CopyStmt) (*Options, error) {
	o, given := &Options{listed: len(stmt.Attlist) > 0}, spelled{}
	for _, node := range stmt.Options {
		def := node.GetDefElem()
		if given[def.Defname] != nil {
			return nil, pgerr.New(pgerrcode.SyntaxError, "conflicting or redundant options").At(def.Location)
		}
		given[def.Defname] = def
		if err := o.set(def, stmt.IsFrom); err != nil {
			return nil, err
		}
	}
	if err := o.setCharacters(given, stmt.IsFrom); err != nil {
		return nil, err
	}
	return o, nil
}

// set takes an option that does not depend on the others.
func (o *Options) set(def *pg.DefElem, reading bool) (err error) {
	text, hasText := parse.OptionText(def)
	switch def.Defname {
	case "header":
		return o.setHeader(def, reading)
	case "freeze":
		var ok bool
		o.freeze, ok = parse.OptionBool(def)
		if !ok {
			return pgerr.New(pgerrcode.SyntaxError, "freeze requires a Boolean value")
		}
	case "force_quote":
		o.quoteAll = def.Arg.GetAStar() != nil
		if !o.quoteAll {
			o.forceQuote, err = columnList(def)
		}
	case "force_not_null":
		o.forceNotNull, err = columnList(def)
	case "force_null":
		o.forceNull, err = columnList(def)
	case "format", "delimiter", "null", "default", "quote", "escape", "encoding":
		if !hasText {
			return pgerr.New(pgerrcode.SyntaxError, "%s requires a parameter", def.Defname)
		}
		return o.setText(def, text, reading)
	default:
		return pgerr.New(pgerrcode.SyntaxError, `option "%s" not recognized`, def.Defname).At(def.Location)
	}
	return err
}

func (o *Options) setText(def *pg.DefElem, text string, reading bool) error {
	switch def.Defname {
	case "format":
		o.csv, o.Binary = text == "csv", text == "binary"
		if !o.csv && !o.Binary && text != "text" {
			return pgerr.InvalidParameter(`COPY format "%s" not recognized`, text).At(def.Location)
		}
	case "encoding":
		var err error
		o.charset, err = charset.Find(text, pgerr.InvalidParameter(`argument to option "encoding" must be a valid encoding name`).At(def.Location))
		return err
	case "default":
		if !reading {
			return unsupported("COPY DEFAULT only available using COPY FROM")
		}
		o.defaultMark = &text
	}
	return nil
}

func (o *Options) setHeader(def *pg.DefElem, reading bool) error {
	var ok bool
	o.header, ok = parse.OptionBool(def)
	if ok {
		return nil
	}
	switch text, _ := parse.OptionText(def); {
	case !strings.EqualFold(text, "match"):
		return pgerr.New(pgerrcode.SyntaxError, `header requires a Boolean value or "match"`)
	case !reading:
		return unsupported(`cannot use "%s" with HEADER in COPY TO`, text)
	}
	o.header, o.matchHeader = true, true
	return nil
}

// setCharacters takes the options that mark fields, and checks all together.
func (o *Options) setCharacters(given spelled, reading bool) error {
	delimiter, null := given.text("delimiter", "\t"), given.text("null", `\N`)
	if o.csv {
		delimiter, null = given.text("delimiter", ","), given.text("null", "")
	}
	quote := given.text("quote", `"`)
	escape, mark := given.text("escape", quote), given.text("default", "")
	has := func(name string) bool { return given[name] != nil }
	// In the order in which PostgreSQL reports them.
	for _, rule := range []struct {
		broken        bool
		code, message string
	}{
		{o.Binary && has("delimiter"), pgerrcode.SyntaxError, "cannot specify DELIMITER in BINARY mode"},
		{o.Binary && has("null"), pgerrcode.SyntaxError, "cannot specify NULL in BINARY mode"},
		{o.Binary && has("default"), pgerrcode.SyntaxError, "cannot specify DEFAULT in BINARY mode"},
		{len(delimiter) != 1, pgerrcode.FeatureNotSupported, "COPY delimiter must be a single one-byte character"},
		{strings.ContainsAny(delimiter, "\r\n"), pgerrcode.InvalidParameterValue, "COPY delimiter cannot be newline or carriage return"},
		{strings.ContainsAny(null, "\r\n"), pgerrcode.InvalidParameterValue, "COPY null representation cannot use newline or carriage return"},
		{strings.ContainsAny(mark, "\r\n"), pgerrcode.InvalidParameterValue, "COPY default representation cannot use newline or carriage return"},
		{!o.csv && strings.ContainsAny(delimiter, `\.abcdefghijklmnopqrstuvwxyz0123456789`), pgerrcode.InvalidParameterValue, `COPY delimiter cannot be "` + delimiter + `"`},
		{o.Binary && o.header, pgerrcode.FeatureNotSupported, "cannot specify HEADER in BINARY mode"},
		{!o.csv && has("quote"), pgerrcode.FeatureNotSupported, "COPY quote available only in CSV mode"},
		{len(quote) != 1, pgerrcode.FeatureNotSupported, "COPY quote must be a single one-byte character"},
		{o.csv && delimiter == quote, pgerrcode.InvalidParameterValue, "COPY delimiter and quote must be different"},
		{!o.csv && has("escape"), pgerrcode.FeatureNotSupported, "COPY escape available only in CSV mode"},
		{len(escape) != 1, pgerrcode.FeatureNotSupported, "COPY escape must be a single one-byte character"},
		{!o.csv && has("force_quote"), pgerrcode.FeatureNotSupported, "COPY force quote available only in CSV mode"},
		{reading && has("force_quote"), pgerrcode.FeatureNotSupported, "COPY force quote only available using COPY TO"},
		{!o.csv && has("force_not_null"), pgerrcode.FeatureNotSupported, "COPY force not null available only in CSV mode"},
		{!reading && has("force_not_null"), pgerrcode.FeatureNotSupported, "COPY force not null only available using COPY FROM"},
		{!o.csv && has("force_null"), pgerrcode.FeatureNotSupported, "COPY force null available only in CSV mode"},
		{!reading && has("force_null"), pgerrcode.FeatureNotSupported, "COPY force null only available using COPY FROM"},
		{strings.Contains(null, delimiter), pgerrcode.FeatureNotSupported, "COPY delimiter must not appear in the NULL specification"},
		{o.csv && strings.Contains(null, quote), pgerrcode.FeatureNotSupported, "CSV quote character must not appear in the NULL specification"},
		{strings.Contains(mark, delimiter), pgerrcode.FeatureNotSupported, "COPY delimiter must not appear in the DEFAULT specification"},
		{o.csv && strings.Contains(mark, quote), pgerrcode.FeatureNotSupported, "CSV quote character must not appear in the DEFAULT specification"},
		{has("default") && mark == null, pgerrcode.FeatureNotSupported, "NULL specification and DEFAULT specification cannot be the same"},
	} {
		if rule.broken {
			return pgerr.New(rule.code, "%s", rule.message)
		}
	}
	o.delimiter, o.quote, o.escape, o.null = delimiter[0], quote[0], escape[0], null
	return nil
}

func (s spelled) text(name, otherwise string) string {
	if text, ok := parse.OptionText(s[name]); ok {
		return text
	}
	return otherwise
}

func columnList(def *pg.DefElem) ([]string, error) {
	if def.Arg.GetList() == nil {
		return nil, pgerr.InvalidParameter(`argument to option "%s" must be a list of column names`, def.Defname).At(def.Location)
	}
	return parse.Strings(def.Arg.GetList().Items), nil
}

// mark returns, for each field, whether a FORCE option names it.
func (o *Options) mark(option string, names []string, table string, fields []types.Field) ([]bool, error) {
	marks := make([]bool, len(fields))
	for _, name := range names {
		switch i := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == name }); {
		case i >= 0 && marks[i]:
			return nil, pgerr.New(pgerrcode.DuplicateColumn, `column "%s" specified more than once`, name)
		case i >= 0:
			marks[i] = true
		case o.listed:
			return nil, pgerr.New(pgerrcode.InvalidColumnReference, `%s column "%s" not referenced by COPY`, option, name)
		case table == "":
			return nil, pgerr.New(pgerrcode.UndefinedColumn, `column "%s" does not exist`, name)
		default:
			return nil, pgerr.New(pgerrcode.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, table)
		}
	}
	return marks, nil
}

func unsupported(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerrcode.FeatureNotSupported, format, args...)
}

func malformed(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerrcode.BadCopyFileFormat, format, args...)
}
