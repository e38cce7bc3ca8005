package items

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
	"github.com/dsql-local/dsql-local/storage"
)

// pageBytes ends a page, after the row that reaches it.
const pageBytes = 1 << 20

// The values of Select.
const (
	selectSpecific  = "SPECIFIC_ATTRIBUTES"
	selectCount     = "COUNT"
	selectAll       = "ALL_ATTRIBUTES"
	selectProjected = "ALL_PROJECTED_ATTRIBUTES"
)

// paged is the members that Query and Scan share.
type paged struct {
	TableName, IndexName                   *string
	FilterExpression, ProjectionExpression *string
	ExpressionAttributeNames               map[string]string
	ExpressionAttributeValues              expr.Values
	Select                                 string
	ConsistentRead                         bool
	Limit                                  *int64
	ExclusiveStartKey                      *attr.Item
	ConditionalOperator                    string
	legacyChoice
	readReports
}

// styles lists the parameters that Query and Scan share, and the legacy filter of either.
func (in *paged) styles(filterName string, filter map[string]expr.Comparison) (s styles) {
	s.noteLegacy("AttributesToGet", in.AttributesToGet != nil)
	s.noteLegacy(filterName, filter != nil)
	s.noteLegacy("ConditionalOperator", in.ConditionalOperator != "")
	s.noteExpression("ProjectionExpression", in.ProjectionExpression)
	s.noteExpression("FilterExpression", in.FilterExpression)
	return s
}

func (in *paged) check(r *check.Request, s styles) error {
	r.Table("tableName", in.TableName)
	r.Name("indexName", in.IndexName)
	r.Enum("select", in.Select, selectSpecific, selectCount, selectAll, selectProjected)
	r.Range("limit", in.Limit, 1, math.MaxInt32)
	in.checkReports(r)
	checkConditionalOperator(r, in.ConditionalOperator)
	chosen, chooser := in.ProjectionExpression != nil, "ProjectionExpression"
	if in.AttributesToGet != nil {
		chosen, chooser = true, "AttributesToGet"
	}
	switch err := cmp.Or(r.Err(), s.checkUnmixed()); {
	case err != nil:
		return err
	case chosen && in.Select == selectCount:
		return fault.Invalid("Cannot specify the %s when choosing to get only the Count", chooser)
	case chosen && in.Select != "" && in.Select != selectSpecific:
		return fault.Invalid("Cannot specify the %s when choosing to get %s", chooser, in.Select)
	case !chosen && in.Select == selectSpecific:
		return fault.Invalid("Must specify the AttributesToGet or ProjectionExpression when choosing to get SPECIFIC_ATTRIBUTES")
	case in.Select == selectProjected && in.IndexName == nil:
		return fault.Invalid("ALL_PROJECTED_ATTRIBUTES can be used only when Querying using an IndexName")
	}
	return nil
}

// pager reads one page of a table, or of an index.
type pager struct {
	*paged
	filter     *expr.Condition
	projection *expr.Projection

	tx *table.Txn
	t  *table.Table
	// x is nil for the table itself, and key is the key of whichever is read.
	x   *table.Index
	key table.Key
	// fetch says that each entry's item is read too.
	fetch bool
}

// parse takes the legacy filter too, and its path in the request.
func (in *paged) parse(scope *expr.Scope, filterPath string, filter map[string]expr.Comparison) *pager {
	p := &pager{paged: in, filter: scope.Filter(in.FilterExpression), projection: in.projection(scope, in.ProjectionExpression)}
	if filter != nil {
		p.filter = scope.Comparisons(filterPath, filter, in.ConditionalOperator)
	}
	return p
}

