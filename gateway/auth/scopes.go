package auth

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// scopeClaims hold scopes, as a list or as words.
var scopeClaims = []string{"scope", "scp"}

// shortScope is a scope as Entra writes it in a token: data.read, where the client asks for api://gateway/data.read.
func shortScope(scope string) string { return scope[strings.LastIndex(scope, "/")+1:] }

// grantsAccess is false for the scopes that only steer the sign-in, and that an access token need not show.
func grantsAccess(scope string) bool {
	return !slices.Contains([]string{"openid", "profile", "email", "offline_access", ".default"}, shortScope(scope))
}

// holdsAnyScope reports whether the token has one of the advertised scopes, if any of them grants access.
// Entra puts a service's permissions in roles.
func (c claims) holdsAnyScope(advertised []string) bool {
	needed := false
	for _, scope := range advertised {
		if !grantsAccess(scope) {
			continue
		}
		needed = true
		for _, claim := range []string{"scope", "scp", "roles"} {
			if c.holds(claim, text(scope)) || c.holds(claim, text(shortScope(scope))) {
				return true
			}
		}
	}
	return !needed
}

// lackedScopes returns the scopes with which the token would match an agent, spelt as they are advertised.
func (c claims) lackedScopes(agents []*schema.Agent, chosen string, advertised []string) []string {
	var lacked []string
	for _, agent := range agents {
		if chosen != "" && agent.ID != chosen {
			continue
		}
		unmet := c.unmet(agent)
		if len(unmet) != 1 || !slices.Contains(scopeClaims, unmet[0]) {
			continue
		}
		scope := agent.Claims[unmet[0]].Text
		if i := slices.IndexFunc(advertised, func(long string) bool { return shortScope(long) == scope }); i >= 0 {
			scope = advertised[i]
		}
		if !slices.Contains(lacked, scope) {
			lacked = append(lacked, scope)
		}
	}
	return lacked
}

func text(s string) schema.Scalar { return schema.Scalar{Kind: schema.String, Text: s} }
