package resolve

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// value is what is known of an expression.
type value struct {
	Field // set when it is a column, unchanged
	class syntax.Class
	row   *Relation // set when it is a whole row
	// mayBeColumn says that the row's name could also be that of a column which is not known, and which would then be meant.
	mayBeColumn bool
}

// use resolves an expression whose value matters, which a masked column's must not.
func (w *walker) use(e *syntax.Expr, s *scope) value {
	v := w.pass(e, s)
	if v.Masked() {
		refuseHidden(v.Hidden)
	}
	return v
}

func (w *walker) useAll(s *scope, exprs ...*syntax.Expr) {
	for _, e := range exprs {
		if e != nil {
			refuseLatent(w.use(e, s).latentType())
		}
	}
}

// pass resolves an expression whose value may go straight to the reply.
func (w *walker) pass(e *syntax.Expr, s *scope) value {
	switch e.Kind {
	case syntax.ColumnOf:
		return w.column(e, s)
	case syntax.Star:
		return w.starAsRow(e, s)
	case syntax.Literal:
		return value{class: e.Class}
	case syntax.Param:
		w.Text.ParamAt(e.Pos)
		return value{class: syntax.Untyped}
	case syntax.Subquery, syntax.Exists, syntax.InQuery:
		return w.subquery(e, s)
	case syntax.Field:
		return w.field(e, s)
	}
	w.Calls.checkName(w.Statement, e)
	args := make([]value, len(e.Args))
	for i, arg := range e.Args {
		args[i] = w.pass(arg, s)
	}
	w.operation(e, args)
	result := value{class: classOf(w.dialect, e, args)}
	if t := w.latentResult(e); t != nil {
		result.Column = &Column{latent: t}
	}
	return result
}

// operation applies the rules that depend on an operation's operands.
func (w *walker) operation(e *syntax.Expr, args []value) {
	w.Operations = append(w.Operations, e)
	if e.Kind == syntax.Call && len(args) > 0 && args[0].row != nil {
		args[0].row.TakenWhole = append(args[0].row.TakenWhole, e)
	}
	w.checkMaskedOperands(e, args)
	w.checkCursor(e)
	w.checkLatentOperands(e, args)
	w.Calls.checkOverloads(w.Binder, e, args)
	if len(args) < 2 || (e.Kind != syntax.Compare && e.Kind != syntax.InQuery) {
		return
	}
	if slices.ContainsFunc(args, func(v value) bool { return v.class == syntax.Time }) {
		w.noteTimes(e.Args...)
	}
	for i, operand := range e.Args {
		other := args[0]
		if i == 0 {
			other = args[1]
		}
		if operand.Kind == syntax.Param {
			w.ParamClasses[w.Text.ParamAt(operand.Pos)] = other.class
		}
	}
}

// starAsRow resolves t.* within an expression.
func (w *walker) starAsRow(e *syntax.Expr, s *scope) value {
	w.protected.check(e)
	if rel, _ := w.findRelation(s, e.Schema, e.Table); rel != nil {
		return w.wholeRow(rel)
	}
	w.Unresolved = true
	return value{}
}

func (w *walker) subquery(e *syntax.Expr, s *scope) value {
	var args []value
	for _, arg := range e.Args {
		args = append(args, w.pass(arg, s))
	}
	result := w.query(e.Query, s)
	w.Block(e.Query).Expr = e
	switch e.Kind {
	case syntax.Subquery:
		return scalarOf(result)
	case syntax.InQuery:
		for i := range result.Columns {
			c := &result.Columns[i]
			args = append(args, value{Field: Field{Column: c}, class: c.Class})
		}
		if result.Uncounted {
			args = append(args, value{})
		}
		w.operation(e, args)
	}
	return value{class: syntax.Boolean}
}

// scalarOf returns the value of a subquery, which carries any mask that it selects.
func scalarOf(result Result) value {
	for _, c := range result.Columns {
		if c.Masked() {
			return value{Field: Field{Column: &Column{Hidden: c.Hidden}}}
		}
	}
	if t := latentIn(result.Columns); t != nil {
		return value{Field: Field{Column: &Column{latent: t}}}
	}
	if len(result.Columns) == 1 {
		return value{class: result.Columns[0].Class}
	}
	return value{}
}

// condition resolves a WHERE or ON clause, whose conjuncts may narrow the given relations.
func (w *walker) condition(e *syntax.Expr, s *scope, narrows []*Relation, where bool) {
	narrows = slices.Clone(narrows)
	for _, conjunct := range e.Conjuncts() {
		refuseConverting(w.use(conjunct, s).latentType())
		s.block.Conditions = append(s.block.Conditions, Condition{conjunct, narrows, where})
	}
}
