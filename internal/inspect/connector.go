package inspect

import (
	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Connector returns a source's open connector.
func (in *Inspector) Connector(source *schema.Source) connectors.Connector {
	return in.sources[source].connector
}
