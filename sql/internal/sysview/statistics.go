package sysview

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerStatistics(r *fn.Registry) {
	addCatalog(r, pgStatisticExtID, "pg_statistic_ext", derived(statisticsRows))
	addStable(r, "pg_get_statisticsobjdef", fn.Args(types.Oid), types.Text, getStatisticsDef(true))
	addStable(r, "pg_get_statisticsobjdef_columns", fn.Args(types.Oid), types.Text, getStatisticsDef(false))
	addStable(r, "pg_get_statisticsobjdef_expressions", fn.Args(types.Oid), types.Text.ArrayOf(), getStatisticsExpressions)
}

type pgStatisticExt struct {
	OID, Stxrelid          oid
	Stxname                name
	Stxnamespace, Stxowner oid
	Stxstattarget          int32
	Stxkeys                int2vector
	Stxkind                []char
	Stxexprs               nodeTree
}

var statisticsKinds = []struct {
	word   string
	letter char
}{{"ndistinct", "d"}, {"dependencies", "f"}, {"mcv", "m"}}

// kindsOf returns what s would compute. That is everything unless it says
// otherwise, but nothing of this kind for a single expression.
func kindsOf(s *catalog.Statistics) (words []string, letters []char) {
	for _, kind := range statisticsKinds {
		if len(s.Keys) > 1 && (len(s.Kinds) == 0 || slices.Contains(s.Kinds, kind.word) || slices.Contains(s.Kinds, string(kind.letter))) {
			words, letters = append(words, kind.word), append(letters, kind.letter)
		}
	}
	return words, letters
}

// sortedKeys puts the columns first, in the table's order.
func sortedKeys(s *catalog.Statistics) []catalog.IndexKey {
	rank := func(k catalog.IndexKey) int { return choose(k.Expr == nil, k.Column, math.MaxInt) }
	return slices.SortedStableFunc(slices.Values(s.Keys), func(a, b catalog.IndexKey) int { return cmp.Compare(rank(a), rank(b)) })
}

func statisticsRows(env *fn.Env) (rows []pgStatisticExt, _ error) {
	for s := range catalog.All[*catalog.Statistics](env.Catalog) {
		row := pgStatisticExt{
			OID: s.ID, Stxrelid: s.Table, Stxname: name(s.Name), Stxnamespace: s.Schema, Stxowner: s.Owner,
			Stxstattarget: -1, Stxexprs: keyExpressions(s.Keys).tree(),
		}
		if s.Target != nil {
			row.Stxstattarget = *s.Target
		}
		for _, key := range sortedKeys(s) {
			if key.Expr == nil {
				row.Stxkeys = append(row.Stxkeys, int16(key.Column+1))
			}
		}
		_, row.Stxkind = kindsOf(s)
		if row.Stxexprs != "" {
			row.Stxkind = append(row.Stxkind, "e")
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func getStatisticsDef(whole bool) fn.Eval {
	return func(c fn.Call, args []types.Value) (types.Value, error) {
		s := catalog.Get[*catalog.Statistics](c.Catalog, oidOf(args[0]))
		if s == nil {
			return types.Null, nil
		}
		t := catalog.Get[*catalog.Table](c.Catalog, s.Table)
		text, err := keysText(c.Env, t, sortedKeys(s), true)
		if kinds, _ := kindsOf(s); whole {
			some := when(kinds != nil && len(kinds) < len(statisticsKinds), " ("+strings.Join(kinds, ", ")+")")
			text = fmt.Sprintf("CREATE STATISTICS %s%s ON %s FROM %s", resolve.QualifiedName(c.Catalog, s), some, text, resolve.ShortName(c.Env, t))
		}
		return types.NewString(text), err
	}
}

func getStatisticsExpressions(c fn.Call, args []types.Value) (types.Value, error) {
	s := catalog.Get[*catalog.Statistics](c.Catalog, oidOf(args[0]))
	if s == nil {
		return types.Null, nil
	}
	var texts []string
	for _, key := range s.Keys {
		text, err := keyExpressions([]catalog.IndexKey{key}).print(c.Env, catalog.Get[*catalog.Table](c.Catalog, s.Table), false)
		if err != nil {
			return types.Null, err
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return choose(texts == nil, types.Null, textList(types.Text, texts)), nil
}
