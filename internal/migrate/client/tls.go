package client

import (
	"crypto/tls"
	"errors"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// DSQL takes a token as a password in clear text. libpq's default, sslmode=prefer,
// would send it to whoever answers, and without TLS if they decline it. So beyond
// this machine our default is verify-full.

const verifyHint = "Beyond this machine, sslmode is verify-full by default, and needs a certificate that can be verified. " +
	"Name its authority with sslrootcert=FILE in --dsn, or choose an sslmode yourself."

// needsVerification reports whether a parsed DSN may reach another machine under
// libpq's default. The DSN itself may yet turn out to ask for that.
func needsVerification(config *pgconn.Config) bool {
	attempts := append([]*pgconn.FallbackConfig{{Host: config.Host, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
	remote := slices.DeleteFunc(attempts, func(a *pgconn.FallbackConfig) bool { return isLocal(a.Host) })
	if len(remote) == 0 || remote[0].TLSConfig == nil || os.Getenv("PGSSLMODE") != "" {
		return false
	}
	fallsBack := len(remote) > 1 && remote[1].TLSConfig == nil
	return fallsBack || config.SSLNegotiation == "direct"
}

// isTLSFailure has only the text to go by for a server that declines TLS.
func isTLSFailure(err error) bool {
	return errors.As(err, new(*tls.CertificateVerificationError)) || strings.Contains(err.Error(), "server refused TLS")
}

func isLocal(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	address, _ := netip.ParseAddr(host) // a name gives the zero address
	return network == "unix" || strings.EqualFold(host, "localhost") || address.Unmap().IsLoopback()
}

// withDefault puts a setting before those of a DSN, where a later one overrides it.
func withDefault(dsn, setting string) string {
	if !strings.HasPrefix(dsn, "postgres://") && !strings.HasPrefix(dsn, "postgresql://") {
		return setting + " " + dsn
	}
	address, query, _ := strings.Cut(dsn, "?")
	return strings.TrimSuffix(address+"?"+setting+"&"+query, "&")
}
