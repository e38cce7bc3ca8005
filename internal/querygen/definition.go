package querygen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// story is a list of statements, with those that undo them.
type story struct {
	*Generator
	// reads show what the definitions mean, and how they print.
	steps, reads []Query
	undo         []string
	// renamed has the present name of each table that has been given one.
	renamed map[int]string
	claimed map[string]bool
}

func (s *story) do(sql, undo string) {
	s.steps = append(s.steps, Query{SQL: sql})
	if undo != "" {
		s.undo = append(s.undo, undo)
	}
}

// Story returns statements that store a few definitions, change what lies around
// them, and read them under other settings. It leaves the schema as it found it.
func (g *Generator) Story() []Query {
	s := &story{Generator: g, renamed: map[int]string{}, claimed: map[string]bool{}}
	s.changeSettings()
	s.do("CREATE FUNCTION scaled(x bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN x * 2", "DROP FUNCTION scaled(bigint)")
	pick(g, []func(){s.view, s.view, s.view, s.scalarFunction, s.setFunction, s.procedure, s.table})()
	s.steps = append(s.steps, s.reads...)
	for range 1 + g.rand.IntN(4) {
		s.laterChange()
	}
	s.changeSettings()
	s.steps = append(s.steps, s.reads...)
	for _, sql := range slices.Backward(s.undo) {
		s.steps = append(s.steps, Query{SQL: sql})
	}
	return s.steps
}

func (s *story) changeSettings() {
	s.do("SET timezone = "+s.oneOf("'UTC'", "'America/New_York'", "'Asia/Kolkata'"), "RESET timezone")
	s.do("SET datestyle = "+s.oneOf("'ISO, MDY'", "'ISO, DMY'", "'SQL, DMY'", "'Postgres, MDY'"), "RESET datestyle")
	s.do("SET intervalstyle = "+s.oneOf("postgres", "sql_standard", "iso_8601"), "RESET intervalstyle")
}

// looseQueries lean on what the generated ones avoid: bare names, stars, whole
// rows, overloads, and literals that settings read differently. <a>, <b> and <c>
// are different tables.
var looseQueries = lines(`
	SELECT id, n, scaled(n) FROM <a> WHERE '2024-03-01' < '01/02/2024'::date + id * 30
	SELECT n + 1 AS c1, count(*) FROM <a> GROUP BY c1 ORDER BY c1
	SELECT n AS c1, -id AS n FROM <a> ORDER BY n, c1 LIMIT 3
	SELECT DISTINCT ON (c1) n AS c1, id FROM <a> ORDER BY c1, id
	SELECT to_jsonb(r1) - 'id' AS c1 FROM <a> r1
	SELECT row_to_json(r1)::text FROM (SELECT <a>.id, <b>.id FROM <a>, <b> WHERE <a>.id = <b>.n) r1
	SELECT * FROM <a> NATURAL JOIN (SELECT id, n AS c1 FROM <b>) r1
	SELECT id, c1 FROM <a> FULL JOIN (SELECT id, n AS c1 FROM <b>) r1 USING (id)
	SELECT id, (SELECT count(*) FROM (SELECT n FROM <c>) r1 WHERE r1.n = id) FROM <a> FULL JOIN <b> USING (id)
	SELECT c1, c2 FROM <a> JOIN (SELECT id, n AS c1 FROM <b>) r1 USING (id) JOIN (SELECT id AS c1, n AS c2 FROM <c>) r2 USING (c1)
	SELECT r1.id, r1.c1 FROM (<a> LEFT JOIN (SELECT id, n AS c1 FROM <b>) r2 USING (id)) r1
	SELECT c1, c2 FROM <a> r1 (c1, c2) WHERE c2 IN (SELECT n FROM <b> WHERE id > c1)
	SELECT id FROM <a> WHERE EXISTS (SELECT FROM <a> r1 WHERE r1.n = <a>.id) AND id NOT IN (SELECT id FROM <a> WHERE n = 1)
	SELECT c1 FROM (VALUES (1), (2)) r1 (c1) WHERE EXISTS (SELECT FROM <a> WHERE n = c1)
	WITH <b> AS (SELECT id AS c1 FROM <a>) SELECT c1, n FROM <b> JOIN public.<b> r1 ON id = c1
	SELECT id, timestamptz '2024-01-31 12:30' + '-1 2:03:04' AS c1, '<a>'::regclass::text AS c2 FROM <a>
	SELECT id, scaled('3'), scaled(x => id) AS c1 FROM <a> UNION SELECT n, 1, '2' FROM <b>`)

