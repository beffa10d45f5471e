package connstring

import (
	"fmt"
	"strings"
	"testing"
)

func summary(p *Parts) string {
	text := fmt.Sprintf("%s|%s|%s|%v|%s", p.Kind(), p.User, p.Password, p.Hosts, p.Database)
	for _, param := range p.Params {
		text += "|" + param.Key() + "=" + param.Value
	}
	return text
}

func TestParse(t *testing.T) {
	const plain = "postgres|u|p|[{h 5432}]|d"
	for raw, want := range map[string]string{
		"postgres://u:p@h:5432/d":                              plain,
		" postgresql://u:p@h:5432/d\r":                         plain,
		`export DATABASE_URL="postgres://u:p@h:5432/d"`:        plain,
		"PG='postgres://u:p@h:5432/d'":                         plain,
		"psql 'postgres://u:p@h:5432/d'":                       plain,
		"postgresql+psycopg2://u:p@h:5432/d":                   plain,
		"jdbc:postgresql://h:5432/d?user=u&password=p":         plain,
		"host=h port = 5432 dbname=d user=u password=p":        plain,
		"Host=h;Port=5432;Database=d;User Id=u;Pwd=p;":         plain,
		"postgres://u:a b[^ä@x@h/d":                            "postgres|u|a b[^ä@x|[{h }]|d",
		"postgres://u:50%off@h/d":                              "postgres|u|50%off|[{h }]|d",
		"postgres://u%40x:a%2Fb+c@h/d?options=-c+a%3Db":        "postgres|u@x|a/b+c|[{h }]|d|options=-c a=b",
		"postgres://u@%2Frun%2Fpg:5433/d":                      "postgres|u||[{/run/pg 5433}]|d",
		"postgres://u@localhost:5433/d?host=/run/p:r:i":        "postgres|u||[{/run/p:r:i 5433}]|d",
		"postgres://h1:5432,h2,[::1]:7/d?user=a@b":             "postgres|a@b||[{h1 5432} {h2 } {::1 7}]|d",
		`host=a,::1 port=1,2 password='x \' ;y' user=\ u`:      "postgres| u|x ' ;y|[{a 1} {::1 2}]|",
		"dbname=d sslmode=disable":                             "postgres|||[]|d|sslmode=disable",
		`Server=h; Port=3306; Password="a;""b"; SSL Mode=None`: `mysql||a;"b|[{h 3306}]||sslmode=None`,
		"mysql+pymysql://u:p@h/d?ssl_ca=a.pem":                 "mysql|u|p|[{h }]|d|sslca=a.pem",
		"u:p/@?%41@tcp(h:3307)/d?tls=true":                     "mysql|u|p/@?%41|[{h 3307}]|d|tls=true",
	} {
		p, err := Parse(raw)
		if err != nil {
			t.Errorf("%q: %v", raw, err)
		} else if got := summary(p); got != want {
			t.Errorf("%q:\n got %s\nwant %s", raw, got, want)
		}
	}
}

func TestErrorsNameTheCauseAndNoPassword(t *testing.T) {
	for raw, cause := range map[string]string{
		"postgres://u:1/secret@h/d":       "%2F",
		"postgres://u:1?secret@h/d":       "%3F",
		"postgres://u:1/x?secret@h/d":     "%3F",
		"postgres://u:1#secret@h/d":       "%23",
		"postgres://u:secret/d":           "port",
		`"postgres://u:secret@h/d`:        "quote",
		"u:secret@h/d":                    "neither",
		"":                                "neither",
		"host=h password=my secret":       "single quotes",
		"Host=h;Password=my;secret":       "single quotes",
		"hostname=h dbname=d pwd=secret":  "no host",
		"Address=h;Database=d;Pwd=secret": "no host",
		"db=postgres://u:secret@h/d":      "no host",
		"host=a,b port=1,2,3":             "as many ports",
	} {
		_, err := Parse(raw)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", raw, err, cause)
		}
	}
}

func TestParseFile(t *testing.T) {
	for raw, want := range map[string]string{
		"data/what?.db":                      "data/what?.db {false false}",
		"sqlite://data/a%20b.db":             "data/a%20b.db {false false}",
		"sqlite:///data/a.db":                "/data/a.db {false false}",
		"sqlite+aiosqlite:///a.db":           "a.db {false false}",
		`DATABASE_URL="file:./dev.db"`:       "./dev.db {false false}",
		"jdbc:sqlite:file:a.db?mode=ro":      "a.db {true false}",
		"file:///data/a%20b.db?immutable=1":  "/data/a b.db {true true}",
		"file://localhost/C:/a.db?mode=rwc":  "C:/a.db {false false}",
		"sqlite:///data/a.db?immutable=true": "/data/a.db {true true}",
		"file://data/a.db":                   "in a file: URL, a host follows",
		"file:a.db?vfs=unix-none":            `the parameter "vfs" is not supported`,
		"file:a?mode=memory":                 "a database in memory",
	} {
		path, options, err := ParseFile(raw)
		got := fmt.Sprint(path, " ", options)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
}
