package redirect

import (
	"net"
	neturl "net/url"
	"regexp"
	"slices"
	"strings"
)

// scheme matches how drivers start a URL of PostgreSQL's, as in postgres://,
// postgresql+psycopg:// and jdbc:aws-dsql:postgresql://. JDBC may leave out the host.
const scheme = `(?:jdbc:(?:[\w-]+:)*(?:postgresql|pgsql):(?://)?|` +
	`(?:[a-z\d]*(?:postgres|dsql|psycopg|asyncpg)[\w-]*|pgx\d?|pgsql|psql|pg|postgis|ecto|cockroach(?:db)?)(?:\+\w+)*://)`

const (
	anyScheme = `[a-z][\w+-]*://`
	// urlStart also matches a URL of any other scheme, up to a host that is a cluster's.
	urlStart = `(?:` + scheme + `|` + anyScheme + `[^\s/"']*\.dsql[\w.-]*\.on\.aws)`
)

var (
	leadingScheme = regexp.MustCompile(`(?i)^(?:` + scheme + `|` + anyScheme + `)`)
	wholeURL      = regexp.MustCompile(`(?i)^` + urlStart)
	// embeddedURL ends where a shell's word or a string of JSON does.
	embeddedURL = regexp.MustCompile(`(?i)\b` + urlStart + `[^\s"'\\]*`)
)

// redirectURLs rewrites each URL in a text. One that is the whole text may hold
// any character, as passwords do.
func (s Server) redirectURLs(text string) string {
	if whole := strings.TrimSpace(text); wholeURL.MatchString(whole) {
		return s.redirectURL(whole)
	}
	return embeddedURL.ReplaceAllStringFunc(text, s.redirectURL)
}

// redirectURL keeps a URL's scheme, by which a program chooses its driver, and
// the parameters that say what to do once connected.
func (s Server) redirectURL(url string) string {
	scheme := strings.TrimSuffix(leadingScheme.FindString(url), "//")
	_, query, _ := strings.Cut(url, "?")
	parameters := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		return !isSessionParameter(name)
	})
	password := neturl.QueryEscape(s.Password)
	login := s.User + ":" + password + "@"
	switch lower := strings.ToLower(scheme); {
	case strings.HasPrefix(lower, "jdbc:"):
		// The plain driver sends the password, where AWS's would make a token.
		scheme, login = "jdbc:postgresql:", ""
		parameters = append(parameters, "user="+s.User, "password="+password, "sslmode="+s.sslMode())
	case !strings.Contains(lower, "+") && lower != "ecto:": // those drivers know no sslmode
		parameters = append(parameters, "sslmode="+s.sslMode())
	}
	url = scheme + "//" + login + net.JoinHostPort(s.Host, s.Port) + "/" + s.Database
	if len(parameters) == 0 {
		return url
	}
	return url + "?" + strings.Join(parameters, "&")
}

// isSessionParameter reports whether a parameter has no say in where, or as whom,
// a client connects. Those that start with x- are golang-migrate's.
func isSessionParameter(name string) bool {
	name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
	return strings.HasPrefix(name, "x-") || slices.Contains([]string{
		"schema", "currentschema", "search_path", "searchpath", "options", "timezone", "application_name", "applicationname",
		"default_query_exec_mode", "preferquerymode", "pgbouncer",
	}, name)
}
