package server_test

import (
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// The server looks for a hang-up only during a statement that takes 0.2 s.
func TestWhatWasSentBeforeAHangUpCommits(t *testing.T) {
	const slow, insert = "SELECT 1 FROM pg_sleep(0.4)", "INSERT INTO t "
	execute := func(sql string) messages {
		return messages{&pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Execute{}}
	}
	sync := &pgproto3.Sync{}
	for name, c := range map[string]struct {
		sent messages
		rows string
	}{
		"write":             {messages{query(insert + slow)}, "1"},
		"extended":          {append(execute(insert+slow), sync, &pgproto3.Terminate{}), "1"},
		"read, then write":  {messages{query(slow + "; " + insert + "VALUES (1)")}, "1"},
		"write, then read":  {messages{query(insert + "VALUES (1); " + slow)}, "1"},
		"function":          {messages{query("SELECT slow_insert()")}, "1"},
		"procedure":         {messages{query("CALL slow_procedure()")}, "1"},
		"DO":                {messages{query("DO $$BEGIN " + insert + slow + "; END$$")}, "1"},
		"pipelined write":   {append(append(execute(slow), execute(insert+"VALUES (1)")...), sync), "1"},
		"pipelined COMMIT":  {messages{query("BEGIN"), query(insert + slow), query("COMMIT")}, "1"},
		"no Sync":           {execute(insert + slow), "0"},
		"block left undone": {messages{query("BEGIN"), query(insert + "SELECT 1 FROM pg_sleep(36000)")}, "0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := testserver.Start(t)
			watcher, client := login(t, url), login(t, url)
			watcher.send(query("CREATE TABLE t (v int)"), query("CREATE FUNCTION slow_insert() RETURNS void LANGUAGE sql AS '"+insert+slow+"'"))
			watcher.expect("CREATE TABLE; ready I; CREATE FUNCTION; ready I")
			watcher.send(query("CREATE PROCEDURE slow_procedure() LANGUAGE sql AS '" + insert + slow + "'"))
			watcher.expect("CREATE PROCEDURE; ready I")
			client.send(c.sent...)
			// Closing one direction only lets us see the server close the other.
			if err := client.socket.(*net.TCPConn).CloseWrite(); err != nil {
				t.Fatal(err)
			}
			for last := ""; last != "closed"; {
				last = client.next()
				if strings.Contains(last, "deadline") {
					t.Fatal("the server did not close the connection")
				}
			}
			watcher.send(query("SELECT count(*) FROM t"))
			watcher.expect("columns count:20; row " + c.rows)
		})
	}
}
