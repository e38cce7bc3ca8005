package server

import (
	"errors"
	"fmt"
	neturl "net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql"
)

const (
	tokenAlgorithm = "AWS4-HMAC-SHA256"
	tokenTime      = "20060102T150405Z"
	// maxTokenSeconds is a week, the longest life of a presigned URL.
	maxTokenSeconds = 604800
	// expiryGrace is how long DSQL takes a token after its expiry.
	expiryGrace = 5 * time.Second
	// clockSkew is how far ahead of ours a client's clock may be.
	clockSkew = 5 * time.Minute
)

// token is what counts here in an IAM token, which is a URL presigned by
// Signature Version 4, less its scheme. Checking the signature would take the
// signer's secret key.
type token struct {
	action string
	signed time.Time
	life   time.Duration
}

// tokenForms lists the parameters that a token must have, once each.
var tokenForms = sync.OnceValue(func() []tokenForm {
	form := func(name, pattern, words string) tokenForm {
		return tokenForm{name, regexp.MustCompile("^(" + pattern + ")$"), words}
	}
	return []tokenForm{
		form("Action", `DbConnect|DbConnectAdmin`, "DbConnect or DbConnectAdmin"),
		form("X-Amz-Algorithm", tokenAlgorithm, tokenAlgorithm),
		form("X-Amz-Credential", `[^/]+/\d{8}/[^/]+/dsql/aws4_request`, "KEY/YYYYMMDD/REGION/dsql/aws4_request"),
		form("X-Amz-Date", `\d{8}T\d{6}Z`, "YYYYMMDDTHHMMSSZ"),
		form("X-Amz-Expires", `\d+`, "a number of seconds"),
		form("X-Amz-SignedHeaders", `(.+;)?host(;.+)?`, "host"),
		form("X-Amz-Signature", `.+`, "not empty"),
	}
})

type tokenForm struct {
	name    string
	pattern *regexp.Regexp
	words   string
}

// checkToken gives DSQL's answer to a user's token. Where DSQL has a hint of
// its own, that takes the place of ours.
func checkToken(password, user string, now time.Time) error {
	t, err := parseToken(password)
	now = now.UTC()
	switch {
	case err != nil:
		return rules.MalformedToken.Err().WithHint("%s This one %v.", rules.MalformedToken.Hint, err)
	case now.After(t.signed.Add(t.life + expiryGrace)):
		return rules.ExpiredToken.Err().WithHint("Signature expired: %s is now earlier than %s (%s - %d sec.)",
			t.signed.Format(tokenTime), now.Add(-t.life).Format(tokenTime), now.Format(tokenTime), t.life/time.Second)
	case t.signed.After(now.Add(clockSkew)):
		return rules.EarlyToken.Err()
	case t.action != actionFor(user):
		return rules.TokenAction.Err().WithHint("Wrong user to action mapping. user: %s, action: %s", user, t.action)
	}
	return nil
}

// parseToken's errors continue the words "This one", and quote none of the token.
func parseToken(password string) (token, error) {
	endpoint, rawQuery, _ := strings.Cut(password, "?")
	if strings.Contains(endpoint, "://") {
		return token{}, errors.New("begins with a scheme")
	}
	host := strings.TrimSuffix(endpoint, "/")
	query, err := neturl.ParseQuery(rawQuery)
	if err != nil || len(query) == 0 || host == "" || strings.ContainsAny(host, "/ \t\r\n\"'") {
		return token{}, errors.New("does not have the form HOST/?Action=...&X-Amz-Signature=HEX")
	}
	for _, form := range tokenForms() {
		if values := query[form.name]; len(values) != 1 || !form.pattern.MatchString(values[0]) {
			return token{}, fmt.Errorf("needs one %s, which is %s", form.name, form.words)
		}
	}
	signed, err := time.Parse(tokenTime, query.Get("X-Amz-Date"))
	if err != nil {
		return token{}, errors.New("has an X-Amz-Date that is not in the calendar")
	}
	seconds, err := strconv.Atoi(query.Get("X-Amz-Expires"))
	if err != nil || seconds < 1 || seconds > maxTokenSeconds {
		return token{}, fmt.Errorf("needs an X-Amz-Expires from 1 to %d", maxTokenSeconds)
	}
	return token{action: query.Get("Action"), signed: signed, life: time.Duration(seconds) * time.Second}, nil
}

func actionFor(user string) string {
	if user == sql.AdminUser {
		return "DbConnectAdmin"
	}
	return "DbConnect"
}

// UnsignedToken returns a password with which user can connect for a week under
// Options.RequireToken. Its signature is all zeros, so AWS would refuse it.
func UnsignedToken(user string) string {
	date := time.Now().UTC().Format(tokenTime)
	return "localhost/?" + neturl.Values{
		"Action":              {actionFor(user)},
		"X-Amz-Algorithm":     {tokenAlgorithm},
		"X-Amz-Credential":    {"local/" + date[:8] + "/us-east-1/dsql/aws4_request"},
		"X-Amz-Date":          {date},
		"X-Amz-Expires":       {strconv.Itoa(maxTokenSeconds)},
		"X-Amz-SignedHeaders": {"host"},
		"X-Amz-Signature":     {strings.Repeat("0", 64)},
	}.Encode()
}
