package growth

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// many stands for any count above the limit.
const many = maxRows + 1

// rowsLeft returns how many rows of a source can meet all of some conditions. Each
// arm of an OR may bound them by a key of its own.
func (sc scope) rowsLeft(conditions []*pg.Node, src *source) int {
	fewest := many
	for _, k := range src.keys {
		if src.isCovered(conditions, k) {
			fewest = min(fewest, sc.keysLeft(conditions, src, k.parts))
		}
	}
	for _, c := range parse.Conjuncts(conditions) {
		if constant := c.GetAConst().GetBoolval(); constant != nil && !constant.Boolval {
			return 0
		}
		fewest = min(fewest, sumOfArms(c, func(arm []*pg.Node) int { return sc.rowsLeft(arm, src) }))
	}
	return fewest
}

// sumOfArms adds up a count over the arms of an OR. Any other condition gives many.
func sumOfArms(condition *pg.Node, count func(arm []*pg.Node) int) (sum int) {
	if condition.GetBoolExpr().GetBoolop() != pg.BoolExprType_OR_EXPR {
		return many
	}
	for _, arm := range condition.GetBoolExpr().Args {
		sum = min(sum+count([]*pg.Node{arm}), many)
	}
	return sum
}

// keysLeft returns how many values of a whole key can meet all of some conditions.
func (sc scope) keysLeft(conditions []*pg.Node, src *source, key []string) int {
	product := 1
	for i, column := range key {
		if sc.isBatch(conditions, src, key[i:]) {
			break
		}
		product = min(product*sc.valuesLeft(conditions, src, column), many)
	}
	return product
}

// isBatch recognises the last columns of a key between two parameters. As under
// LIMIT $1, the client chooses how many rows that is.
func (sc scope) isBatch(conditions []*pg.Node, src *source, columns []string) bool {
	isParameter := func(l limit) bool { return isChosen(l.value) && sc.isBounded(l.value) }
	low, high := limitsOf(conditions, func(n *pg.Node) bool { return slices.EqualFunc(members(n), columns, src.isKeyPart) })
	return slices.ContainsFunc(low, isParameter) && slices.ContainsFunc(high, isParameter)
}

// ties reports whether conditions that all hold leave a column few values.
func (sc scope) ties(conditions []*pg.Node, src *source, column string) bool {
	return sc.valuesLeft(conditions, src, column) <= maxRows
}

// valuesLeft returns how many values of a column can meet all of some conditions.
// A list of bounded values counts as one.
func (sc scope) valuesLeft(conditions []*pg.Node, src *source, column string) int {
	fewest := integersBetween(limitsOf(conditions, func(n *pg.Node) bool { return src.isKeyPart(n, column) }))
	for _, c := range parse.Conjuncts(conditions) {
		if sc.equates(c, src, column) {
			return 1
		}
		fewest = min(fewest, sumOfArms(c, func(arm []*pg.Node) int { return sc.valuesLeft(arm, src, column) }))
	}
	return fewest
}

// equates reports whether a condition makes a column equal to one of a few values.
func (sc scope) equates(condition *pg.Node, src *source, column string) bool {
	hasColumn := func(side *pg.Node) bool {
		return slices.ContainsFunc(members(side), func(n *pg.Node) bool { return src.isKeyPart(n, column) })
	}
	switch link := condition.GetSubLink(); link.GetSubLinkType() {
	case pg.SubLinkType_ANY_SUBLINK:
		return isEquality(link.OperName) && hasColumn(link.Testexpr) && sc.givesFewValues(link)
	case pg.SubLinkType_EXISTS_SUBLINK:
		return sc.existsTies(link.Subselect.GetSelectStmt(), src, column)
	}
	e := condition.GetAExpr()
	if e == nil || !isEquality(e.Name) {
		return false
	}
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_OP:
		return hasColumn(e.Lexpr) && sc.isBounded(e.Rexpr) || hasColumn(e.Rexpr) && sc.isBounded(e.Lexpr)
	case pg.A_Expr_Kind_AEXPR_IN, pg.A_Expr_Kind_AEXPR_OP_ANY:
		return hasColumn(e.Lexpr) && sc.isBounded(e.Rexpr)
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT: // a unique key may be NULL in any number of rows
		return hasColumn(e.Lexpr) && sc.isBounded(e.Rexpr) && !e.Rexpr.GetAConst().GetIsnull()
	}
	return false
}

// existsTies reports whether the subquery of an EXISTS finds rows for only few values of an outer column.
func (sc scope) existsTies(q *pg.SelectStmt, src *source, column string) bool {
	namesSource := func(ref *pg.ColumnRef) bool {
		table, _ := parse.ColumnOf(ref)
		return table == src.alias
	}
	if GivesOneRow(q) || !slices.ContainsFunc(parse.Find[*pg.ColumnRef](q), namesSource) {
		return false
	}
	own := sc.narrow(q.FromClause, q.WhereClause)
	if slices.ContainsFunc(own, func(inner *source) bool { return inner.alias == src.alias }) {
		return false
	}
	outer := *src
	outer.isOuter = true
	return sc.ties([]*pg.Node{q.WhereClause}, &outer, column)
}

