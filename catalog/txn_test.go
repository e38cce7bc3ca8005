package catalog_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/memory"
)

func newDB() *catalog.Database { return catalog.NewDatabase(storage.Open(memory.New())) }

func meta(txn *catalog.Txn, schema catalog.OID, name string) catalog.Meta {
	return catalog.Meta{ID: txn.NewOID(), Schema: schema, Name: name}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSchemaConflicts(t *testing.T) {
	const a, b = catalog.PublicID, catalog.SysID
	type action func(*catalog.Txn)
	create := func(schema catalog.OID) action {
		return func(txn *catalog.Txn) { txn.Put(&catalog.Table{Meta: meta(txn, schema, "t")}) }
	}
	read := func(schema catalog.OID) action { return func(txn *catalog.Txn) { txn.Use(schema) } }
	write := func(txn *catalog.Txn) { txn.Use(a); txn.Store.Put(1, "k", "", storage.KeyWrite) }
	role := func(txn *catalog.Txn) { txn.Put(&catalog.Role{Meta: meta(txn, 0, "r")}) }
	schema := func(txn *catalog.Txn) { txn.Put(&catalog.Schema{Meta: meta(txn, 0, "s")}) }
	stale := catalog.SchemaConflict()
	for name, c := range map[string]struct {
		first, second action
		want          error
	}{
		"DDL and a reader":            {create(a), read(a), stale},
		"DDL and a writer":            {create(a), write, stale},
		"DDL twice":                   {create(a), create(a), stale},
		"DDL and a reader elsewhere":  {create(b), read(a), nil},
		"DDL and a writer elsewhere":  {create(b), write, nil},
		"DDL in two schemas":          {create(b), create(a), nil},
		"DDL that uses the schema":    {func(txn *catalog.Txn) { create(b)(txn); txn.Use(a) }, write, stale},
		"a writer and DDL":            {write, create(a), nil},
		"two writers":                 {write, write, catalog.DataConflict()},
		"both kinds of conflict":      {func(txn *catalog.Txn) { create(a)(txn); write(txn) }, write, stale},
		"two roles":                   {role, role, stale},
		"a role and a writer":         {role, write, nil},
		"two schemas":                 {schema, schema, stale},
		"a new schema and a writer":   {schema, write, nil},
		"a dropped schema and a user": {func(txn *catalog.Txn) { txn.Drop(txn.Catalog().Object(a)) }, create(a), stale},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDB()
			first, second := db.Begin(), db.Begin()
			c.first(first)
			c.second(second)
			ran := false
			second.AfterCommit(func() { ran = true })
			must(t, first.Commit())
			if err := second.Commit(); !reflect.DeepEqual(err, c.want) || ran != (err == nil) {
				t.Errorf("the later commit returned %v and ran its hook: %v; want %v", err, ran, c.want)
			}
		})
	}
}

func TestDescriptorsAreRows(t *testing.T) {
	store := storage.Open(memory.New())
	db := catalog.NewDatabase(store)
	one, two, undone := db.Begin(), db.Begin(), db.Begin()
	const s = catalog.SysID
	for _, o := range []catalog.Object{
		&catalog.Table{Meta: meta(one, s, "t"), Columns: []catalog.Column{{Name: "c", Default: &catalog.Expr{SQL: "1"}}}},
		&catalog.Index{Meta: meta(one, s, "i"), Unique: true},
		&catalog.View{Meta: meta(one, s, "v")},
		&catalog.Sequence{Meta: meta(one, s, "s"), Max: math.MaxInt64},
		&catalog.Domain{Meta: meta(one, s, "d")},
		&catalog.Function{Meta: meta(one, s, "f")},
		&catalog.Statistics{Meta: meta(one, s, "x")},
		&catalog.Role{Meta: meta(one, 0, "r")},
	} {
		one.Put(o)
	}
	two.Drop(two.Catalog().Object(catalog.PublicID))
	undone.Put(&catalog.Table{Meta: meta(undone, s, "undone")})
	undone.Rollback()
	must(t, one.Commit())
	must(t, two.Commit())

	cat := db.Catalog()
	if cat.Relation(s, "t") == nil || cat.Relation(s, "undone") != nil || cat.Object(catalog.PublicID) != nil {
		t.Error("the catalog is not that of the two commits")
	}
	rows := storage.Open(memory.New())
	from, to := store.Begin(), rows.Begin()
	must(t, from.Scan(storage.DescriptorSpace, storage.Range{}, func(key, value string) error {
		to.Put(storage.DescriptorSpace, key, value, storage.NoIntent)
		return nil
	}))
	must(t, to.Commit())
	reopened, err := catalog.OpenDatabase(rows)
	must(t, err)
	got, want := slices.Collect(catalog.All[catalog.Object](reopened.Catalog())), slices.Collect(catalog.All[catalog.Object](cat))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the rows hold %v, want %v", got, want)
	}
}

