package schema

import "github.com/mcpolyglot/mcpolyglot/schema/internal/tree"

// readSettings reads what is set once for all sources.
func (f *fleet) readSettings() {
	root, r := f.root, f.resolved
	server, audit := root.Get("server"), root.Get("audit")
	r.Server = Server{
		Name: server.Get("name").String(), Version: server.Get("version").String(),
		RowsAsArrays: server.Get("rows").String() == "arrays", DottedNames: server.Get("toolNames").String() == "dotted",
	}
	r.Transport = f.transportOf(root.Get("transport"))
	r.Audit = Audit{
		Console: audit.Get("console").Bool(), WebhookURL: secretOf(audit.Get("webhookUrl")),
		Path: pathOf(audit.Get("path")), WrittenPath: audit.Get("path").AsWritten(),
	}
	r.Wrap, r.Key = WrapMode(root.Get("security", "wrapMode").String()), secretOf(root.Get("security", "key"))
	r.Metrics = Metrics{root.Get("metrics", "listen").String()}

	stateURL, statePath := root.Get("state", "url"), root.Get("state", "path")
	r.StateURL, r.StatePath, r.WrittenStatePath = secretOf(stateURL), pathOf(statePath), statePath.AsWritten()
	if statePath != nil && stateURL != nil {
		f.Errorf(statePath, "state is kept in a file or in Redis, not both; remove path or url")
	}
}

func (f *fleet) transportOf(n *tree.Node) Transport {
	auth := n.Get("auth")
	t := Transport{
		HTTP: n.Get("kind").String() == "http", Host: n.Get("host").String(), Port: n.Get("port").Int(),
		Token:          secretOf(auth.Get("token")),
		AllowedOrigins: n.Get("allowedOrigins").Strings(), AllowedHosts: n.Get("allowedHosts").Strings(),
	}
	if auth.Get("type").String() == "oauth" {
		t.OAuth = &OAuth{auth.Get("issuer").String(), auth.Get("audience").String(), auth.Get("jwksUri").String(), auth.Get("scopes").Strings()}
		f.refuseExposed(auth.Get("issuer"), auth.Get("jwksUri"))
	}
	if tls := n.Get("tls"); tls != nil {
		t.TLS = &TLS{pathOf(tls.Get("certFile")), pathOf(tls.Get("keyFile"))}
	}
	return t
}

// refuseExposed reports each URL that is plain HTTP outside a private network.
func (f *fleet) refuseExposed(urls ...*tree.Node) {
	for _, n := range urls {
		if n != nil && !n.Unknown && IsExposedURL(n.Text) {
			f.Errorf(n, "must start with https://, since anyone on the way could read or change plain HTTP; "+
				"http:// is only for private addresses, and names without a dot or under .internal, .local or .svc")
		}
	}
}

func secretOf(n *tree.Node) Secret {
	if n == nil {
		return Secret{}
	}
	return NewSecret(n.Text)
}

// pathOf makes a path absolute, by the rule of the file that holds it.
func pathOf(n *tree.Node) string {
	if n == nil || n.Unknown {
		return n.String()
	}
	return n.File.Resolve(n.Text)
}
