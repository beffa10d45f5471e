package auth

import (
	"slices"
	"strings"
)

// accessTypes are the values of a JWT's typ header that issuers give to access tokens. Many give none.
var accessTypes = []string{"", "jwt", "at+jwt", "jose"}

// whyNoAccessToken says what else a token that the issuer signed is, or "" if it is a bearer access token.
// An ID or logout token names a client as its audience, and a client's id is often the API's as well.
func whyNoAccessToken(headerType string, c claims) string {
	headerType = strings.TrimPrefix(strings.ToLower(headerType), "application/")
	keycloakType, _ := c["typ"].(string)
	cognitoUse, _ := c["token_use"].(string)
	switch {
	case !slices.Contains(accessTypes, headerType):
		return "the typ header is not that of an access token"
	case c["cnf"] != nil:
		return "the token is bound to a key (cnf), and only bearer tokens are taken"
	case c["events"] != nil:
		return "the token is a logout token or another event"
	case !slices.Contains([]string{"", "bearer", "access"}, strings.ToLower(keycloakType)):
		return "the typ claim is not that of a bearer access token"
	case cognitoUse != "" && cognitoUse != "access":
		return "token_use is not access"
	}
	// Keycloak before version 25 copied the nonce into access tokens, which say what they are.
	declared := headerType == "at+jwt" || keycloakType != "" || cognitoUse != ""
	hasScopes := c["scope"] != nil || c["scp"] != nil
	hasNonce := c["nonce"] != nil && !declared && !hasScopes
	if hasNonce || c["at_hash"] != nil || c["c_hash"] != nil {
		return "the token is an ID token"
	}
	return ""
}
