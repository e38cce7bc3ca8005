package schemajob_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
)

// The first six tests are the classic faults of an online index build.

// atEach runs a test at each of the stops, on a table of three rows.
func atEach(t *testing.T, stops []string, test func(r *rig, stop string)) {
	for _, stop := range stops {
		t.Run(stop, func(t *testing.T) {
			r := newRig(t)
			defer r.close()
			r.must(r.run(insert(1, 10, 0), insert(2, 20, 0), insert(3, 30, 0)))
			test(r, stop)
		})
	}
}

// between returns the stops from first to last.
func between(first, last string) []string {
	return stops[slices.Index(stops, first) : slices.Index(stops, last)+1]
}

var enforcing = between(string(jobs.PhaseBackfill), jobs.PointActivating)

func (r *rig) fails(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Fatalf("got %v, want an error with %s", err, want)
	}
}

func TestAWriterFromBeforeTheIndexCannotCommit(t *testing.T) {
	atEach(t, stops, func(r *rig, stop string) {
		early := r.begin()
		r.must(early.do(insert(4, 40, 0)))
		b := r.createIndex(onV(false)).until(stop)
		err := early.commit()
		b.finish(jobs.StatusCompleted)
		r.fails(err, "OC001")
	})
}

func TestBackfillBringsNothingBack(t *testing.T) {
	atEach(t, stops, func(r *rig, stop string) {
		b := r.createIndex(onV(true)).until(stop)
		r.must(r.run(remove(1), update(2, 2, 21, 0), update(3, 5, 30, 0), insert(4, 10, 0)))
		b.finish(jobs.StatusCompleted)
	})
}

func TestAnUpdateOfOtherColumnsKeepsItsEntry(t *testing.T) {
	for name, include := range map[string][]int{"plain": nil, "included": {2}} {
		t.Run(name, func(t *testing.T) {
			atEach(t, stops, func(r *rig, stop string) {
				x := onV(false)
				x.Include = include
				b := r.createIndex(x).until(stop)
				r.must(r.run(update(2, 2, 20, 7)))
				b.finish(jobs.StatusCompleted)
			})
		})
	}
}

func TestADuplicateOfABackfilledEntryFailsAtCommit(t *testing.T) {
	atEach(t, between(string(jobs.PhaseSubmitted), build.PointStaged), func(r *rig, stop string) {
		b := r.createIndex(onV(true)).until(stop)
		late := r.begin()
		r.must(late.do(insert(4, 10, 0))) // its snapshot has no entry for 10
		b.until(string(jobs.PhaseActivate))
		err := late.commit()
		b.finish(jobs.StatusCompleted)
		r.fails(err, "OC000")
	})
}

func TestTwoWritersCannotShareAUniqueKey(t *testing.T) {
	for name, c := range map[string]struct {
		v                  int
		notDistinct, clash bool
	}{"value": {7, false, true}, "NULL": {null, false, false}, "NULL not distinct": {null, true, true}} {
		t.Run(name, func(t *testing.T) {
			atEach(t, stops[1:], func(r *rig, stop string) {
				x := onV(true)
				x.NullsNotDistinct = c.notDistinct
				b := r.createIndex(x).until(stop)
				first, second := r.begin(), r.begin()
				r.must(errors.Join(first.do(insert(4, c.v, 0)), second.do(insert(5, c.v, 0)), first.commit()))
				err := second.commit()
				b.finish(jobs.StatusCompleted)
				if c.clash {
					r.fails(err, "OC000")
				} else {
					r.must(err)
				}
			})
		})
	}
}

func TestALateBackfillStaysOutOfADroppedIndex(t *testing.T) {
	for name, freeFirst := range map[string]bool{"freed first": true, "freed last": false} {
		t.Run(name, func(t *testing.T) {
			atEach(t, stops[:len(stops)-1], func(r *rig, stop string) {
				old := r.createIndex(onV(true)).until(stop)
				before := old.entries()
				free := old.drop()
				if freeFirst {
					free()
					before = 0
				}
				r.must(r.run(remove(1)))
				namesake := r.createIndex(onV(false))
				old.finish(jobs.StatusCancelled)
				if old.entries() != before || namesake.entries() != 0 {
					r.Fatalf("after the DROP, the indexes got %d and %d entries", old.entries()-before, namesake.entries())
				}
				if free(); old.entries() != 0 {
					r.Fatalf("%d entries were not freed", old.entries())
				}
				namesake.finish(jobs.StatusCompleted)
			})
		})
	}
}

