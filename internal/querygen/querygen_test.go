package querygen

import (
	"slices"
	"testing"

	"github.com/dsql-local/dsql-local/internal/pgtest"
)

func check(t *testing.T, firstSeed uint64, postgres string) {
	t.Helper()
	var o Outcome
	for seed := firstSeed; seed < firstSeed+4; seed++ {
		if err := o.Check(t.Context(), seed, 250, postgres); err != nil {
			t.Fatal(err)
		}
	}
	for _, d := range o.Differences {
		t.Error(d)
	}
	if o.WithRows < o.Queries/3 || o.Failed+o.Unjudged > o.Queries/50 {
		t.Errorf("too few queries say anything: of %d, %d had rows, %d failed and %d were not judged", o.Queries, o.WithRows, o.Failed, o.Unjudged)
	}
}

func TestIndexesChangeNoAnswer(t *testing.T) { check(t, 1, "") }

func TestAnswersArePostgreSQLs(t *testing.T) { check(t, 5, pgtest.Server(t)) }

func TestDefinitionsKeepPostgreSQLsMeaning(t *testing.T) {
	const stories = 60
	var o Outcome
	if err := o.CheckStories(t.Context(), 1, stories, pgtest.Server(t)); err != nil {
		t.Fatal(err)
	}
	for _, d := range o.Differences {
		t.Error(d)
	}
	if o.WithRows < 2*stories || o.Failed+o.Unjudged > stories {
		t.Errorf("too few statements say anything: %d had rows, %d failed and %d were not judged", o.WithRows, o.Failed, o.Unjudged)
	}
}

// Only tables of more than 100 rows are planned from samples. The times are not judged here.
func TestAnswersOnSampledTablesArePostgreSQLs(t *testing.T) {
	var o Outcome
	if err := o.CheckTimes(t.Context(), 9, 120, 30, pgtest.Server(t)); err != nil {
		t.Fatal(err)
	}
	for _, d := range o.Differences {
		t.Error(d)
	}
}

func TestSeedDecidesEverything(t *testing.T) {
	a, b := New(7), New(7)
	if !slices.Equal(a.Indexed, b.Indexed) || slices.Equal(a.Indexed, New(8).Indexed) {
		t.Error("the schema does not follow the seed")
	}
	for range 100 {
		if x, y := a.Query(), b.Query(); x != y {
			t.Fatalf("one seed gave both\n%s\n%s", x.SQL, y.SQL)
		}
	}
}
