package mysql

import (
	"crypto/tls"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// Nothing is resolved or dialled.
func TestTLSIsChosenByTheAddress(t *testing.T) {
	for _, c := range []struct {
		query, address string
		want           tlsMode
	}{
		{"", "192.0.2.1", verifyIdentity},
		{"", "10.0.0.1", preferred},
		{"", "127.0.0.1", onDemand},
		{"", "db.example.com", verifyIdentity}, // through a tunnel
		{"ssl-mode=preferred", "192.0.2.1", preferred},
		{"useSSL=false", "192.0.2.1", disabled},
		{"useSSL=false&sslMode=REQUIRED", "192.0.2.1", required},
		{"ssl-mode=required&sslaccept=strict", "10.0.0.1", verifyIdentity},
		{"ssl-ca=ca.pem", "192.0.2.1", verifyCA},
		{`ssl={"rejectUnauthorized":%20true}`, "10.0.0.1", verifyIdentity},
	} {
		target, err := parseTarget("mysql://u@h/d?" + c.query)
		if err != nil {
			t.Errorf("%s: %v", c.query, err)
		} else if got := target.tls.choose(dial.Addresses{c.address}); got != c.want {
			t.Errorf("%s at %s: the mode is %d, want %d", c.query, c.address, got, c.want)
		}
	}
}

// askForCleartext plays a server with an IAM account, up to the password. It returns what the client sent as that.
func askForCleartext(conn net.Conn, certificate tls.Certificate) string {
	defer conn.Close()
	var sequence byte
	send := func(payload string) {
		conn.Write(append([]byte{byte(len(payload)), 0, 0, sequence}, payload...))
	}
	receive := func() string {
		header := make([]byte, 4)
		io.ReadFull(conn, header)
		payload := make([]byte, int(header[0])|int(header[1])<<8)
		io.ReadFull(conn, payload)
		sequence = header[3] + 1
		return string(payload)
	}
	const protocol41SSLSecure, pluginAuth = "\x01\x8a", "\x08\x00"
	send("\x0a8.0.0\x00" + "\x01\x00\x00\x00" + "saltsalt\x00" + protocol41SSLSecure + "\x2d\x02\x00" + pluginAuth + "\x15" +
		strings.Repeat("\x00", 10) + "saltsaltsalt\x00mysql_native_password\x00")
	const sslRequestSize = 32
	if len(receive()) == sslRequestSize {
		conn = tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{certificate}})
		receive()
	}
	send("\xfemysql_clear_password\x00")
	return receive()
}

func TestACleartextPasswordNeedsVerifiedTLS(t *testing.T) {
	ca := testdb.NewAuthority(t)
	pair := ca.Issue(t, "127.0.0.1")
	certificate, err := tls.LoadX509KeyPair(pair.Certificate, pair.Key)
	testdb.Require(t, err)
	for query, sent := range map[string]bool{"ssl-ca=" + ca.File: true, "ssl-mode=required&allowCleartextPasswords=true": false, "": false} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testdb.Require(t, err)
		received := make(chan string)
		go func() {
			conn, _ := listener.Accept()
			listener.Close()
			received <- askForCleartext(conn, certificate)
		}()
		url := schema.NewSecret("mysql://u:hush@" + listener.Addr().String() + "/d?" + query)
		s := &server{Endpoint: dial.NewRoute(schema.Connection{}).Endpoint(dial.URLKey, url)}
		_, err = s.dial(t.Context(), nil)
		if got := strings.Contains(<-received, "hush"); got != sent || strings.Contains(err.Error(), "only over verified TLS") == sent {
			t.Errorf("%s: the password was sent: %t; the error is %v", query, got, err)
		}
	}
}
