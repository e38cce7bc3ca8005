package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	tooComplex = "54001"
	tooLarge   = "54000"
	noMemory   = "53200"
	cancelled  = "57014"
	overflow   = "22003"
	badPattern = "2201B"
	patience   = 2 * time.Minute
)

func probeSchema() []string {
	// From the top down, no definition is large at the time that it is made.
	doubling := strings.Split(series(30, "CREATE OR REPLACE VIEW twice%[1]d AS TABLE twice%[2]d UNION ALL TABLE twice%[2]d", ";"), ";")
	slices.Reverse(doubling)
	return strings.Split(strings.Join([]string{
		"CREATE TABLE t (id int PRIMARY KEY, v int)",
		"INSERT INTO t VALUES (1, 1)",
		"CREATE TABLE bulk (id int PRIMARY KEY, note text)",
		"CREATE VIEW v0 AS SELECT id FROM t",
		series(99, "CREATE VIEW v%[1]d AS SELECT id FROM v%[2]d", ";"),
		"CREATE VIEW twice0 AS SELECT id FROM t",
		series(30, "CREATE VIEW twice%[1]d AS SELECT id FROM t", ";"),
		strings.Join(doubling, ";"),
		"CREATE FUNCTION endless(n int) RETURNS int LANGUAGE sql AS 'SELECT endless(n + 1)'",
		"CREATE FUNCTION folded(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT folded(n + 1)'",
		"CREATE FUNCTION endless_rows(n int) RETURNS SETOF int LANGUAGE sql AS 'SELECT * FROM endless_rows(n + 1)'",
		"CREATE FUNCTION deep(n int) RETURNS int LANGUAGE sql AS 'SELECT deep(n)" + strings.Repeat(" + n", 3000) + "'",
		"CREATE FUNCTION grow(s text) RETURNS text LANGUAGE sql AS 'SELECT grow(s || s)'",
		"CREATE FUNCTION hoard(s text) RETURNS text LANGUAGE sql AS 'SELECT hoard(reverse(s))'",
		"CREATE FUNCTION fib(n int) RETURNS int LANGUAGE sql AS 'SELECT CASE WHEN n < 2 THEN n ELSE fib(n - 1) + fib(n - 2) END'",
	}, ";"), ";")
}

