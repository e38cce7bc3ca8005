package items

import (
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

const maxSegments = 1_000_000

// Scan is the request of that name.
type Scan struct {
	paged
	Segment, TotalSegments *int64
	ScanFilter             map[string]expr.Comparison
}

// Run reads a page of a table or index, or of one segment of it.
func (in *Scan) Run(db *table.DB) (any, error) {
	segment, total, err := in.segment()
	if err != nil {
		return nil, err
	}
	scope := expr.NewScope(in.ExpressionAttributeNames, in.ExpressionAttributeValues)
	p := in.parse(scope, "scanFilter", in.ScanFilter)
	if err := scope.Close(); err != nil {
		return nil, err
	}
	out := new(page)
	return out, db.Read(func(tx *table.Txn) error {
		if err := p.bind(tx); err != nil {
			return err
		}
		r := table.Segment(segment, total)
		if p.x == nil && p.ExclusiveStartKey != nil {
			if err := p.key.Check(*p.ExclusiveStartKey); err != nil {
				return fault.Invalid(invalidStart+": %s", err)
			}
		}
		start, err := p.start()
		switch {
		case err != nil:
			return err
		case start != "" && (start < r.Start || r.End != "" && start >= r.End):
			return fault.Invalid(invalidStart+": Invalid ExclusiveStartKey. "+
				"Please use ExclusiveStartKey with correct Segment. TotalSegments: %d Segment: %d", total, segment)
		}
		return p.read(after(r, start), out)
	})
}

// segment checks the request, and returns which of how many segments it reads.
func (in *Scan) segment() (segment, total int64, err error) {
	var r check.Request
	r.Range("segment", in.Segment, 0, maxSegments-1)
	r.Range("totalSegments", in.TotalSegments, 1, maxSegments)
	switch err := in.check(&r, in.styles("ScanFilter", in.ScanFilter)); {
	case err != nil || in.Segment == nil && in.TotalSegments == nil:
		return 0, 1, err
	case in.TotalSegments == nil:
		return 0, 0, fault.Invalid("The TotalSegments parameter is required but was not present in the request when Segment parameter is present")
	case in.Segment == nil:
		return 0, 0, fault.Invalid("The Segment parameter is required but was not present in the request when parameter TotalSegments is present")
	case *in.Segment >= *in.TotalSegments:
		return 0, 0, fault.Invalid("The Segment parameter is zero-based and must be less than parameter TotalSegments: "+
			"Segment: %d is not less than TotalSegments: %d", *in.Segment, *in.TotalSegments)
	}
	return *in.Segment, *in.TotalSegments, nil
}
