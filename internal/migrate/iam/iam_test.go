package iam_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/dsqltest"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/iam"
)

// Signing contacts nobody. The tokens go to a local server that checks their form.
func TestTokens(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_SESSION_TOKEN": "dummy+/=", "AWS_REGION": "us-east-1",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent, "AWS_PROFILE": "",
		"AWS_ENDPOINT_URL": "http://127.0.0.1:1", "PGPASSWORD": "",
	} {
		t.Setenv(name, value)
	}
	var signer iam.Signer
	for _, host := range []string{"127.0.0.1", "abc.dsql.eu-west-1.on.aws.example", "dsql.eu-west-1.on.aws"} {
		if token, err := signer.Token(t.Context(), host, "admin"); token != "" || err != nil {
			t.Errorf("%s got %q, %v", host, token, err)
		}
	}

	db := dsqltest.New(t, dsqltest.AuthToken())
	db.Exec(t, "CREATE ROLE app LOGIN; AWS IAM GRANT app TO 'arn:aws:iam::123456789012:role/app'")
	for user, host := range map[string]string{"admin": "abc.dsql.eu-west-1.on.aws", "app": "abc.dsql-fnh4.eu-west-1.on.aws"} {
		tokens := 0
		conn, err := client.Connect(t.Context(), client.Options{
			DSN: fmt.Sprintf("host=%s port=%d dbname=%s user=%s sslmode=require", db.Host(), db.Port(), db.Database(), user), RetryTimeout: time.Minute,
			Token: func(ctx context.Context, _, user string) (string, error) {
				tokens++
				token, err := signer.Token(ctx, host, user)
				if !strings.HasPrefix(token, host+"/?") || !strings.Contains(token, "%2Feu-west-1%2Fdsql%2F") {
					t.Errorf("the token is %q", token)
				}
				return token, err
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		conn.Close()
		if _, err := conn.Query(t.Context(), "SELECT 1"); err != nil || tokens != 2 {
			t.Errorf("after reconnecting: %v, and %d tokens", err, tokens)
		}
		conn.Close()
	}
}
