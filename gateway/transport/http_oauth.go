package transport

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/gateway/auth"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// challenge returns the WWW-Authenticate header for a refusal, or "" if no other token would help. oauth may be nil.
func challenge(r *http.Request, refusal *auth.Refusal, oauth *schema.OAuth) string {
	problem, scopes := "invalid_token", refusal.Scopes
	switch {
	case scopes != nil:
		problem = "insufficient_scope"
	case refusal.Status != http.StatusUnauthorized:
		return ""
	case refusal.Reason == "missing_bearer":
		problem = "invalid_request"
	}
	header := fmt.Sprintf(`Bearer realm="mcpolyglot", error=%q`, problem)
	if oauth == nil {
		return header
	}
	header += fmt.Sprintf(`, error_description=%q`, refusal.Reason)
	if scopes == nil {
		scopes = oauth.Scopes
	}
	if len(scopes) > 0 {
		header += fmt.Sprintf(`, scope=%q`, strings.Join(scopes, " "))
	}
	// The metadata is named below the prefix, which is all that a proxy is sure to pass on.
	return header + fmt.Sprintf(`, resource_metadata=%q`, baseURL(r, oauth)+metadataPath+"/mcp")
}

// baseURL is where the client believes the server to be, also behind a proxy that ends TLS or adds a path prefix.
func baseURL(r *http.Request, oauth *schema.OAuth) string {
	if public := webURL(oauth.Audience); public != nil {
		prefix, isEndpoint := strings.CutSuffix(strings.TrimSuffix(public.EscapedPath(), "/"), "/mcp")
		namesPrefix := isEndpoint && prefix != ""
		if namesPrefix || strings.EqualFold(public.Host, r.Host) {
			return public.Scheme + "://" + public.Host + prefix
		}
	}
	base := url.URL{Scheme: "http", Host: r.Host, Path: pathPrefix(r)}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		base.Scheme = "https"
	}
	return base.String()
}

// pathPrefix is what a proxy says that it took off the path, or else what it left in front of ours.
func pathPrefix(r *http.Request) string {
	if stripped := r.Header.Get("X-Forwarded-Prefix"); strings.HasPrefix(stripped, "/") {
		return strings.TrimSuffix(stripped, "/")
	}
	path := strings.Replace(strings.TrimSuffix(r.URL.Path, "/"), metadataPath, "", 1)
	if prefix, ok := strings.CutSuffix(path, "/mcp"); ok {
		return prefix
	}
	return ""
}

// webURL returns nil unless text is an http or https URL.
func webURL(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") {
		return nil
	}
	return u
}

// serveMetadata answers a request for the protected-resource metadata of RFC 9728, and reports whether it was one.
func serveMetadata(w http.ResponseWriter, r *http.Request, oauth *schema.OAuth) bool {
	if oauth == nil || r.Method != http.MethodGet || !strings.Contains(r.URL.Path+"/", metadataPath+"/") {
		return false
	}
	resource := oauth.Audience
	if webURL(resource) == nil {
		resource = baseURL(r, oauth) + "/mcp"
	}
	body, _ := json.Marshal(struct {
		Resource string   `json:"resource"`
		Servers  []string `json:"authorization_servers"`
		Methods  []string `json:"bearer_methods_supported"`
		Scopes   []string `json:"scopes_supported,omitempty"`
	}{resource, []string{oauth.Issuer}, []string{"header"}, oauth.Scopes})
	writeJSON(w, http.StatusOK, body)
	return true
}
