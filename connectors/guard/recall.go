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
// verdict with new values, unparsed: the database then runs the very text that was judged and verified.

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
	params    []schema.Scalar // only their kinds matter
	declared  []syntax.ParamType
	lifted    []*splice.Value // in the order of the text
	rows      int
	unindexed bool
}

func (m *memory) add(key memoryKey, entry *remembered) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries, _ = simplelru.NewLRU[memoryKey, *remembered](maxRemembered, nil)
	}
	m.entries.Add(key, entry)
}

func (m *memory) get(key memoryKey) *remembered {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		return nil
	}
	entry, _ := m.entries.Get(key)
	return entry
}

// remember keeps a query's verdict, unless its text depends on a value.
func (g *Guard) remember(request Request, v *Verdict) {
	if v.Write != nil || request.Unbound || len(request.SQL) > maxRememberedBytes {
		return
	}
	entry := &remembered{verdict: *v, text: request.Text, declared: request.Declared, rows: request.Rows, unindexed: request.Unindexed}
	for _, param := range request.Params {
		entry.params = append(entry.params, schema.Scalar{Kind: param.Kind})
	}
	for i, source := range v.Sources {
		// An output may be named after its text, which may hold the literal.
		named := source.Liftable && slices.ContainsFunc(v.Outputs, func(o Output) bool { return strings.Contains(o.Name, source.Literal) })
		if named || request.Attributes[source.Attribute].Kind == schema.List || splice.NeedsCast(g.Catalog.Dialect, v.Args[i]) {
			return
		}
		if source.Liftable && !slices.Contains(entry.lifted, source) {
			entry.lifted = append(entry.lifted, source)
		}
	}
	slices.SortFunc(entry.lifted, func(a, b *splice.Value) int { return a.Span.Start - b.Span.Start })
	entry.verdict.Args = nil
	g.db.memory.add(memoryKey{g, request.Shape()}, entry)
}

// valuesIn returns what t has in place of the lifted literals, if it differs from the remembered text only there.
func (entry *remembered) valuesIn(t *syntax.Text) (values []schema.Scalar, alike bool) {
	old := entry.text
	if len(old.Tokens) != len(t.Tokens) {
		return nil, false
	}
	oldDone, done := 0, 0
	values = make([]schema.Scalar, len(entry.lifted))
	for i, literal := range entry.lifted {
		first, last := old.Index(literal.Span.Start), old.Index(literal.Span.End)-1
		span := t.Range(first, last)
		values[i] = t.PlainValue(first, last)
		if values[i].Kind != literal.Scalar.Kind || t.SQL[done:span.Start] != old.SQL[oldDone:literal.Span.Start] {
			return nil, false
		}
		oldDone, done = literal.Span.End, span.End
	}
	return values, t.SQL[done:] == old.SQL[oldDone:]
}

// Read is the package's Read, but it leaves a statement unparsed if its verdict is remembered.
func (g *Guard) Read(sql string) (*Parsed, error) {
	text, err := g.Catalog.Dialect.Read(sql)
	if err != nil {
		return nil, err
	}
	if entry := g.db.memory.get(memoryKey{g, text.Shape()}); entry != nil {
		if values, alike := entry.valuesIn(text); alike {
			return &Parsed{Text: text, known: entry, knownTo: g, values: values}, nil
		}
	}
	tree, err := g.Catalog.Dialect.ParseText(text)
	if err != nil {
		return nil, err
	}
	return &Parsed{Text: text, tree: tree}, nil
}

// recall returns the remembered verdict with the request's values, or nil.
func (g *Guard) recall(request Request) *Verdict {
	entry := request.known
	if request.knownTo != g || request.Unbound || !entry.suits(request) {
		return nil
	}
	values := splice.Renderer{Dialect: g.Catalog.Dialect, Params: request.Params, Attributes: request.Attributes, Key: request.Key}
	v := entry.verdict
	v.Args = make([]schema.Scalar, len(v.Sources))
	for i, source := range v.Sources {
		var scalars []schema.Scalar
		if source.Liftable {
			at := slices.Index(entry.lifted, source)
			scalars = request.values[at : at+1]
		} else {
			scalars = values.Scalars(source)
		}
		if len(scalars) != 1 || splice.NeedsCast(values.Dialect, scalars[0]) {
			return nil
		}
		v.Args[i] = scalars[0]
	}
	return &v
}

func (entry *remembered) suits(request Request) bool {
	sameKinds := slices.EqualFunc(request.Params, entry.params, func(a, b schema.Scalar) bool { return a.Kind == b.Kind })
	return sameKinds && slices.Equal(entry.declared, request.Declared) &&
		entry.rows == request.Rows && entry.unindexed == request.Unindexed && !request.Cautious
}
