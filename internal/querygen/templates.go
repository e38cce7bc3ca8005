package querygen

import "strings"

// templates has the ways to compute each kind, one to a line. <kind> is an
// operand, and <T> one of a kind that is chosen once for the line.
var templates = map[kind][]string{
	"int": lines(`
		(<int> + <int>)
		(<int> - <int>)
		(<int> % 50 * (<int> % 50))
		(<int> / nullif(<int>, 0))
		(<int> % nullif(<int>, 0))
		(- <int>)
		abs(<int>)
		(<int> & <int>)
		(<int> # <int>)
		gcd(<int>::int, <int>)
		length(<text>)
		octet_length(<char>)
		position(<text> IN <text>)
		ascii(<text>)
		(<date> - <date>)
		<bool>::int
		(<num> % 1000)::int
		(<big> % 100)::int
		cardinality(<ints>)
		array_position(<ints>, <int>::int)
		(<ints>)[<int>]
		num_nulls(<T>, <int>)`),
	"big": lines(`
		(<big> + <int>)
		(<big> - <big>)
		(<big> / nullif(<int>, 0))
		(<big> % 1000 * <int>)
		<int>::bigint
		(<big> >> 2)`),
	"num": lines(`
		(<num> + <num>)
		(<num> - <int>)
		(<num> % 1000 * <num>)
		(<num> / nullif(round(<num>, 2), 0))
		round(<num>, <int> % 4)
		trunc(<num>, 1)
		ceil(<num>)
		sign(<num>)
		sqrt(abs(<num>))
		<big>::numeric
		<float>::numeric
		extract(year FROM <date>)
		extract(dow FROM <ts>)
		extract(epoch FROM <span>)
		extract(second FROM <tstz>)`),
	"float": lines(`
		(<float> + <float>)
		(<float> - <num>)
		(<float> * <int>)
		(<float> / 4)
		floor(<float>)
		round(<float>)
		sqrt(abs(<float>))
		<big>::float8
		date_part('doy', <date>)`),
	"text": lines(`
		(<text> || <text>)
		(<text> || <int>)
		upper(<text>)
		lower(<text>)
		initcap(<text>)
		reverse(<text>)
		trim(<text>)
		rtrim(<text>, 'ab')
		left(<text>, <int>)
		right(<text>, <int>)
		substr(<text>, <int>, 2)
		lpad(<text>, <int> % 9, <text>)
		replace(<text>, 'a', <text>)
		translate(<text>, 'ab', 'x')
		split_part(<text>, ' ', 2)
		regexp_replace(<text>, '[a-b]+', '<\&>', 'g')
		md5(<text>)
		concat(<T>, <text>)
		concat_ws('-', <T>, <int>, <text>)
		format('%s/%L', <T>, <text>)
		quote_nullable(<text>)
		<T>::text
		<text>::varchar(2)
		ROW(<T>, <int>)::text
		to_char(<ts>, 'YYYY-MM-DD Dy HH12:MI am')
		to_char(<num>, 'FM9990.00')
		(<json> ->> 'b')
		jsonb_typeof(<json>)
		array_to_string(<ints>, ',', '*')`),
	"char": lines(`<text>::char(3)`),
	"bool": lines(`
		(<bool> AND <bool>)
		(<bool> AND <bool>)
		(<bool> OR <bool>)
		(<bool> OR <bool>)
		(NOT <bool>)
		(<bool> IS NOT TRUE)
		(<bool> IS FALSE)
		(<bool> IS UNKNOWN)
		(<T> = <T>)
		(<T> <> <T>)
		(<T> < <T>)
		(<T> >= <T>)
		(<T> IS NULL)
		(<T> IS NOT NULL)
		(<T> IS DISTINCT FROM <T>)
		(<T> IS NOT DISTINCT FROM <T>)
		(<T> BETWEEN <T> AND <T>)
		(<T> NOT BETWEEN SYMMETRIC <T> AND <T>)
		(<T> IN (<T>, <T>, <T>))
		(<T> NOT IN (<T>, <T>))
		((<T>, <int>) < (<T>, <big>))
		((<int>, <T>) >= (<num>, <T>))
		((<T>, <int>) = (<T>, <int>))
		((<int>, <T>) IS NOT NULL)
		(<int> = <num>)
		(<big> < <float>)
		(<date> <= <ts>)
		(<ts> > <tstz>)
		(<char> = <text>)
		(<int> = ANY (<ints>))
		(<int> <> ALL (<ints>))
		(<int> < ALL (<ints>))
		(<ints> && <ints>)
		(<text> LIKE 'a%')
		(<text> ILIKE '%_b%')
		(<text> SIMILAR TO '(a|b)+')
		(<text> ~ '^[a-z]+$')
		starts_with(<text>, <text>)
		(<json> @> <json>)
		(<json> ? <text>)`),
	"date": lines(`
		(<date> + <int> % 400)
		<ts>::date
		<tstz>::date`),
	"ts": lines(`
		(<ts> + <span>)
		(<date> - <span>)
		date_trunc('week', <ts>)
		(<tstz> AT TIME ZONE 'America/New_York')`),
	"tstz": lines(`
		(<tstz> + <span>)
		date_trunc('month', <tstz>)
		(<ts> AT TIME ZONE 'Europe/Berlin')
		<date>::timestamptz`),
	"span": lines(`
		(<span> + <span>)
		(<span> * (<int> % 3))
		(<span> / 4)
		(<ts> - <ts>)
		age(<ts>, <ts>)
		make_interval(hours => <int> % 100)`),
	"uuid": lines(`md5(<text>)::uuid`),
	"json": lines(`
		(<json> -> 'a')
		(<json> -> (<int> % 3))
		(<json> || <json>)
		(<json>)['a']
		to_jsonb(<text>)
		to_jsonb(<ints>)
		jsonb_build_object('a', <int>, 'b', <json>)
		jsonb_build_array(<bool>, <date>)`),
	"ints": lines(`
		ARRAY[<int>::int, <int>]
		(<ints> || <ints>)
		array_append(<ints>, <int>::int)
		array_remove(<ints>, <int>::int)
		(<ints>)[2:3]`),
}

