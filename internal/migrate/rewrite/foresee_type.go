package rewrite

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// column is a column's declaration, with what later statements ask of its type.
type column struct {
	name       string
	definition *pg.ColumnDef
	by         *Draft
	// enum is its type, if that is one.
	enum *pg.CreateEnumStmt
	// isCounter is set if an identity or a sequence of a narrow type feeds it.
	isCounter bool
	// identity is the constraint that makes it one.
	identity *pg.Constraint
	// sequence names that of a serial.
	sequence string
	// needsSequence is set if later statements could not work on an identity.
	needsSequence bool
	// isRewritten is set once some of its values have been updated or deleted.
	isRewritten bool
	// parents are the columns that its foreign keys refer to.
	parents []*column
	// digits and places are the most that its values have before and after the point.
	digits, places int
}

// The room that a bare numeric gets at least, and the most that DSQL has.
const (
	generousDigits, generousPlaces = 20, 18
	maxPrecision                   = 1000
)

func (c *column) settleType() {
	d, definition := c.by, c.definition
	switch {
	case isSerial(definition) && d.Node.GetCreateStmt() != nil && c.needsSequence:
		c.declareSequence()
		c.isCounter = true
	case isSerial(definition) && d.Node.GetCreateStmt() != nil:
		d.widen(definition, serialChange(definition))
		makeIdentity(definition)
		c.isCounter = true
	case isSerial(definition) && !isBigint(definition): // It is added later, and gets its type then.
		d.Widened = append(d.Widened, definition.Colname)
	case isNarrowInteger(definition) && c.isCounter:
		if c.identity != nil {
			c.identity.Options = withCycleBound(c.identity.Options, definition.TypeName)
		}
		d.widen(definition, changed("The column becomes a bigint, as all of DSQL's sequences are.", widerNote))
	case isNarrowInteger(definition) && c.refersToCounter(map[*column]bool{}):
		d.widen(definition, changed("The column becomes a bigint, like the one that it refers to.", widerNote))
	case migrate.IsBareNumeric(definition):
		places := min(max(c.places, generousPlaces), maxPrecision-generousDigits)
		precision := min(max(c.digits, generousDigits)+places, maxPrecision)
		change := numericChange(precision, places)
		if c.places > places || c.digits > precision-places {
			change = manual("Some of the column's values have more digits than the 1,000 that DSQL keeps. Store them as text.")
		}
		d.note(definition, change)
		definition.TypeName.Typmods = []*pg.Node{pg.MakeAConstIntNode(int64(precision), -1), pg.MakeAConstIntNode(int64(places), -1)}
	}
}

func numericChange(precision, places int) Rewrite {
	return changed(fmt.Sprintf("The bare numeric becomes numeric(%d,%d), since DSQL would make it numeric(18,6).", precision, places),
		fmt.Sprintf("Values are then rounded to %d places, and printed with all of them.", places))
}

// scaleNumericsInBlock gives a scale to each bare numeric column that a DO block declares.
func (d *Draft) scaleNumericsInBlock() {
	const precision = generousDigits + generousPlaces
	body := bodies.OfBlock(d.Node)
	var scaled strings.Builder
	tokens, done, isInTable := parse.Tokens(body), 0, false
	for i := 1; i+1 < len(tokens); i++ {
		t := tokens[i]
		isInTable = t.Is("table") && !tokens[i-1].Is("returns") || isInTable && t.Text != ";"
		followsName := tokens[i-1].Name() != "" && !slices.Contains([]string{"as", "column", "add", "drop"}, tokens[i-1].Name())
		if isInTable && t.Is("numeric", "decimal") && followsName && tokens[i+1].Text != "(" {
			fmt.Fprintf(&scaled, "%s(%d,%d)", body[done:t.End()], precision, generousPlaces)
			done = t.End()
		}
	}
	if done > 0 {
		d.Node, d.Changes = blockOf(scaled.String()+body[done:]).Node, append(d.Changes, numericChange(precision, generousPlaces))
	}
}

