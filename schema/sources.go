package schema

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A fleet builds the sources, and then the roles and agents that narrow them.
type fleet struct {
	*loader
	root     *node
	resolved *Resolved
	defaults *node // of a policy
	sources  map[string]*Source
}

func (f *fleet) resolveSources() {
	sources := f.root.get("sources")
	if sources != nil && len(sources.kids) == 0 {
		f.errorf(sources, "at least one source is needed")
	}
	guardrails := f.root.get("guardrails", "sources").index()
	for _, n := range sources.items() {
		source := f.sourceOf(n)
		source.Grant = f.sourceGrant(source, n, guardrails[source.ID])
		f.resolved.Sources, f.sources[source.ID] = append(f.resolved.Sources, source), source
	}
	for _, n := range f.root.get("guardrails", "sources").items() {
		f.sourceNamed(n.key, n)
	}
}

// sourceNamed returns a source that the config refers to, or nil.
func (f *fleet) sourceNamed(id string, at *node) *Source {
	sources := f.root.get("sources")
	if f.sources[id] == nil && sources != nil && sources.find(id) == nil {
		f.errorf(at, "unknown source %q%s", id, f.suggest(id, sources.keys()))
	}
	return f.sources[id]
}

func (f *fleet) sourceOf(n *node) *Source {
	limits, pool, auth := n.get("limits"), n.get("pool"), n.get("auth")
	s := &Source{
		ID: n.key, Kind: Kind(n.get("kind").string()), Description: n.get("description").string(), Origin: n.origin(),
		URL: secretOf(n.get("url")), Database: n.get("database").string(),
		WrittenURL: NewSecret(cmp.Or(n.get("url"), n.get("spec")).asWritten()),
		Limits:     Limits{limits.get("rowCap").int(), durationOf(limits.get("timeoutMs"), time.Millisecond), limits.get("maxBytes").int()},
		Redact:     f.redactOf(n.get("redact")),

		MaxConcurrentQueries: n.get("maxConcurrentQueries").int(),

		Spec: n.get("spec").string(), BaseURL: n.get("baseUrl").string(), AllowMethods: n.get("allowMethods").strings(),
		Auth: APIAuth{
			Type: auth.get("type").string(), Header: auth.get("header").string(), Username: auth.get("username").string(),
			Secret: secretOf(cmp.Or(auth.get("token"), auth.get("value"), auth.get("password"))),
		},
	}
	if pool != nil {
		s.Pool = Pool{pool.get("max").int(), durationOf(pool.get("idleTimeoutMs"), time.Millisecond), pool.get("shared").bool()}
	}
	if url := n.get("url"); s.Kind == SQLite && url != nil {
		path := *url
		path.text = strings.TrimPrefix(url.text, "sqlite://")
		s.URL = NewSecret(pathOf(&path))
	}
	if !strings.Contains(s.Spec, "://") {
		s.Spec = pathOf(n.get("spec"))
	}
	s.home, s.limitReasons = s.homeSchema(), map[string]Reason{}
	for setting, name := range map[string]string{MaxRows: "rowCap", StatementTimeout: "timeoutMs", MaxBytes: MaxBytes} {
		s.limitReasons[setting] = reasonAt(limits.get(name), layerName(SourceLevel, s.ID))
	}
	for _, query := range n.get("queries").items() {
		s.Queries = append(s.Queries, f.queryOf(query))
	}
	return s
}

func (f *fleet) redactOf(n *node) Redact {
	redact := Redact{Builtins: n.get("builtins").strings()}
	for _, column := range n.get("columns").strings() {
		if name := strings.ToLower(lastSegment(column)); !slices.Contains(redact.Keys, name) {
			redact.Keys = append(redact.Keys, name)
		}
	}
	for _, pattern := range n.get("patterns").items() {
		name, source := pattern.get("name").string(), pattern.get("regex")
		if source == nil {
			continue
		}
		if source.unknown {
			source.text = regexp.QuoteMeta(source.text)
		}
		compiled, err := CompilePattern(source.text)
		if err != nil {
			f.errorf(source, "%v", err)
			continue
		}
		replacement := "[REDACTED:" + name + "]"
		if given := pattern.get("replacement"); given != nil {
			replacement = given.text
		}
		redact.Patterns = append(redact.Patterns, Pattern{name, compiled, replacement})
	}
	return redact
}

// sourceGrant meets guardrails & source.
func (f *fleet) sourceGrant(s *Source, n, ownGuardrails *node) *Grant {
	g := &Grant{Source: s, Queries: s.Queries, limits: bounds{}}
	policy, guardrails := n.get("policy"), f.root.get("guardrails")
	var functions []string
	for _, list := range policy.get("functions").writings() {
		functions = append(functions, lowerAll(list.strings())...)
	}
	for _, written := range []*node{guardrails, ownGuardrails} {
		if written == nil || written.invalid {
			continue
		}
		w := f.newLowering(s, Guardrails, layerName(Guardrails, s.ID), written)
		if w.shared = written == guardrails; w.shared {
			w.layer.Name = "guardrails"
		}
		g.Policy = f.lattice.under(g.Policy, w.lower(nil, functions))
		f.narrowScopes(g, written.get("scopes"), w.layer)
	}

	w := f.newLowering(s, SourceLevel, layerName(SourceLevel, s.ID), policy)
	if policy == nil {
		w.policy = &node{kind: objectNode, parent: n}
	}
	// Masks of the policy come first, so that one which is written twice is not optional.
	w.lowerColumns(policy.get("maskColumns"), Masked, false)
	w.lowerColumns(n.get("redact", "columns"), Masked, true)
	layer := w.lower(f.defaults, functions)
	if s.Kind == OpenAPI && policy == nil {
		layer.Default = Write // until there is a policy, allowMethods alone decides
	}
	g.Policy = f.lattice.under(g.Policy, layer)
	f.narrowScopes(g, n.get("scopes"), layer)
	return g
}

func (f *fleet) narrowScopes(g *Grant, lists *node, layer *Layer) {
	for _, list := range lists.writings() {
		f.lattice.narrow(g.limits, allowList(scopePart, scopeNames, list, layer, setOf(list.strings())))
	}
	g.Scopes = 0
	for _, name := range allowed(g.limits.lookup, scopePart, scopeNames) {
		g.Scopes |= 1 << slices.Index(scopeNames, name)
	}
}