func TestDuplicatesGetInWhileSubmitted(t *testing.T) {
	atEach(t, stops[:1], func(r *rig, _ string) {
		b := r.createIndex(onV(true))
		first, second := r.begin(), r.begin()
		r.must(errors.Join(first.do(insert(4, 7, 0), insert(5, 7, 0)), second.do(insert(6, 7, 0)), first.commit(), second.commit()))
		b.finish(jobs.StatusFailed)

		c := r.begin()
		var found []any
		r.must(schemajob.Duplicates(c.env(), c.Txn, b.index, func(key string, count int) error {
			found = append(found, key, count)
			return nil
		}))
		if !slices.Equal(found, []any{"(v)=(7)", 3}) {
			r.Fatalf("the duplicates are %v", found)
		}
		r.fails(r.run(insert(7, 10, 0)), "23505")
		r.must(r.run(update(4, 4, 7, 1), update(5, 9, 7, 0)))
		r.must(r.run(remove(4), update(9, 9, 8, 0)))
		b.check()
	})
}

func TestEnforcementReachesOpenTransactions(t *testing.T) {
	atEach(t, enforcing, func(r *rig, stop string) {
		b := r.createIndex(onV(true))
		both, one := r.begin(), r.begin()
		r.must(errors.Join(both.do(insert(4, 7, 0), insert(5, 7, 0)), one.do(insert(6, 8, 0))))
		b.until(stop)
		r.fails(one.do(insert(7, 8, 0)), "23505")
		r.fails(both.commit(), "OC000")
		b.finish(jobs.StatusCompleted)
	})
}

func TestAKeyThatIsGivenUpDoesNotConflict(t *testing.T) {
	atEach(t, stops, func(r *rig, stop string) {
		b := r.createIndex(onV(true)).until(stop)
		c := r.begin()
		r.must(c.do(insert(4, 7, 0), update(4, 4, 8, 0)))
		r.must(r.run(insert(5, 7, 0)))
		r.must(c.commit())
		b.finish(jobs.StatusCompleted)
	})
}

func TestARowWithoutAnEntryCanBeMended(t *testing.T) {
	atEach(t, stops[:1], func(r *rig, _ string) {
		r.must(r.run(insert(4, 0, 1), insert(5, 0, 1), insert(6, 0, 0)))
		x := catalog.Index{Keys: []catalog.IndexKey{{Expr: &catalog.Expr{SQL: "12 / v"}, Type: bigint}}, Predicate: &catalog.Expr{SQL: "w > 0"}}
		b := r.createIndex(x)
		if b.finish(jobs.StatusFailed); b.job.Details != "division by zero" {
			r.Fatalf("the details are %q", b.job.Details)
		}
		r.fails(r.run(insert(7, 0, 1)), "22012")
		r.must(r.run(insert(7, 0, 0), remove(4), update(5, 5, 3, 1)))
		b.drop()()
		r.createIndex(x).finish(jobs.StatusCompleted)
	})
}

func TestOtherDDLDoesNotDisturbABuild(t *testing.T) {
	atEach(t, stops, func(r *rig, stop string) {
		b := r.createIndex(onV(true)).until(stop)
		txn := r.db.Begin()
		renamed := *catalog.Get[*catalog.Index](txn.Catalog(), b.index.ID)
		renamed.Name = "renamed"
		txn.Put(&renamed)
		r.must(txn.Commit())
		b.finish(jobs.StatusCompleted)
		if x := catalog.Get[*catalog.Index](r.db.Catalog(), b.index.ID); x.Name != "renamed" || !x.Valid {
			r.Fatalf("the index ended as %+v", x)
		}
	})
}
