package dial

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// TLSWords are one kind of source's spellings of the TLS settings, for advice.
type TLSWords struct {
	Authority  string // names a CA file
	ChainOnly  string // checks the certificate, but not its name
	Unverified string // encrypts, and checks nothing
	Off        string
}

// TLSByDefault starts the advice when a URL did not ask for the TLS that failed.
const TLSByDefault = "Outside private networks, TLS is required and verified. "

// Explain adds to a failure of TLS what to do about it. byDefault says that the URL did not ask for TLS itself.
func (w TLSWords) Explain(err error, byDefault, notOffered bool) error {
	_, wrongName := errors.AsType[x509.HostnameError](err)
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	var advice string
	switch {
	case notOffered:
		advice = fmt.Sprintf("Turn TLS on in the server (and name its CA with %s), use ssh, or go without by adding %s to the url", w.Authority, w.Off)
	case wrongName:
		advice = fmt.Sprintf("Use the name in its certificate as the host, or leave the name unchecked with %s and %s", w.Authority, w.ChainOnly)
	case unknownAuthority || unverified:
		advice = fmt.Sprintf("Name the server's CA by adding %s to the url, or accept any certificate with %s", w.Authority, w.Unverified)
	default:
		return err
	}
	if byDefault {
		advice = TLSByDefault + advice
	}
	return fmt.Errorf("%w. %s", err, advice)
}

// Protection says how a connection is protected. config is nil without TLS.
func (e *Endpoint) Protection(config *tls.Config, remote net.Addr) connectors.Protection {
	host, _, err := net.SplitHostPort(remote.String())
	isSocket := err != nil || strings.HasPrefix(host, "/")
	p := connectors.Protection{Key: e.Key, Public: !isSocket && Addresses{host}.Public(), Tunnelled: e.Tunnelled()}
	p.TLS = Strength(config)
	return p
}

// Strength says what a connection under this config checks. config is nil without TLS.
func Strength(config *tls.Config) connectors.TLS {
	switch {
	case config == nil:
		return connectors.NoTLS
	case !config.InsecureSkipVerify:
		return connectors.VerifiedTLS
	case config.VerifyPeerCertificate != nil:
		return connectors.ChainVerifiedTLS
	}
	return connectors.UnverifiedTLS
}
