package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/scan"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// scanOptions keep doctor quick, and keep it from calling an API.
var scanOptions = scan.Options{Budget: 20 * time.Second}

// countReader notes what a grant can read of a source's secrets and personal data. The first grant of a source has it scanned.
func (c *checkup) countReader(ctx context.Context, grant *schema.Grant, seen *connectors.Inspection) {
	if c.readers[grant.Source] == nil {
		result, err := scan.Source(ctx, c.inspector, c.config, grant.Source, scanOptions)
		if err != nil { // a source that cannot be read is reported already
			return
		}
		c.readers[grant.Source] = result.Readers()
	}
	c.readers[grant.Source].Add(grant, seen)
}

// exposures says what `scan` would flag.
func (c *checkup) exposures() {
	if len(c.readers) > 0 {
		c.line(0, "\nSecrets and personal data")
	}
	for _, source := range c.config.Sources {
		if c.readers[source] == nil {
			continue
		}
		exposures, accepted := c.readers[source].Exposures()
		if len(exposures) == 0 {
			c.ok(1, "%s: none found that can be read, beyond %d accepted", source.ID, accepted)
		}
		var secrets, personal []string
		for _, e := range exposures {
			if e.Category.Secret {
				secrets = append(secrets, e.Name())
			} else {
				personal = append(personal, e.Name())
			}
		}
		c.exposed(source, "secrets", secrets)
		c.exposed(source, "personal data", personal)
	}
}

func (c *checkup) exposed(source *schema.Source, what string, names []string) {
	if len(names) > 0 {
		c.finding(1, connectors.Finding{
			Warning: true,
			Message: fmt.Sprintf("%s: agents can read what looks like %s, in %s", source.ID, what, scan.Some(names)),
			Fix:     "`mcpolyglot scan` prints the rules to add. To leave something readable, list it in the source's scan.accept.",
		})
	}
}
