package transport

import (
	"encoding/json"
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
	if !h.checkHost(w, r, config) {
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

func (h *HTTP) checkHost(w http.ResponseWriter, r *http.Request, config *schema.Transport) bool {
	allowed := h.allowsHost(strings.ToLower(r.Host), config.AllowedHosts)
	if !allowed {
		refuse(w, http.StatusForbidden, "Forbidden: this Host is not in transport.allowedHosts.")
	}
	return allowed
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

func (h *HTTP) authenticate(w http.ResponseWriter, r *http.Request) (gateway.Caller, bool) {
	caller, refusal := h.gateway.Authenticate(r)
	if refusal == nil {
		return caller, true
	}
	if header := challenge(r, refusal, h.gateway.Config().Transport.OAuth); header != "" {
		w.Header().Set("WWW-Authenticate", header)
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
