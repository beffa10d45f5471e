package review

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// gateway compares what is set once for all sources.
func (d *differ) gateway() {
	old, now := d.before, d.after
	d.transport(old.Transport, now.Transport)
	if (old.Agents == nil) != (now.Agents == nil) {
		who := map[bool]string{true: "any authenticated caller", false: "only agents"}
		d.add(widenedIf(now.Agents == nil), "auth", "HTTP callers", who[old.Agents == nil], who[now.Agents == nil])
	}
	d.rates(old.RateLimit, now.RateLimit)
	d.text(widenedIf(now.Wrap != schema.WrapStrict), "security", "wrapMode", string(old.Wrap), string(now.Wrap))
	d.secret(Widened, "security", "key", old.Key, now.Key)

	unlessAdded := map[bool]Direction{true: Neutral, false: Widened}
	d.text(unlessAdded[now.Audit.Console], "audit", "console", strconv.FormatBool(old.Audit.Console), strconv.FormatBool(now.Audit.Console))
	if old.Audit.Path != now.Audit.Path {
		d.text(unlessAdded[old.Audit.Path == ""], "audit", "path", old.Audit.WrittenPath, now.Audit.WrittenPath)
	}
	d.secret(Widened, "audit", "webhookUrl", old.Audit.WebhookURL, now.Audit.WebhookURL)
	d.secret(Widened, "state", "url", old.StateURL, now.StateURL)
	d.text(Widened, "state", "path", old.WrittenStatePath, now.WrittenStatePath) // another file has no record of what was spent
	d.approvals()
	d.text(widenedIf(now.Metrics.Listen != ""), "metrics", "listen", old.Metrics.Listen, now.Metrics.Listen)

	rows, names := map[bool]string{true: "arrays", false: "objects"}, map[bool]string{true: "dotted", false: "portable"}
	d.text(Neutral, "server", "name", old.Server.Name, now.Server.Name)
	d.text(Neutral, "server", "version", old.Server.Version, now.Server.Version)
	d.text(Neutral, "server", "rows", rows[old.Server.RowsAsArrays], rows[now.Server.RowsAsArrays])
	d.text(Neutral, "server", "toolNames", names[old.Server.DottedNames], names[now.Server.DottedNames])
	d.assumptions(func(keys []string) bool {
		return !slices.Contains([]string{"sources", "roles", "agents", "server"}, keys[0])
	})
}

func (d *differ) rates(old, now schema.RateLimit) {
	d.limit("rate limit", "defaultPerMinute", float64(old.PerMinute), float64(now.PerMinute))
	d.limit("rate limit", "maxConcurrent", float64(old.MaxConcurrent), float64(now.MaxConcurrent))
	d.limit("rate limit", "maxSlow", float64(old.MaxSlow), float64(now.MaxSlow))
}

func (d *differ) transport(old, now schema.Transport) {
	kinds := map[bool]string{true: "http", false: "stdio"}
	d.text(widenedIf(now.HTTP), "transport", "kind", kinds[old.HTTP], kinds[now.HTTP])
	d.text(widenedIf(now.Host != "127.0.0.1" || old.Host != "0.0.0.0"), "transport", "host", old.Host, now.Host)
	d.text(Widened, "transport", "port", strconv.Itoa(old.Port), strconv.Itoa(now.Port))
	d.set("allowed origin", true, old.AllowedOrigins, now.AllowedOrigins)
	if len(old.AllowedHosts) > 0 && len(now.AllowedHosts) == 0 {
		d.add(Widened, "transport", "allowedHosts", strings.Join(old.AllowedHosts, ", "), "the default")
	} else {
		d.set("allowed host", true, old.AllowedHosts, now.AllowedHosts)
	}
	if (old.TLS == nil) != (now.TLS == nil) {
		state := map[bool]string{true: absent, false: present}
		d.add(widenedIf(now.TLS == nil), "transport", "tls", state[old.TLS == nil], state[now.TLS == nil])
	}
	types := map[bool]string{true: "bearer", false: "oauth"}
	d.text(Widened, "auth", "type", types[old.OAuth == nil], types[now.OAuth == nil])
	d.secret(Widened, "auth", "token", old.Token, now.Token)
	was, is := cmp.Or(old.OAuth, &schema.OAuth{}), cmp.Or(now.OAuth, &schema.OAuth{})
	d.text(Widened, "auth", "issuer", was.Issuer, is.Issuer)
	d.text(Widened, "auth", "audience", was.Audience, is.Audience)
	d.address("auth", "jwksUri", was.JWKSURI, is.JWKSURI, true)
	d.text(Widened, "auth", "scopes", strings.Join(was.Scopes, " "), strings.Join(is.Scopes, " "))
}

