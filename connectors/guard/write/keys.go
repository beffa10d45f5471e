package write

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
)

// checkHiddenKeys keeps a write from replacing, removing or adding a hidden key of a JSON column.
func (p *planner) checkHiddenKeys() {
	for _, change := range OwnChanges(p.Statement) {
		for i := range p.table.Shown {
			c := &p.table.Shown[i]
			if len(c.HiddenKeys) == 0 || !slices.Contains(change.Columns, c.Name) {
				continue
			}
			if change.Verb == syntax.Update || !p.insertsOnlyVisibleKeys(c) {
				refusal := syntax.Refusal("The column %q has hidden keys, so it cannot be set as a whole. Leave it out. "+
					"A new row may have, as a literal or a parameter, JSON that lacks those keys.", c.Name)
				syntax.Abort(refusal.By(c.By()))
			}
		}
	}
}

func (p *planner) insertsOnlyVisibleKeys(c *bind.Column) bool {
	if p.write.Rows.Rows == nil || p.spreadsRow() || catalog.HasName(p.write.SetInPart, c.Name) {
		return false
	}
	at := p.positions([]string{c.Name})[0]
	return !slices.ContainsFunc(p.write.Rows.Rows, func(row []*syntax.Expr) bool {
		return at >= 0 && !p.lacksKeys(row[at], c.KeyPatterns())
	})
}

func (p *planner) lacksKeys(e *syntax.Expr, keys []string) bool {
	for p.readsAsJSON(e) {
		e = e.Args[0]
	}
	text := e.Name
	switch {
	case e.Kind == syntax.Default || e.Class == syntax.NullClass:
		return true
	case e.Kind == syntax.Param:
		text = p.values.Params[p.Text.ParamAt(e.Pos)].Text
	case e.Kind != syntax.Literal || (e.Class != syntax.Untyped && e.Class != syntax.JSON):
		return false
	}
	_, found, err := mask.WithoutKeys([]byte(text), keys)
	return err == nil && !found
}

// readsAsJSON reports whether an expression only reads its argument as JSON.
func (p *planner) readsAsJSON(e *syntax.Expr) bool {
	if e.Kind == syntax.Cast {
		return e.Class == syntax.JSON
	}
	isBuiltin := e.Kind == syntax.Call && e.Schema == "" && !p.Calls.RunsUserCode(e)
	name := strings.ToLower(e.Name)
	return isBuiltin && len(e.Args) == 1 && (name == "json" || name == "jsonb")
}