// serialChange describes the identity that a serial column, or a dump's form of one, is about to become.
func serialChange(column *pg.ColumnDef) Rewrite {
	change := changed(serialSummary, "")
	if !isBigint(column) {
		change.Note = widerNote
	}
	change.then(changed("", "CACHE 1 keeps the ids in order; CACHE 65536 is faster under many writers."))
	return change
}

func (c *column) refersToCounter(seen map[*column]bool) bool {
	seen[c] = true
	return slices.ContainsFunc(c.parents, func(parent *column) bool {
		return parent.isConvertedCounter() || !seen[parent] && parent.refersToCounter(seen)
	})
}

// isConvertedCounter reports whether the column has become a bigint counter, or is about to.
func (c *column) isConvertedCounter() bool {
	hasChanged := slices.ContainsFunc(c.by.Changes, func(change Rewrite) bool { return change.Column == c.definition.Colname })
	return isSerial(c.definition) || c.isCounter && (hasChanged || isNarrowInteger(c.definition))
}

func isBigint(column *pg.ColumnDef) bool {
	return slices.Contains([]string{"bigserial", "serial8", "int8"}, typeOf(column))
}

func isNarrowInteger(column *pg.ColumnDef) bool { return isNarrowType(column.TypeName) }

func isNarrowType(t *pg.TypeName) bool {
	name := parse.LastName(t.GetNames())
	return (name == "int2" || name == "int4") && t.ArrayBounds == nil
}

func isNarrowSequence(create *pg.CreateSeqStmt) bool {
	as := typeOfSequence(create.Options)
	return as != nil && parse.LastName(as.Names) != "int8"
}

// typeFamilies group the types between which a value that fits stays as it is.
var typeFamilies = map[string]string{
	"int2": "integer", "int4": "integer", "int8": "integer", "smallserial": "integer", "serial": "integer", "bigserial": "integer",
	"varchar": "text", "text": "text", "numeric": "numeric", "timestamp": "timestamp", "timestamptz": "timestamptz",
}

// canStartAs reports whether the column may have a later type from the start. The
// later definition holds the expression of USING, if there is one, as its default.
func (c *column) canStartAs(later *pg.ColumnDef) bool {
	family := typeFamilies[typeOf(c.definition)]
	if typeOf(c.definition) == "bpchar" {
		family = "text" // That only goes one way, since text would lose its trailing spaces.
	}
	if family == "" || family != typeFamilies[typeOf(later)] || later.CollClause != nil {
		return false
	}
	if later.TypeName.ArrayBounds != nil || c.definition.TypeName.ArrayBounds != nil {
		return false
	}
	value := later.RawDefault
	if cast := value.GetTypeCast(); cast != nil && cast.TypeName.Typmods == nil && typeFamilies[parse.LastName(cast.TypeName.Names)] == family {
		value = cast.Arg
	}
	return value == nil || parse.LastName(value.GetColumnRef().GetFields()) == c.name
}

// measureRows takes the values that an INSERT or a COPY gives to a table's bare
// numeric columns.
func (t *table) measureRows(d *Draft) {
	if !slices.ContainsFunc(t.columns, func(c *column) bool { return migrate.IsBareNumeric(c.definition) }) {
		return
	}
	var all []string
	for _, c := range t.columns {
		all = append(all, c.name)
	}
	given, rows := d.Source.GivenRows(all)
	for _, row := range rows {
		for i, value := range row[:min(len(row), len(given))] {
			if c := t.column(given[i]); c != nil && migrate.IsBareNumeric(c.definition) {
				c.measure(value)
			}
		}
	}
}

func (c *column) measure(value string) {
	digits, places := migrate.DigitsOf(value)
	c.digits, c.places = max(c.digits, digits), max(c.places, places)
}
