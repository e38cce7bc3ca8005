package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// enumOrder keeps the meaning of a statement that compares an enum's values, which
// as a domain would sort as text.
type enumOrder struct {
	*Draft
	// columns gives the enum of each column that the statement can mean, under its bare name and under
	// its table's alias. types does so for the bare names of types. For other types they have nil.
	columns map[parse.Name]*pg.CreateEnumStmt
	types   map[string]*pg.CreateEnumStmt
}

// enumColumns gives the enum of each column of a view that has one.
type enumColumns map[string]*pg.CreateEnumStmt

// enumsOf returns those that a statement can name, at its place in the script.
func (f *foresight) enumsOf(d *Draft) enumOrder {
	o := enumOrder{d, map[parse.Name]*pg.CreateEnumStmt{}, map[string]*pg.CreateEnumStmt{}}
	for _, cast := range parse.Find[*pg.TypeCast](d.Node) {
		o.types[parse.LastName(cast.TypeName.Names)] = f.enum(cast.TypeName)
	}
	if domain := d.Node.GetCreateDomainStmt(); domain != nil {
		o.columns[parse.Name{Name: "value"}] = f.enum(domain.TypeName)
	}
	for _, relation := range parse.Find[*pg.RangeVar](d.Node) {
		for name, enum := range f.enumColumnsOf(parse.NameOf(relation)) {
			bare := parse.Name{Name: name}
			o.columns[bare] = cmp.Or(o.columns[bare], enum)
			o.columns[parse.Name{Schema: cmp.Or(relation.Alias.GetAliasname(), relation.Relname), Name: name}] = enum
		}
	}
	// An outer query may use an alias that an inner one gives.
	targets := parse.Find[*pg.ResTarget](d.Node)
	for range targets {
		known := len(o.columns)
		for _, target := range targets {
			alias := parse.Name{Name: target.Name}
			if _, isKnown := o.columns[alias]; !isKnown && target.Name != "" && o.enumOf(target.Val) != nil {
				o.columns[alias] = o.enumOf(target.Val)
			}
		}
		if len(o.columns) == known {
			break
		}
	}
	return o
}

func (f *foresight) enumColumnsOf(relation parse.Name) enumColumns {
	columns := enumColumns{}
	if t := f.table(relation); t != nil {
		for _, c := range t.columns {
			columns[c.name] = c.enum
		}
	} else if view, _ := lookUp(f.views, f.path, relation); view != nil {
		return *view
	}
	return columns
}

// shownBy returns the columns of the view that the statement creates.
func (o enumOrder) shownBy(view *pg.ViewStmt) *enumColumns {
	columns, query := enumColumns{}, parse.FirstSelect(view.Query.GetSelectStmt())
	for i, node := range query.TargetList {
		target := node.GetResTarget()
		name := cmp.Or(target.Name, parse.LastName(parse.Uncast(target.Val).GetColumnRef().GetFields()))
		if i < len(view.Aliases) {
			name = view.Aliases[i].GetString_().GetSval()
		}
		columns[name] = o.enumOf(target.Val)
		if !isStar(node) {
			continue
		}
		for column, enum := range o.columns {
			columns[column.Name] = cmp.Or(columns[column.Name], enum)
		}
	}
	return &columns
}

// warnOfEnumOrder reports a routine or a DO block whose text names an enum, or a column of one, and may order values.
func (f *foresight) warnOfEnumOrder(d *Draft, unsortedColumns map[string]bool) {
	body, _ := parse.BodyOf(d.Node.GetCreateFunctionStmt())
	words := bareWords(cmp.Or(body, bodies.OfBlock(d.Node)))
	orders := func(word string) bool {
		return slices.Contains([]string{"<", ">", "between", "order", "min", "max", "least", "greatest"}, word)
	}
	if !slices.ContainsFunc(words, orders) {
		return
	}
	hasEnum := slices.ContainsFunc(parse.Find[*pg.TypeName](d.Node), func(t *pg.TypeName) bool { return isUnsorted(f.enum(t)) })
	if hasEnum || slices.ContainsFunc(words, func(word string) bool { return unsortedColumns[word] }) {
		d.Changes = append(d.Changes, changed("The body may order the values of an enum, which now sort as text.", numberThem))
	}
}

func isUnsorted(enum *pg.CreateEnumStmt) bool { return !slices.IsSorted(parse.Strings(enum.GetVals())) }

const numberThem = "For the order of the labels, number them with CASE."

// enum returns the one that a type's name means, or nil.
func (f *foresight) enum(name *pg.TypeName) *pg.CreateEnumStmt {
	create, _ := lookUp(f.enums, f.path, parse.DottedName(name.GetNames()))
	if create == nil || name.ArrayBounds != nil {
		return nil
	}
	return create.Node.GetCreateEnumStmt()
}

