package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/connstring"
)

// A target is what a connection string says.
type target struct {
	user, password, database string
	host, port, socket       string
	timeZone                 string
	tls                      tlsOptions
}

// ignored lists, by their folded names, the parameters that tune another program's driver or pool.
// The session's own settings are fixed, since they change how text is read.
var ignored = strings.Fields(`charset collation characterencoding useunicode utf8mb4 connecttimeout connectionlimit pooltimeout sockettimeout
	statementcachesize timeout readtimeout writetimeout parsetime loc interpolateparams allownativepasswords allowcleartextpasswords
	allowpublickeyretrieval autoreconnect servertimezone connectiontimezone uselegacydatetimecode zerodatetimebehavior
	rewritebatchedstatements cacheprepstmts useserverprepstmts reconnect waitforconnections queuelimit enablekeepalive
	supportbignumbers bignumberstrings datestrings decimalnumbers pooling minpoolsize maxpoolsize connectiontimeout`)

func parseTarget(raw string) (*target, error) {
	parts, err := connstring.Parse(raw)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", "mysql", "mysql2", "mariadb"}, parts.Scheme) {
		return nil, fmt.Errorf("it starts with %s, and this source needs mysql:// or mariadb://", parts.Scheme)
	}
	if len(parts.Hosts) > 1 {
		return nil, errors.New("it names several hosts; name one, and a replica in readUrl")
	}
	t := &target{user: parts.User, password: parts.Password, database: parts.Database, host: "localhost", port: "3306"}
	for _, host := range parts.Hosts {
		if strings.HasPrefix(host.Name, "/") {
			t.socket = host.Name
		} else {
			t.host, t.port = cmp.Or(host.Name, t.host), cmp.Or(host.Port, t.port)
		}
	}
	var others []connstring.Param
	for _, param := range parts.Params {
		switch key := param.Key(); {
		case key == "socket" || key == "socketpath" || key == "unixsocket":
			t.socket = param.Value
		case key == "timezone":
			t.timeZone = timeZoneOf(param.Value)
		case !slices.Contains(ignored, key):
			others = append(others, param)
		}
	}
	t.tls, err = parseTLS(others, parts.Tool == "jdbc")
	return t, err
}
