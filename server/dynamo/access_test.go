package dynamo_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo"
)

// listTables sends a request with further headers, and returns its status and reply.
func (r *rig) listTables(headers map[string]string) (int, string) {
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, r.url, strings.NewReader("{}"))
	must(r.T, err)
	request.Header.Set("X-Amz-Target", "DynamoDB_20120810.ListTables")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	must(r.T, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	must(r.T, err)
	return response.StatusCode, string(reply)
}

func TestOnlyPagesOfThisMachineAreServed(t *testing.T) {
	r := serve(t, dynamo.Options{})
	for origin, want := range map[string]int{
		"http://localhost:3000": http.StatusOK, "http://127.0.0.1": http.StatusOK, "https://[::1]:8443": http.StatusOK,
		"https://example.com": http.StatusForbidden, "null": http.StatusForbidden, "": http.StatusForbidden,
		"http://localhost.example.com": http.StatusForbidden, "http://127.0.0.1.example.com": http.StatusForbidden,
	} {
		if status, reply := r.listTables(map[string]string{"Origin": origin}); status != want {
			t.Errorf("the origin %q got %d, %s", origin, status, reply)
		}
	}
}

// The module clients has the requests that AWS's SDKs sign.
func TestASecretKeyDemandsASignature(t *testing.T) {
	r := serve(t, dynamo.Options{SecretKey: "secret"})
	now := time.Now().UTC().Format("20060102T150405Z")
	credential := "AWS4-HMAC-SHA256 Credential=any/" + now[:8] + "/us-east-1/dynamodb/aws4_request"
	for authorization, want := range map[string]string{
		"":                          "MissingAuthenticationTokenException",
		"Bearer secret":             "IncompleteSignatureException",
		"AWS4-HMAC-SHA256 ,=,=/,//": "IncompleteSignatureException",
		credential + ", SignedHeaders=host, Signature=00":              "IncompleteSignatureException",
		credential + ", SignedHeaders=host;x-amz-target":               "InvalidSignatureException",
		credential + ", SignedHeaders=host;x-amz-target, Signature=00": "InvalidSignatureException",
	} {
		status, reply := r.listTables(map[string]string{"Authorization": authorization, "X-Amz-Date": now})
		if status != http.StatusBadRequest || !strings.Contains(reply, want) {
			t.Errorf("%q got %d, %s", authorization, status, reply)
		}
	}
}

func TestHealthNeedsNoSignature(t *testing.T) {
	r := serve(t, dynamo.Options{SecretKey: "secret"})
	response, err := http.Get(r.url)
	must(t, err)
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK || !strings.HasPrefix(string(reply), "healthy") {
		t.Errorf("got %d, %s", response.StatusCode, reply)
	}
}
