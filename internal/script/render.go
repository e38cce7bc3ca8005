package script

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

// lines renders an answer as a script records it.
func (a answer) lines(show []string) []string {
	var out []string
	notices := func(list []pgproto3.ErrorResponse) {
		for _, n := range list {
			out = append(out, errorLines("~", n.Severity+" "+n.Code, n, show)...)
		}
	}
	for _, r := range a.results {
		notices(r.notices)
		out = append(out, r.lines()...)
	}
	notices(a.notices)
	if a.err != nil {
		out = append(out, errorLines("!", a.err.Code, *a.err, show)...)
	}
	return out
}

func errorLines(mark, code string, e pgproto3.ErrorResponse, show []string) []string {
	out := []string{mark + " " + code + " " + escape(e.Message)}
	add := func(label, text string) {
		if text != "" {
			out = append(out, mark+" "+label+": "+escape(text))
		}
	}
	add("DETAIL", e.Detail)
	if slices.Contains(show, "hint") {
		add("HINT", e.Hint)
	}
	if slices.Contains(show, "position") && e.Position > 0 {
		add("POSITION", strconv.Itoa(int(e.Position)))
	}
	if slices.Contains(show, "context") {
		add("CONTEXT", e.Where)
	}
	if slices.Contains(show, "names") {
		add("SCHEMA", e.SchemaName)
		add("TABLE", e.TableName)
		add("COLUMN", e.ColumnName)
		add("DATATYPE", e.DataTypeName)
		add("CONSTRAINT", e.ConstraintName)
	}
	return out
}

func (r result) lines() []string {
	var out []string
	if r.hasRows {
		names := make([]string, len(r.columns))
		for i, c := range r.columns {
			names[i] = escape(c.name) + " " + typeName(c.oid, c.typmod)
		}
		out = append(out, strings.TrimSpace(": "+strings.Join(names, "|")))
	}
	for _, row := range r.rows {
		out = append(out, rowLine(row))
	}
	if !utf8.Valid(r.copyOut) || bytes.ContainsAny(r.copyOut, "\x00\r") {
		out = append(out, fmt.Sprintf(">x %x", r.copyOut))
	} else {
		for line := range bytes.Lines(r.copyOut) {
			out = append(out, "> "+strings.TrimSuffix(string(line), "\n"))
		}
	}
	if !r.hasRows || r.tag != "SELECT "+strconv.Itoa(len(r.rows)) {
		out = append(out, "= "+r.tag)
	}
	return out
}

// misread matches values that would pass for another value or kind of line.
var misread = regexp.MustCompile(`^$|^NULL$|^[ '#:=~!<>]| $|\||^[a-z][a-z0-9]*[>&<]( |$)`)

func rowLine(row [][]byte) string {
	if len(row) == 0 {
		return "()"
	}
	cells := make([]string, len(row))
	for i, v := range row {
		switch text := string(v); {
		case v == nil:
			cells[i] = "NULL"
		case misread.MatchString(text) || escape(text) != text:
			cells[i] = "'" + escape(strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text)) + "'"
		default:
			cells[i] = text
		}
	}
	return strings.Join(cells, "|")
}

// escape spells out control characters and bytes that are not UTF-8.
func escape(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		if unicode.IsControl(r) || r == utf8.RuneError && size == 1 {
			char = strings.Trim(strconv.Quote(char), `"`)
		}
		b.WriteString(char)
		text = text[size:]
	}
	return b.String()
}

// firstUserOID is where the oids of a database's own types start. They differ
// from one server to the next.
const firstUserOID = 16384

// otherTypes names the built-in types that pgtype does not know.
var otherTypes = map[uint32]string{
	22: "int2vector", 24: "regproc", 30: "oidvector", 194: "pg_node_tree", 1266: "timetz", 1270: "_timetz",
	2202: "regprocedure", 2203: "regoper", 2204: "regoperator", 2205: "regclass", 2206: "regtype",
	2210: "_regclass", 2211: "_regtype", 2277: "anyarray", 2278: "void", 4089: "regnamespace", 4096: "regrole",
}

var knownTypes = pgtype.NewMap()

func typeName(oid uint32, typmod int32) string {
	name, ok := otherTypes[oid]
	if !ok {
		if t, ok := knownTypes.TypeForOID(oid); ok {
			name = t.Name
		} else if oid < firstUserOID {
			name = fmt.Sprintf("oid%d", oid)
		} else {
			name = "user-defined"
		}
	}
	if element, ok := strings.CutPrefix(name, "_"); ok {
		return element + modifier(element, typmod) + "[]"
	}
	return name + modifier(name, typmod)
}

func modifier(name string, typmod int32) string {
	const header = 4 // counted into lengths and precisions
	switch {
	case typmod < 0:
		return ""
	case name == "varchar" || name == "bpchar":
		return fmt.Sprintf("(%d)", typmod-header)
	case name == "numeric":
		return fmt.Sprintf("(%d,%d)", (typmod-header)>>16, (typmod-header)<<21>>21) // the scale has 11 bits, signed
	case name == "interval":
		return fmt.Sprintf("(%#x)", typmod)
	}
	return fmt.Sprintf("(%d)", typmod)
}