// limit is one end of a range.
type limit struct {
	value    *pg.Node
	excluded bool
}

// limitsOf returns the ends between which conditions that all hold keep an expression.
func limitsOf(conditions []*pg.Node, isSubject func(*pg.Node) bool) (low, high []limit) {
	for _, c := range parse.Conjuncts(conditions) {
		e := c.GetAExpr()
		if e.GetKind() == pg.A_Expr_Kind_AEXPR_BETWEEN && isSubject(e.Lexpr) {
			ends := e.Rexpr.GetList().Items
			low, high = append(low, limit{value: ends[0]}), append(high, limit{value: ends[1]})
		}
		if e.GetKind() != pg.A_Expr_Kind_AEXPR_OP {
			continue
		}
		operator, lesser, greater := parse.LastName(e.Name), e.Lexpr, e.Rexpr
		switch operator {
		case "<", "<=":
		case ">", ">=":
			lesser, greater = greater, lesser
		default:
			continue
		}
		excluded := operator == "<" || operator == ">"
		if isSubject(lesser) {
			high = append(high, limit{greater, excluded})
		} else if isSubject(greater) {
			low = append(low, limit{lesser, excluded})
		}
	}
	return low, high
}

func integersBetween(low, high []limit) int {
	firsts, lasts := includedIntegers(low, +1), includedIntegers(high, -1)
	if firsts == nil || lasts == nil {
		return many
	}
	return min(max(slices.Min(lasts)-slices.Max(firsts)+1, 0), many)
}

// includedIntegers returns the limits that are integers, an excluded one moved a step inwards.
func includedIntegers(limits []limit, step int) (integers []int) {
	for _, l := range limits {
		n, ok := integer(l.value)
		if l.excluded {
			n += step
		}
		if ok {
			integers = append(integers, n)
		}
	}
	return integers
}

// integer returns the value of a constant. The parser gives one of more than 32 bits as text.
func integer(n *pg.Node) (int, bool) {
	if cast := n.GetTypeCast(); cast != nil {
		n = cast.Arg
	}
	if value := n.GetAConst().GetIval(); value != nil {
		return int(value.Ival), true
	}
	const bits = 62 // so that a difference does not overflow
	large, err := strconv.ParseInt(n.GetAConst().GetFval().GetFval(), 10, bits)
	return int(large), err == nil
}

// isEquality counts the IN of a subquery, which names no operator.
func isEquality(operator []*pg.Node) bool {
	return operator == nil || parse.LastName(operator) == "="
}

func members(n *pg.Node) []*pg.Node {
	if row := n.GetRowExpr(); row != nil {
		return row.Args
	}
	return []*pg.Node{n}
}

// isBounded reports whether an expression has few values: whether it reads no
// column of a source that grows.
func (sc scope) isBounded(e *pg.Node) bool {
	bounded := true
	parse.Walk(e, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.SubLink:
			bounded = bounded && sc.givesFewValues(n)
			return false
		case *pg.ColumnRef:
			bounded = bounded && !sc.grows(n)
		case *pg.FuncCall:
			bounded = bounded && sc.extentOfCall(n).elements == ""
		}
		return bounded
	})
	return bounded
}

// givesFewValues reports whether a subquery has few rows, and the same ones for
// each row of the sources that grow.
func (sc scope) givesFewValues(link *pg.SubLink) bool {
	var own []*source
	for _, name := range parse.Find[*pg.RangeVar](link.Subselect) {
		own = append(own, sc.table(name))
	}
	for _, ref := range parse.Find[*pg.ColumnRef](link.Subselect) {
		if sc.grows(ref) && !slices.ContainsFunc(own, func(src *source) bool { return src.mayHave(ref) }) {
			return false
		}
	}
	if q := link.Subselect.GetSelectStmt(); len(q.TargetList) == 1 && parse.FunctionName(q.TargetList[0].GetResTarget().Val.GetFuncCall()) == "array_agg" {
		return sc.rowsRead(q) == ""
	}
	return link.SubLinkType == pg.SubLinkType_EXPR_SUBLINK || sc.growsWith(link.Subselect) == ""
}

// grows reports whether a column may be one of a source that grows.
func (sc scope) grows(ref *pg.ColumnRef) bool {
	return slices.ContainsFunc(sc.sources, func(src *source) bool { return src.growsWith != "" && src.mayHave(ref) })
}

func (src *source) mayHave(ref *pg.ColumnRef) bool {
	table, column := parse.ColumnOf(ref)
	if table != "" {
		return table == src.alias
	}
	return src.columns == nil || slices.Contains(src.columns, column)
}
