package schema

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A fleet builds the sources, and then the roles and agents that narrow them.
type fleet struct {
	*loader
	root     *node
	resolved *Resolved
	defaults *node // of a policy
	sources  map[string]*Source

	meets            *meets
	sourceGrants     []*narrowed
	guardrailHolders map[string]int                             // see policy.Layer.Holders
	attributes       map[*policy.Layer]map[string]policy.Origin // see attributesOf
}

func (f *fleet) resolveSources() {
	sources := f.root.get("sources")
	if sources != nil && len(sources.kids) == 0 {
		f.errorf(sources, "at least one source is needed")
	}
	guardrails := f.root.get("guardrails", "sources").index()
	for _, n := range sources.items() {
		source := f.sourceOf(n)
		own := f.sourceGrant(source, n, guardrails[source.ID])
		source.Grant, f.sourceGrants = own.Grant, append(f.sourceGrants, own)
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
		Database:   n.get("database").string(),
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
	f.connect(s, n)
	if !strings.Contains(s.Spec, "://") {
		s.Spec = pathOf(n.get("spec"))
	}
	s.home, s.Key = s.homeSchema(), f.resolved.Key
	s.maxBytesReason = reasonAt(limits.get(MaxBytes), layerName(policy.SourceLevel, s.ID))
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
