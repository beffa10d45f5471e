package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/connstring"
)

// A target is a connection string in libpq's terms, which pgx reads, and what pgx would not know of it.
type target struct {
	keywords   map[string]string
	addresses  map[string]string // by host, from hostaddr
	searchPath string
	onlyTLS13  bool
}

// Parameters are listed by their folded names.
var (
	// ignored tune another program's pool or socket, or only say who made the URL.
	ignored = strings.Fields(`pgbouncer supa workaround connectionlimit pooltimeout sockettimeout statementcachesize
		keepalives keepalivesidle keepalivesinterval keepalivescount tcpusertimeout gsslib gssdelegation sslcompression
		fallbackapplicationname loadbalancehosts sslmaxprotocolversion
		poolmaxconns poolminconns poolmaxconnlifetime poolmaxconnidletime defaultqueryexecmode statementcachecapacity
		preparethreshold preparedstatementcachesize rewritebatchedinserts tcpkeepalive stringtype logintimeout
		pooling minpoolsize maxpoolsize minimumpoolsize maximumpoolsize commandtimeout keepalive includeerrordetail`)
	// unsupported are checks that must not be skipped in silence.
	unsupported = strings.Fields("sslcrl sslcrldir requirepeer replication sslidentity")
	renamed     = map[string]string{
		"applicationname": "application_name", "connecttimeout": "connect_timeout", "timeout": "connect_timeout",
		"rootcertificate": "sslrootcert", "sslrootcert": "sslrootcert", "sslcertificate": "sslcert", "sslkey": "sslkey",
		"channelbinding": "channel_binding", "targetsessionattributes": "target_session_attrs",
	}
	sslModes = map[string]string{
		"disable": "disable", "allow": "allow", "prefer": "prefer", "require": "require",
		"verifyca": "verify-ca", "verifyfull": "verify-full", "noverify": "require",
	}
)

// tlsHints are the ways in which other drivers choose TLS.
type tlsHints struct {
	mode, ssl, accept string
	asLibpq           bool // Node's uselibpqcompat
	trustsAny         bool
	hasFiles          bool // to Node, a certificate turns TLS on
}

// parseTarget reads a connection string. verify asks for the modes of Node's driver.
func parseTarget(raw string, verify bool) (*target, error) {
	parts, err := connstring.Parse(raw)
	if err != nil {
		return nil, err
	}
	if parts.Scheme != "" && parts.Scheme != "postgres" {
		return nil, fmt.Errorf("it starts with %s, and a postgres source needs postgres://", parts.Scheme)
	}
	t := &target{keywords: map[string]string{"user": parts.User, "password": parts.Password, "dbname": parts.Database}}
	var hints tlsHints
	for _, param := range parts.Params {
		if err := t.take(param, &hints); err != nil {
			return nil, err
		}
	}
	if parts.Tool == "asyncpg" && sslModes[connstring.Fold(hints.ssl)] != "" {
		hints.mode = cmp.Or(hints.mode, hints.ssl)
	}
	hints.hasFiles = t.keywords["sslrootcert"]+t.keywords["sslcert"] != ""
	if t.keywords["sslmode"], err = hints.sslMode(verify, t.usesService()); err != nil {
		return nil, err
	}
	// To Prisma, sslcert is the CA. To libpq it is the client's certificate, which is of no use without a key.
	if t.keywords["sslkey"]+t.keywords["sslrootcert"]+os.Getenv("PGSSLKEY") == "" {
		t.keywords["sslrootcert"], t.keywords["sslcert"] = t.keywords["sslcert"], ""
	}
	return t, t.setHosts(parts.Hosts)
}