// Every way to nest, far past the limit, and at a depth that programs do generate.
func TestDeepStatements(t *testing.T) {
	var probes []probe
	for _, shape := range []struct{ name, start, before, core, after string }{
		{"sums", "SELECT ", "", "1", " + 1"},
		{"right operands", "SELECT ", "1 + (", "1", ")"},
		{"concatenations", "SELECT ", "", "'a'", " || 'a'"},
		{"signs", "SELECT ", "- ", "1", ""},
		{"named operators", "SELECT ", "", "1", " OPERATOR(pg_catalog.+) 1"},
		{"casts", "SELECT ", "", "1", "::int8"},
		{"CAST", "SELECT ", "CAST(", "1", " AS int)"},
		{"COLLATE", "SELECT ", "", "'a'", ` COLLATE "C"`},
		{"AT TIME ZONE", "SELECT ", "", "now()", " AT TIME ZONE 'UTC'"},
		{"NOT", "SELECT ", "NOT ", "true", ""},
		{"IS NULL", "SELECT ", "", "1", " IS NULL"},
		{"IS TRUE", "SELECT ", "", "true", " IS NOT TRUE"},
		{"IN", "SELECT ", "", "true", " IN (true, false)"},
		{"AND in OR", "SELECT ", "true AND (false OR ", "true", ")"},
		{"brackets", "SELECT ", "(", "1", ")"},
		{"calls", "SELECT ", "abs(", "1", ")"},
		{"coalesce", "SELECT ", "coalesce(NULL, ", "1", ")"},
		{"rows", "SELECT ", "ROW(", "1", ") IS NULL"},
		{"subscripts", "SELECT ", "(ARRAY[1])[", "1", "]"},
		{"ELSE", "SELECT ", "CASE WHEN false THEN 0 ELSE ", "1", " END"},
		{"operands of CASE", "SELECT ", "CASE ", "1", " WHEN 1 THEN 1 WHEN 2 THEN 2 END"},
		{"subqueries", "SELECT ", "(SELECT ", "1", ")"},
		{"EXISTS", "", "SELECT FROM t WHERE EXISTS (", "SELECT", ")"},
		{"subqueries in FROM", "", "SELECT * FROM (", "SELECT 1", ") s"},
		{"WITH in WITH", "", "WITH w AS (", "SELECT 1", ") SELECT * FROM w"},
		{"UNION", "", "", "SELECT 1", " UNION SELECT 1"},
		{"UNION ALL", "", "", "SELECT 1", " UNION ALL SELECT 1"},
		{"EXCEPT", "", "", "SELECT 1", " EXCEPT SELECT 2"},
		{"INTERSECT", "", "SELECT 1 INTERSECT (", "SELECT 1", ")"},
		{"grouping sets", "SELECT FROM t GROUP BY ", "GROUPING SETS (", "id", ")"},
		{"EXPLAIN", "EXPLAIN VERBOSE SELECT ", "", "id FROM t WHERE id > v", " + v"},
	} {
		probes = append(probes,
			probe{"100 " + shape.name, "", shape.start + nested(100, shape.before, shape.core, shape.after)},
			probe{"5,000 " + shape.name, tooComplex, shape.start + nested(5000, shape.before, shape.core, shape.after)})
		if *heavy {
			full := 10_000_000 / len(shape.before+shape.after)
			probes = append(probes, probe{"10 MB of " + shape.name, tooComplex, shape.start + nested(full, shape.before, shape.core, shape.after)})
		}
	}
	runProbes(t, patience, append(probes, []probe{
		{"joins", tooComplex, "SELECT FROM t " + series(5000, "JOIN t t%d ON true", " ")},
		{"tables", tooComplex, "SELECT FROM " + series(3000, "t t%d", ", ")},
		{"chain of WITH", tooComplex, "WITH w0 AS (SELECT 1), " + series(3000, "w%d AS (TABLE w%d)", ", ") + " TABLE w3000"},
		{"BETWEEN doubling", tooComplex, "SELECT " + nested(40, "(", "true", " BETWEEN false AND true)")},
		{"99 views", "", "TABLE v98"},
		{"101 views", tooComplex, "CREATE VIEW v100 AS TABLE v99; TABLE v100"},
		{"doubling views", tooComplex, "TABLE twice30"},
		{"recursive function", tooComplex, "SELECT endless(1)"},
		{"immutable function", tooComplex, "SELECT folded(1)"},
		{"set function", tooComplex, "SELECT endless_rows(1)"},
		{"deep function", tooComplex, "SELECT deep(1)"},
		{"json", tooComplex, "SELECT repeat('[', 1000000)::json"},
		{"jsonb", tooComplex, `SELECT repeat('{"a":', 1000000)::jsonb`},
		{"built jsonb", tooComplex, "WITH RECURSIVE r (j) AS (SELECT '1'::jsonb UNION ALL SELECT (repeat('[', 999) || j || repeat(']', 999))::jsonb FROM r) SELECT count(*) FROM r"},
		{"jsonpath", tooComplex, "SELECT (repeat('(', 100000) || '$' || repeat(')', 100000))::jsonpath"},
		{"jsonpath steps", tooComplex, "SELECT ('$' || repeat('.a', 100000))::jsonpath"},
		{"array literal", tooLarge, "SELECT (repeat('{', 100000) || repeat('}', 100000))::int[]"},
		{"pattern", badPattern, "SELECT 'a' ~ (repeat('(', 10000) || repeat(')', 10000))"},
		{"comments", "", "SELECT 1 " + nested(100_000, "/* ", "", "*/")},
		{"comments without spaces", tooComplex, "SELECT 1 " + nested(100_000, "/*", "", "*/")},
		{"signs without spaces", tooComplex, "SELECT " + strings.Repeat("+-", 100_000) + "1"},
		{"signs as text", "", nested(1, "SELECT '", strings.Repeat("+-/*", 100_000), "' /*"+strings.Repeat("-", 100_000)+"*/ "+strings.Repeat("-", 100_000))},
	}...))
}

func TestWideStatementsWork(t *testing.T) {
	runProbes(t, patience, []probe{
		{"IN list", "", "SELECT FROM t WHERE id IN (" + series(30_000, "%d", ", ") + ")"},
		{"INSERT", "", "INSERT INTO bulk VALUES " + series(3000, "(%d, 'note %d')", ", ")},
		{"IN list of rows", "", "SELECT FROM t WHERE (id, v) IN (" + series(3000, "(%d, %d)", ", ") + ")"},
		{"OR", "", "SELECT FROM t WHERE " + series(5000, "id = %d", " OR ")},
		{"AND", "", "SELECT FROM t WHERE " + series(5000, "id <> %d", " AND ")},
		{"WHEN", "", "SELECT CASE id " + series(5000, "WHEN %d THEN %d", " ") + " END FROM t"},
		{"UNION", "", series(3000, "SELECT %d", " UNION ")},
		{"joins", "", "SELECT FROM t t0 " + series(300, "JOIN t t%[1]d ON t%[1]d.id = t%[2]d.v", " ")},
		{"chain of WITH", "", "WITH w0 AS (SELECT 1), " + series(300, "w%d AS (TABLE w%d)", ", ") + " TABLE w300"},
		{"moving frame", "", "SELECT sum(g) OVER w, avg(g) OVER w, max(g) OVER w, min(g) OVER w FROM generate_series(1, 50000) g WINDOW w AS (ORDER BY g ROWS 25000 PRECEDING)"},
	})
}

