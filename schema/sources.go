package schema

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func (f *fleet) resolveSources() {
	sources := f.root.Get("sources")
	if sources != nil && len(sources.Kids) == 0 {
		f.Errorf(sources, "at least one source is needed")
	}
	guardrails := f.root.Get("guardrails", "sources").Index()
	for _, n := range sources.Items() {
		source := f.sourceOf(n)
		own := f.sourceGrant(source, n, guardrails[source.ID])
		source.Grant, f.sourceGrants = own.Grant, append(f.sourceGrants, own)
		f.resolved.Sources, f.sources[source.ID] = append(f.resolved.Sources, source), source
	}
	for _, n := range f.root.Get("guardrails", "sources").Items() {
		f.sourceNamed(n.Key, n)
	}
}

// sourceNamed returns a source that the config refers to, or nil.
func (f *fleet) sourceNamed(id string, at *tree.Node) *Source {
	sources := f.root.Get("sources")
	if f.sources[id] == nil && sources != nil && sources.Find(id) == nil {
		f.Errorf(at, "unknown source %q%s", id, f.Suggest(id, sources.Keys()))
	}
	return f.sources[id]
}

func (f *fleet) sourceOf(n *tree.Node) *Source {
	limits, pool, auth := n.Get("limits"), n.Get("pool"), n.Get("auth")
	s := &Source{
		ID: n.Key, Kind: Kind(n.Get("kind").String()), Description: n.Get("description").String(), Origin: n.Origin(),
		Database:   n.Get("database").String(),
		WrittenURL: NewSecret(cmp.Or(n.Get("url"), n.Get("spec")).AsWritten()),
		Limits:     Limits{limits.Get("rowCap").Int(), durationOf(limits.Get("timeoutMs"), time.Millisecond), limits.Get("maxBytes").Int()},
		Redact:     f.redactOf(n.Get("redact")),

		MaxConcurrentQueries: n.Get("maxConcurrentQueries").Int(),
		ScanAccepts:          n.Get("scan", "accept").Strings(),

		Spec: n.Get("spec").String(), BaseURL: n.Get("baseUrl").String(), AllowMethods: n.Get("allowMethods").Strings(),
		Auth: APIAuth{
			Type: auth.Get("type").String(), Header: auth.Get("header").String(), Username: auth.Get("username").String(),
			Secret: secretOf(cmp.Or(auth.Get("token"), auth.Get("value"), auth.Get("password"))),
		},
	}
	if pool != nil {
		s.Pool = Pool{pool.Get("max").Int(), durationOf(pool.Get("idleTimeoutMs"), time.Millisecond), pool.Get("shared").Bool()}
	}
	f.connect(s, n)
	for _, entry := range n.Get("descriptions").Items() {
		s.Descriptions = append(s.Descriptions, Description{entry.Key, entry.Text, entry.Origin()})
	}
	if !strings.Contains(s.Spec, "://") {
		s.Spec = pathOf(n.Get("spec"))
	}
	s.home, s.Key = s.homeSchema(), f.resolved.Key
	s.maxBytesReason = reasonAt(limits.Get(MaxBytes), layerName(policy.SourceLevel, s.ID))
	for _, query := range n.Get("queries").Items() {
		s.Queries = append(s.Queries, f.queryOf(query))
	}
	return s
}

func (f *fleet) redactOf(n *tree.Node) Redact {
	redact := Redact{Builtins: n.Get("builtins").Strings()}
	for _, column := range n.Get("columns").Strings() {
		if name := strings.ToLower(lastSegment(column)); !slices.Contains(redact.Keys, name) {
			redact.Keys = append(redact.Keys, name)
		}
	}
	for _, pattern := range n.Get("patterns").Items() {
		name, source := pattern.Get("name").String(), pattern.Get("regex")
		if source == nil {
			continue
		}
		if source.Unknown {
			source.Text = regexp.QuoteMeta(source.Text)
		}
		compiled, err := CompilePattern(source.Text)
		if err != nil {
			f.Errorf(source, "%v", err)
			continue
		}
		replacement := "[REDACTED:" + name + "]"
		if given := pattern.Get("replacement"); given != nil {
			replacement = given.Text
		}
		redact.Patterns = append(redact.Patterns, Pattern{name, compiled, replacement})
	}
	return redact
}
