package dump

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// userRelations is a subquery for the oids of the relations that are dumped.
const userRelations = `(SELECT oid FROM pg_catalog.pg_class WHERE relnamespace IN ` + userSchemas + `)`

// column is a column of a table or a view. Its name is quoted.
type column struct {
	number, name, typeName string
	// expression is the default, or what the column is generated as.
	expression string
	// identity is ALWAYS, BY DEFAULT or "". storage is "" unless it has been changed.
	identity, storage  string
	notNull, generated bool
}

// columnAddress is a table's oid and a column's number.
type columnAddress struct{ table, number string }

// identity is the sequence of an identity column, which is created with its table.
type identity struct {
	sequence *object
	options  string
}

func (c *catalog) readRelations() {
	relations := c.rows(`SELECT c.oid, nspname, relname, relowner::regrole, CASE relkind WHEN 'r' THEN 'TABLE' ELSE 'VIEW' END,
			CASE relkind WHEN 'v' THEN coalesce(' WITH (' || array_to_string(reloptions, ', ') || ')', '') || ' AS' || pg_catalog.pg_get_viewdef(c.oid) END
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'v') AND n.oid IN ` + userSchemas + ` ORDER BY 5, 2, 3`)
	for _, row := range relations {
		c.add(row[4], "pg_class", row)
	}
	identities, columns := c.readSequences(), c.readColumns()
	constraints := c.readConstraints()
	for _, row := range relations {
		oid, o := row[0], c.relation(row[0])
		var elements []string
		for _, col := range columns[oid] {
			elements = append(elements, c.addColumn(o, col, identities[columnAddress{oid, col.number}]))
			o.create = append(o.create, c.comment("pg_class", oid+"."+col.number, "COLUMN "+o.ref+"."+col.name)...)
		}
		for _, k := range constraints[oid] {
			elements = append(elements, c.addConstraint(o, k, columns[oid])...)
		}
		create := "CREATE VIEW " + o.ref + strings.TrimSuffix(row[5], ";")
		if o.kind == "TABLE" {
			create = createTable(o, elements)
		}
		c.define(o, "pg_class", oid, create)
	}
	c.readIndexes()
	c.readStatistics()
}

func createTable(table *object, elements []string) string {
	name := table.ref
	if deploy.IsHistory(table.columns) {
		name = "IF NOT EXISTS " + name // migrate makes it before it runs this script
	}
	return fmt.Sprintf("CREATE TABLE %s (\n    %s\n)", name, strings.Join(elements, ",\n    "))
}

// readSequences adds the sequences that stand alone, and returns the others.
func (c *catalog) readSequences() map[columnAddress]identity {
	identities := map[columnAddress]identity{}
	for _, row := range c.rows(`SELECT c.oid, nspname, relname, relowner::regrole,
			concat('START ', seqstart, ' INCREMENT ', seqincrement, ' MINVALUE ', seqmin, ' MAXVALUE ', seqmax, ' CACHE ', seqcache,
				CASE WHEN seqcycle THEN ' CYCLE' END), deptype, refobjid, refobjsubid, quote_ident(attname)
		FROM pg_catalog.pg_sequence JOIN pg_catalog.pg_class c ON c.oid = seqrelid JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		LEFT JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_class'::regclass AND objid = c.oid AND deptype IN ('a', 'i') AND refobjsubid > 0
		LEFT JOIN pg_catalog.pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
		WHERE n.oid IN ` + userSchemas + ` ORDER BY 2, 3`) {
		o, options, table := c.register("SEQUENCE", "pg_class", row), row[4], c.relation(row[6])
		if table != nil {
			o.owner = "" // it follows the table's
		}
		if row[5] == "i" {
			identities[columnAddress{row[6], row[7]}] = identity{o, options}
			table.parts = append(table.parts, o)
			table.create = append(table.create, c.comment("pg_class", row[0], "SEQUENCE "+o.ref)...)
			continue
		}
		c.objects = append(c.objects, o)
		c.define(o, "pg_class", row[0], fmt.Sprintf("CREATE SEQUENCE %s %s", o.ref, options))
		if table != nil {
			o.late = append(o.late, lateStatement{stageConstraints, []string{fmt.Sprintf("ALTER SEQUENCE %s OWNED BY %s.%s", o.ref, table.ref, row[8])}, table})
		}
	}
	return identities
}

func (c *catalog) readColumns() map[string][]column {
	columns := map[string][]column{}
	for _, row := range c.rows(`SELECT attrelid, attnum, quote_ident(attname), pg_catalog.format_type(atttypid, atttypmod),
			pg_catalog.pg_get_expr(adbin, adrelid), CASE attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END,
			CASE nullif(attstorage, typstorage) WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END,
			attnotnull, attgenerated
		FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
		LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
		WHERE attnum > 0 AND NOT attisdropped AND attrelid IN ` + userRelations + ` ORDER BY 1, 2`) {
		columns[row[0]] = append(columns[row[0]], column{row[1], row[2], row[3], row[4], row[5], row[6], row[7] == "t", row[8] != ""})
	}
	return columns
}

// addColumn returns a column's part of CREATE TABLE. A default that calls one of
// the user's routines comes later, because that routine may read this table.
func (c *catalog) addColumn(o *object, col column, id identity) string {
	element := col.name + " " + col.typeName
	alter := fmt.Sprintf("ALTER %s %s ALTER COLUMN %s", o.kind, o.ref, col.name)
	switch {
	case col.generated:
		element += " GENERATED ALWAYS AS (" + col.expression + ") STORED"
	case id.sequence != nil:
		element += fmt.Sprintf(" GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)", col.identity, id.sequence.ref, id.options)
	case col.expression == "":
	case o.kind == "VIEW" || callsRoutine("SELECT "+col.expression):
		o.late = append(o.late, lateStatement{stage: stageConstraints, text: []string{alter + " SET DEFAULT " + col.expression}})
	default:
		element += " DEFAULT " + col.expression
	}
	if col.notNull {
		element += " NOT NULL"
	}
	if col.storage != "" && o.kind == "TABLE" {
		o.create = append(o.create, alter+" SET STORAGE "+col.storage)
	}
	if !col.generated {
		o.columns = append(o.columns, col.name)
	}
	return element
}