// viewQuery returns a query whose columns have different names.
func (s *story) viewQuery(loose bool) Query {
	if !loose {
		q := s.Query()
		if !strings.Contains(q.SQL, " AS c1") {
			q = Query{SQL: "SELECT whole::text FROM (" + q.SQL + ") whole"}
		}
		return q
	}
	tables := s.rand.Perm(s.tables)
	names := strings.NewReplacer("<a>", s.relations[tables[0]].name, "<b>", s.relations[tables[1]].name, "<c>", s.relations[tables[2]].name)
	return Query{SQL: names.Replace(pick(s.Generator, looseQueries))}
}

func (s *story) read(sql string, from Query) {
	s.reads = append(s.reads, Query{SQL: sql, Ordered: from.Ordered, Reads: from.SQL})
}

func (s *story) view() {
	loose := s.chance(35)
	q := s.viewQuery(loose)
	s.do("CREATE VIEW v AS "+q.SQL, "DROP VIEW IF EXISTS v")
	s.read("TABLE v", q)
	if text := "SELECT pg_get_viewdef('v', " + s.oneOf("false", "true", "60") + ")"; loose {
		// An alias that one rename has called for stays here after the next.
		s.do(text, "")
	} else {
		s.read(text, Query{})
	}
	if s.chance(30) {
		s.do("CREATE VIEW above AS SELECT v.*, v::text AS whole_row FROM v", "DROP VIEW IF EXISTS above")
		s.read("TABLE above", Query{SQL: q.SQL})
	}
}

// parameters returns a parameter list, the scope of a body that has it, and arguments for it.
func (s *story) parameters() (list string, body scope, arguments string) {
	s.names, s.relations = 0, s.relations[:s.tables]
	body = scope{depth: 3, subqueries: 1}
	var declared, values []string
	for i, k := range s.someKinds() {
		c := column{sql: fmt.Sprintf("p%d", i+1), kind: k}
		body.outer = append(body.outer, c)
		declared, values = append(declared, c.sql+" "+parameterType(k)), append(values, s.literal(k))
	}
	return strings.Join(declared, ", "), body, strings.Join(values, ", ")
}

func parameterType(k kind) string {
	name, _, _ := strings.Cut(k.sqlType(), "(")
	return strings.Replace(name, "char", "bpchar", 1)
}

func (s *story) function(definition, call string) {
	s.do("CREATE FUNCTION f"+definition, "DROP FUNCTION IF EXISTS f")
	s.read(call, Query{SQL: definition})
	s.read("SELECT pg_get_function_sqlbody('f'::regproc)", Query{})
}

func (s *story) scalarFunction() {
	list, body, arguments := s.parameters()
	k := s.kind()
	s.function(fmt.Sprintf("(%s) RETURNS %s LANGUAGE sql RETURN %s", list, parameterType(k), s.canonical(body, k)), "SELECT f("+arguments+")")
}

func (s *story) setFunction() {
	list, body, arguments := s.parameters()
	kinds := s.someKinds()
	var results []string
	for i, k := range kinds {
		results = append(results, fmt.Sprintf("o%d %s", i+1, parameterType(k)))
	}
	s.function(fmt.Sprintf("(%s) RETURNS TABLE (%s) LANGUAGE sql BEGIN ATOMIC %s; END", list, strings.Join(results, ", "), s.query(body, kinds)),
		"SELECT * FROM f("+arguments+")")
}

