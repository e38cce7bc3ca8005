package server_test

import (
	"testing"

	"github.com/jackc/pgproto3/v2"

	"github.com/dsql-local/dsql-local/internal/pgtest"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

var (
	syncMsg  = &pgproto3.Sync{}
	flush    = &pgproto3.Flush{}
	execute  = &pgproto3.Execute{}
	copyDone = &pgproto3.CopyDone{}
)

func query(sql string) *pgproto3.Query { return &pgproto3.Query{String: sql} }

func parse(name, sql string, oids ...uint32) *pgproto3.Parse {
	return &pgproto3.Parse{Name: name, Query: sql, ParameterOIDs: oids}
}

func bind(portal, statement string, args ...string) *pgproto3.Bind {
	b := &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: statement}
	for _, arg := range args {
		b.Parameters = append(b.Parameters, []byte(arg))
	}
	return b
}

func describe(kind byte, name string) *pgproto3.Describe {
	return &pgproto3.Describe{ObjectType: kind, Name: name}
}

func fetch(portal string, rows uint32) *pgproto3.Execute {
	return &pgproto3.Execute{Portal: portal, MaxRows: rows}
}

func copyData(text string) *pgproto3.CopyData { return &pgproto3.CopyData{Data: []byte(text)} }

type exchange struct {
	send messages
	want string
}

func count(want string) exchange {
	return exchange{messages{query("SELECT count(*) FROM t")}, "columns count:20; row " + want + "; SELECT 1; ready I"}
}

var (
	begin    = exchange{messages{query("BEGIN")}, "BEGIN; ready T"}
	rollback = exchange{messages{query("ROLLBACK")}, "ROLLBACK; ready I"}
)

