package admin

import (
	"slices"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

type projection struct {
	ProjectionType   string
	NonKeyAttributes check.List[string] `json:",omitzero"`
}

// indexSpec is a request for a local index, and most of one for a global index.
type indexSpec struct {
	IndexName  *string
	KeySchema  keySchema
	Projection *projection
}

type globalSpec struct {
	indexSpec
	ProvisionedThroughput *throughput
	scalingSpec
}

func (s indexSpec) check(r *check.Request, path string, widest int) {
	r.Present(path+"indexName", s.IndexName != nil)
	r.Name(path+"indexName", s.IndexName)
	s.KeySchema.check(r, path+"keySchema", 2*widest)
	if !r.Present(path+"projection", s.Projection != nil) {
		return
	}
	r.Enum(path+"projection.projectionType", s.Projection.ProjectionType, table.All, table.Include, table.KeysOnly)
	path += "projection.nonKeyAttributes"
	if names := s.Projection.NonKeyAttributes; names != nil && r.Length(path, list(names), len(names), 1, maxIncluded) {
		for i := range names {
			r.Text(path, &names[i], 1, 255)
		}
	}
}

func (s globalSpec) check(r *check.Request, path string) {
	s.indexSpec.check(r, path, maxKeyPart)
	s.ProvisionedThroughput.check(r, path+"provisionedThroughput")
	s.checkScaling(r, path)
}

// index returns the descriptor, with only its key checked.
func (s indexSpec) index(ds definitions, widest int) (table.Index, error) {
	key, err := s.KeySchema.key(ds, widest)
	return table.Index{
		Name: *s.IndexName, Key: key, State: table.Active,
		Projection: s.Projection.ProjectionType, Include: slices.Sorted(slices.Values(s.Projection.NonKeyAttributes)),
	}, err
}

func (s globalSpec) index(t *table.Table, ds definitions) (table.Index, error) {
	x, err := s.indexSpec.index(ds, maxKeyPart)
	x.Global, x.Throughput = true, s.ProvisionedThroughput.value()
	if err == nil {
		err = s.scale(&x.Scaling, t)
	}
	return x, err
}

func checkProjection(x table.Index) error {
	switch name, twice := repeated(x.Include); {
	case x.Projection == "":
		return fault.Parameter("Unknown ProjectionType: null")
	case x.Projection == table.Include && x.Include == nil:
		return fault.Parameter("ProjectionType is INCLUDE, but NonKeyAttributes is not specified")
	case x.Projection != table.Include && x.Include != nil:
		return fault.Parameter("ProjectionType is %s, but NonKeyAttributes is specified", x.Projection)
	case twice:
		return fault.Parameter("Duplicate element in NonKeyAttributes: %s", name)
	}
	return nil
}

func checkAllIncluded(t *table.Table) error {
	n := 0
	for _, x := range t.Indexes {
		n += len(x.Include)
	}
	if n > maxAllIncluded {
		return fault.Parameter("Number of projected attributes in all indexes exceeds limit of %d, number of projected attributes:%d", maxAllIncluded, n)
	}
	return nil
}