func TestLargeValues(t *testing.T) {
	runProbes(t, patience, []probe{
		{"repeat", tooLarge, "SELECT repeat('ab', 2000000000)"},
		{"lpad", tooLarge, "SELECT lpad('a', 2000000000)"},
		{"rpad", tooLarge, "SELECT rpad('a', 2000000000, 'é')"},
		{"format", tooLarge, "SELECT format('%2000000000s', 'a')"},
		{"replace", tooLarge, "SELECT replace(repeat('a', 100000), 'a', repeat('b', 100000))"},
		{"array_fill", tooLarge, "SELECT array_fill(1, ARRAY[1000, 1000, 1000])"},
		{"array of long strings", tooLarge, "SELECT array_fill(repeat('a', 1000000), ARRAY[100000])"},
		{"string_agg", tooLarge, "SELECT string_agg(repeat('a', 1000000), '') FROM generate_series(1, 1000000000)"},
		{"exponent", overflow, "SELECT 1e1000000000"},
		{"negative exponent", overflow, "SELECT 1e-1000000000"},
		{"exponent in jsonb", overflow, "SELECT '1e1000000000'::jsonb"},
		{"digits", overflow, "SELECT repeat('9', 5000000)::numeric"},
		{"power", overflow, "SELECT 10::numeric ^ 1000000000"},
		{"exp", overflow, "SELECT exp(1000000000::numeric)"},
		{"factorial", overflow, "SELECT factorial(1000000000)"},
		{"round", "", "SELECT round(1.5, 2000000000), trunc(1.5, -2000000000)"},
		{"counted pattern", badPattern, "SELECT 'a' ~ '(((a{255}){255}){255}){255}'"},
	})
}

