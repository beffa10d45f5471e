package guard

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// IsInstant reports whether a MySQL column stores an instant, which the server shows by the session's clock.
func IsInstant(c *catalog.Column) bool { return strings.HasPrefix(c.Type, "timestamp") }

// WithEpochs returns a MySQL query that also selects, at the end, the UNIX_TIMESTAMP of each output that is
// a table's TIMESTAMP column, and which outputs those are. It is to be judged like any other query.
// A computed output gets none, since the server computes by the clock and would guess the instant.
func (g *Guard) WithEpochs(request Request) (_ *Parsed, outputs []int, err error) {
	defer syntax.Catch(&err)
	text, d := request.Text, g.Catalog.Dialect
	tree := syntax.Must(d.ParseText(text))
	s := syntax.Must(resolve.Resolve(g.Binder, text, tree, g.valuesOf(request).Params))
	from := text.Find(0, "from")
	if tree.Query == nil || s.Outputs.Open || !text.Is(from, "from") {
		return nil, nil, nil
	}

	var epochs strings.Builder
	for i, f := range s.Block(tree.Query).Selected {
		if isStoredInstant(f, tree.Query) {
			epochs.WriteString(", UNIX_TIMESTAMP(" + d.Quote(f.Relation.Name) + "." + d.Quote(f.Name) + ") ")
			outputs = append(outputs, i)
		}
	}
	if outputs == nil {
		return nil, nil, nil
	}
	at := text.Tokens[from].Start
	parsed, err := Read(d, text.SQL[:at]+epochs.String()+text.SQL[at:])
	return parsed, outputs, err
}

// isStoredInstant leaves out what the server may copy through a temporary table, which MySQL does by the clock:
// the keys of a rollup, the columns of views and subqueries, and those of a stand-in that sorts a join with its filter's subquery.
func isStoredInstant(f resolve.Field, q *syntax.Query) bool {
	if q.Rollup || !f.OfTable() || !f.Stored.ShowsAsStored() || !IsInstant(f.Stored.Column) {
		return false
	}
	t := f.Relation.Table
	sortsInside := q.Limit != nil && len(q.OrderBy) > 0 && t.FiltersBySubquery()
	return !t.View && !sortsInside
}
