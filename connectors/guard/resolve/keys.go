package resolve

import (
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// key resolves an entry of GROUP BY or ORDER BY, which may name an output by position or alias.
func (w *walker) key(e *syntax.Expr, s *scope, result Result, preferOutput bool) Field {
	f := w.likelyKey(e, s, result, preferOutput)
	if !preferOutput {
		return f
	}
	rivals := w.rivalOutputs(e, f, s.block, result)
	if len(rivals) == 0 {
		return f
	}
	// Whichever is meant does more than pass to the reply.
	for _, rival := range append(rivals, f) {
		w.checkKeys(rival.Column)
		if rival.Relation != nil {
			w.refer(syntax.Node(syntax.ColumnOf, rival.Name), rival, s)
		}
	}
	return Field{}
}

// rivalOutputs returns what the outputs hold, other than f, that the database might take a bare sort key for.
func (w *walker) rivalOutputs(e *syntax.Expr, f Field, block *Block, result Result) (rivals []Field) {
	if e.Kind != syntax.ColumnOf || e.Table != "" {
		return nil
	}
	w.budget.Spend(len(block.Selected) + len(block.Query.Items))
	key := w.dialect.Fold(e.Name)
	for i, selected := range block.Selected {
		if result.Columns[i].key == key && selected != f {
			rivals = append(rivals, selected)
		}
	}
	for _, item := range block.Query.Items {
		if item.Name == "" && !w.dialect.OutputsNamedByText && w.mayBeNamed(item.Expr, key) {
			rivals = append(rivals, Field{})
		}
	}
	return rivals
}

var namesOfSyntax = syntax.Set("case array row exists greatest least grouping")

// mayBeNamed reports whether the database might give an output with no alias this name, after one of its parts.
func (w *walker) mayBeNamed(e *syntax.Expr, key string) bool {
	switch e.Kind {
	case syntax.Star, syntax.Operator, syntax.Compare, syntax.Like, syntax.Is, syntax.Param, syntax.InQuery:
		return false
	}
	return namesOfSyntax[key] || e.Contains(func(part *syntax.Expr) bool {
		w.budget.Spend(1)
		if part.Query != nil {
			inner := w.Block(part.Query).Result
			return inner.Open || w.findIn(inner.Columns, key) != nil
		}
		return part.Name == key || (part.Kind == syntax.Field && part.Name == "")
	})
}

func (w *walker) likelyKey(e *syntax.Expr, s *scope, result Result, preferOutput bool) Field {
	at := w.outputNamedBy(e, s, result, preferOutput)
	if at >= 0 && e.Kind == syntax.Literal && (result.Uncounted || w.mayBeTrue(e)) {
		// Unknown columns only move the known ones to later positions.
		for i := range min(at+1, len(result.Columns)) {
			w.mayBeKey(&result.Columns[i], i, s)
		}
		return Field{}
	}
	if at < 0 || at >= len(result.Columns) {
		if q := s.block.Query; w.dialect.KeysRepeatAnyArm && q != nil && q.Arms != nil {
			w.noteKeyOfArms(e, s, result)
		}
		w.noteWrappedOutput(e, s, result)
		v := w.pass(e, s)
		w.checkKeys(v.Column)
		if ref := w.Reference(e); ref == nil || ref.Unsure {
			return Field{}
		}
		return v.Field
	}
	if at >= len(s.block.Selected) || (e.Kind == syntax.Literal && anyOpen(s.relations)) {
		w.mayBeKey(&result.Columns[at], at, s)
		return Field{}
	}
	w.checkKeys(&result.Columns[at])
	return s.block.Selected[at]
}

// mayBeKey notes that the output at some index may do more than pass to the reply.
func (w *walker) mayBeKey(output *Column, at int, s *scope) {
	w.checkKeys(output)
	if selected := s.block.Selected; at < len(selected) && selected[at].Relation != nil {
		w.refer(syntax.Node(syntax.ColumnOf, selected[at].Name), selected[at], s)
	}
}

// mayBeTrue reports whether a position may be the word TRUE, which a parser and some databases take for 1, and others for no key.
func (w *walker) mayBeTrue(position *syntax.Expr) bool {
	t := w.Text
	if position.Name != "1" {
		return false
	}
	if position.Pos >= 0 {
		return !t.IsNumber(t.Index(position.Pos))
	}
	w.budget.Spend(len(t.Tokens) / 16)
	for i := range t.Tokens {
		if t.Is(i, "true") && t.Is(i-1, "by", ",") {
			return true
		}
	}
	return false
}

// outputNamedBy returns the index of the output that a key names, or -1.
func (w *walker) outputNamedBy(e *syntax.Expr, s *scope, result Result, preferOutput bool) int {
	if e.Kind == syntax.Literal && e.Class == syntax.Integer {
		position, _ := strconv.Atoi(e.Name)
		return position - 1
	}
	if e.Kind != syntax.ColumnOf || e.Table != "" {
		return -1
	}
	if !preferOutput && w.findColumn(&scope{relations: s.relations, fields: s.fields}, e).Column != nil {
		return -1
	}
	w.budget.Spend(len(result.Columns))
	key := w.dialect.Fold(e.Name)
	at := slices.IndexFunc(result.Columns, func(c Column) bool { return c.key == key })
	if at >= 0 {
		w.Names = append(w.Names, e)
		w.protected.check(e)
	}
	return at
}

// noteWrappedOutput is for a key that a database may take for an output, though it is no bare name or position:
// one with a sign or a collation, in another base, or in a parameter.
func (w *walker) noteWrappedOutput(e *syntax.Expr, s *scope, result Result) {
	core := e
	for core.Name == syntax.Wrapper && len(core.Args) == 1 {
		core = core.Args[0]
	}
	isPosition := core.Kind == syntax.Literal && core.Class == syntax.Integer
	switch {
	case core.Kind == syntax.ColumnOf && core != e:
		if at := w.outputNamedBy(core, s, result, true); at >= 0 {
			w.mayBeKey(&result.Columns[at], at, s)
		}
	case core.Kind == syntax.Param, isPosition && (core != e || !isDecimal(core.Name)):
		w.anyMayBeKey(s, result)
	}
}

func isDecimal(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

// noteKeyOfArms is for a key of a set operation that is no position and names no output, but may repeat an item of any arm.
func (w *walker) noteKeyOfArms(e *syntax.Expr, s *scope, result Result) {
	first := w.Block(s.block.Query.Arms[0])
	w.budget.Spend(len(first.Selected))
	at := slices.IndexFunc(first.Selected, func(f Field) bool {
		return e.Kind == syntax.ColumnOf && f.Relation != nil && f.key == w.dialect.Fold(e.Name) && w.catalog.SameAlias(f.Relation.Name, e.Table)
	})
	if at < 0 {
		w.anyMayBeKey(s, result)
		return
	}
	w.mayBeKey(&result.Columns[at], at, s)
}

func (w *walker) anyMayBeKey(s *scope, result Result) {
	w.budget.Spend(len(result.Columns))
	for i := range result.Columns {
		w.mayBeKey(&result.Columns[i], i, s)
	}
}