// anyKind has the templates whose result is of kind <T>.
var anyKind = lines(`
	coalesce(<T>, <T>)
	nullif(<T>, <T>)
	greatest(<T>, <T>)
	least(<T>, <T>, <T>)
	(CASE WHEN <bool> THEN <T> ELSE <T> END)
	(CASE WHEN <bool> THEN <T> WHEN <bool> THEN <T> END)
	(CASE <int> WHEN <int> THEN <T> WHEN 2 THEN <T> ELSE <T> END)`)

// aggregates has those whose result does not depend on the order of their rows.
var aggregates = map[kind][]string{
	"int":   lines("min(<int>)\nmax(<int>)\nbit_or(<int>)"),
	"big":   lines("count(*)\ncount(*)\ncount(<T>)\nsum(<int>)\nmax(<big>)"),
	"num":   lines("sum(<num>)\navg(<int>)\navg(<num>)\nsum(<big>)\nmin(<num>)\nvar_pop(<int>)\nstddev_samp(<int>)"),
	"float": lines("max(<float>)"),
	"text":  lines("min(<text>)\nmax(<text>)"),
	"bool":  lines("bool_and(<bool>)\nbool_or(<bool>)"),
	"date":  lines("min(<date>)"),
	"ts":    lines("max(<ts>)"),
	"span":  lines("sum(<span>)\nmax(<span>)"),
}

// sortingAggregates has those that cannot be window functions. <same> repeats
// the operand before it.
var sortingAggregates = map[kind][]string{
	"int":   lines("mode() WITHIN GROUP (ORDER BY <int>)\npercentile_disc(0.4) WITHIN GROUP (ORDER BY <int> DESC)"),
	"big":   lines("count(DISTINCT <T>)\nsum(DISTINCT <int>)"),
	"float": lines("percentile_cont(0.5) WITHIN GROUP (ORDER BY <int>)"),
	"text":  lines("string_agg(<text>, ',' ORDER BY <same> DESC)\nstring_agg(DISTINCT <text>, '')"),
	"json":  lines("jsonb_agg(<text> ORDER BY <same> NULLS FIRST)"),
	"ints":  lines("array_agg(<int>::int ORDER BY <same>)\narray_agg(DISTINCT <int>::int)"),
}

// rankings has the window functions that give peers one result, and positional
// those that need a total order.
var (
	rankings = map[kind][]string{
		"big":   lines("rank()\ndense_rank()"),
		"float": lines("percent_rank()\ncume_dist()"),
	}
	positional = lines("lag(<T>)\nlead(<T>, 2)\nlag(<T>, -1, <T>)\nfirst_value(<T>)\nlast_value(<T>)\nnth_value(<T>, 2)")
)

func lines(text string) (list []string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		list = append(list, strings.TrimSpace(line))
	}
	return list
}