// procedure stores writes to a table of its own.
func (s *story) procedure() {
	list, body, arguments := s.parameters()
	s.do("CREATE TABLE log (id int PRIMARY KEY, n int, note text DEFAULT 'none')", "DROP TABLE log")
	t := pick(s.Generator, s.relations)
	rows := aliased(body, t.name, "r0", t.columns, 1)
	writes := []string{
		"DELETE FROM log",
		"INSERT INTO log SELECT r0.id, " + s.expr(rows.scope, "int") + " FROM " + rows.sql,
		"INSERT INTO log (n, id) VALUES (" + s.expr(body, "int") + ", 1), (DEFAULT, 2) ON CONFLICT (id) DO UPDATE SET n = excluded.n + log.n",
		"UPDATE log SET note = " + s.expr(rows.scope, "text") + " FROM " + rows.sql + " WHERE r0.id = log.id AND " + s.condition(rows.scope),
	}
	s.do(fmt.Sprintf("CREATE PROCEDURE p(%s) LANGUAGE sql BEGIN ATOMIC %s; END", list, strings.Join(writes, "; ")), "DROP PROCEDURE IF EXISTS p")
	s.read("CALL p("+arguments+")", Query{})
	s.read("TABLE log", Query{})
	s.read("SELECT pg_get_function_sqlbody('p'::regproc)", Query{})
}

// table stores a default and a check.
func (s *story) table() {
	s.names, s.relations = 0, s.relations[:s.tables]
	k := pick(s.Generator, []kind{"int", "text", "date", "ts", "tstz", "span"})
	row := scope{columns: []column{{sql: "a", kind: k}, {sql: "n", kind: "int"}}, depth: 2}
	s.do(fmt.Sprintf("CREATE TABLE checked (n int, a %s DEFAULT (%s), twice bigint GENERATED ALWAYS AS (scaled(n)) STORED, CONSTRAINT k CHECK (%s OR n = 1))",
		k.sqlType(), s.expr(scope{depth: 2}, k), s.condition(row)), "DROP TABLE IF EXISTS checked")
	s.read("INSERT INTO checked (n) VALUES (1) RETURNING n, a, twice", Query{})
	s.read("INSERT INTO checked (n) VALUES (2) RETURNING n, a, twice", Query{})
	s.read("SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'checked'::regclass", Query{})
	s.read("SELECT pg_get_constraintdef(oid, "+s.oneOf("false", "true")+") FROM pg_constraint WHERE conname = 'k'", Query{})
}

// laterChange tries to change what the names in a definition would mean.
func (s *story) laterChange() {
	i := s.rand.IntN(s.tables)
	t, current := s.relations[i], cmp.Or(s.renamed[i], s.relations[i].name)
	alter := "ALTER TABLE " + current
	name, old := s.oneOf("c1", "c1", "c2", "r1", "p1", "whole", t.name), pick(s.Generator, t.columns[:3]).sql
	switch s.rand.IntN(6) {
	case 0, 1:
		if s.claim(t.name + "." + name) {
			s.do(alter+" ADD COLUMN "+name+" text", alter+" DROP COLUMN "+name)
		}
	case 2:
		if s.claim(t.name+"."+name) && s.claim(t.name+"."+old) {
			s.do(alter+" RENAME "+old+" TO "+name, alter+" RENAME "+name+" TO "+old)
		}
	case 3:
		name = s.oneOf("r1", "r2", "w1")
		if s.claim(name) {
			s.do(alter+" RENAME TO "+name, "ALTER TABLE "+name+" RENAME TO "+current)
			s.renamed[i] = name
		}
	default:
		parameters := s.oneOf("x int", "x bigint, y int")
		if s.claim(parameters) {
			withDefault := strings.Replace(parameters, "y int", "y int DEFAULT 0", 1)
			s.do("CREATE FUNCTION scaled("+withDefault+") RETURNS bigint LANGUAGE sql IMMUTABLE RETURN x * 1000", "DROP FUNCTION scaled("+parameters+")")
		}
	}
}

// claim reports whether no earlier change has used a name.
func (s *story) claim(name string) bool {
	free := !s.claimed[name]
	s.claimed[name] = true
	return free
}
