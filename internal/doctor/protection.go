package doctor

import (
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

func (c *checkup) protection(p connectors.Protection) {
	how := p.TLS.String()
	if p.Tunnelled {
		how += ", through SSH"
	}
	if p.Public && !p.Tunnelled && p.TLS < connectors.ChainVerifiedTLS {
		c.finding(2, connectors.Finding{
			Warning: true,
			Message: fmt.Sprintf("%s: %s, over a public network", p.Key, how),
			Fix:     "Take the TLS mode out of the " + p.Key + ", and name the server's CA in it if that is a private one.",
		})
		return
	}
	c.ok(2, "%s: %s", p.Key, how)
}
