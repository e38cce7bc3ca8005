package cert

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// The files of a kept authority.
const (
	// AuthorityFile holds the certificate that clients trust.
	AuthorityFile = "ca.pem"
	keyFile       = "ca-key.pem"
)

// Keep is Generate with an authority that lives in dir, so that clients can
// trust it from one run to the next. The files exist when it returns, and none
// is ever overwritten. Servers that start together on one dir agree on them.
func Keep(dir string, names ...string) (Source, error) {
	certPath, keyPath := filepath.Join(dir, AuthorityFile), filepath.Join(dir, keyFile)
	if _, err := os.Stat(certPath); errors.Is(err, fs.ErrNotExist) {
		if err := createAuthority(certPath, keyPath); err != nil {
			return nil, err
		}
	}
	authority, err := loadPair(certPath, keyPath)
	if err == nil && !authority.Leaf.IsCA {
		err = fmt.Errorf("%s is not the certificate of a CA", certPath)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; name a directory without %s and %s to get a new CA", err, AuthorityFile, keyFile)
	}
	return sync.OnceValues(func() (*Bundle, error) { return issue(authority, names) }), nil
}

// createAuthority puts the certificate in the key's file too, so that one
// atomic step settles whose authority it is. The public file is then copied
// from the winner's.
func createAuthority(certPath, keyPath string) error {
	if err := os.MkdirAll(filepath.Dir(certPath), 0o755); err != nil {
		return err
	}
	authority, err := newAuthority()
	if err != nil {
		return err
	}
	key, err := x509.MarshalPKCS8PrivateKey(authority.PrivateKey)
	if err != nil {
		return err
	}
	both := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), certificatePEM(authority)...)
	if err := publish(keyPath, both, 0o600); err != nil {
		return err
	}
	authority, err = loadPair(keyPath, keyPath)
	if err != nil {
		return err
	}
	return publish(certPath, certificatePEM(authority), 0o644)
}

func certificatePEM(pair tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Leaf.Raw})
}

// publish makes a file appear whole, unless it exists already.
func publish(path string, content []byte, mode fs.FileMode) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Chmod(mode), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