func TestHeavyStatements(t *testing.T) {
	needHeavy(t)
	const endless, large = " FROM generate_series(1, 1000000000000) g", "repeat('a', 100000000)"
	runProbes(t, patience, []probe{
		{"10 MB of list", tooComplex, "SELECT 1 IN (1" + strings.Repeat(",1", 5_000_000) + ")"},
		{"10 MB of statements", tooComplex, strings.Repeat("SELECT;", 1_400_000)},
		{"10 MB of digits", overflow, "SELECT " + strings.Repeat("9", 10_000_000)},
		{"10 MB of string", "", "SELECT length('" + strings.Repeat("a", 10_000_000) + "')"},
		{"deep at the end", tooComplex, "SELECT 1 IN (1" + strings.Repeat(",1", 300_000) + ")" + strings.Repeat("::bool", 100_000)},
		{"doubling WITH", tooLarge, "WITH w0 AS (SELECT 1), " + series(60, "w%[1]d AS (TABLE w%[2]d UNION ALL TABLE w%[2]d)", ", ") + " SELECT count(*) FROM w60"},
		{"doubling inlined WITH", tooLarge, "WITH w0 AS (SELECT 1), " + series(60, "w%[1]d AS NOT MATERIALIZED (TABLE w%[2]d UNION ALL TABLE w%[2]d)", ", ") + " SELECT count(*) FROM w60"},
		{"doubling columns", "", nested(60, "SELECT x + x AS x FROM (", "SELECT v - 1 AS x FROM t", ") s") + " WHERE x = 0"},
		{"doubling text", tooLarge, nested(60, "SELECT x || x AS x FROM (", "SELECT 'a' AS x", ") s")},
		{"doubling rows", tooLarge, nested(60, "SELECT ROW(x, x) AS x FROM (", "SELECT 1 AS x", ") s")},
		{"doubling quotes", tooLarge, "SELECT " + nested(60, "ROW(", `'"'`, ")") + "::text"},
		{"doubling jsonb", tooLarge, nested(60, "SELECT jsonb_build_array(x, x) AS x FROM (", "SELECT 1 AS x", ") s")},
		{"doubling arrays", tooLarge, nested(60, "SELECT x || x AS x FROM (", "SELECT ARRAY[1] AS x", ") s")},
		{"doubling argument", tooLarge, "SELECT grow('a')"},
		{"arguments on the stack", noMemory, "SELECT hoard(repeat('a', 10000000))"},
		{"many large values", noMemory, "SELECT " + series(100, "repeat('a', 100000000 + %d)", ", ")},
		{"concat", tooLarge, "SELECT concat(x, x, x, x) FROM " + large + " x"},
		{"encode", tooLarge, "SELECT encode(" + large + "::bytea, 'hex')"},
		{"translate", tooLarge, "SELECT translate(" + large + ", 'a', '😀')"},
		{"regexp_replace", tooLarge, "SELECT regexp_replace(repeat('a', 100000), 'a', repeat('b', 100000), 'g')"},
		{"string_to_array", tooLarge, "SELECT string_to_array(" + large + ", NULL)"},
		{"regexp_split_to_array", tooLarge, "SELECT regexp_split_to_array(" + large + ", '')"},
		{"array_to_string", tooLarge, "SELECT array_to_string(array_fill(1, ARRAY[100000]), repeat('a', 100000))"},
		{"array input", tooLarge, "SELECT ('{' || repeat('1,', 50000000) || '1}')::int[]"},
		{"jsonb input", tooLarge, "SELECT ('[' || repeat('1,', 50000000) || '1]')::jsonb"},
		{"jsonb exponents", tooLarge, "SELECT ('[' || repeat('1e100000,', 100000) || '1]')::jsonb::text"},
		{"jsonb_pretty", tooLarge, "SELECT jsonb_pretty((repeat('[', 4000) || repeat('1,', 1000000) || '1' || repeat(']', 4000))::jsonb)"},
		{"jsonpath descendants", tooLarge, "SELECT jsonb_path_query_array((repeat('[', 1000) || repeat(']', 1000))::jsonb, '$.**.**.**.**')"},
		{"to_json", tooLarge, "SELECT to_json(repeat(chr(1), 100000000))"},
		{"backreference", "", `SELECT repeat('a', 200) || 'cb' ~ '^(a*)*(a*)*\1\2b'`},
		{"sort", tooLarge, "SELECT g" + endless + " ORDER BY -g"},
		{"DISTINCT", tooLarge, "SELECT count(DISTINCT g)" + endless},
		{"GROUP BY", tooLarge, "SELECT g, count(*)" + endless + " GROUP BY g"},
		{"window", tooLarge, "SELECT count(*) OVER ()" + endless},
		{"array_agg", tooLarge, "SELECT array_agg(g)" + endless},
		{"ARRAY", tooLarge, "SELECT ARRAY(SELECT g" + endless + ")"},
		{"jsonb_agg", tooLarge, "SELECT jsonb_agg(g)" + endless},
		{"json_object_agg", tooLarge, "SELECT json_object_agg(g, g)" + endless},
		{"percentile", tooLarge, "SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY g)" + endless},
		{"recursion", tooLarge, "WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n + 1 FROM r) SELECT count(*) FROM r"},
		{"INSERT", tooLarge, "INSERT INTO bulk SELECT g" + endless},
		{"INSERT of large rows", tooLarge, "INSERT INTO bulk SELECT g, repeat('a', 100000000)" + endless},
		// These come last, when the heap has left the parser the least room.
		{"longest list", "", "SELECT 1 IN (1" + strings.Repeat(",1", 499_000) + ")"},
		{"most statements", "", strings.Repeat("SELECT;", 499_000)},
		{"widest select list", "54011", "SELECT 1" + strings.Repeat(",1", 499_000)},
	})
}

// None of these would end in a lifetime, and none takes much memory.
func TestCancelStopsEveryLoop(t *testing.T) {
	runProbes(t, 100*time.Millisecond, []probe{
		{"series", cancelled, "SELECT count(*) FROM generate_series(1, 1000000000000000)"},
		{"product", cancelled, "SELECT count(*) FROM " + series(20, "(VALUES (1), (2), (3), (4), (5), (6)) v%d", ", ")},
		{"sleep", cancelled, "SELECT pg_sleep(1e9)"},
		{"function", cancelled, "SELECT fib(100)"},
		{"LIKE", cancelled, "SELECT repeat('a', 10000000) LIKE '%' || repeat('a_', 1000000) || 'b%'"},
		{"pattern", cancelled, "SELECT repeat('a', 10000000) ~ (repeat('(?:a|b)?', 5000) || 'c')"},
		{"containment", cancelled, "SELECT ('[' || repeat('1,', 300000) || '2]')::jsonb @> ('[' || repeat('2,', 300000) || '2]')::jsonb"},
		{"jsonpath", cancelled, "SELECT jsonb_path_exists((repeat('[', 1000) || repeat(']', 1000))::jsonb, '$.**.**.**.**.**.a')"},
	})
}
