package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/schema/connstring"
)

// tlsMode is one of the modes of MySQL's own client. Later ones are stricter.
type tlsMode uint8

const (
	unstated tlsMode = iota
	disabled
	onDemand // ours: without TLS, unless the account needs it
	preferred
	required
	verifyCA
	verifyIdentity
)

// tlsModes holds the folded spellings of MySQL's client and of other drivers.
var tlsModes = map[string]tlsMode{
	"disabled": disabled, "disable": disabled, "false": disabled, "0": disabled, "none": disabled,
	"preferred": preferred, "prefer": preferred,
	"required": required, "require": required, "skipverify": required, "trust": required, "acceptinvalidcerts": required,
	`{"rejectunauthorized":false}`: required,
	"verifyca":                     verifyCA,
	"verifyidentity":               verifyIdentity, "verifyfull": verifyIdentity, "strict": verifyIdentity, "true": verifyIdentity, "1": verifyIdentity,
	"{}": verifyIdentity, `{"rejectunauthorized":true}`: verifyIdentity,
}

func (m tlsMode) strength() connectors.TLS {
	switch m {
	case verifyIdentity:
		return connectors.VerifiedTLS
	case verifyCA:
		return connectors.ChainVerifiedTLS
	}
	return connectors.UnverifiedTLS
}

type tlsOptions struct {
	mode                        tlsMode
	authority, certificate, key string // paths
}

// parseTLS reads the parameters on TLS, and refuses any other. Where they disagree, ssl-mode decides, and else the strictest.
func parseTLS(params []connstring.Param, jdbc bool) (tlsOptions, error) {
	var o tlsOptions
	var named, implied tlsMode
	for _, param := range params {
		key := param.Key()
		switch key {
		case "sslca", "sslrootcert", "serversslcert":
			o.authority = param.Value
		case "sslcert":
			o.certificate = param.Value
		case "sslkey":
			o.key = param.Value
		case "sslidentity":
			return o, errors.New("its sslidentity is a PKCS #12 file; give PEM files as ssl-cert and ssl-key")
		case "requiressl":
			implied = max(implied, modeIf(param, required))
		case "verifyservercertificate", "sslverifycert":
			implied = max(implied, modeIf(param, verifyCA))
		case "sslverifyidentity", "sslcheckhostname", "sslverifyservercert":
			implied = max(implied, modeIf(param, verifyIdentity))
		case "sslmode", "ssl", "tls", "usessl", "sslaccept":
			mode := tlsModes[connstring.Fold(param.Value)]
			switch {
			case mode == unstated:
				return o, fmt.Errorf("it has %s with a value that is not known; write ssl-mode=disabled, preferred, required, verify_ca or verify_identity", param.Shown())
			case key == "sslmode":
				named = max(named, mode)
			case key == "usessl" && jdbc: // Connector/J verifies only when it is told to
				implied = max(implied, min(mode, required))
			default:
				implied = max(implied, mode)
			}
		default:
			return o, fmt.Errorf("it has %s; the known ones are socket, timezone, ssl-mode, ssl-ca, ssl-cert and ssl-key", param.Shown())
		}
	}
	o.mode = cmp.Or(named, implied)
	if o.mode > disabled && implied >= verifyCA { // a demand to verify is never dropped
		o.mode = max(o.mode, implied)
	}
	// To Prisma, sslcert is the CA. A client's certificate is of no use without its key.
	if o.key == "" && o.authority == "" {
		o.authority, o.certificate = o.certificate, ""
	}
	if (o.certificate == "") != (o.key == "") {
		return o, errors.New("it needs both ssl-cert and ssl-key, or neither")
	}
	return o, nil
}

func modeIf(param connstring.Param, mode tlsMode) tlsMode {
	if param.True() {
		return mode
	}
	return unstated
}

// choose returns the mode for a server at these addresses. A socket has none.
func (o tlsOptions) choose(addresses dial.Addresses) tlsMode {
	switch {
	case o.authority != "" && o.mode != disabled:
		return max(o.mode, verifyCA)
	case o.mode != unstated:
		return o.mode
	case addresses.Public():
		return verifyIdentity
	case o.certificate != "" || slices.ContainsFunc(addresses, isRemote):
		return preferred
	}
	return onDemand
}

func isRemote(address string) bool {
	ip, _ := netip.ParseAddr(address)
	return address != "localhost" && !ip.IsLoopback()
}

// config returns nil for disabled. A handshake under it sets *used.
func (o tlsOptions) config(mode tlsMode, host string, used *bool) (*tls.Config, error) {
	if mode == disabled {
		return nil, nil
	}
	config := &tls.Config{ServerName: host, InsecureSkipVerify: mode != verifyIdentity}
	if o.authority != "" {
		pem, err := os.ReadFile(o.authority)
		config.RootCAs = x509.NewCertPool()
		if err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("its ssl-ca %q is not a readable PEM file", o.authority)
		}
	}
	if o.certificate != "" {
		pair, err := tls.LoadX509KeyPair(o.certificate, o.key)
		if err != nil {
			return nil, fmt.Errorf("its ssl-cert and ssl-key cannot be read: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		*used = true
		if mode != verifyCA {
			return nil
		}
		options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
	return config, nil
}
