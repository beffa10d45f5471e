package postgres

import (
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// activity is the connection's application_name, by which pg_stat_activity and the server's log name the agent.
type activity struct {
	agent, wanted string
	// reported is what the server last said that it is. A rollback takes a change back, so only the server knows.
	reported string
}

const (
	setActivity      = "SELECT pg_catalog.set_config('application_name', $1, $2)"
	maxActivityBytes = 63
)

// queueActivity sends nothing while a direct connection goes on serving one agent.
func (c *conn) queueActivity(agent string) {
	a := &c.activity
	if agent != a.agent {
		a.agent, a.wanted = agent, c.pg.ParameterStatus("application_name") // as it was at the start
		if agent != "" {
			a.wanted = connectors.ActivityName(a.wanted, agent)
		}
		a.wanted = a.wanted[:min(len(a.wanted), maxActivityBytes)]
	}
	// Behind a pooler the name must end with the transaction, since the next may be anyone's.
	local := !c.direct
	if (local && agent != "") || (!local && a.wanted != a.reported) {
		c.execute(setActivity, true, [][]byte{[]byte(a.wanted), strconv.AppendBool(nil, local)}, nil)
	}
}
