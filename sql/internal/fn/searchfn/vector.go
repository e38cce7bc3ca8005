package searchfn

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

func registerVectors(r *fn.Registry) {
	r.Operator("||", fn.Args(tsvector, tsvector), tsvector, concatenate)
	r.Scalar("length", fn.Args(tsvector), types.Int4, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewInt(int64(len(a[0].TSVector()))), nil
	})
	r.Scalar("strip", fn.Args(tsvector), tsvector, strip)
	r.Scalar("setweight", fn.Args(tsvector, types.Char), tsvector, setWeight)
	r.Scalar("setweight", fn.Args(tsvector, types.Char, textArray), tsvector, setWeight)
	r.Scalar("ts_delete", fn.Args(tsvector, text), tsvector, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return without(a[0].TSVector(), a[1:]), nil
	})
	r.Scalar("ts_delete", fn.Args(tsvector, textArray), tsvector, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return without(a[0].TSVector(), a[1].Array().Values), nil
	})
	r.Scalar("ts_filter", fn.Args(tsvector, types.Char.ArrayOf()), tsvector, filter)
	r.Scalar("tsvector_to_array", fn.Args(tsvector), textArray, vectorToArray)
	r.Scalar("array_to_tsvector", fn.Args(textArray), tsvector, arrayToVector)
	r.Add(fn.Func{
		Name: "unnest", Args: fn.Args(tsvector), Result: types.AnyRecord, Rows: unnest,
		Columns: []types.Field{
			types.NewField("lexeme", text), types.NewField("positions", types.Int2.ArrayOf()), types.NewField("weights", textArray),
		},
	})
}

// concatenate moves the second vector's positions past those of the first.
func concatenate(_ fn.Call, a []types.Value) (types.Value, error) {
	first, second, last := a[0].TSVector(), a[1].TSVector(), 0
	for _, e := range first {
		for _, o := range e.Occurrences {
			last = max(last, o.Position)
		}
	}
	for _, e := range second {
		for i := range e.Occurrences {
			e.Occurrences[i].Position += last
		}
	}
	return newVector(append(first, second...))
}

func strip(_ fn.Call, a []types.Value) (types.Value, error) {
	v := a[0].TSVector()
	for i := range v {
		v[i].Occurrences = nil
	}
	return types.NewTSVector(v), nil
}

func weightOf(letter types.Value) (textsearch.Weight, error) {
	if w, valid := textsearch.WeightOf(types.Char.AppendBinary(nil, letter)[0]); valid {
		return w, nil
	}
	return 0, pgerr.InvalidParameter(`unrecognized weight: "%s"`, types.Char.Text(letter, nil))
}

// lexemeSet leaves out NULLs.
func lexemeSet(values []types.Value) map[string]bool {
	set := map[string]bool{}
	for _, v := range values {
		if !v.IsNull() {
			set[v.Str()] = true
		}
	}
	return set
}

// setWeight changes all lexemes, or those that a third argument lists.
func setWeight(_ fn.Call, a []types.Value) (types.Value, error) {
	weight, err := weightOf(a[1])
	if err != nil {
		return types.Null, err
	}
	var listed map[string]bool
	if len(a) > 2 {
		listed = lexemeSet(a[2].Array().Values)
	}
	v := a[0].TSVector()
	for _, e := range v {
		if listed == nil || listed[e.Lexeme] {
			for i := range e.Occurrences {
				e.Occurrences[i].Weight = weight
			}
		}
	}
	return types.NewTSVector(v), nil
}

func without(v textsearch.Vector, lexemes []types.Value) types.Value {
	unwanted := lexemeSet(lexemes)
	return types.NewTSVector(slices.DeleteFunc(v, func(e textsearch.Entry) bool { return unwanted[e.Lexeme] }))
}

func errNullIn(array string) error {
	return pgerr.New(pgerrcode.NullValueNotAllowedDataException, "%s array may not contain nulls", array)
}

// filter keeps the occurrences that have one of some weights.
func filter(_ fn.Call, a []types.Value) (types.Value, error) {
	wanted := map[textsearch.Weight]bool{}
	for _, letter := range a[1].Array().Values {
		if letter.IsNull() {
			return types.Null, errNullIn("weight")
		}
		weight, err := weightOf(letter)
		if err != nil {
			return types.Null, err
		}
		wanted[weight] = true
	}
	var kept textsearch.Vector
	for _, e := range a[0].TSVector() {
		e.Occurrences = slices.DeleteFunc(e.Occurrences, func(o textsearch.Occurrence) bool { return !wanted[o.Weight] })
		if len(e.Occurrences) > 0 {
			kept = append(kept, e)
		}
	}
	return types.NewTSVector(kept), nil
}

func vectorToArray(_ fn.Call, a []types.Value) (types.Value, error) {
	var lexemes []types.Value
	for _, e := range a[0].TSVector() {
		lexemes = append(lexemes, types.NewString(e.Lexeme))
	}
	return types.NewList(text, lexemes), nil
}

func arrayToVector(_ fn.Call, a []types.Value) (types.Value, error) {
	var entries []textsearch.Entry
	for _, v := range a[0].Array().Values {
		switch {
		case v.IsNull():
			return types.Null, errNullIn("lexeme")
		case v.Str() == "":
			return types.Null, pgerr.New(pgerrcode.ZeroLengthCharacterString, "lexeme array may not contain empty strings")
		}
		entries = append(entries, textsearch.Entry{Lexeme: v.Str()})
	}
	return newVector(entries)
}

func unnest(_ fn.Call, a []types.Value, yield func([]types.Value) error) error {
	for _, e := range a[0].TSVector() {
		row := []types.Value{types.NewString(e.Lexeme), types.Null, types.Null}
		var positions, weights []types.Value
		for _, o := range e.Occurrences {
			positions, weights = append(positions, types.NewInt(int64(o.Position))), append(weights, types.NewString(o.Weight.String()))
		}
		if len(positions) > 0 {
			row[1], row[2] = types.NewList(types.Int2, positions), types.NewList(text, weights)
		}
		if err := yield(row); err != nil {
			return err
		}
	}
	return nil
}
