package testdb

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// An Authority is a private CA.
type Authority struct {
	File string // its certificate, as PEM

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// A KeyPair is the PEM files of a certificate. Both holds it together with its key.
type KeyPair struct{ Certificate, Key, Both string }

// NewAuthority makes a CA.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	a := new(Authority)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "test CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	var pair KeyPair
	pair, a.certificate, a.key = a.sign(t, template)
	a.File = pair.Certificate
	return a
}

// Issue makes a certificate for a server or a client, under a name or an IP address.
func (a *Authority) Issue(t testing.TB, name string) KeyPair {
	t.Helper()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}}
	if ip := net.ParseIP(name); ip != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
	}
	pair, _, _ := a.sign(t, template)
	return pair
}

func (a *Authority) sign(t testing.TB, template *x509.Certificate) (KeyPair, *x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Require(t, err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	parent, signer := a.certificate, a.key
	if parent == nil {
		parent, signer = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	Require(t, err)
	certificate, err := x509.ParseCertificate(der)
	Require(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	Require(t, err)

	dir, err := TempDir("tls")
	Require(t, err)
	pair := KeyPair{filepath.Join(dir, "certificate.pem"), filepath.Join(dir, "key.pem"), filepath.Join(dir, "both.pem")}
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	private := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	Require(t, os.WriteFile(pair.Certificate, public, 0o600))
	Require(t, os.WriteFile(pair.Key, private, 0o600))
	Require(t, os.WriteFile(pair.Both, append(public, private...), 0o600))
	// A server may run as another user, who must own its key.
	_, err = serverCommand(dir, "true")
	Require(t, err)
	return pair, certificate, key
}
