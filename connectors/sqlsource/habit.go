package sqlsource

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Models ask for a schema by habit: through information_schema, SHOW, DESCRIBE or PRAGMA. The guard refuses all of those.
// Such a statement is then rewritten to a plain SELECT over bound values, which hold what the schema tools would show.
// That goes through the guard like any other, so a fault here can give a wrong answer, but cannot read a system table.

// A habit is a statement of that kind, as tokens.
type habit struct {
	*syntax.Text
	command  *command  // when it is SHOW, DESCRIBE or PRAGMA
	mentions []mention // of system views, when it is a SELECT
	reading  reading
	planOf   string // the statement, when it is EXPLAIN
}

// A mention is the tokens that name a system view in a FROM clause.
type mention struct {
	first, last int
	nameEnd     int
	view        *systemView
	table       string // the argument of pragma_table_info, if it is a string
	picking     picking
}

// argument returns the tokens within a function's parentheses.
func (m mention) argument() (first, last int) { return m.nameEnd + 2, m.last - 1 }

// aliasEnd returns the token of the alias, or else the mention's own last one.
func (m mention) aliasEnd(t *syntax.Text) int {
	alias := m.last + 1
	if t.Is(alias, "as") {
		return alias + 1
	}
	if t.Name(alias) == "" || t.Is(alias, afterTable...) {
		return m.last
	}
	return alias
}

// maxMentions bounds the copies of the schema that one statement binds.
const maxMentions = 8

// habitBehind returns nil unless a statement was refused, and is a habit. So no other statement pays for the look.
func (s *session) habitBehind(refusal error, sql string) *habit {
	if refusal == nil || !slices.Contains([]string{connectors.ForbiddenPolicy, connectors.NotFound}, connectors.CodeOf(refusal)) {
		return nil
	}
	text, err := s.driver.Dialect.Read(sql)
	if err != nil {
		return nil
	}
	h := &habit{Text: text}
	if h.planOf, h.reading = explained(text); h.planOf != "" {
		return h
	}
	if h.command = readCommand(text); h.command != nil {
		return h
	}
	if !text.Is(0, "select", "with", "(") {
		return nil
	}
	for i := range text.Tokens {
		if m, ok := mentionAt(text, i); ok {
			h.mentions = append(h.mentions, m)
		}
	}
	if len(h.mentions) == 0 || len(h.mentions) > maxMentions {
		return nil
	}
	return h
}

// explained returns what follows EXPLAIN and its options, or "" if it is no EXPLAIN of a SELECT with options that we know.
func explained(t *syntax.Text) (string, reading) {
	if !t.Is(0, "explain") {
		return "", theRows
	}
	what, i := thePlan, 1
	for ; !t.Is(i, "select", "with"); i++ {
		switch {
		case t.Is(i, "(") && t.Is(i+1, "select", "with", "("):
			return t.SQL[t.Tokens[i].Start:], what
		case t.Is(i, "analyze", "analyse"):
			if !t.Is(i+1, "off", "false") {
				what = theAnalyzedPlan
			}
		case !t.Is(i, explainWords...):
			return "", theRows
		}
	}
	return t.SQL[t.Tokens[i].Start:], what
}

// explainWords make up the options that we pass over. The plan has one form, whatever they ask for.
var explainWords = strings.Fields("( ) , = query plan verbose costs buffers timing summary format text traditional on off true false")

func mentionAt(t *syntax.Text, i int) (mention, bool) {
	if t.Name(i) == "" || !t.Is(i-1, "from", "join", ",", "(") {
		return mention{}, false
	}
	m := mention{first: i, last: t.NameEnd(i), nameEnd: t.NameEnd(i)}
	name := t.Name(m.last)
	if qualifier := strings.ToLower(t.Name(m.last - 2)); m.last > i && qualifier != "pg_catalog" && qualifier != "main" {
		name = qualifier + "." + name
	}
	name = strings.ToLower(name)
	if pragma, isFunction := strings.CutPrefix(name, "pragma_"); isFunction && t.Is(m.last+1, "(") {
		m.view, m.last = pragmas[pragma], t.Closer(m.last+1)
		if first, last := m.argument(); first == last {
			m.table = t.PlainValue(first, last).Text
		}
		m.picking = pickingOf(t, m)
		return m, m.view != nil && t.Is(m.last, ")") && (m.table != "" || m.picking != notPicked)
	}
	m.view = systemViews[name]
	return m, m.view != nil
}

// afterTable holds the keywords that may follow a table in a FROM clause. Any other word there is its alias.
var afterTable = strings.Fields("where join inner left right full cross natural straight_join on using group order having window limit offset fetch union except intersect for")

// habitJob returns the job that answers a habit. unbound says that the caller gave no values, and that it will not be run.
func (s *session) habitJob(ctx context.Context, call *connectors.Call, h *habit, params []schema.Scalar, unbound bool) (*job, error) {
	if !s.grant.Scopes.Has(schema.SchemaRead) {
		return nil, connectors.Errorf(connectors.ForbiddenScope, "Reading the schema needs the scope %s.", schema.SchemaRead)
	}
	call.Record.Asked = connectors.AskedForSchema
	if h.planOf != "" {
		call.Record.Asked = connectors.AskedForPlan
		j, err := s.newJob(call, h.planOf, params)
		if err == nil {
			j.request.Unbound = unbound && j.request.TakesParams()
		}
		return j, err
	}
	if unbound {
		params = make([]schema.Scalar, h.Params)
	}
	if err := checkParamCount(h.Text, params); err != nil {
		return nil, err
	}
	snap, g, err := s.currentGuard(ctx)
	if err != nil {
		return nil, err
	}
	r := &rewriting{habit: h, driver: s.driver, given: params, shown: shownSchema{Guard: g, tables: listed(g)}}
	r.builder.dialect = s.driver.Dialect
	named, err := r.namedTables()
	if err != nil {
		return nil, err
	}
	for _, b := range named {
		call.Record.Described = append(call.Record.Described, b.Name.String())
	}
	r.shown.details = s.detailsOf(ctx, snap, named)
	if err := call.Compute(r.rewrite); err != nil {
		return nil, err
	}
	j, err := s.newJob(call, r.sql.String(), r.params)
	call.Record.Statement = h.Shape()
	return j, err
}