// enumOf returns the type of an expression if that is an enum, or else nil.
func (o enumOrder) enumOf(e *pg.Node) (enum *pg.CreateEnumStmt) {
	results := parse.Alternatives(e)
	switch n := e.GetNode().(type) {
	case *pg.Node_ColumnRef:
		table, column := parse.ColumnOf(n.ColumnRef)
		if qualified, isKnown := o.columns[parse.Name{Schema: table, Name: column}]; isKnown {
			return qualified
		}
		return o.columns[parse.Name{Name: column}]
	case *pg.Node_TypeCast:
		return o.types[parse.LastName(n.TypeCast.TypeName.Names)]
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			results = append(results, n.AExpr.Lexpr)
		}
	case *pg.Node_SubLink:
		if targets := n.SubLink.Subselect.GetSelectStmt().GetTargetList(); n.SubLink.SubLinkType == pg.SubLinkType_EXPR_SUBLINK && len(targets) == 1 {
			results = append(results, targets[0].GetResTarget().Val)
		}
	}
	for _, result := range results {
		enum = cmp.Or(enum, o.enumOf(result))
	}
	return enum
}

// labelsOf returns the labels of an expression's enum, or nil if it has none or they sort as text does.
func (o enumOrder) labelsOf(e *pg.Node) []string {
	if enum := o.enumOf(e); isUnsorted(enum) {
		return parse.Strings(enum.Vals)
	}
	return nil
}

// keep rewrites the comparisons, and reports the other uses of the order.
func (o enumOrder) keep() {
	var ordered []*pg.Node
	for _, query := range parse.Find[*pg.SelectStmt](o.Node) {
		for _, key := range query.SortClause {
			if place := int(key.GetSortBy().Node.GetAConst().GetIval().GetIval()); 0 < place && place <= len(query.TargetList) {
				ordered = append(ordered, query.TargetList[place-1].GetResTarget().Val)
			}
		}
	}
	for _, node := range parse.Find[*pg.Node](o.Node) {
		if e := node.GetAExpr(); e != nil {
			o.keepComparison(node, e)
		}
		if call := node.GetFuncCall(); slices.Contains([]string{"min", "max"}, parse.FunctionName(call)) {
			ordered = append(ordered, call.Args...)
		}
		ordered = append(append(ordered, node.GetSortBy().GetNode()), node.GetMinMaxExpr().GetArgs()...)
	}
	if slices.ContainsFunc(ordered, func(e *pg.Node) bool { return o.labelsOf(e) != nil }) {
		o.warn()
	}
}

func (o enumOrder) warn() {
	o.Changes = append(o.Changes, changed("The statement orders the values of an enum, which now sort as text.", numberThem))
}

// orderings tell from the places of a label and of the operands whether a comparison holds.
var orderings = map[string]func(label int, operands []int) bool{
	"<":           func(label int, operands []int) bool { return label < operands[0] },
	"<=":          func(label int, operands []int) bool { return label <= operands[0] },
	">":           func(label int, operands []int) bool { return label > operands[0] },
	">=":          func(label int, operands []int) bool { return label >= operands[0] },
	"BETWEEN":     func(label int, operands []int) bool { return operands[0] <= label && label <= operands[1] },
	"NOT BETWEEN": func(label int, operands []int) bool { return label < operands[0] || operands[1] < label },
}

// keepComparison lists the labels that a comparison with constants admits. Any other
// compares the labels' numbers.
func (o enumOrder) keepComparison(node *pg.Node, e *pg.A_Expr) {
	holds := orderings[parse.LastName(e.Name)]
	if holds == nil || e.Lexpr == nil || e.Kind == pg.A_Expr_Kind_AEXPR_OP_ANY || e.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL {
		return
	}
	operands := []*pg.Node{e.Lexpr, e.Rexpr}
	if list := e.Rexpr.GetList(); list != nil {
		operands = append(operands[:1], list.Items...)
	}
	typed := slices.IndexFunc(operands, func(operand *pg.Node) bool { return o.labelsOf(operand) != nil })
	if typed < 0 {
		return
	}
	labels := o.labelsOf(operands[typed])
	places := make([]int, len(operands))
	for i, operand := range operands {
		constant := parse.Uncast(operand).GetAConst()
		places[i] = slices.Index(labels, constant.GetSval().GetSval())
		if constant != nil && places[i] < 0 {
			return // so the column is another table's of the same name
		}
		if constant == nil && o.labelsOf(operand) == nil {
			o.warn()
			return
		}
	}
	var admitted []string
	for i, label := range labels {
		if holds(i, places[1:]) {
			admitted = append(admitted, parse.QuoteLiteral(label))
		}
	}
	if admitted != nil && !slices.Contains(places[1:], -1) {
		setExpr(node, "(%s) IN (%s)", sqlOf(e.Lexpr), strings.Join(admitted, ", "))
	} else {
		for _, operand := range operands {
			numberLabels(operand, labels)
		}
	}
	o.Changes = append(o.Changes, exact())
}

func numberLabels(e *pg.Node, labels []string) {
	var arms strings.Builder
	for i, label := range labels {
		fmt.Fprintf(&arms, " WHEN %s THEN %d", parse.QuoteLiteral(label), i+1)
	}
	setExpr(e, "CASE %s%s END", sqlOf(e), &arms)
}
