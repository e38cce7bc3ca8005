package sql_test

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// fetchBinary returns the one value of a query in binary format.
func fetchBinary(t *testing.T, conn *pgx.Conn, query string) []byte {
	t.Helper()
	result := conn.PgConn().ExecParams(t.Context(), query, nil, nil, nil, []int16{pgtype.BinaryFormatCode}).Read()
	if result.Err != nil {
		t.Fatalf("%s: %v", query, result.Err)
	}
	return result.Rows[0][0]
}

// sendBinary passes a value in binary format as a parameter of a type, and returns its text.
func sendBinary(t *testing.T, conn *pgx.Conn, typeName string, value []byte) (string, error) {
	result := conn.PgConn().ExecParams(t.Context(), "SELECT $1::"+typeName, [][]byte{value}, nil, []int16{pgtype.BinaryFormatCode}, nil).Read()
	if result.Err != nil {
		return "", result.Err
	}
	return string(result.Rows[0][0]), nil
}

func TestBinaryResultsAreAcceptedAsParameters(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	for typeName, text := range map[string]string{
		"cidr": "10.1.0.0/16", "macaddr": "08:00:2b:01:02:03", "macaddr8": "08:00:2b:01:02:03:04:05", "varbit": "101100111",
		"int4range": "[1,)", "numrange": "empty", "daterange[]": `{"[2024-01-01,2024-02-01)"}`, "int8multirange": "{(,2),[5,7)}",
		"tsvector": "'a':1A,2 'b'", "tsquery": "'a':*B <2> !'b'", "pg_lsn": "1/2F", "name": "a b", "oid": "4294967295",
	} {
		sent := fetchBinary(t, conn, "SELECT $$"+text+"$$::"+typeName)
		if got, err := sendBinary(t, conn, typeName, sent); got != text {
			t.Errorf("%s: got %q (%v), want %q", typeName, got, err, text)
		}
	}
}

func TestBinaryRecordsNameTheirDomains(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	for _, statement := range []string{"CREATE DOMAIN positive AS int CHECK (VALUE > 0)", "CREATE TABLE item (n positive)"} {
		if _, err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	const fieldOID, lastByte = 4, 15
	domain := binary.BigEndian.Uint32(fetchBinary(t, conn, "SELECT 'positive'::regtype::oid"))
	for _, query := range []string{"SELECT row(7)::item", "SELECT row(7::positive)"} {
		record := fetchBinary(t, conn, query)
		if got := binary.BigEndian.Uint32(record[fieldOID:]); got != domain {
			t.Errorf("%s: the field has oid %d, want %d", query, got, domain)
		}
		if got, err := sendBinary(t, conn, "item", record); got != "(7)" {
			t.Errorf("%s: came back as %q (%v)", query, got, err)
		}
		record[lastByte] = 0
		_, err := sendBinary(t, conn, "item", record)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != pgerrcode.CheckViolation {
			t.Errorf("%s: a field outside its domain gave %v", query, err)
		}
	}
}
