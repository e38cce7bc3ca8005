package searchfn

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerDebugging adds the functions that show the parser and the dictionary at work.
func registerDebugging(r *fn.Registry) {
	for _, parserType := range fn.Args(types.Oid, text) {
		r.Add(fn.Func{
			Name: "ts_token_type", Args: fn.Args(parserType), Result: types.AnyRecord, Volatility: catalog.Stable, Rows: listTokenTypes,
			Columns: []types.Field{types.NewField("tokid", types.Int4), types.NewField("alias", text), types.NewField("description", text)},
		})
		r.Add(fn.Func{
			Name: "ts_parse", Args: fn.Args(parserType, text), Result: types.AnyRecord, Volatility: catalog.Stable, Rows: listTokens,
			Columns: []types.Field{types.NewField("tokid", types.Int4), types.NewField("token", text)},
		})
	}
	addConfigured(r, fn.Func{
		Name: "ts_debug", Args: fn.Args(text), Result: types.AnyRecord, Volatility: catalog.Stable, Rows: debug,
		Columns: []types.Field{
			types.NewField("alias", text), types.NewField("description", text), types.NewField("token", text),
			types.NewField("dictionaries", types.RegDictionary.ArrayOf()), types.NewField("dictionary", types.RegDictionary),
			types.NewField("lexemes", textArray),
		},
	})
	r.Scalar("ts_lexize", fn.Args(types.RegDictionary, text), textArray, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return lexemeArray(a[1].Str()), checkObject("dictionary", a[0], fn.SimpleDictionaryID)
	})
	r.Scalar("get_current_ts_config", nil, types.RegConfig, func(fn.Call, []types.Value) (types.Value, error) {
		return types.NewInt(int64(fn.SimpleConfigID)), nil
	}).Volatility = catalog.Stable
}

func lexemeArray(word string) types.Value {
	if word == "" {
		return types.NewList(text, nil)
	}
	return types.NewList(text, []types.Value{types.NewString(lexeme(word))})
}

// checkParser checks a first argument that is the parser's oid or its name.
func checkParser(c fn.Call, parser types.Value) error {
	if c.ArgTypes[0] == types.Oid {
		return checkObject("parser", parser, fn.DefaultParserID)
	}
	if strings.TrimPrefix(ascii.Lower(parser.Str()), "pg_catalog.") != "default" {
		return pgerr.New(pgerrcode.UndefinedObject, `text search parser "%s" does not exist`, parser.Str())
	}
	return nil
}

func listTokenTypes(c fn.Call, a []types.Value, yield func([]types.Value) error) error {
	err := checkParser(c, a[0])
	for id := 1; id < len(tokenTypes) && err == nil; id++ {
		err = yield([]types.Value{types.NewInt(int64(id)), types.NewString(tokenTypes[id].alias), types.NewString(tokenTypes[id].description)})
	}
	return err
}

func listTokens(c fn.Call, a []types.Value, yield func([]types.Value) error) error {
	if err := checkParser(c, a[0]); err != nil {
		return err
	}
	return eachToken(c, a[1].Str(), func(t token) error {
		return yield([]types.Value{types.NewInt(int64(t.typ)), types.NewString(t.text)})
	})
}

func debug(c fn.Call, a []types.Value, yield func([]types.Value) error) error {
	return eachToken(c, a[0].Str(), func(t token) error {
		var dictionaries []types.Value
		var dictionary, lexemes types.Value
		if t.typ.isIndexed() {
			dictionary, lexemes = types.NewInt(int64(fn.SimpleDictionaryID)), lexemeArray(t.text)
			dictionaries = append(dictionaries, dictionary)
		}
		return yield([]types.Value{
			types.NewString(tokenTypes[t.typ].alias), types.NewString(tokenTypes[t.typ].description), types.NewString(t.text),
			types.NewList(types.RegDictionary, dictionaries), dictionary, lexemes,
		})
	})
}
