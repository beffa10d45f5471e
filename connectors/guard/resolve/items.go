package resolve

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// items resolves a select list.
func (w *walker) items(items []syntax.Item, s *scope) Result {
	result := Result{Columns: make([]Column, 0, len(items))}
	for _, item := range items {
		w.item(item, s, &result)
	}
	return result
}

func (w *walker) item(item syntax.Item, s *scope, result *Result) {
	if item.Expr.Kind == syntax.Star {
		w.star(item.Expr, s, result)
	} else if v := w.pass(item.Expr, s); item.Expr.Kind == syntax.Field && item.Expr.Name == "" {
		w.expandRow(v, s, result)
	} else {
		result.Columns = append(result.Columns, w.output(item, v))
		result.Open = result.Open || item.Name == ""
		s.block.Selected = append(s.block.Selected, v.Field)
	}
	if len(result.Columns) > maxColumns {
		syntax.Abort(syntax.TooComplex("a select list has more than the limit of 4,096 columns"))
	}
}

// expandRow adds the columns that (x).* gives. Unless x is sure to be a relation's row, there may be any number.
func (w *walker) expandRow(v value, s *scope, result *Result) {
	if v.row == nil || v.mayBeColumn {
		refuseLatent(v.latentType())
		result.widen(true)
		return
	}
	rel := v.row
	w.budget.Spend(5 * len(rel.Columns))
	for _, f := range rel.starFields() {
		result.Columns = append(result.Columns, *f.Column)
		s.block.Selected = append(s.block.Selected, Field{})
	}
	result.widen(rel.Open)
}

// widen notes whether a star stands for columns that are not known.
func (r *Result) widen(unknown bool) {
	r.Open = r.Open || unknown
	r.Uncounted = r.Uncounted || unknown
}

var plainAggregates = syntax.Set("count sum avg min max")

// output describes the column that an item gives.
func (w *walker) output(item syntax.Item, v value) Column {
	checkNotReserved(item.Name)
	c := w.newColumn(item.Name)
	if v.class < syntax.NullClass {
		c.Class = v.class
	}
	if v.Column != nil {
		c.Stored, c.Hidden = v.Stored, v.Hidden
	}
	if ref := w.Reference(item.Expr); ref != nil && ref.Unsure { // its values may be another column's
		c.Class, c.Stored = syntax.Other, nil
	}
	c.nameInDoubt = item.NamedByText && !plainAggregates[strings.ToLower(item.Expr.Name)]
	c.latent = v.latentType()
	if item.Name == "" && len(w.Blocks) > 1 { // it could be read again under a name that is not known
		refuseLatent(c.latent)
	}
	isColumn := item.Expr.Kind == syntax.ColumnOf
	namedByText := w.dialect.OutputsNamedByText && item.Expr.Contains(MayBeRewritten)
	c.Relabelled = namedByText || (w.dialect.RespellsOutputs && isColumn)
	if c.Stored == nil || !c.Stored.Implicit {
		return c
	}
	// Through a subquery, the database forgets what rowid stands for.
	standsForKey := c.Stored.Class == syntax.Integer && len(c.Stored.Inputs) == 1
	if w.dialect.RowIDTakesKeyName && standsForKey && item.Name == item.Expr.Name {
		c.Name, c.Relabelled = c.Stored.Inputs[0], true
	}
	c.Stored = nil
	return c
}

// MayBeRewritten reports whether the rewrite may change the text of a part of an expression.
func MayBeRewritten(e *syntax.Expr) bool { return e.Query != nil || e.Kind == syntax.Param }

func (w *walker) star(e *syntax.Expr, s *scope, result *Result) {
	w.Expands = true
	w.protected.check(e)
	star, home := Star{Expr: e, Fields: s.fields}, s
	open := anyOpen(s.relations)
	if e.Table != "" {
		var rel *Relation
		rel, home = w.findRelation(s, e.Schema, e.Table)
		if rel == nil {
			w.Unresolved = true
			result.widen(true)
			return
		}
		if w.inFilter && rel == w.Target {
			w.wholeRow(rel)
		}
		isTwin := func(other *Relation) bool { return other != rel && w.answersTo(other, e.Schema, e.Table) }
		coversSeveral := slices.ContainsFunc(home.relations, isTwin)
		w.Unresolved = w.Unresolved || coversSeveral
		star.Fields, open = rel.starFields(), rel.Open || coversSeveral
	}
	w.budget.Spend(5 * len(star.Fields))
	for _, f := range star.Fields {
		w.refer(e, f, home)
		result.Columns = append(result.Columns, *f.Column)
	}
	star.Inexact = open || (s.merges && e.Table == "")
	result.widen(open)
	s.block.Selected = append(s.block.Selected, star.Fields...)
	w.Stars = append(w.Stars, star)
}

// renamed applies column aliases, which skip the columns that a star would.
func (w *walker) renamed(result Result, names []string) Result {
	if len(names) == 0 {
		return result
	}
	w.budget.Spend(len(result.Columns))
	// Fewer aliases than columns are allowed, so after an unknown star none can be told to be a masked column's.
	if result.Uncounted && w.dialect.RowsAreValues {
		refuseMasks(result.Columns)
	}
	if result.Open {
		refuseLatent(latentIn(result.Columns))
	}
	columns := slices.DeleteFunc(slices.Clone(result.Columns), func(c Column) bool { return !c.InStar() })
	for result.Open && len(columns) < len(names) {
		columns = append(columns, Column{})
	}
	for i, name := range names[:min(len(names), len(columns))] {
		checkNotReserved(name)
		c := &columns[i]
		c.Name, c.key, c.Relabelled, c.nameInDoubt = name, w.dialect.Fold(name), false, false
		if result.Open { // positions are uncertain, and so are the values
			c.Class, c.Stored = syntax.Other, nil
		}
	}
	if result.Uncounted { // any of the rest may have lost its name
		columns = columns[:len(names)]
	}
	result.Columns = columns
	return result
}
