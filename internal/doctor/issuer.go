package doctor

import (
	"context"
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/auth"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

func (c *checkup) issuer(ctx context.Context, oauth *schema.OAuth) {
	report, err := auth.CheckIssuer(ctx, oauth)
	if err != nil {
		c.finding(1, connectors.Finding{
			Message: fmt.Sprintf("no token of the issuer %s can be accepted: %v", oauth.Issuer, err),
			Fix:     "Set transport.auth.issuer to the iss of its tokens. If it publishes no metadata, set jwksUri too.",
		})
		return
	}
	c.ok(1, "the issuer %s has %d signing key(s)", oauth.Issuer, report.Keys)
	if report.NoMetadata != nil {
		c.finding(1, connectors.Finding{
			Warning: true,
			Message: fmt.Sprintf("the issuer's metadata cannot be used, so clients cannot sign in by themselves: %v", report.NoMetadata),
			Fix:     "Check that transport.auth.issuer is the iss of its tokens.",
		})
	}
}
