package transport

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// checkSite keeps web pages from reaching the server through a visitor's browser. It reports whether to go on.
func (h *HTTP) checkSite(w http.ResponseWriter, r *http.Request, config *schema.Transport) bool {
	if !h.allowsHost(strings.ToLower(r.Host), config.AllowedHosts) {
		refuse(w, http.StatusForbidden, "Forbidden: this Host is not in transport.allowedHosts.")
		return false
	}
	if r.Header["Origin"] == nil {
		return true
	}
	origin := r.Header.Get("Origin")
	listed := slices.ContainsFunc(config.AllowedOrigins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
	if !listed {
		if page, err := url.Parse(origin); err == nil && len(config.AllowedOrigins) == 0 && isLoopback(page.Hostname()) {
			return true
		}
		refuse(w, http.StatusForbidden, "Forbidden: this Origin is not in transport.allowedOrigins.")
		return false
	}
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "WWW-Authenticate")
	header.Set("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return true
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return false
}

func (h *HTTP) allowsHost(hostPort string, allowed []string) bool {
	host := hostOf(hostPort)
	if isLoopback(host) {
		return true
	}
	if len(allowed) == 0 {
		return !h.loopback || isPrivateName(host)
	}
	return slices.ContainsFunc(allowed, func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		suffix, wildcard := strings.CutPrefix(pattern, "*")
		return pattern == host || pattern == hostPort || wildcard && strings.HasSuffix(host, suffix)
	})
}

func isLoopback(host string) bool {
	if host == "localhost" {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}

// isPrivateName admits the names that nobody can register in the public DNS and then point at this machine.
func isPrivateName(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || !strings.Contains(host, ".") ||
		slices.ContainsFunc([]string{".localhost", ".internal", ".svc", ".cluster.local"}, func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

const metadataPath = "/.well-known/oauth-protected-resource"

func (h *HTTP) authenticate(w http.ResponseWriter, r *http.Request) (gateway.Caller, bool) {
	caller, refusal := h.gateway.Authenticate(r)
	if refusal == nil {
		return caller, true
	}
	problem := "invalid_token"
	if refusal.Reason == "missing_bearer" {
		problem = "invalid_request"
	}
	challenge := fmt.Sprintf(`Bearer realm="mcpolyglot", error=%q`, problem)
	if oauth := h.gateway.Config().Transport.OAuth; oauth != nil {
		challenge += fmt.Sprintf(`, error_description=%q, resource_metadata=%q`, refusal.Reason, baseURL(r, oauth)+metadataPath+"/mcp")
	}
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", challenge)
	}
	answer := struct {
		Error   string `json:"error"`
		Reason  string `json:"reason"`
		Message string `json:"message,omitempty"`
	}{Error: refusal.Code(), Reason: refusal.Reason}
	if refusal.Status == http.StatusForbidden {
		answer.Message = refusal.Detail
	}
	body, _ := json.Marshal(answer)
	writeJSON(w, refusal.Status, body)
	return caller, false
}

// baseURL is where the client believes the server to be, also behind a proxy that ends TLS.
func baseURL(r *http.Request, oauth *schema.OAuth) string {
	secure := "https://" + r.Host
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(oauth.Audience+"/", secure+"/") {
		return secure
	}
	return "http://" + r.Host
}

// serveMetadata answers a request for the protected-resource metadata of RFC 9728, and reports whether it was one.
func serveMetadata(w http.ResponseWriter, r *http.Request, oauth *schema.OAuth) bool {
	if oauth == nil || r.Method != http.MethodGet || !strings.HasPrefix(r.URL.Path+"/", metadataPath+"/") {
		return false
	}
	resource := oauth.Audience
	if !strings.HasPrefix(resource, "https://") && !strings.HasPrefix(resource, "http://") {
		resource = baseURL(r, oauth) + "/mcp"
	}
	body, _ := json.Marshal(struct {
		Resource string   `json:"resource"`
		Servers  []string `json:"authorization_servers"`
		Methods  []string `json:"bearer_methods_supported"`
	}{resource, []string{oauth.Issuer}, []string{"header"}})
	writeJSON(w, http.StatusOK, body)
	return true
}
