package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *change) createView(s *pg.ViewStmt) error {
	if s.Query.GetSelectStmt().IntoClause != nil {
		return pgerr.New(pgerrcode.FeatureNotSupported, "views must not contain SELECT INTO")
	}
	query, columns, err := bind.PinView(c.env, s.Query)
	if err != nil {
		return err
	}
	for _, column := range columns {
		if err := c.mayUseType(column.Type); err != nil {
			return err
		}
	}
	if len(query.SQL) > rules.MaxViewSize {
		return rules.ViewSize.Err()
	}
	meta, err := c.newRelationMeta(s.View)
	if err != nil {
		return err
	}
	v := &catalog.View{Meta: meta, RowType: c.txn.NewOID(), Query: query, Columns: columns}
	checkOption := map[pg.ViewCheckOption]string{pg.ViewCheckOption_LOCAL_CHECK_OPTION: "local", pg.ViewCheckOption_CASCADED_CHECK_OPTION: "cascaded"}
	if value := checkOption[s.WithCheckOption]; value != "" {
		s.Options = append(s.Options, pg.MakeSimpleDefElemNode("check_option", pg.MakeStrNode(value), -1))
	}
	if err := cmp.Or(nameViewColumns(v, parse.Strings(s.Aliases)), c.setViewOptions(v, s.Options)); err != nil {
		return err
	}
	if old := c.env.Catalog.Relation(v.Schema, v.Name); old != nil && s.Replace {
		err = c.succeed(v, old)
	} else {
		err = cmp.Or(c.relationNameFree(v.Schema, v.Name), c.rowTypeNameFree(v.Meta),
			withinQuota(catalog.All[*catalog.View](c.env.Catalog), rules.MaxViews, rules.Views))
	}
	if err != nil {
		return err
	}
	before := c.env.Catalog
	c.put(v)
	return c.followColumns(before, v.ID)
}

func nameViewColumns(v *catalog.View, names []string) error {
	if len(names) > len(v.Columns) {
		return pgerr.New(pgerrcode.SyntaxError, "CREATE VIEW specifies more column names than columns")
	}
	for i := range v.Columns {
		column := &v.Columns[i]
		if i < len(names) {
			column.Name = names[i]
		}
		if catalog.FindColumn(v.Columns[:i], column.Name) >= 0 {
			return repeatedColumn(column.Name)
		}
	}
	return each(v.Columns, func(column catalog.Column) error { return notPseudo(column.Name, column.Type) })
}

// succeed lets v take the place of a view whose columns it keeps, and may add to.
func (c *change) succeed(v *catalog.View, o catalog.Object) error {
	if err := c.mustOwn(o); err != nil {
		return err
	}
	old, ok := o.(*catalog.View)
	if !ok {
		return wantKind(o, pg.ObjectType_OBJECT_VIEW)
	}
	if len(v.Columns) < len(old.Columns) {
		return pgerr.New(pgerrcode.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.Columns {
		switch now := v.Columns[i]; {
		case now.Name != was.Name:
			return pgerr.New(pgerrcode.InvalidTableDefinition, `cannot change name of view column "%s" to "%s"`, was.Name, now.Name).
				WithHint("Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead.")
		case now.Type != was.Type:
			return pgerr.New(pgerrcode.InvalidTableDefinition, `cannot change data type of view column "%s" from %s to %s`,
				was.Name, resolve.TypeName(c.env, was.Type), resolve.TypeName(c.env, now.Type))
		}
	}
	v.Meta, v.RowType = old.Meta, old.RowType
	copy(v.Columns, old.Columns)
	return nil
}

func (c *change) alterView(v *catalog.View, cmd *pg.AlterTableCmd) error {
	switch cmd.Subtype {
	case pg.AlterTableType_AT_ColumnDefault:
		position, err := resolve.Column(v, cmd.Name)
		if err != nil {
			return err
		}
		return c.setDefault(&v.Columns[position], cmd.Def)
	case pg.AlterTableType_AT_SetRelOptions:
		return c.setViewOptions(v, cmd.Def.GetList().GetItems())
	case pg.AlterTableType_AT_ResetRelOptions:
		return each(cmd.Def.GetList().GetItems(), func(node *pg.Node) error { return resetViewOption(v, node.GetDefElem()) })
	}
	return wrongAction(v, cmd)
}

func viewFlag(v *catalog.View, name string) *bool {
	return map[string]*bool{"security_barrier": &v.SecurityBarrier, "security_invoker": &v.SecurityInvoker}[name]
}

func (c *change) setViewOptions(v *catalog.View, nodes []*pg.Node) error {
	seen := map[string]bool{}
	for _, node := range nodes {
		def := node.GetDefElem()
		if seen[def.Defname] {
			return pgerr.New(pgerrcode.InvalidParameterValue, `parameter "%s" specified more than once`, def.Defname)
		}
		seen[def.Defname] = true
		if err := setViewOption(v, def); err != nil {
			return err
		}
	}
	if v.CheckOption == "" {
		return nil
	}
	reason, err := bind.CheckOptionObstacle(c.env, v)
	if reason != "" {
		return pgerr.New(pgerrcode.FeatureNotSupported, "WITH CHECK OPTION is supported only on automatically updatable views").WithHint("%s", reason)
	}
	return err
}

// otherOptions returns a view's options but for the one with that name.
func otherOptions(v *catalog.View, name string) []string {
	return slices.DeleteFunc(slices.Clone(v.Options()), func(option string) bool { return strings.HasPrefix(option, name+"=") })
}

func resetViewOption(v *catalog.View, def *pg.DefElem) error {
	if def.Arg != nil {
		return pgerr.New(pgerrcode.SyntaxError, "RESET must not include values for parameters")
	}
	v.WrittenOptions = append([]string(nil), otherOptions(v, def.Defname)...)
	if def.Defname == "check_option" {
		v.CheckOption = ""
	} else if flag := viewFlag(v, def.Defname); flag != nil {
		*flag = false
	}
	return nil
}

func setViewOption(v *catalog.View, def *pg.DefElem) error {
	text, _ := parse.OptionText(def)
	if def.Arg == nil {
		text = "true"
	}
	v.WrittenOptions = append(otherOptions(v, def.Defname), def.Defname+"="+text)
	if def.Defname == "check_option" {
		v.CheckOption = strings.ToLower(text)
		if v.CheckOption != "local" && v.CheckOption != "cascaded" {
			return pgerr.New(pgerrcode.InvalidParameterValue, `invalid value for enum option "check_option": %s`, text).
				WithDetail(`Valid values are "local" and "cascaded".`)
		}
		return nil
	}
	flag := viewFlag(v, def.Defname)
	if flag == nil {
		return pgerr.New(pgerrcode.InvalidParameterValue, `unrecognized parameter "%s"`, def.Defname)
	}
	value, err := types.Bool.ParseText(text, nil)
	if err != nil {
		return pgerr.New(pgerrcode.InvalidParameterValue, `invalid value for boolean option "%s": %s`, def.Defname, text)
	}
	*flag = value.Bool()
	return nil
}
