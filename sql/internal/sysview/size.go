package sysview

import (
	"cmp"
	"context"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

func registerSizes(r *fn.Registry) {
	addVolatile(r, "pg_relation_size", fn.Args(types.RegClass), types.Int8, relationSize(true, false))
	addVolatile(r, "pg_relation_size", fn.Args(types.RegClass, types.Text), types.Int8, forkSize)
	addVolatile(r, "pg_table_size", fn.Args(types.RegClass), types.Int8, relationSize(true, false))
	addVolatile(r, "pg_indexes_size", fn.Args(types.RegClass), types.Int8, relationSize(false, true))
	addVolatile(r, "pg_total_relation_size", fn.Args(types.RegClass), types.Int8, relationSize(true, true))
	for _, t := range fn.Args(types.Name, types.Oid) {
		addVolatile(r, "pg_database_size", fn.Args(t), types.Int8, func(c fn.Call, args []types.Value) (types.Value, error) {
			db, err := findDatabase(c.Env, args[0], t == types.Name)
			if db == nil || name(db.Name) != databaseName(c.Env) { // The size of another is unknown.
				return types.Null, err
			}
			return databaseSize(c, nil)
		})
		addVolatile(r, "pg_tablespace_size", fn.Args(t), types.Int8, tablespaceSize)
	}
	r.Scalar("pg_size_pretty", fn.Args(types.Int8), types.Text, func(c fn.Call, args []types.Value) (types.Value, error) {
		return prettySize(c, []types.Value{types.NumericFromInt(args[0].Int())})
	})
	r.Scalar("pg_size_pretty", fn.Args(types.Numeric), types.Text, prettySize)
	r.Scalar("pg_size_bytes", fn.Args(types.Text), types.Int8, sizeInBytes)
}

// storedSize adds up the keys and values of some relations. A primary key's
// index has none of its own.
func storedSize(env *fn.Env, objects []catalog.Object) (types.Value, error) {
	var size int64
	for _, o := range objects {
		err := sessionOf(env).Snapshot().Scan(storage.Space(o.Header().ID), storage.Range{}, func(key, value string) error {
			size += int64(len(key) + len(value))
			return nil
		})
		if err := cmp.Or(err, context.Cause(env.Context)); err != nil {
			return types.Null, err
		}
	}
	return types.NewInt(size), nil
}

func relationSize(itself, indexes bool) fn.Eval {
	return func(c fn.Call, args []types.Value) (types.Value, error) {
		o := objectIn(c.Env, pgClassID, oidOf(args[0]))
		if o == nil {
			return types.Null, nil
		}
		parts := choose(itself, []catalog.Object{o}, nil)
		if indexes {
			for _, x := range c.Catalog.Indexes(o.Header().ID) {
				parts = append(parts, x)
			}
		}
		return storedSize(c.Env, parts)
	}
}

// forkSize measures one of the files that PostgreSQL keeps for a relation. Only
// the main one has a counterpart here.
func forkSize(c fn.Call, args []types.Value) (types.Value, error) {
	switch args[1].Str() {
	case "main":
		return relationSize(true, false)(c, args)
	case "fsm", "vm", "init":
		return relationSize(false, false)(c, args)
	}
	return types.Null, pgerr.New(pgerrcode.InvalidParameterValue, "invalid fork name").
		WithHint(`Valid fork names are "main", "fsm", "vm", and "init".`)
}

func databaseSize(c fn.Call, _ []types.Value) (types.Value, error) {
	return storedSize(c.Env, relations(c.Env, kindTable, kindIndex))
}

// tablespaceSize counts everything as stored in the default tablespace.
func tablespaceSize(c fn.Call, args []types.Value) (types.Value, error) {
	byName := c.ArgTypes[0] == types.Name
	found, err := findListed("tablespace", "pg_tablespace", false)(c, args[0], byName)
	switch {
	case found == nil:
		return types.Null, err
	case found.Header().ID == tablespaceID:
		return databaseSize(c, nil)
	}
	return types.NewInt(0), nil
}

var sizeUnits = []string{"bytes", "kB", "MB", "GB", "TB", "PB"}

// prettySize uses the smallest unit in which the rounded size is below 10,240.
func prettySize(c fn.Call, args []types.Value) (types.Value, error) {
	text := types.Numeric.Text(args[0], c.Format)
	if !types.NumericIsFinite(args[0]) {
		return types.NewString(text + " PB"), nil
	}
	whole, _, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	size, _ := new(big.Int).SetString(whole, 10)
	count, unit := size, 0
	for count.Cmp(big.NewInt(10240)) >= 0 && unit < len(sizeUnits)-1 {
		unit++
		count = new(big.Int).Rsh(size, uint(10*unit-1)) // in halves of the unit
		count.Rsh(count.Add(count, big.NewInt(1)), 1)
	}
	if unit > 0 {
		text = when(text[0] == '-', "-") + count.String()
	}
	return types.NewString(text + " " + sizeUnits[unit]), nil
}

var sizeSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(.*?)\s*$`)
})

func sizeInBytes(c fn.Call, args []types.Value) (types.Value, error) {
	invalid := pgerr.New(pgerrcode.InvalidParameterValue, `invalid size: "%s"`, args[0].Str())
	parts := sizeSyntax().FindStringSubmatch(args[0].Str())
	if parts == nil {
		return types.Null, invalid
	}
	number, err := types.Numeric.ParseText(parts[1], c.Format)
	if err != nil {
		return types.Null, err
	}
	unit := slices.IndexFunc(sizeUnits, func(u string) bool { return strings.EqualFold(u, parts[2]) })
	if unit < 0 && parts[2] != "" && !strings.EqualFold(parts[2], "B") {
		return types.Null, invalid.WithDetail(`Invalid size unit: "%s".`, parts[2]).
			WithHint(`Valid units are "bytes", "B", "kB", "MB", "GB", "TB", and "PB".`)
	}
	size, _ := new(big.Rat).SetString(types.Numeric.Text(number, c.Format))
	bytes, err := strconv.ParseInt(size.Mul(size, big.NewRat(1<<(10*max(unit, 0)), 1)).FloatString(0), 10, 64)
	if err != nil {
		return types.Null, types.Int8.RangeError()
	}
	return types.NewInt(bytes), nil
}
