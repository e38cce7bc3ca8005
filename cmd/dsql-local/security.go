package main

import (
	"errors"
	"fmt"
	"net"
	"regexp"

	"github.com/spf13/pflag"

	"github.com/dsql-local/dsql-local/server/cert"
)

// security holds the flags for TLS and authentication that no option takes as they are.
type security struct {
	auth                   string
	dir, certFile, keyFile string
	names                  []string
}

func (c *config) securityFlags(f *pflag.FlagSet) {
	s := &c.security
	f.StringVar(&s.auth, "auth", "none", "`MODE` none, or token: demand TLS and an IAM token, whose signature is not checked")
	f.StringVar(&c.Server.Password, "password", "", "demand this `PASSWORD` of every role, and as the secret key of DynamoDB requests; the variable keeps it out of the process list")
	f.BoolVar(&c.Server.RequireSNI, "require-sni", false, "with --auth token, refuse a client that sends no TLS server name, as DSQL does")
	f.StringVar(&s.dir, "tls-dir", "", "keep the generated CA in `DIR`, where clients can trust "+cert.AuthorityFile)
	f.StringSliceVar(&s.names, "tls-name", nil, "put `HOST` in the generated certificate, beside localhost, db.dsql.localhost, 127.0.0.1 and ::1")
	f.StringVar(&s.certFile, "tls-cert", "", "present the certificate in this PEM `FILE` instead of a generated one")
	f.StringVar(&s.keyFile, "tls-key", "", "the PEM `FILE` with the key of --tls-cert")
}

// applySecurity checks the flags, and only then reads or writes the files that they name.
func (c *config) applySecurity() (err error) {
	auth := c.security.auth
	if auth != "token" && auth != "none" && auth != "" {
		// Not quoted: it may be a token or a password, given to the wrong flag.
		return errors.New("--auth must be none or token; for a fixed password, use --password alone")
	}
	c.Server.RequireToken = auth == "token"
	if err := c.Check(); err != nil {
		return err
	}
	c.Server.Certificate, err = c.security.certificate()
	return err
}

func (s *security) certificate() (cert.Source, error) {
	names, err := hostNames(s.names)
	switch {
	case err != nil:
		return nil, err
	case (s.certFile == "") != (s.keyFile == ""):
		return nil, errors.New("--tls-cert and --tls-key go together")
	case s.certFile != "" && (s.dir != "" || names != nil):
		return nil, errors.New("--tls-dir and --tls-name are for a generated certificate, and cannot go with --tls-cert")
	case s.certFile != "":
		source, err := cert.Load(s.certFile, s.keyFile)
		return source, blame("--tls-cert and --tls-key", err)
	case s.dir != "":
		source, err := cert.Keep(s.dir, names...)
		return source, blame("--tls-dir", err)
	}
	return cert.Generate(names...), nil
}

// hostNames checks the values of --tls-name, and drops empty ones.
func hostNames(values []string) (names []string, err error) {
	host := regexp.MustCompile(`^(\*\.)?[\w-]+(\.[\w-]+)*$`)
	for _, name := range values {
		if name == "" {
			continue
		}
		if !host.MatchString(name) && net.ParseIP(name) == nil {
			return nil, fmt.Errorf("--tls-name is %q, but must be a host name or an IP address, without a port", name)
		}
		names = append(names, name)
	}
	return names, nil
}

// warnIfOpen logs a warning if other machines may be able to connect unchecked.
func (c *config) warnIfOpen(address net.Addr) {
	if tcp, ok := address.(*net.TCPAddr); !ok || tcp.IP.IsLoopback() || c.Server.Password != "" {
		return
	}
	reason := "set --password on a shared host"
	if c.Server.RequireToken {
		reason = "--auth token checks no signature, so it keeps nobody out"
	}
	c.Logger.Warn("listening beyond loopback without a password: "+reason, "address", address)
}
