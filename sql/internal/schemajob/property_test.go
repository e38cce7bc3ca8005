package schemajob_test

import (
	"context"
	"flag"
	"maps"
	"slices"
	"testing"

	"github.com/jackc/pgerrcode"
	"pgregory.net/rapid"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.steps": "80"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// rows maps id to v and w.
type rows map[int][2]int

// session is an open transaction, with the rows that it should see and the ids
// that it has written.
type session struct {
	client
	sees    rows
	written []int
}

// world interleaves writers with builds, drops, injected failures and restarts.
// After each step it compares the table with a map, and checks the index.
type world struct {
	*rig
	committed rows
	sessions  [3]*session
	build     *building
	dropped   []*building
}

var (
	anyID  = rapid.SampledFrom([]int{0, 1, 2, 3, 4, 5})
	anyone = rapid.IntRange(0, 2)
)

func (w *world) write(t *rapid.T) {
	s := &w.sessions[anyone.Draw(t, "session")]
	if *s == nil {
		*s = &session{client: w.begin(), sees: maps.Clone(w.committed)}
	}
	err := (*s).write(t)
	if err != nil && !pgerr.Is(err, pgerrcode.UniqueViolation) && !pgerr.Is(err, pgerrcode.DivisionByZero) {
		t.Fatal(err)
	}
	if err != nil {
		(*s).Rollback()
		*s = nil
	} else if rapid.IntRange(0, 3).Draw(t, "commit") == 3 {
		w.end(s)
	}
}

// value mostly picks the least v that the session does not see, so that
// duplicates come from races, and unique builds often succeed.
func (s *session) value(t *rapid.T) int {
	if rapid.IntRange(0, 5).Draw(t, "careless") == 5 {
		return rapid.IntRange(null, 3).Draw(t, "v")
	}
	seen := slices.Collect(maps.Values(s.sees))
	for v := 1; ; v++ {
		if !slices.ContainsFunc(seen, func(row [2]int) bool { return row[0] == v }) {
			return v
		}
	}
}

func (s *session) write(t *rapid.T) error {
	id, row := anyID.Draw(t, "id"), [2]int{s.value(t), rapid.IntRange(0, 2).Draw(t, "w")}
	old, exists := s.sees[id]
	change, newID := insert(id, row[0], row[1]), id
	if delete(s.sees, id); exists {
		switch rapid.SampledFrom([]string{"delete", "update", "update w", "move"}).Draw(t, "change") {
		case "delete":
			s.written = append(s.written, id)
			return s.do(remove(id))
		case "update w":
			row[0] = old[0]
		case "move":
			row, newID = old, anyID.Draw(t, "new id")
		}
		change = update(id, newID, row[0], row[1])
	}
	s.sees[newID], s.written = row, append(s.written, id, newID)
	return s.do(change)
}

func (w *world) end(s **session) {
	switch err := (*s).commit(); {
	case err == nil:
		for _, id := range (*s).written {
			if row, exists := (*s).sees[id]; exists {
				w.committed[id] = row
			} else {
				delete(w.committed, id)
			}
		}
	case !catalog.IsConflict(err):
		w.Fatal(err)
	}
	*s = nil
}

func (w *world) commit(t *rapid.T) {
	if s := &w.sessions[anyone.Draw(t, "session")]; *s != nil {
		w.end(s)
	}
}

// advance takes the index one step along its life: create, build, drop, free.
func (w *world) advance(t *rapid.T) {
	switch {
	case w.build == nil:
		x := onV(rapid.IntRange(0, 3).Draw(t, "unique") < 3)
		x.NullsNotDistinct = rapid.Bool().Draw(t, "nulls not distinct")
		switch rapid.SampledFrom([]string{"plain", "include", "partial", "expression"}).Draw(t, "form") {
		case "include":
			x.Include = []int{2}
		case "partial":
			x.Predicate = &catalog.Expr{SQL: "w > 0"}
		case "expression":
			x.Keys[0].Expr = &catalog.Expr{SQL: "12 / v"}
		}
		w.build = w.createIndex(x)
	case !w.build.ended():
		w.build.step()
		if x := w.build.index; w.build.job.Status == jobs.StatusFailed && !x.Unique && x.Keys[0].Expr == nil {
			t.Fatalf("a build failed that cannot: %s", w.build.job.Details)
		}
	case rapid.IntRange(0, 5).Draw(t, "drop") == 5:
		w.drop()
	}
}

func (w *world) drop() {
	w.build.drop()()
	w.build.until(string(jobs.PhaseDone))
	w.build, w.dropped = nil, append(w.dropped, w.build)
}

func (w *world) upset(t *rapid.T) {
	if w.build == nil || w.build.ended() {
		return
	}
	switch rapid.IntRange(0, 19).Draw(t, "upset") {
	case 17:
		w.drop()
	case 18:
		// A fork keeps what a crash would: the committed rows, and the job's record.
		fork, err := w.db.Fork()
		w.must(err)
		w.close()
		w.open(fork)
		w.sessions = [3]*session{}
		w.build.reload()
	case 19:
		if w.build.resume == nil {
			w.must(w.runner.Fail(context.Background(), w.build.id, "told to"))
			w.build.reload()
			w.drop()
		}
	}
}

func (w *world) check(t *rapid.T) {
	var want, got []string
	for _, id := range slices.Sorted(maps.Keys(w.committed)) {
		want = append(want, string(types.AppendRow(nil, values(id, w.committed[id][0], w.committed[id][1]))))
	}
	w.must(w.db.Begin().Store.Scan(storage.Space(w.table.ID), storage.Range{}, func(_, row string) error {
		got = append(got, row)
		return nil
	}))
	if !slices.Equal(got, want) {
		t.Fatalf("the table holds %q, want %q", got, want)
	}
	if w.build != nil {
		w.build.check()
	}
	for _, b := range w.dropped {
		if b.entries() != 0 {
			t.Fatalf("a dropped index has %d entries", b.entries())
		}
	}
}

func TestBuildsSurviveAnyInterleaving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{rig: newRig(t), committed: rows{}}
		defer w.close()
		t.Repeat(map[string]func(*rapid.T){
			"advance": w.advance, "commit": w.commit, "upset": w.upset, "write": w.write, "": w.check,
		})
	})
}
