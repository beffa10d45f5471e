package connect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestPostgresTLS(t *testing.T) {
	t.Parallel()
	ca, other := testdb.NewAuthority(t), testdb.NewAuthority(t)
	pair := ca.Issue(t, "db.example.com")
	db := testdb.Postgres15.Private(t, "--ssl=on", "--ssl_cert_file="+pair.Certificate, "--ssl_key_file="+pair.Key).New(t, notes)
	named := db.URLThrough(fmt.Sprint("db.example.com:", db.Server.Port)) + "?hostaddr=127.0.0.1"
	for url, phrase := range map[string]string{
		db.URL:                      "url: TLS, certificate not verified",
		db.URL + "?sslmode=disable": "url: no TLS",
		db.URL + "?sslmode=require": "url: TLS, certificate not verified",
		db.URL + "?sslmode=verify-ca&sslrootcert=" + ca.File:    "verified but not its name",
		named + "&sslmode=verify-full&sslrootcert=" + ca.File:   "certificate and name verified",
		named + "&sslaccept=strict&sslcert=" + ca.File:          "certificate and name verified",
		db.URL + "?sslmode=verify-full&sslrootcert=" + ca.File:  "sslmode=verify-ca",
		db.URL + "?sslmode=verify-ca&sslrootcert=" + other.File: "sslrootcert=FILE",
		named + "&sslmode=verify-full":                          "sslrootcert=FILE",
	} {
		e2e.Holds(t, run(t, config(t, "postgres", url), "doctor"), phrase)
	}
	e2e.Holds(t, try(t, "postgres", testdb.Postgres15.New(t).URL+"?sslmode=require"), "refused TLS", "sslmode=disable")

	// The TypeScript tool's driver verifies under require, and so do its configs, also once imported.
	legacy := func(query string) string {
		return e2e.WriteFile(t, "mcpolyglot.config.json", fmt.Sprintf(`{"sources":[{"id":"db","kind":"postgres","url":%q}]}`, named+query))
	}
	e2e.Holds(t, run(t, legacy("&sslmode=require"), "doctor"), "unknown authority")
	e2e.Holds(t, run(t, e2e.YAML(t, e2e.Run(t, "import", legacy("&sslmode=require"), "--format", "yaml").Stdout), "doctor"), "unknown authority")
	e2e.Holds(t, run(t, legacy("&sslmode=require&uselibpqcompat=true"), "doctor"), "certificate not verified")
	e2e.Holds(t, run(t, legacy("&sslmode=no-verify"), "doctor"), "certificate not verified")
}

func TestMySQLTLS(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		ca := testdb.NewAuthority(t)
		pair, client := ca.Issue(t, "127.0.0.1"), ca.Issue(t, "gateway")
		db := e.Private(t, "--ssl-ca="+ca.File, "--ssl-cert="+pair.Certificate, "--ssl-key="+pair.Key).New(t, notes)
		doctor := func(query string) string { return run(t, config(t, e.Kind, db.URL+query), "doctor") }
		for query, phrase := range map[string]string{
			"":                                     "url: no TLS",
			"?ssl-mode=preferred":                  "certificate not verified",
			"?ssl-mode=required&useSSL=false":      "certificate not verified",
			"?useSSL=false&ssl-mode=required":      "certificate not verified",
			"?ssl-ca=" + ca.File:                   "verified but not its name",
			"?sslaccept=strict&sslcert=" + ca.File: "certificate and name verified",
			"?sslaccept=strict":                    "ssl-ca=FILE",
		} {
			e2e.Holds(t, doctor(query), phrase)
		}
		db.AdminExec(t, "ALTER USER "+db.Name+" REQUIRE SSL")
		e2e.Holds(t, doctor(""), "url: TLS")
		e2e.Holds(t, doctor("?ssl-mode=disabled"), "Access denied")
		db.AdminExec(t, "ALTER USER "+db.Name+" REQUIRE X509")
		e2e.Holds(t, doctor(""), "Access denied")
		e2e.Holds(t, doctor("?ssl-cert="+client.Certificate+"&ssl-key="+client.Key), "url: TLS")
	})
}

func TestMongoTLS(t *testing.T) {
	t.Parallel()
	ca := testdb.NewAuthority(t)
	s := testdb.MongoDB.Private(t, "--tlsMode=preferTLS", "--tlsCertificateKeyFile="+ca.Issue(t, "127.0.0.1").Both, "--tlsCAFile="+ca.File, "--tlsAllowConnectionsWithoutCertificates")
	db := withNotes(t, s)
	for query, phrase := range map[string]string{
		"":                               "url: no TLS",
		"?tls=true&tlsCAFile=" + ca.File: "certificate and name verified",
		"?tls=true&tlsInsecure=true":     "certificate not verified",
		"?tls=true&serverSelectionTimeoutMS=1500": "tlsCAFile=FILE",
	} {
		e2e.Holds(t, strings.ReplaceAll(run(t, config(t, "mongo", db.URL+query), "doctor"), "\n", " "), phrase)
	}
}
