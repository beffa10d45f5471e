package verify

import (
	"cmp"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func (r *reader) write(w *syntax.Write, tested bool) {
	t := r.table(w.Target.Table)
	target := mention{t, cmp.Or(w.Target.Alias, w.Target.Table.Name)}
	require(t.Access == policy.Write, "a table that is read-only is written")
	r.mayFail = true
	r.requireWritable(w, t)

	// Some parts cannot see the target's row, so the names in them cannot mean its columns.
	r.with(w.With)
	if w.Rows != nil {
		r.query(w.Rows)
	}
	var seeing []*syntax.From
	for _, from := range w.From {
		require(len(t.Filters) == 0 || !r.givesName(from, target.name), "a part of FROM could answer for the written row")
		if from.Query != nil && !from.Lateral {
			r.from(from)
		} else {
			seeing = append(seeing, from)
		}
	}
	firstSeeing := len(r.names)
	for _, from := range seeing {
		r.from(from)
	}
	for _, assignment := range w.Set {
		r.exprs([]*syntax.Expr{assignment.Value})
	}
	r.exprs(w.Rest)
	r.exprs([]*syntax.Expr{r.ownCondition(w, target)})
	for _, item := range r.returned(w, target, tested) {
		require(item.Expr.Kind != syntax.Star || item.Expr.Table != "" || !t.HidesColumns, "a table with hidden columns is read whole")
		r.readsShape = r.readsShape || item.Expr.Kind == syntax.Star
		r.exprs([]*syntax.Expr{item.Expr})
	}
	if !t.HidesColumns {
		return
	}
	for _, name := range append([]string{target.name, t.Name.Table, w.InsertedName}, w.OtherNames...) {
		if name != "" {
			r.requireOutOfReach(mention{t, name}, r.names[firstSeeing:])
		}
	}
}

// givesName reports whether a part of FROM goes by some name.
func (r *reader) givesName(from *syntax.From, name string) bool {
	if from == nil {
		return false
	}
	own := from.Alias
	if own == "" && from.Table != nil {
		own = from.Table.Name
	}
	return r.binder.Catalog.SameAlias(own, name) || r.givesName(from.Left, name) || r.givesName(from.Right, name)
}

func (r *reader) requireWritable(w *syntax.Write, t *bind.Table) {
	require(t.Shows(w.SetColumns()...), "a hidden column is written")
	for _, c := range t.Shown {
		settable := c.Visibility == policy.Visible || t.Pin(c.Name) != nil
		require(settable || !catalog.HasName(w.Columns, c.Name), "a hidden column is written")
	}
	require(r.binder.Policy.ForbidsVerb(t.Name, w.Verb) == nil, "the policy does not give this verb")
	for _, name := range w.SetColumns() {
		pseudo := t.Column(name) != nil && t.Column(name).Pseudo
		require(pseudo || r.binder.Policy.ForbidsSetting(t.Name, name) == nil, "the policy does not let this column be set")
	}
}

// ownCondition returns the caller's part of WHERE. On a filtered table that must be
// filter AND tests AND CASE WHEN filter THEN own END.
func (r *reader) ownCondition(w *syntax.Write, target mention) *syntax.Expr {
	if len(target.Filters) == 0 || w.Verb == syntax.Insert {
		return w.Where
	}
	conditions := w.Where.Conjuncts()
	require(len(conditions) >= 2 && r.marks.holds(conditions[0], target.Table, target.name), "a table is written without its row filter")
	guarded := conditions[len(conditions)-1]
	require(r.startsWithFilter(guarded, target.Table, target.name), "something that can fail may run on filtered-out rows")
	for _, condition := range conditions[1 : len(conditions)-1] {
		if r.startsWithFilter(condition, target.Table, target.name) {
			condition = condition.Args[1]
		}
		r.test(condition, target)
	}
	return guarded.Args[1]
}

// startsWithFilter reports whether e is CASE WHEN filter [AND …] THEN … END.
func (r *reader) startsWithFilter(e *syntax.Expr, t *bind.Table, row string) bool {
	if e.Kind != syntax.Case || len(e.Args) != 3 || e.Args[2].Class != syntax.NullClass {
		return false
	}
	return r.marks.holds(unwrapped(e.Args[0]).Conjuncts()[0], t, row)
}

// unwrapped returns the condition of EXISTS (SELECT 1 WHERE condition), and any other as it is.
func unwrapped(e *syntax.Expr) *syntax.Expr {
	if q := e.Query; e.Kind == syntax.Exists && q.Where != nil && len(q.From) == 0 && len(q.Items) == 1 && q.Items[0].Expr.Kind == syntax.Literal {
		return q.Where
	}
	return e
}

// returned gives the items of RETURNING that the caller gets. New rows of a filtered table must be tested before them.
func (r *reader) returned(w *syntax.Write, target mention, tested bool) []syntax.Item {
	if len(target.Filters) > 0 && w.Verb != syntax.Delete && r.dialect.Returning {
		row := target.name
		if r.dialect.ReturningSeesOnlyTarget {
			row = target.Name.Table
		}
		require(tested && len(w.Returning) > 0 && r.startsWithFilter(w.Returning[0].Expr, target.Table, row), "new rows are not tested")
	}
	if tested {
		require(len(w.Returning) > 0, "new rows are not tested")
		return w.Returning[1:]
	}
	return w.Returning
}