// Each flow starts with t (id int PRIMARY KEY, v text) holding ids 1 to 3.
var flows = map[string][]exchange{
	"empty query": {
		{messages{query(" ; -- nothing")}, "EmptyQueryResponse; ready I"},
		{messages{parse("", ""), describe('S', ""), bind("", ""), describe('P', ""), execute, execute, syncMsg},
			"ParseComplete; parameters []; NoData; BindComplete; NoData; EmptyQueryResponse; EmptyQueryResponse; ready I"},
	},
	"several statements are one transaction": {
		{messages{query("INSERT INTO t VALUES (4); SELECT 1 AS a; INSERT INTO t VALUES (1); SELECT 2")},
			"INSERT 0 1; columns a:23; row 1; SELECT 1; ERROR 23505; ready I"},
		count("3"),
		{messages{query("INSERT INTO t VALUES (4); COMMIT; INSERT INTO t VALUES (1)")}, "INSERT 0 1; WARNING 25P01; COMMIT; ERROR 23505; ready I"},
		{messages{query("INSERT INTO t VALUES (5); BEGIN; INSERT INTO t VALUES (6)")}, "INSERT 0 1; BEGIN; INSERT 0 1; ready T"},
		rollback,
		count("4"),
	},
	"positions count characters of the whole text": {
		{messages{query("SELECT 'éé'; slect")}, "ERROR 42601 at 14; ready I"},
		{messages{query("SELECT 'éé' AS a; SELECT nope FROM t")}, "columns a:25; row éé; SELECT 1; ERROR 42703 at 26; ready I"},
		{messages{parse("", "SELECT 'é', nope"), syncMsg}, "ERROR 42703 at 13; ready I"},
		{messages{query("SELECT $1")}, "ERROR 42P02 at 8; ready I"},
	},
	"parameter types": {
		{messages{parse("s", "SELECT v, id, $2 AS x FROM t WHERE id = $1"), describe('S', "s"), syncMsg},
			"ParseComplete; parameters [23 25]; columns v:25#2 id:23#1 x:25; ready I"},
		{messages{parse("", "SELECT v, id, $2 AS x FROM t WHERE id = $1", 20, 705, 16), describe('S', ""), syncMsg},
			"ParseComplete; parameters [20 25 16]; columns v:25#2 id:23#1 x:25; ready I"},
		{messages{parse("", "SELECT $2::int"), syncMsg}, "ERROR 42P18; ready I"},
		{messages{parse("", "BEGIN", 23), describe('S', ""), syncMsg}, "ParseComplete; parameters [23]; NoData; ready I"},
	},
	"formats": {
		{messages{
			parse("", "SELECT $1::int AS a, $2::int2 AS b, $3::text AS c"),
			&pgproto3.Bind{ParameterFormatCodes: []int16{1, 0, 0}, Parameters: [][]byte{{0, 0, 1, 0}, []byte("7"), nil}, ResultFormatCodes: []int16{0, 1, 1}},
			describe('P', ""), execute, syncMsg,
		}, "ParseComplete; BindComplete; columns a:23 b:21b c:25b; row 256 0x0007 NULL; SELECT 1; ready I"},
		{messages{bind("", "", "1"), syncMsg}, "ERROR 08P01; ready I"},
		{messages{bind("", "", "x", "1", ""), syncMsg}, "ERROR 22P02; ready I"},
		{messages{bind("", "", "1", "1", "\xff"), syncMsg}, "ERROR 22021; ready I"},
		{messages{&pgproto3.Bind{ParameterFormatCodes: []int16{0, 0}, Parameters: make([][]byte, 3)}, syncMsg}, "ERROR 08P01; ready I"},
		{messages{&pgproto3.Bind{ParameterFormatCodes: []int16{2}, Parameters: make([][]byte, 3)}, syncMsg}, "ERROR 22023; ready I"},
		{messages{&pgproto3.Bind{Parameters: make([][]byte, 3), ResultFormatCodes: []int16{0, 0}}, syncMsg}, "ERROR 08P01; ready I"},
		{messages{&pgproto3.Bind{ParameterFormatCodes: []int16{1}, Parameters: [][]byte{{0, 0, 0, 0, 1}, nil, nil}}, syncMsg}, "ERROR 22P03; ready I"},
	},
	"names": {
		{messages{parse("s", "SELECT 1"), parse("s", "SELECT 2"), syncMsg}, "ParseComplete; ERROR 42P05; ready I"},
		{messages{bind("p", "s"), bind("p", "s"), syncMsg}, "BindComplete; ERROR 42P03; ready I"},
		{messages{bind("p", "s"), syncMsg, fetch("p", 0), syncMsg}, "BindComplete; ready I; ERROR 34000; ready I"},
		{messages{&pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Close{ObjectType: 'P', Name: "none"}, bind("", "s"), syncMsg},
			"CloseComplete; CloseComplete; ERROR 26000; ready I"},
		{messages{parse("", "SELECT 1"), syncMsg, query(""), bind("", ""), syncMsg}, "ParseComplete; ready I; EmptyQueryResponse; ready I; ERROR 26000; ready I"},
		{messages{parse("s", "SELECT 1"), syncMsg, query("DEALLOCATE ALL"), describe('S', "s"), syncMsg},
			"ParseComplete; ready I; DEALLOCATE ALL; ready I; ERROR 26000; ready I"},
		{messages{parse("", "SELECT 1; SELECT 2"), syncMsg}, "ERROR 42601; ready I"},
		{messages{describe('X', ""), syncMsg}, "ERROR 08P01; ready I"},
	},
	"a pipeline is one transaction, and recovers at Sync": {
		{messages{parse("s", "INSERT INTO t VALUES ($1)"), bind("", "s", "4"), execute, flush}, "ParseComplete; BindComplete; INSERT 0 1"},
		{messages{bind("", "s", "1"), execute, flush}, "BindComplete; ERROR 23505"},
		{messages{bind("", "s", "5"), execute, query("SELECT 1"), syncMsg, bind("", "s", "6"), execute, syncMsg},
			"ready I; BindComplete; INSERT 0 1; ready I"},
		count("4"),
		{messages{bind("", "s", "7"), execute, execute, syncMsg}, "BindComplete; INSERT 0 1; ERROR 55000; ready I"},
		count("4"),
	},
	"row limits": {
		begin,
		{messages{parse("s", "SELECT id FROM t ORDER BY id"), bind("p", "s"), bind("q", "s"), fetch("p", 2), fetch("q", 3), syncMsg},
			"ParseComplete; BindComplete; BindComplete; row 1; row 2; PortalSuspended; row 1; row 2; row 3; PortalSuspended; ready T"},
		{messages{query("DELETE FROM t")}, "DELETE 3; ready T"},
		{messages{fetch("p", 2), fetch("p", 2), fetch("q", 0), syncMsg}, "row 3; SELECT 1; SELECT 0; SELECT 0; ready T"},
		rollback,
		{messages{bind("p", "s"), fetch("p", 1), syncMsg, fetch("p", 1), syncMsg}, "BindComplete; row 1; PortalSuspended; ready I; ERROR 34000; ready I"},
		{messages{parse("", "SELECT 6 / (3 - n) FROM generate_series(1, 3) n"), bind("", ""), fetch("", 1), fetch("", 5), syncMsg},
			"ParseComplete; BindComplete; row 3; PortalSuspended; row 6; ERROR 22012; ready I"},
	},
	"a portal reads the rows as they were at Bind": {
		{messages{parse("s", "SELECT count(*) FROM t"), bind("p", "s"), parse("", "INSERT INTO t VALUES (4)"), bind("", ""), execute, fetch("p", 0), syncMsg},
			"ParseComplete; BindComplete; ParseComplete; BindComplete; INSERT 0 1; row 3; SELECT 1; ready I"},
		begin,
		{messages{query("INSERT INTO t VALUES (5)")}, "INSERT 0 1; ready T"},
		{messages{bind("p", "s"), bind("q", "s"), syncMsg}, "BindComplete; BindComplete; ready T"},
		{messages{query("DELETE FROM t; SET LOCAL search_path = nowhere")}, "DELETE 5; SET; ready T"},
		{messages{fetch("p", 0), fetch("q", 1), syncMsg}, "row 5; SELECT 1; row 5; PortalSuspended; ready T"},
		{messages{query("SELECT count(*) FROM public.t")}, "columns count:20; row 0; SELECT 1; ready T"},
		rollback,
	},
	"a row limit does not cut a write short": {
		{messages{parse("", "INSERT INTO t VALUES (4), (5), (6) RETURNING id"), bind("", ""), fetch("", 1), syncMsg},
			"ParseComplete; BindComplete; row 4; PortalSuspended; ready I"},
		{messages{parse("", "INSERT INTO t VALUES (7), (8)"), bind("", ""), fetch("", 1), syncMsg}, "ParseComplete; BindComplete; INSERT 0 2; ready I"},
		count("8"),
	},
	"a write that fails returns no rows": {
		{messages{query("INSERT INTO t VALUES (4), (1) RETURNING id")}, "ERROR 23505; ready I"},
		{messages{query("UPDATE t SET v = 6 / (3 - id) RETURNING id")}, "ERROR 22012; ready I"},
		{messages{query("WITH w AS (INSERT INTO t VALUES (4), (5) RETURNING id) SELECT 1 / (5 - id) FROM w")}, "ERROR 22012; ready I"},
		{messages{parse("", "INSERT INTO t VALUES (4), (1) RETURNING id"), bind("", ""), execute, syncMsg}, "ParseComplete; BindComplete; ERROR 23505; ready I"},
		{messages{query("DELETE FROM t WHERE id = 9 RETURNING id")}, "columns id:23#1; DELETE 0; ready I"},
		count("3"),
	},
	"an error of planning comes at Bind": {
		{messages{parse("s", "SELECT 1 / 0 AS a FROM t WHERE id = $1"), describe('S', "s"), syncMsg}, "ParseComplete; parameters [23]; columns a:23; ready I"},
		{messages{bind("", "s", "1"), syncMsg, bind("", "s", "1"), syncMsg}, "ERROR 22012; ready I; ERROR 22012; ready I"},
		{messages{parse("", "INSERT INTO t VALUES (3000000000)"), describe('S', ""), bind("", ""), syncMsg}, "ParseComplete; parameters []; NoData; ERROR 22003; ready I"},
		{messages{parse("", "INSERT INTO t VALUES ('x')"), syncMsg}, "ERROR 22P02 at 23; ready I"},
	},
	"a failed block": {
		begin,
		{messages{parse("s", "SELECT id FROM t ORDER BY id"), bind("p", "s"), fetch("p", 1), syncMsg}, "ParseComplete; BindComplete; row 1; PortalSuspended; ready T"},
		{messages{parse("", "DELETE FROM t"), bind("d", ""), syncMsg}, "ParseComplete; BindComplete; ready T"},
		{messages{query("slect")}, "ERROR 42601 at 1; ready E"},
		{messages{describe('P', "d"), fetch("d", 0), syncMsg, describe('P', "p"), syncMsg}, "NoData; ERROR 25P02; ready E; ERROR 25P02; ready E"},
		{messages{query("SELECT 1"), query("BEGIN"), query("")}, "ERROR 25P02; ready E; ERROR 25P02; ready E; EmptyQueryResponse; ready E"},
		{messages{parse("", "SELECT 1"), syncMsg, bind("", "s"), syncMsg, describe('S', "s"), syncMsg, fetch("p", 1), syncMsg},
			"ERROR 25P02; ready E; ERROR 25P02; ready E; ERROR 25P02; ready E; ERROR 25P02; ready E"},
		{messages{parse("", ""), bind("", ""), syncMsg}, "ParseComplete; ERROR 25P02; ready E"},
		{messages{parse("", "COMMIT", 23), bind("", "", "1"), syncMsg}, "ParseComplete; ERROR 25P02; ready E"},
		{messages{parse("", "COMMIT"), bind("", ""), execute, bind("", "s"), fetch("", 1), syncMsg},
			"ParseComplete; BindComplete; ROLLBACK; BindComplete; row 1; PortalSuspended; ready I"},
	},
	"a prepared statement follows the catalog and the search path": {
		{messages{parse("all", "SELECT * FROM t"), parse("ids", "SELECT max(id) FROM t"), syncMsg}, "ParseComplete; ParseComplete; ready I"},
		{messages{query("ALTER TABLE t ADD w int")}, "ALTER TABLE; ready I"},
		{messages{bind("", "ids"), execute, bind("", "all"), syncMsg}, "BindComplete; row 3; SELECT 1; ERROR 0A000; ready I"},
		{messages{query("CREATE SCHEMA s"), query("CREATE TABLE s.t (id int)"), query("SET search_path = s")},
			"CREATE SCHEMA; ready I; CREATE TABLE; ready I; SET; ready I"},
		{messages{bind("", "ids"), execute, syncMsg}, "BindComplete; row NULL; SELECT 1; ready I"},
		{messages{query("DROP TABLE t"), bind("", "ids"), syncMsg}, "DROP TABLE; ready I; ERROR 42P01 at 21; ready I"},
	},
	"parameter status": {
		{messages{query("SET application_name = a")}, "SET; application_name=a; ready I"},
		{messages{query("SET application_name = a; SET search_path = x")}, "SET; SET; ready I"},
		{messages{query("BEGIN; SET LOCAL application_name = b")}, "BEGIN; SET; application_name=b; ready T"},
		{messages{query("slect")}, "ERROR 42601 at 1; application_name=a; ready E"},
		rollback,
	},
	"copy in": {
		{messages{query("COPY t FROM STDIN")}, "CopyInResponse"},
		{messages{copyData("4\tfo"), flush, syncMsg, copyData(""), copyData("ur\n5\tfive\n"), copyDone}, "COPY 2; ready I"},
		{messages{query("COPY t FROM STDIN"), copyData("6\tsix\n"), &pgproto3.CopyFail{Message: "no"}}, "CopyInResponse; ERROR 57014; ready I"},
		{messages{query("COPY t FROM STDIN"), copyData("x\ty\n"), copyData("7\tz\n"), copyDone}, "CopyInResponse; ERROR 22P02; ready I"},
		{messages{parse("", "COPY t FROM STDIN"), bind("", ""), describe('P', ""), execute, syncMsg}, "ParseComplete; BindComplete; NoData; CopyInResponse"},
		{messages{copyData("6\tsix\n\\.\n"), copyDone, syncMsg}, "COPY 1; ready I"},
		count("6"),
	},
	"copy out": {
		{messages{query("COPY (SELECT * FROM t WHERE id < 3 ORDER BY id) TO STDOUT")},
			`CopyOutResponse; data "1\tone\n"; data "2\t\\N\n"; CopyDone; COPY 2; ready I`},
	},
	"terminate": {
		{messages{&pgproto3.Terminate{}}, "closed"},
	},
}

func runFlows(t *testing.T, newDatabase func(*testing.T) string) {
	for name, flow := range flows {
		t.Run(name, func(t *testing.T) {
			c := login(t, newDatabase(t))
			c.send(query("CREATE TABLE t (id int PRIMARY KEY, v text)"), query("INSERT INTO t VALUES (1, 'one'), (2, NULL), (3, 'three')"))
			c.expect("CREATE TABLE; ready I; INSERT 0 3; ready I")
			for _, e := range flow {
				c.send(e.send...)
				c.expect(e.want)
			}
		})
	}
}

func TestFlows(t *testing.T) {
	runFlows(t, func(t *testing.T) string { return testserver.Start(t) })
}

// The flows' answers are right because PostgreSQL gives them too.
func TestFlowsOnPostgreSQL(t *testing.T) {
	server := pgtest.Server(t)
	runFlows(t, func(t *testing.T) string {
		url, drop, err := pgtest.NewDatabase(server)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(drop)
		return url
	})
}