// constraint is a table's constraint. Its name is quoted.
type constraint struct {
	oid, name, kind, definition string
	// columns are the numbers of its columns, parent the oid of a foreign key's
	// table, and index that of the index of a key.
	columns       []string
	parent, index string
	valid         bool
	// build creates its index. It is set for a unique constraint on the columns of an earlier key, with which CREATE TABLE would merge it.
	build string
}

func (c *catalog) readConstraints() map[string][]constraint {
	constraints := map[string][]constraint{}
	for _, row := range c.rows(`SELECT conrelid, oid, quote_ident(conname), contype, pg_catalog.pg_get_constraintdef(oid),
			array_to_string(conkey, ' '), confrelid, conindid, convalidated, CASE contype WHEN 'u' THEN pg_catalog.pg_get_indexdef(conindid) END
		FROM pg_catalog.pg_constraint WHERE contype IN ('p', 'u', 'c', 'f') AND conrelid IN ` + userRelations + ` ORDER BY contype <> 'p', conname`) {
		k := constraint{row[1], row[2], row[3], strings.TrimSuffix(row[4], " NOT VALID"), strings.Fields(row[5]), row[6], row[7], row[8] == "t", ""}
		isTwin := func(other constraint) bool {
			return (other.kind == "p" || other.kind == "u") && slices.Equal(other.columns, k.columns)
		}
		if slices.ContainsFunc(constraints[row[0]], isTwin) {
			k.build = row[9]
		}
		constraints[row[0]] = append(constraints[row[0]], k)
	}
	return constraints
}

// addConstraint returns a constraint's part of CREATE TABLE, where DSQL needs
// every key. What may depend on other rows is added after them.
func (c *catalog) addConstraint(o *object, k constraint, columns []column) []string {
	comment := c.comment("pg_constraint", k.oid, fmt.Sprintf("CONSTRAINT %s ON %s", k.name, o.ref))
	if k.kind == "f" || k.kind == "c" && (!k.valid || callsRoutine("CREATE TABLE t ("+k.definition+")")) {
		text := []string{fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s NOT VALID", o.ref, k.name, k.definition)}
		if k.valid {
			text = append(text, fmt.Sprintf("ALTER TABLE ASYNC %s VALIDATE CONSTRAINT %s", o.ref, k.name))
		}
		o.late = append(o.late, lateStatement{stageConstraints, append(text, comment...), c.relation(k.parent)})
		return nil
	}
	comment = append(comment, c.comment("pg_class", k.index, "INDEX "+parse.QuoteIdent(o.name.Schema)+"."+k.name)...)
	if k.build != "" {
		text := []string{asynchronous(k.build), fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s UNIQUE USING INDEX %[2]s", o.ref, k.name)}
		o.late = append(o.late, lateStatement{stage: stageIndexes, text: append(text, comment...)})
		return nil
	}
	switch k.kind {
	case "u":
		o.uniques++
	case "p": // the catalog's text adds every other column as INCLUDE
		for _, number := range k.columns {
			o.key = append(o.key, columns[slices.IndexFunc(columns, func(col column) bool { return col.number == number })].name)
		}
		k.definition = "PRIMARY KEY (" + list(o.key) + ")"
	}
	o.create = append(o.create, comment...)
	return []string{"CONSTRAINT " + k.name + " " + k.definition}
}

func (c *catalog) readIndexes() {
	for _, row := range c.rows(`SELECT indrelid, indexrelid, indexrelid::regclass::text, pg_catalog.pg_get_indexdef(indexrelid), indisvalid
		FROM pg_catalog.pg_index WHERE indrelid IN ` + userRelations + ` AND NOT indisprimary
		AND indexrelid NOT IN (SELECT conindid FROM pg_catalog.pg_constraint WHERE contype = 'u') ORDER BY 3`) {
		at := stageIndexes
		if row[4] != "t" {
			at = stageInvalidIndexes
		}
		if table := c.relation(row[0]); table != nil {
			text := append([]string{asynchronous(row[3])}, c.comment("pg_class", row[1], "INDEX "+row[2])...)
			table.late = append(table.late, lateStatement{stage: at, text: text})
		}
	}
}

func (c *catalog) readStatistics() {
	for _, row := range c.rows(`SELECT s.oid, nspname, stxname, stxowner::regrole, stxrelid, pg_catalog.pg_get_statisticsobjdef(s.oid), nullif(stxstattarget, -1)
		FROM pg_catalog.pg_statistic_ext s JOIN pg_catalog.pg_namespace n ON n.oid = stxnamespace WHERE stxrelid IN ` + userRelations + ` ORDER BY 2, 3`) {
		o, table := c.register("STATISTICS", "pg_statistic_ext", row), c.relation(row[4])
		if row[6] != "" {
			o.create = []string{fmt.Sprintf("ALTER STATISTICS %s SET STATISTICS %s", o.ref, row[6])}
		}
		c.define(o, "pg_statistic_ext", row[0], row[5])
		table.parts, table.late = append(table.parts, o), append(table.late, lateStatement{stage: stageIndexes, text: o.create})
	}
}