func (t *target) take(param connstring.Param, hints *tlsHints) error {
	switch key := param.Key(); key {
	case "sslmode":
		hints.mode = param.Value
	case "ssl":
		hints.ssl = param.Value
	case "requiressl":
		if param.True() {
			hints.mode = cmp.Or(hints.mode, "require")
		}
	case "sslaccept":
		hints.accept = param.Value
	case "uselibpqcompat":
		hints.asLibpq = param.True()
	case "trustservercertificate":
		hints.trustsAny = param.True()
	case "sslfactory":
		hints.trustsAny = strings.HasSuffix(param.Value, ".NonValidatingFactory")
	case "sslminprotocolversion":
		t.onlyTLS13 = param.Value == "TLSv1.3"
	case "gssencmode":
		if param.Value == "require" {
			return errors.New("it has gssencmode=require, and GSSAPI encryption is not supported; use sslmode")
		}
	case "schema":
		t.searchPath = `"` + strings.ReplaceAll(param.Value, `"`, `""`) + `"`
	case "currentschema", "searchpath":
		t.searchPath = param.Value
	default:
		if slices.Contains(unsupported, key) {
			return fmt.Errorf("it has %s, which is not supported", param.Shown())
		}
		if slices.Contains(ignored, key) {
			return nil
		}
		if strings.ContainsAny(param.Name, " ='\\\t\r\n") && renamed[key] == "" {
			return fmt.Errorf("it has %s, which is not known", param.Shown())
		}
		// What pgx does not know either, it sends to the server as a setting.
		t.keywords[cmp.Or(renamed[key], param.Name)] = param.Value
	}
	return nil
}

// sslMode returns libpq's mode, or "" if nothing states one.
func (h tlsHints) sslMode(verify, usesService bool) (string, error) {
	written := connstring.Fold(h.mode)
	if written == "" && h.ssl != "" {
		written = "verifyfull"
		switch connstring.Fold(h.ssl) {
		case "false", "0", "disable":
			written = "disable"
		case "noverify":
			written = "noverify"
		}
		if h.trustsAny && written != "disable" {
			written = "noverify"
		}
	}
	if !usesService { // whose file comes before the environment
		written = cmp.Or(written, connstring.Fold(os.Getenv("PGSSLMODE")))
	}
	mode := sslModes[written]
	switch {
	case mode == "" && written != "":
		return "", errors.New("its sslmode must be disable, allow, prefer, require, verify-ca or verify-full")
	case mode == "disable" || written == "noverify":
		return mode, nil
	case h.accept == "strict":
		return "verify-full", nil
	case h.accept == "accept_invalid_certs":
		return cmp.Or(mode, "require"), nil
	case h.accept != "":
		return "", errors.New("its sslaccept must be strict or accept_invalid_certs")
	case verify && !h.asLibpq && (mode != "" || h.hasFiles):
		return "verify-full", nil
	}
	return mode, nil
}

func (t *target) setHosts(hosts []connstring.Host) error {
	var addresses []string
	if list := t.keywords["hostaddr"]; list != "" {
		addresses = strings.Split(list, ",")
	}
	delete(t.keywords, "hostaddr")
	if hosts == nil {
		hosts = make([]connstring.Host, len(addresses))
	}
	if addresses != nil && len(addresses) != len(hosts) {
		return errors.New("it has not as many values of hostaddr as hosts")
	}
	t.addresses = map[string]string{}
	var names, ports []string
	for i, host := range hosts {
		if addresses != nil && addresses[i] != "" {
			if host.Name == "" || strings.HasPrefix(host.Name, "/") {
				host.Name = addresses[i]
			}
			t.addresses[host.Name] = addresses[i]
		}
		names, ports = append(names, host.Name), append(ports, host.Port)
	}
	t.keywords["host"] = strings.Join(names, ",")
	if strings.Join(ports, "") != "" {
		t.keywords["port"] = strings.Join(ports, ",")
	}
	return nil
}

func (t *target) usesService() bool { return t.keywords["service"]+os.Getenv("PGSERVICE") != "" }

var keywordEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// text leaves out what is empty, so that the PG variables apply to it.
func (t *target) text() string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(t.keywords)) {
		if value := t.keywords[key]; value != "" {
			fmt.Fprintf(&text, "%s='%s' ", key, keywordEscapes.Replace(value))
		}
	}
	return text.String()
}