func TestNextValue(t *testing.T) {
	const lowest, highest = math.MinInt64, math.MaxInt64
	for name, c := range map[string]struct {
		sequence catalog.Sequence
		want     []int64
		then     string
	}{
		"up":         {catalog.Sequence{Start: 1, Increment: 2, Min: 1, Max: 5}, []int64{1, 3, 5}, `maximum value of sequence "s" (5)`},
		"down":       {catalog.Sequence{Start: -1, Increment: -3, Min: -5, Max: -1}, []int64{-1, -4}, `minimum value of sequence "s" (-5)`},
		"cycle up":   {catalog.Sequence{Start: 2, Increment: 2, Min: 1, Max: 4, Cycle: true}, []int64{2, 4, 1, 3, 1}, ""},
		"cycle down": {catalog.Sequence{Start: 2, Increment: -1, Min: 1, Max: 3, Cycle: true}, []int64{2, 1, 3}, ""},
		"overflow": {
			catalog.Sequence{Start: highest - 1, Increment: 5, Min: lowest, Max: highest},
			[]int64{highest - 1}, `maximum value of sequence "s" (9223372036854775807)`,
		},
		"underflow": {
			catalog.Sequence{Start: 0, Increment: lowest, Min: lowest, Max: highest},
			[]int64{0, lowest}, `minimum value of sequence "s" (-9223372036854775808)`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			db, s := newDB(), &c.sequence
			s.Name = "s"
			for _, want := range c.want {
				if got, err := new(catalog.SequenceCache).Next(db.Begin(), s); got != want || err != nil {
					t.Fatalf("got %d, %v; want %d", got, err, want)
				}
			}
			if _, err := new(catalog.SequenceCache).Next(db.Begin(), s); c.then != "" && (err == nil || err.Error() != "nextval: reached "+c.then+" (SQLSTATE 2200H)") {
				t.Errorf("past the end: %v", err)
			}
		})
	}
}

func TestSequencesLiveOutsideTransactions(t *testing.T) {
	db := newDB()
	txn := db.Begin()
	s := &catalog.Sequence{Meta: meta(txn, catalog.PublicID, "s"), Start: 1, Increment: 1, Min: 1, Max: 100}
	txn.Put(s)
	must(t, txn.Commit())
	next := func(db *catalog.Database, want int64, why string) {
		t.Helper()
		if got, err := new(catalog.SequenceCache).Next(db.Begin(), catalog.Get[*catalog.Sequence](db.Catalog(), s.ID)); got != want || err != nil {
			t.Errorf("%s: got %d, %v; want %d", why, got, err, want)
		}
	}

	txn = db.Begin()
	altered := *s
	altered.Start = 50
	txn.Put(&altered)
	must(t, txn.Commit())
	next(db, 1, "after a new START")

	txn = db.Begin()
	txn.RestartSequence(s.ID, 20)
	txn.Rollback()
	next(db, 2, "after a RESTART that was rolled back")
	txn = db.Begin()
	txn.RestartSequence(s.ID, 20)
	must(t, txn.Commit())
	next(db, 20, "after a RESTART")

	fork, err := db.Fork()
	must(t, err)
	must(t, db.Begin().SetValue(s, 70, false))
	next(fork, 21, "in a fork")
	next(db, 70, "after setval")
	if err := db.Begin().SetValue(s, 101, true); err == nil || err.Error() != `setval: value 101 is out of bounds for sequence "s" (1..100) (SQLSTATE 22003)` {
		t.Errorf("setval out of bounds: %v", err)
	}
}
