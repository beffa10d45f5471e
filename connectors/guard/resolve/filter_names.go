package resolve

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A filter runs inside the caller's statement. A bare name that its own tables turn out to lack is then looked up
// among the caller's, who could supply any value for it.

// FunctionColumn is a bare name, with the table function and the column that it is to be written as.
type FunctionColumn struct {
	Expr             *syntax.Expr
	Relation, Column string
}

// These give one column, and its name is not their alias.
var elementFunctions = syntax.Set("json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text")

// takeAliasAsColumn notes a name that is the alias of a table function, and means its one value.
func (w *walker) takeAliasAsColumn(e *syntax.Expr, rel *Relation) {
	column := rel.Name
	switch {
	case len(rel.From.Columns) == 1:
		column = rel.From.Columns[0]
	case elementFunctions[rel.From.Calls[0].Name]:
		column = "value"
	}
	w.FunctionColumns = append(w.FunctionColumns, FunctionColumn{e, rel.Name, column})
}

// keepInFilter handles a name that only a table function can have.
func (w *walker) keepInFilter(e *syntax.Expr, s *scope) {
	switch {
	case !w.dialect.NearestQualifierDecides:
		if !w.isGiven(e, s) {
			w.refuseMissingColumn(e.Name)
		}
	case e.Table == "":
		w.takeAsColumnOfNearest(e, s)
	}
}

// isGiven reports whether a table function in reach is known to have a column.
func (w *walker) isGiven(e *syntax.Expr, s *scope) bool {
	gives := func(rel *Relation) bool {
		answers := e.Table == "" || w.answersTo(rel, e.Schema, e.Table)
		return answers && rel.From != nil && catalog.HasName(rel.From.Gives, e.Name)
	}
	for ; s != nil; s = s.parent {
		if slices.ContainsFunc(s.relations, gives) {
			return true
		}
	}
	return false
}

// takeAsColumnOfNearest notes a name that only the nearest table function can have.
func (w *walker) takeAsColumnOfNearest(e *syntax.Expr, s *scope) {
	var open []*Relation
	for ; s != nil && len(open) == 0; s = s.parent {
		open = slices.DeleteFunc(slices.Clone(s.relations), func(rel *Relation) bool { return !rel.Open })
	}
	if len(open) != 1 || open[0].Name == "" {
		refuse("Write the alias of its table function before %q.", e.Name)
	}
	w.FunctionColumns = append(w.FunctionColumns, FunctionColumn{e, open[0].Name, e.Name})
}