// bind finds what is to be read, and checks that it has what is asked for.
func (p *pager) bind(tx *table.Txn) (err error) {
	p.t, err = find(tx, *p.TableName)
	if err != nil {
		return err
	}
	p.tx, p.key = tx, p.t.Key
	if err := cmp.Or(checkScalarKeys(p.t, p.projection.Paths()), checkScalarKeys(p.t, p.filter.Paths())); err != nil || p.IndexName == nil {
		return err
	}
	x := p.t.Index(*p.IndexName)
	switch {
	case x == nil || x.State == table.Allocating || x.State == table.Deleting:
		return fault.Invalid("The table does not have the specified index: %s", *p.IndexName)
	case x.Global && p.ConsistentRead:
		return fault.Invalid("Consistent reads are not supported on global secondary indexes")
	case x.State == table.Backfilling:
		return fault.Invalid("Cannot read from backfilling global secondary index: %s", x.Name)
	}
	p.x, p.key = x, x.Key
	beyond := p.unprojected(p.projection.Paths())
	p.fetch = beyond != "" || p.Select == selectAll && x.Projection != table.All
	switch {
	case !p.fetch || !x.Global:
		return nil
	case beyond != "":
		return fault.Parameter("Global secondary index %s does not project [%s]", x.Name, beyond)
	}
	return fault.Parameter("Select type ALL_ATTRIBUTES is not supported for global secondary index %s because its projection type is not ALL", x.Name)
}

// unprojected lists the paths' attributes that the index lacks.
func (p *pager) unprojected(paths []expr.Path) string {
	var names []string
	for _, path := range paths {
		if name := path.Attribute(); p.x != nil && !p.x.Projects(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// keyNames returns the attributes of a LastEvaluatedKey.
func (p *pager) keyNames() []string {
	if p.x != nil {
		return p.x.KeyNames()
	}
	return p.t.Key.Names()
}

const invalidStart = "The provided starting key is invalid"

// start returns the stored key of ExclusiveStartKey, or "".
func (p *pager) start() (string, error) {
	if p.ExclusiveStartKey == nil {
		return "", nil
	}
	key, names := *p.ExclusiveStartKey, p.keyNames()
	if key.Len() != len(names) || key.Only(names) != key {
		return "", fault.Invalid(invalidStart)
	}
	if err := cmp.Or(p.key.CheckWithin(key), p.t.Key.CheckWithin(key)); err != nil {
		return "", fault.Invalid(invalidStart+": %s", err)
	}
	if p.x != nil {
		return p.x.EntryKey(p.t.Key.Encode(key), key), nil
	}
	return p.t.Key.Encode(key), nil
}

// after returns the part of a range that is read after one of its keys, if any.
func after(r storage.Range, key string) storage.Range {
	switch {
	case key == "":
	case r.Reverse:
		r.End = key
	default:
		r.Start = key + "\x00"
	}
	return r
}

type page struct {
	Items               []attr.Item `json:",omitzero"`
	Count, ScannedCount int64
	LastEvaluatedKey    attr.Item          `json:",omitzero"`
	ConsumedCapacity    *capacity.Consumed `json:",omitzero"`
}

// read fills a page from a range. Limits and costs count rows before the filter.
func (p *pager) read(r storage.Range, out *page) error {
	if p.Select != selectCount {
		out.Items = []attr.Item{}
	}
	// Rows are rounded up once, all together, and each fetched item by itself.
	bytes, fetchedBlocks := 0, 0
	err := p.tx.Scan(p.t, p.x, r, func(itemKey string, item attr.Item) (err error) {
		bytes += item.Size()
		counted := bytes
		if p.fetch {
			item, err = p.tx.Get(p.t, itemKey)
			if err != nil {
				return err
			}
			fetchedBlocks += capacity.ReadBlocks(item.Size())
			counted = (capacity.ReadBlocks(bytes) + fetchedBlocks) * capacity.ReadBlock
		}
		out.ScannedCount++
		if p.filter.Holds(item) {
			out.Count++
			if out.Items != nil {
				out.Items = append(out.Items, p.projection.Apply(item))
			}
		}
		if counted >= pageBytes || p.Limit != nil && out.ScannedCount == *p.Limit {
			out.LastEvaluatedKey = item.Only(p.keyNames())
			return table.ErrStop
		}
		return nil
	})
	use := readUse(*p.TableName, bytes, p.ConsistentRead)
	if p.x != nil {
		use.Indexes = []capacity.IndexUse{{Name: p.x.Name, Global: p.x.Global, Units: use.Table}}
		use.Table = capacity.Read(fetchedBlocks, p.ConsistentRead)
	}
	out.ConsumedCapacity = use.Report(p.ReturnConsumedCapacity, capacity.Plain)
	return err
}
