package dynamo

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

const (
	signatureAlgorithm = "AWS4-HMAC-SHA256"
	signatureTime      = "20060102T150405Z"
	// signatureLife is how far from now DynamoDB lets a signature's time be.
	signatureLife = 15 * time.Minute
)

// admit returns why a request may not run, or nil.
func (s *Server) admit(r *http.Request, body []byte) error {
	if err := checkOrigin(r); err != nil || s.secretKey == "" {
		return err
	}
	return checkSignature(r, body, s.secretKey)
}

// checkOrigin refuses a request that a browser sends for a page of another
// machine. The Host header is no guide: a page can have its own name resolve to
// this machine.
func checkOrigin(r *http.Request) error {
	for _, origin := range r.Header.Values("Origin") {
		page, err := url.Parse(origin)
		if err != nil || !isLoopback(strings.ToLower(page.Hostname())) {
			return fault.New(fault.AccessDenied, "dsql-local takes no request from a web page of the origin %.200s", origin).WithStatus(http.StatusForbidden)
		}
	}
	return nil
}

func isLoopback(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}

// signature is what a request says of its signing by AWS's Signature Version 4.
type signature struct {
	time time.Time
	// scope is the date, the region, the service and a constant.
	scope   []string
	headers []string
	hex     string
}

// checkSignature demands that a request is signed with a secret key. The access
// key and the region may be any.
func checkSignature(r *http.Request, body []byte, secretKey string) error {
	const advice = "Sign with the value of dsql-local's --password as the secret access key."
	if r.Header.Get("Authorization") == "" {
		return fault.New(fault.MissingSignature, "Request is missing Authentication Token. %s", advice)
	}
	s, ok := parseSignature(r.Header)
	if !ok {
		return fault.New(fault.IncompleteSignature,
			"The request needs an X-Amz-Date header, and an Authorization header by %s for the service dynamodb that signs Host and X-Amz-Target.", signatureAlgorithm)
	}
	if !hmac.Equal([]byte(s.hex), []byte(s.compute(r, body, secretKey))) {
		return fault.New(fault.InvalidSignature, "The request signature we calculated does not match the signature you provided. %s", advice)
	}
	// The client signs by the real clock, whatever tests do to the database's.
	if now := time.Now().UTC(); now.Sub(s.time).Abs() > signatureLife {
		return fault.New(fault.InvalidSignature, "Signature expired: %s is more than %v from %s",
			s.time.Format(signatureTime), signatureLife, now.Format(signatureTime))
	}
	return nil
}

func parseSignature(header http.Header) (s signature, ok bool) {
	algorithm, list, _ := strings.Cut(header.Get("Authorization"), " ")
	fields := map[string]string{}
	for field := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[name] = value
	}
	const scopeParts = 4
	credential := strings.Split(fields["Credential"], "/")
	signed, err := time.Parse(signatureTime, header.Get("X-Amz-Date"))
	if err != nil || algorithm != signatureAlgorithm || len(credential) <= scopeParts {
		return s, false
	}
	s = signature{
		time: signed, scope: credential[len(credential)-scopeParts:],
		headers: strings.Split(fields["SignedHeaders"], ";"), hex: fields["Signature"],
	}
	return s, s.scope[2] == "dynamodb" && slices.Contains(s.headers, "host") && slices.Contains(s.headers, "x-amz-target")
}

// compute returns the signature that the holder of a secret key would have made.
func (s signature) compute(r *http.Request, body []byte, secretKey string) string {
	// SDKs escape the path a second time. An endpoint's path is rarely more than "/".
	path := strings.ReplaceAll(escape(r.URL.EscapedPath()), "%2F", "/")
	canonical := []string{r.Method, path, strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20")}
	for _, name := range s.headers {
		value := strings.Join(r.Header.Values(name), ",")
		if name == "host" {
			value = r.Host
		}
		canonical = append(canonical, name+":"+strings.Join(strings.Fields(value), " "))
	}
	canonical = append(canonical, "", strings.Join(s.headers, ";"), digest(body))
	toSign := []string{signatureAlgorithm, s.time.Format(signatureTime), strings.Join(s.scope, "/"), digest([]byte(strings.Join(canonical, "\n")))}

	key := []byte("AWS4" + secretKey)
	for _, part := range s.scope {
		key = sign(key, part)
	}
	return hex.EncodeToString(sign(key, strings.Join(toSign, "\n")))
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	_, _ = mac.Write([]byte(text)) // never fails
	return mac.Sum(nil)
}
