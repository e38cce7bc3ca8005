package sysview

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

type sample struct {
	OID   oid
	Table qualified
	privilege
	SQLPath string
	Letter  char
	Empty   *string
	Numbers []int16
	Keys    int2vector
	Since   time.Time
}

func TestStructsDeclareColumns(t *testing.T) {
	s := shapeOf(reflect.TypeFor[sample]())
	rows := s.convert([]sample{{}, {7, qualified{"a", "b", "c"}, privilege{"d", true}, "e", "f", new(""), []int16{1, 2}, int2vector{3, 4}, time.Unix(0, 0)}})
	format := types.DefaultFormat()
	var got []string
	for i, f := range s.fields() {
		line := f.Name + " " + f.Type.Name
		for _, row := range rows {
			if row[i].IsNull() {
				line += " NULL"
			} else {
				line += " <" + f.Type.Text(row[i], &format) + ">"
			}
		}
		got = append(got, line)
	}
	want := []string{
		"oid oid <0> <7>", "table_catalog name NULL <a>", "table_schema name NULL <b>", "table_name name NULL <c>",
		"privilege_type varchar NULL <d>", "is_grantable varchar <NO> <YES>", "sql_path text NULL <e>", "letter char <> <f>",
		"empty text NULL <>", "numbers _int2 NULL <{1,2}>", "keys int2vector <> <3 4>", "since timestamptz NULL <1970-01-01 00:00:00+00>",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

type anonymous struct{ fn.Session }

func (anonymous) Identity() fn.Identity { return fn.Identity{} }

func TestDerivedRowsFollowTheViewpoint(t *testing.T) {
	computed := 0
	s := derived(func(*fn.Env) ([]enabledRole, error) { computed++; return nil, nil })
	format := types.DefaultFormat()
	env := &fn.Env{Catalog: catalog.New(), Format: &format, Session: anonymous{}}
	for _, step := range []struct {
		change string
		apply  func()
		want   int
	}{
		{"nothing yet", func() {}, 1},
		{"the time", func() { format.Now = time.Now() }, 1},
		{"the catalog", func() { env.Catalog = env.Catalog.With(nil, nil) }, 2},
		{"the role", func() { env.User = catalog.AdminID }, 3},
		{"the search path", func() { env.SearchPath = []oid{catalog.PublicID} }, 4},
		{"the date style", func() { format.DateStyle = "German" }, 5},
	} {
		step.apply()
		if _, err := s.rows(env); err != nil || computed != step.want {
			t.Fatalf("after changing %s: computed %d times, want %d (error %v)", step.change, computed, step.want, err)
		}
	}
}

func BenchmarkRegister(b *testing.B) {
	for b.Loop() {
		fn.NewRegistry(Register)
	}
}
