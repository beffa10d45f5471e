package doctor

import (
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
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

// literalCredentials warns of each secret that the config spells out.
func (c *checkup) literalCredentials(source *schema.Source) {
	warn := func(key string) {
		if _, referred := c.config.References[schema.KeyPath("sources", source.ID, key)]; !referred {
			c.finding(2, connectors.Finding{Warning: true, Message: "its " + key + " looks like a literal credential",
				Fix: "Write a reference in its place: ${env:DATABASE_URL}, ${file:path} or ${keychain:item}."})
		}
	}
	if source.Kind != schema.SQLite && schema.HoldsCredential(source.WrittenURL.Reveal()) {
		warn("url")
	}
	if schema.HoldsCredential(source.Connection.ReadURL.Reveal()) {
		warn("readUrl")
	}
	if source.Connection.Password.Reveal() != "" {
		warn("password")
	}
}
