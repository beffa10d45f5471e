package resolve

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// cte is a common table expression, resolved once when it is first needed.
type cte struct {
	syntax.CTE
	scope   *scope
	result  Result
	started bool
	read    bool
}

// with returns a scope in which the CTEs are visible, each seeing what the dialect lets it see.
func (w *walker) with(with syntax.With, parent *scope) *scope {
	if len(with.CTEs) == 0 {
		return parent
	}
	all := &scope{parent: parent}
	for _, definition := range with.CTEs {
		checkNotReserved(definition.Name)
		all.ctes = append(all.ctes, &cte{CTE: definition, result: Result{Open: true}})
	}
	for i, c := range all.ctes {
		seen := all.ctes[:i]
		switch {
		case w.dialect.CTEs == syntax.SeesAll, w.dialect.CTEs == syntax.SeesAllIfRecursive && with.Recursive:
			seen = all.ctes
		case with.Recursive:
			seen = all.ctes[:i+1]
		}
		c.scope = &scope{parent: parent, ctes: seen, floats: w.dialect.CTEsSeeTheirUse}
	}
	for _, c := range all.ctes {
		w.resolveCTE(c)
	}
	return all
}

func (w *walker) resolveCTE(c *cte) {
	if c.started {
		return
	}
	c.started = true
	// The recursive arm reads the columns of the first, whose values it may change.
	whole := w.queryWithAnchor(c.Query, c.scope, func(anchor Result) {
		anchor.Columns = slices.Clone(anchor.Columns)
		for i := range anchor.Columns {
			anchor.Columns[i].Stored = nil
		}
		w.publish(c, anchor)
	})
	w.publish(c, whole)
	w.useAll(w.newScope(c.scope, nil), c.Marks...)
	for _, name := range c.Compares {
		if compared := w.findIn(c.result.Columns, w.dialect.Fold(name)); compared != nil {
			w.checkKeys(compared)
		}
	}
}

// publish gives a CTE its columns.
func (w *walker) publish(c *cte, result Result) {
	// A mask that only a later arm brings in was not known when that arm read the CTE.
	for i, earlier := range c.result.Columns {
		if c.read && i < len(result.Columns) && !earlier.Masked() {
			refuseMasks(result.Columns[i : i+1])
		}
	}
	c.result = w.renamed(result, c.Columns)
	c.result.Open = c.result.Open || c.Compares != nil
}

// findCTE returns the CTE that a name in FROM means, or nil.
func (w *walker) findCTE(s *scope, from *syntax.From) *cte {
	if from.Table.Schema != "" || from.Calls != nil {
		return nil
	}
	for ; s != nil; s = s.parent {
		w.budget.Spend(len(s.ctes) + 1)
		for _, c := range s.ctes {
			if w.catalog.SameCTE(c.Name, from.Table.Name) {
				return c
			}
		}
	}
	return nil
}
