package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// parseConfig reads mysql://user:password@host:port/database. Only the parameters that say how to connect are taken:
// the session's own settings are fixed, since they change how text is read.
func parseConfig(raw string) (*mysql.Config, error) {
	u, err := sqlsource.ParseURL(raw)
	if err != nil {
		return nil, err
	}
	if u.Scheme != "mysql" && u.Scheme != "mariadb" {
		return nil, errors.New("its url is not valid; write mysql://user:password@host:3306/database")
	}
	config := mysql.NewConfig()
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	// Stacked statements apply only to our own text: an agent's goes through the prepared protocol, which takes one.
	config.MultiStatements, config.ClientFoundRows, config.CheckConnLiveness = true, true, false
	config.Logger = &mysql.NopLogger{}
	config.Apply(mysql.TinyInt1IsBool(false))
	mode, authority := "preferred", ""
	for name, values := range u.Query() {
		switch value := values[0]; strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name)) {
		case "socket", "socketpath":
			config.Net, config.Addr = "unix", value
		case "user":
			config.User = value
		case "password":
			config.Passwd = value
		case "ssl", "sslmode", "tls", "usessl":
			mode = strings.ToLower(strings.ReplaceAll(value, " ", ""))
		case "sslca", "sslrootcert":
			authority = value
		case "timezone":
			config.Params = map[string]string{"time_zone": timeZoneOf(value)}
		case "charset", "connecttimeout", "connectionlimit":
		default:
			return nil, fmt.Errorf("its url has the parameter %q; the known ones are socket, ssl-mode and ssl-ca", name)
		}
	}
	return config, configureTLS(config, mode, authority, u.Hostname())
}

// configureTLS follows the modes of MySQL's own client, and the spellings of other drivers.
func configureTLS(config *mysql.Config, mode, authority, host string) error {
	config.TLS = &tls.Config{ServerName: host}
	if authority != "" {
		pem, err := os.ReadFile(authority)
		if config.TLS.RootCAs = x509.NewCertPool(); err != nil || !config.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("its ssl-ca %q is not a readable PEM file", authority)
		}
		if mode == "preferred" || mode == "required" {
			mode = "verify_ca"
		}
	}
	switch strings.ReplaceAll(mode, "-", "_") {
	case "disabled", "disable", "false":
		config.TLS = nil
	case "preferred", "prefer":
		config.TLS.InsecureSkipVerify, config.AllowFallbackToPlaintext = true, true
		if ip := net.ParseIP(host); config.Net == "unix" || host == "localhost" || ip.IsLoopback() {
			config.TLS = nil
		}
	case "required", "require", "skip_verify", `{"rejectunauthorized":false}`:
		config.TLS.InsecureSkipVerify = true
	case "verify_ca":
		roots := config.TLS.RootCAs
		config.TLS.InsecureSkipVerify = true // the chain is checked here, without the name
		config.TLS.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	case "verify_identity", "verify_full", "true", "{}", `{"rejectunauthorized":true}`:
	default:
		return errors.New("its ssl-mode must be disabled, preferred, required, verify_ca or verify_identity")
	}
	return nil
}
