package cert

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// verify checks a source as a client that trusts the directory's authority would.
func verify(t *testing.T, source Source, dir, name string) error {
	t.Helper()
	bundle, err := source()
	check(t, err)
	root, err := os.ReadFile(filepath.Join(dir, AuthorityFile))
	check(t, err)
	if bytes.Contains(root, []byte("PRIVATE")) {
		t.Error("the public file holds a key")
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(root)
	_, err = bundle.Server.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name})
	return err
}

func TestServersShareAKeptAuthority(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "tls")
	sources, errs := make([]Source, 8), make([]error, 8)
	var starting sync.WaitGroup
	for i := range sources {
		starting.Go(func() { sources[i], errs[i] = Keep(dir) })
	}
	starting.Wait()
	check(t, os.Remove(filepath.Join(dir, AuthorityFile))) // it comes back the same
	later, err := Keep(dir, "db.test", "192.0.2.1")
	check(t, err)
	for i, source := range sources {
		check(t, errs[i])
		check(t, verify(t, source, dir, "localhost"))
	}
	for _, name := range []string{"localhost", "127.0.0.1", "::1", "db.test", "192.0.2.1"} {
		check(t, verify(t, later, dir, name))
	}
	if verify(t, sources[0], dir, "db.test") == nil || verify(t, Generate(), dir, "localhost") == nil {
		t.Error("another name or another authority was trusted")
	}
	key, err := os.Stat(filepath.Join(dir, keyFile))
	check(t, err)
	if files, _ := os.ReadDir(dir); len(files) != 2 || key.Mode().Perm() != 0o600 {
		t.Errorf("the files are %v, and the key's mode is %v", files, key.Mode())
	}
}

// pairIn writes a certificate that is no CA's, and its key, under an authority's names.
func pairIn(t *testing.T, life time.Duration) (dir, certPath, keyPath string, pair tls.Certificate) {
	t.Helper()
	pair, err := sign(&x509.Certificate{NotAfter: time.Now().Add(life), DNSNames: []string{"own.test"}}, nil)
	check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	check(t, err)
	dir = t.TempDir()
	certPath, keyPath = filepath.Join(dir, AuthorityFile), filepath.Join(dir, keyFile)
	check(t, os.WriteFile(certPath, certificatePEM(pair), 0o600))
	check(t, os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return dir, certPath, keyPath, pair
}

func TestLoad(t *testing.T) {
	dir, certPath, keyPath, pair := pairIn(t, time.Hour)
	source, err := Load(certPath, keyPath)
	check(t, err)
	check(t, verify(t, source, dir, "own.test"))
	if bundle, _ := source(); !bundle.Root.Equal(pair.Leaf) {
		t.Error("clients would not trust the certificate")
	}
}

func TestBadFiles(t *testing.T) {
	dir, certPath, keyPath, _ := pairIn(t, time.Hour)
	_, oldCert, oldKey, _ := pairIn(t, -time.Hour)
	keyless, _, lostKey, _ := pairIn(t, time.Hour)
	check(t, os.Remove(lostKey))
	failure := func(_ Source, err error) error { return err }
	for want, err := range map[string]error{
		"is not a regular file":          failure(Load(dir, keyPath)),
		"may have been switched":         failure(Load(keyPath, certPath)),
		"does not match":                 failure(Load(certPath, oldKey)),
		"expired on":                     failure(Load(oldCert, oldKey)),
		"is not the certificate of a CA": failure(Keep(dir)),
		"ca-key.pem: no such file":       failure(Keep(keyless)),
		"not a directory":                failure(Keep(certPath)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