// source compares a source's own settings, and what a caller who is no agent gets from it.
func (d *differ) source(id string, old, now *schema.Source) {
	d.subject = Change{Source: id}
	if old == nil || now == nil {
		d.grant(grantOf(old), grantOf(now))
		return
	}
	d.text(Widened, "source", "kind", string(old.Kind), string(now.Kind))
	d.location(old, now)
	d.connection(old, now)
	d.text(Widened, "source", "database", old.Database, now.Database)
	d.address("source", "baseUrl", old.BaseURL, now.BaseURL, false)
	d.text(Widened, "auth", "type", old.Auth.Type, now.Auth.Type)
	d.text(Widened, "auth", "header", old.Auth.Header, now.Auth.Header)
	d.text(Widened, "auth", "username", old.Auth.Username, now.Auth.Username)
	d.secret(Widened, "auth", "credential", old.Auth.Secret, now.Auth.Secret)
	d.limit("cap", "maxConcurrentQueries", float64(old.MaxConcurrentQueries), float64(now.MaxConcurrentQueries))
	d.limit("cap", "pool.max", float64(old.Pool.Max), float64(now.Pool.Max))
	d.text(widenedIf(now.Pool.Shared), "source", "pool.shared", strconv.FormatBool(old.Pool.Shared), strconv.FormatBool(now.Pool.Shared))
	d.text(Neutral, "source", "pool.idleTimeoutMs", fmt.Sprint(old.Pool.IdleTimeout.Milliseconds()), fmt.Sprint(now.Pool.IdleTimeout.Milliseconds()))
	d.text(Neutral, "source", "scan.accept", strings.Join(old.ScanAccepts, ", "), strings.Join(now.ScanAccepts, ", "))
	d.text(Neutral, "source", "description", old.Description, now.Description)
	pairs(old.Descriptions, now.Descriptions, func(d schema.Description) string { return d.Name }, func(name string, was, is schema.Description) {
		d.text(Neutral, "description", name, was.Text, is.Text)
	})
	d.assumptionsOf("sources", id)
	d.grant(old.Grant, now.Grant)
}

func grantOf(s *schema.Source) *schema.Grant {
	if s == nil {
		return nil
	}
	return s.Grant
}

// moved reports whether a source points elsewhere. The same relative path in two checkouts is the same place.
func moved(old, now *schema.Source) bool {
	was, is := old.WrittenURL.Reveal(), now.WrittenURL.Reveal()
	if was == is || strings.Contains(was+is, "${") {
		return was != is
	}
	plain := func(written string) string { return strings.TrimPrefix(strings.TrimPrefix(written, "sqlite://"), "./") }
	return plain(was) != plain(is) && (old.URL.Reveal() != now.URL.Reveal() || old.Spec != now.Spec)
}

func (d *differ) location(old, now *schema.Source) {
	if moved(old, now) {
		key := map[bool]string{true: "spec", false: "url"}[now.Kind == schema.OpenAPI]
		d.hidden(Widened, "source", key, locationOf(old), locationOf(now))
	}
}

func locationOf(s *schema.Source) string {
	written := s.WrittenURL.Reveal()
	isPath := s.Kind == schema.SQLite || s.Kind == schema.OpenAPI && !strings.Contains(written, "://")
	if isPath && !strings.ContainsAny(written, "?@") {
		bare, _ := schema.WithoutFallbacks(written)
		return bare
	}
	return addressOf(written, s.Kind != schema.OpenAPI)
}

func (d *differ) address(part, name, old, now string, withPath bool) {
	if old != now {
		d.hidden(Widened, part, name, addressOf(old, withPath), addressOf(now, withPath))
	}
}

// addressOf shows where a URL points, without its credentials and options.
func addressOf(written string, withPath bool) string {
	u, err := url.Parse(written)
	if err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") || strings.Contains(u.Path, "${") {
		return concealed(written)
	}
	if !withPath {
		u.Path = ""
	}
	return u.Scheme + "://" + u.Host + u.Path
}
