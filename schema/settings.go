package schema

import (
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// resolve reads a checked config into typed data, and checks what its parts say of each other.
func (l *loader) resolve(root *node) *Resolved {
	server, audit := root.get("server"), root.get("audit")
	r := &Resolved{
		Server: Server{
			Name: server.get("name").string(), Version: server.get("version").string(),
			RowsAsArrays: server.get("rows").string() == "arrays", DottedNames: server.get("toolNames").string() == "dotted",
		},
		Transport: l.transportOf(root.get("transport")),
		Audit:     Audit{Console: audit.get("console").bool(), Path: pathOf(audit.get("path")), WebhookURL: secretOf(audit.get("webhookUrl"))},
		Wrap:      WrapMode(root.get("security", "wrapMode").string()),
		StateURL:  secretOf(root.get("state", "url")),
		Metrics:   Metrics{root.get("metrics", "listen").string()},
	}
	r.LockPath, r.HasLock = l.lockPath, l.hasLock
	r.Key = secretOf(root.get("security", "key"))
	statePath := root.get("state", "path")
	r.StatePath, r.WrittenStatePath = pathOf(statePath), statePath.asWritten()
	if statePath != nil && root.get("state", "url") != nil {
		l.errorf(statePath, "state is kept in a file or in Redis, not both; remove path or url")
	}
	r.Audit.WrittenPath = audit.get("path").asWritten()
	f := &fleet{
		loader: l, root: root, resolved: r, sources: map[string]*Source{}, meets: newMeets(),
		attributes: map[*policy.Layer]map[string]policy.Origin{}, guardrailHolders: map[string]int{},
		defaults: constantOf(l.language.definitions["#PolicyDefaults"].Value),
	}
	f.resolveSources()
	f.resolveCallers()
	if !l.options.SkipTests {
		f.readTests()
	}
	return r
}

func (l *loader) transportOf(n *node) Transport {
	auth := n.get("auth")
	t := Transport{
		HTTP: n.get("kind").string() == "http", Host: n.get("host").string(), Port: n.get("port").int(),
		Token:          secretOf(auth.get("token")),
		AllowedOrigins: n.get("allowedOrigins").strings(), AllowedHosts: n.get("allowedHosts").strings(),
	}
	if auth.get("type").string() == "oauth" {
		t.OAuth = &OAuth{auth.get("issuer").string(), auth.get("audience").string(), auth.get("jwksUri").string(), auth.get("scopes").strings()}
		l.refuseExposed(auth.get("issuer"), auth.get("jwksUri"))
	}
	if tls := n.get("tls"); tls != nil {
		t.TLS = &TLS{pathOf(tls.get("certFile")), pathOf(tls.get("keyFile"))}
	}
	return t
}

// refuseExposed reports each URL that is plain HTTP outside a private network.
func (l *loader) refuseExposed(urls ...*node) {
	for _, n := range urls {
		if n != nil && !n.unknown && IsExposedURL(n.text) {
			l.errorf(n, "must start with https://, since anyone on the way could read or change plain HTTP; "+
				"http:// is only for private addresses, and names without a dot or under .internal, .local or .svc")
		}
	}
}

func secretOf(n *node) Secret {
	if n == nil {
		return Secret{}
	}
	return NewSecret(n.text)
}

// pathOf makes a path absolute, by the rule of the file that holds it.
func pathOf(n *node) string {
	if n == nil || n.unknown {
		return n.string()
	}
	return n.file.resolve(n.text)
}
