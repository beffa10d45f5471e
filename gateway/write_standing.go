package gateway

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// renewedClaims differ between two tokens of one caller, and say nothing of who that is. Any other claim counts, a session's id too.
var renewedClaims = strings.Fields("exp iat nbf jti auth_time nonce at_hash event_id uti aio rh")

// standing is a digest of all that tells the source, or a row filter, whom a call is for.
// A reply is replayed, and an approval is used, only under the standing that it was given in.
func (c *callState) standing() string {
	source := c.tool.Grant.Source
	parts := []any{c.Attributes, source.Connection.Role}
	needsClaims := c.caller.Subject == "" // nothing else tells two such tokens apart
	for _, setting := range slices.Concat(source.Connection.Settings, source.Headers) {
		needsClaims = needsClaims || setting.Attribute == schema.ClaimsAttribute
		parts = append(parts, setting.Name, setting.Attribute)
		if !setting.FromReference { // which may be a credential, and be rotated
			parts = append(parts, setting.Value.Reveal())
		}
	}
	if needsClaims {
		parts = append(parts, lastingClaims(c.Claims))
	}
	return digest(parts...)
}

func lastingClaims(payload string) string {
	var claims map[string]json.RawMessage
	if json.Unmarshal([]byte(payload), &claims) != nil {
		return payload
	}
	for _, name := range renewedClaims {
		delete(claims, name)
	}
	sorted, _ := json.Marshal(claims)
	return string(sorted)
}
