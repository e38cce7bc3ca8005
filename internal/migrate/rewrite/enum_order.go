package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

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
		t := f.table(parse.NameOf(relation))
		if t == nil {
			continue
		}
		for _, c := range t.columns {
			bare := parse.Name{Name: c.name}
			o.columns[bare] = cmp.Or(o.columns[bare], c.enum)
			o.columns[parse.Name{Schema: cmp.Or(relation.Alias.GetAliasname(), relation.Relname), Name: c.name}] = c.enum
		}
	}
	return o
}

// warnOfEnumOrder reports a routine whose text names an enum, or a column of one, and may order values.
func (f *foresight) warnOfEnumOrder(d *Draft) {
	body, _ := parse.BodyOf(d.Node.GetCreateFunctionStmt())
	words := bareWords(body)
	orders := func(word string) bool {
		return slices.Contains([]string{"<", ">", "between", "order", "min", "max", "least", "greatest"}, word)
	}
	if !slices.ContainsFunc(words, orders) {
		return
	}
	isUnsorted := func(enum *pg.CreateEnumStmt) bool { return !slices.IsSorted(parse.Strings(enum.GetVals())) }
	hasEnum := slices.ContainsFunc(parse.Find[*pg.TypeName](d.Node), func(t *pg.TypeName) bool { return isUnsorted(f.enum(t)) })
	if hasEnum || slices.ContainsFunc(f.columns, func(c *column) bool { return c.enum != nil && slices.Contains(words, c.name) && isUnsorted(c.enum) }) {
		d.Changes = append(d.Changes, changed("The body may order the values of an enum, which now sort as text.", numberThem))
	}
}

const numberThem = "For the order of the labels, number them with CASE."

// enum returns the one that a type's name means, or nil.
func (f *foresight) enum(name *pg.TypeName) *pg.CreateEnumStmt {
	create, _ := lookUp(f.enums, f.path, parse.DottedName(name.GetNames()))
	if create == nil || name.ArrayBounds != nil {
		return nil
	}
	return create.Node.GetCreateEnumStmt()
}

// labelsOf returns the labels of an expression's enum, or nil if it has none or they sort as text does.
func (o enumOrder) labelsOf(e *pg.Node) []string {
	table, column := parse.ColumnOf(e.GetColumnRef())
	enum, isKnown := o.columns[parse.Name{Schema: table, Name: column}]
	if !isKnown {
		enum = o.columns[parse.Name{Name: column}]
	}
	if cast := e.GetTypeCast(); cast != nil {
		enum = o.types[parse.LastName(cast.TypeName.Names)]
	}
	if labels := parse.Strings(enum.GetVals()); !slices.IsSorted(labels) {
		return labels
	}
	return nil
}

// keep rewrites the comparisons, and reports the other uses of the order.
func (o enumOrder) keep() {
	var ordered []*pg.Node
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
		constant := uncast(operand).GetAConst()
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
