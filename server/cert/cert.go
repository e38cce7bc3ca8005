// Package cert supplies the server's TLS certificate: the user's own, or one
// that a small certificate authority of ours issues at the first handshake.
package cert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	authorityLife = 10 * 365 * 24 * time.Hour
	// serverLife is within the 825 days that macOS allows a server's certificate.
	serverLife = 2 * 365 * 24 * time.Hour
	// backdate allows for a client whose clock is behind, as in a virtual machine.
	backdate = 24 * time.Hour
)

// AWS's Python connector takes any host without ".dsql" for the id of a cluster.
var loopbackNames = []string{"localhost", "db.dsql.localhost", "127.0.0.1", "::1"}

// Bundle is a server's certificate, and what a client needs to trust it.
type Bundle struct {
	Server tls.Certificate
	Root   *x509.Certificate
}

// Source returns the same Bundle at every call. It is safe for concurrent use.
type Source func() (*Bundle, error)

// Generate returns the source of a certificate for the loopback names and any
// others, from an authority that ends with the process. Nothing is computed
// until the source is called.
func Generate(names ...string) Source {
	return sync.OnceValues(func() (*Bundle, error) {
		authority, err := newAuthority()
		if err != nil {
			return nil, err
		}
		return issue(authority, names)
	})
}

// Load returns the source of the certificate and key in two PEM files, which
// it reads at once. The certificate's file may go on to its chain.
func Load(certFile, keyFile string) (Source, error) {
	pair, err := loadPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	return func() (*Bundle, error) { return &Bundle{Server: pair, Root: pair.Leaf}, nil }, nil
}

func loadPair(certFile, keyFile string) (tls.Certificate, error) {
	for _, name := range []string{certFile, keyFile} {
		if info, err := os.Stat(name); err != nil {
			return tls.Certificate{}, err
		} else if !info.Mode().IsRegular() {
			return tls.Certificate{}, fmt.Errorf("%s is not a regular file", name)
		}
	}
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return pair, fmt.Errorf("cannot use the certificate %s with the key %s: %w", certFile, keyFile, err)
	}
	if time.Now().After(pair.Leaf.NotAfter) {
		return pair, fmt.Errorf("the certificate %s expired on %s", certFile, pair.Leaf.NotAfter.Format(time.DateOnly))
	}
	return pair, nil
}

func newAuthority() (tls.Certificate, error) {
	return sign(&x509.Certificate{
		// Clients find an issuer by its name, so two authorities must not share one.
		Subject:  pkix.Name{CommonName: "dsql-local CA " + rand.Text()[:8]},
		NotAfter: time.Now().Add(authorityLife),
		KeyUsage: x509.KeyUsageCertSign,
		IsCA:     true, MaxPathLenZero: true,
	}, nil)
}

func issue(authority tls.Certificate, names []string) (*Bundle, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: loopbackNames[0]},
		NotAfter:    time.Now().Add(serverLife),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range slices.Concat(loopbackNames, names) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	pair, err := sign(template, &authority)
	if err != nil {
		return nil, err
	}
	return &Bundle{Server: pair, Root: authority.Leaf}, nil
}

// sign makes a key and its certificate. With no issuer, the key signs for itself.
func sign(template *x509.Certificate, issuer *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template.NotBefore, template.BasicConstraintsValid = time.Now().Add(-backdate), true
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("making a certificate: %w", err)
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
