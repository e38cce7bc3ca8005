// Package redirect points a command at a private server, by rewriting each
// setting through which it could reach another PostgreSQL database. A setting is
// known by its value, since every tool has its own names for them.
package redirect

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
)

// Server is where the command must connect.
// No field may need quoting in a connection string of keywords.
type Server struct {
	Host, Port     string
	User, Password string
	Database       string
	RequiresTLS    bool
}

func (s Server) sslMode() string {
	if s.RequiresTLS {
		return "require"
	}
	return "disable"
}

// Command rewrites the environment and the arguments of a command that has not
// started. It returns what held the way to another database, for the user to
// read: the names of variables, and "argument N".
func (s Server) Command(cmd *exec.Cmd) (changed []string) {
	inherited := variables{}
	for _, entry := range cmd.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		inherited[name] = value
	}
	settings := s.libpqVariables()
	// A variable that is set hides the one of its name in a .env file.
	for _, source := range append(readDotenvFiles(cmd.Dir), inherited) {
		for name, value := range s.redirectAll(source) {
			settings[name] = value
			changed = append(changed, name)
		}
	}
	for name := range inherited {
		if steersLibpq(name) {
			delete(inherited, name)
		}
	}
	maps.Copy(inherited, settings)
	cmd.Env = inherited.entries()

	slices.Sort(changed)
	changed = slices.Compact(changed)
	for i := 1; i < len(cmd.Args); i++ {
		if redirected := s.redirectText(cmd.Args[i]); redirected != cmd.Args[i] {
			cmd.Args[i] = redirected
			changed = append(changed, fmt.Sprintf("argument %d", i))
		}
	}
	return changed
}

// variables are the values of an environment, by name.
type variables map[string]string

func (v variables) entries() (entries []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		entries = append(entries, name+"="+v[name])
	}
	return entries
}

// libpqVariables are set for every command, whatever it has inherited.
func (s Server) libpqVariables() variables {
	return variables{
		"DATABASE_URL": s.redirectURL("postgres://"),
		"PGHOST":       s.Host, "PGPORT": s.Port, "PGUSER": s.User, "PGPASSWORD": s.Password,
		"PGDATABASE": s.Database, "PGSSLMODE": s.sslMode(),
	}
}

// steersLibpq reports whether a variable would take libpq to another server, or
// make it ask for what this one does not offer.
func steersLibpq(name string) bool {
	prefixes := []string{"PGHOST", "PGSERVICE", "PGSSL", "PGGSS", "PGREQUIRE", "PGCHANNELBINDING", "PGTARGETSESSIONATTRS"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// redirectAll returns new values for the variables that name a database.
func (s Server) redirectAll(env variables) variables {
	redirected := variables{}
	for name, value := range env {
		if text := s.redirectText(value); text != value {
			redirected[name] = text
		} else if prefix, ok := databaseHostPrefix(name, env); ok {
			maps.Copy(redirected, s.parts(prefix, env))
			redirected[name] = s.Host
		} else if isClusterEndpoint(value) {
			// With no port to go with it, our host would lead to whatever listens on 5432.
			redirected[name] = ""
		}
	}
	return redirected
}

// databaseHostPrefix recognises the host of a database whose connection is given
// in parts, such as DB_HOST beside DB_PORT, and returns what the parts' names start with.
func databaseHostPrefix(name string, env variables) (prefix string, ok bool) {
	for _, suffix := range []string{"_HOST", "_HOSTNAME"} {
		if stem, found := strings.CutSuffix(name, suffix); found {
			namesDatabase := slices.ContainsFunc(strings.Split(stem, "_"), func(word string) bool {
				return slices.Contains([]string{"DB", "DATABASE", "PG", "PGSQL", "POSTGRES", "POSTGRESQL", "DSQL", "RDS"}, word)
			})
			return stem + "_", namesDatabase || env[stem+"_PORT"] == "5432" || isClusterEndpoint(env[name])
		}
	}
	return "", false
}

// parts returns the port and the password that go with a host, and those of the
// other parts that the environment has.
func (s Server) parts(prefix string, env variables) variables {
	parts := variables{prefix + "PORT": s.Port, prefix + "PASSWORD": s.Password}
	for suffix, value := range map[string]string{
		"USER": s.User, "USERNAME": s.User, "PASS": s.Password, "NAME": s.Database, "DB": s.Database, "DATABASE": s.Database,
	} {
		if _, isSet := env[prefix+suffix]; isSet {
			parts[prefix+suffix] = value
		}
	}
	return parts
}

// isClusterEndpoint recognises a host such as abc.dsql.us-east-1.on.aws.
func isClusterEndpoint(value string) bool {
	host, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(value)), ":")
	return strings.HasSuffix(host, ".on.aws") && strings.Contains(host, ".dsql") && !strings.ContainsAny(host, " /=")
}

// redirectText rewrites a connection string, or those within a longer text.
func (s Server) redirectText(text string) string {
	return cmp.Or(s.redirectKeywords(text), s.redirectQuotedKeywords(s.redirectURLs(text)))
}
