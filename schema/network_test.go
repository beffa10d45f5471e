package schema_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

func TestIsPrivateHost(t *testing.T) {
	for want, hosts := range map[bool]string{
		true: "localhost 127.0.0.1 ::1 10.1.2.3 172.31.0.1 192.168.1.1 100.64.0.1 fd00::1 fe80::1%eth0 ::ffff:10.0.0.1 " +
			"db DB.Internal db.internal. db.prod.svc db.prod.svc.cluster.local",
		false: "192.0.2.1 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:192.0.2.1 3221225985 0xc0000201 " +
			"db.example.com localhost.example.com db.internal.example.com 10.0.0.1.example.com",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if schema.IsPrivateHost(host) != want {
				t.Errorf("%s: want %t", host, want)
			}
		}
	}
}
