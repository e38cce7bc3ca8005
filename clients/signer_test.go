package clients

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/dsqltest"
)

// connectSigned connects as AWS's connector for pgx does: by host, port and
// database, with verified TLS and a token from the SDK's signer.
func connectSigned(t *testing.T, db *dsqltest.DB, signed time.Time) (*pgx.Conn, error) {
	t.Helper()
	request, err := http.NewRequest("GET", "https://"+db.Host()+"/?Action=DbConnectAdmin&X-Amz-Expires=900", nil)
	check(t, err)
	credentials := aws.Credentials{AccessKeyID: "dummy", SecretAccessKey: "dummy", SessionToken: "dummy+/="}
	url, _, err := v4.NewSigner().PresignHTTP(t.Context(), credentials, request, fmt.Sprintf("%x", sha256.Sum256(nil)), "dsql", "us-east-1", signed)
	check(t, err)
	config, err := pgx.ParseConfig(fmt.Sprintf("host=%s port=%d dbname=%s user=admin sslmode=require", db.Host(), db.Port(), db.Database()))
	check(t, err)
	config.TLSConfig, config.Password = db.TLSConfig(), strings.TrimPrefix(url, "https://")
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err == nil {
		t.Cleanup(func() { conn.Close(t.Context()) })
	}
	return conn, err
}

func TestSignedTokensOnParallelForks(t *testing.T) {
	template := dsqltest.NewTemplate(dsqltest.Script("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (100)"))
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			conn, err := connectSigned(t, template.Fork(t, dsqltest.AuthToken()), time.Now())
			check(t, err)
			_, err = conn.Exec(t.Context(), "INSERT INTO t VALUES ($1)", i)
			check(t, err)
			var ids []int
			check(t, conn.QueryRow(t.Context(), "SELECT array_agg(id ORDER BY id) FROM t").Scan(&ids))
			equal(t, "ids", ids, []int{i, 100})
		})
	}
}

func TestTokensExpireByTheRealClock(t *testing.T) {
	db := dsqltest.New(t, dsqltest.AuthToken())
	db.AdvanceClock(t, 24*time.Hour)
	_, err := connectSigned(t, db, time.Now())
	check(t, err)
	_, err = connectSigned(t, db, time.Now().Add(-time.Hour))
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != "08006" || !strings.HasPrefix(e.Hint, "Signature expired: ") {
		t.Errorf("got %v", err)
	}
}
