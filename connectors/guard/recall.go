package guard

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Queries often differ only in literals that the rewrite has made parameters. Such a query gets the earlier
// verdict with new values, unparsed: the database then runs the very text that was judged.

const maxRemembered, maxRememberedBytes = 256, 2000

// memory holds a catalog's latest verdicts, whatever the policy.
type memory struct {
	mu      sync.Mutex
	entries *simplelru.LRU[memoryKey, *remembered]
}

type memoryKey struct {
	guard *Guard
	shape string
}

type remembered struct {
	verdict   Verdict
	text      *syntax.Text
	params    []schema.ScalarKind
	lifted    []*splice.Value // in the order of the text
	rows      int
	unindexed bool
}

// remember keeps a query's verdict, unless it may depend on the value of a parameter.
func (g *Guard) remember(request Request, v *Verdict) {
	t := request.Text
	if v.Write != nil || request.Unbound || len(t.SQL) > maxRememberedBytes || t.Params > 0 && (g.Catalog.Dialect.Family == syntax.MySQL || t.Mentions("like", "ilike", "glob")) {
		return
	}
	entry := &remembered{verdict: *v, text: t, rows: request.Rows, unindexed: request.Unindexed}
	for _, param := range request.Params {
		entry.params = append(entry.params, param.Kind)
	}
	for i, b := range v.binds {
		// MySQL and SQLite name an output after its text, which may hold the literal.
		quoted := func(o Output) bool { return b != nil && b.Liftable && strings.Contains(o.Name, b.Literal) }
		if needsCast(g.Catalog.Dialect.Family, v.Args[i]) || slices.ContainsFunc(v.Outputs, quoted) {
			return
		}
		if b != nil && b.Liftable && !slices.Contains(entry.lifted, b) {
			entry.lifted = append(entry.lifted, b)
		}
	}
	slices.SortFunc(entry.lifted, func(a, b *splice.Value) int { return a.Span.Start - b.Span.Start })
	entry.verdict.Args = nil
	m := &g.db.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries, _ = simplelru.NewLRU[memoryKey, *remembered](maxRemembered, nil)
	}
	m.entries.Add(memoryKey{g, t.Shape()}, entry)
}

// lookUp returns the remembered query that t differs from only in lifted literals, with t's values for them.
func (g *Guard) lookUp(t *syntax.Text) (entry *remembered, values []schema.Scalar) {
	m := &g.db.memory
	m.mu.Lock()
	if m.entries != nil {
		entry, _ = m.entries.Get(memoryKey{g, t.Shape()})
	}
	m.mu.Unlock()
	if entry == nil || len(entry.text.Tokens) != len(t.Tokens) {
		return nil, nil
	}
	old, oldDone, done := entry.text, 0, 0
	values = make([]schema.Scalar, len(entry.lifted))
	for i, b := range entry.lifted {
		first, last := old.Index(b.Span.Start), old.Index(b.Span.End)-1
		span := t.Range(first, last)
		if values[i] = t.PlainValue(first, last); values[i].Kind != b.Scalar.Kind || t.SQL[done:span.Start] != old.SQL[oldDone:b.Span.Start] {
			return nil, nil
		}
		oldDone, done = b.Span.End, span.End
	}
	if t.SQL[done:] != old.SQL[oldDone:] {
		return nil, nil
	}
	return entry, values
}

// Read is Dialect.Read, but it leaves a statement unparsed if its verdict is remembered.
func (g *Guard) Read(sql string) (p *Parsed, err error) {
	defer syntax.Catch(&err)
	p = &Parsed{Text: syntax.Must(g.Catalog.Dialect.Read(sql))}
	if p.known, p.values = g.lookUp(p.Text); p.known != nil {
		p.knownTo = g
	} else {
		p.statement = parse(g.Catalog.Dialect, p.Text)
	}
	return p, nil
}

// recall returns the remembered verdict with the request's values, or nil.
func (g *Guard) recall(request Request) *Verdict {
	entry := request.known
	if request.knownTo != g || request.Unbound || entry.rows != request.Rows || entry.unindexed != request.Unindexed ||
		!slices.EqualFunc(request.Params, entry.params, func(p schema.Scalar, kind schema.ScalarKind) bool { return p.Kind == kind }) {
		return nil
	}
	v := entry.verdict
	v.Args = make([]schema.Scalar, len(v.binds))
	for i, b := range v.binds {
		switch {
		case b == nil:
			v.Args[i] = request.Params[i]
		case b.Liftable:
			v.Args[i] = request.values[slices.Index(entry.lifted, b)]
		default:
			v.Args[i] = attributeIn(b, request.Attributes)
		}
		if needsCast(g.Catalog.Dialect.Family, v.Args[i]) {
			return nil
		}
	}
	return &v
}
