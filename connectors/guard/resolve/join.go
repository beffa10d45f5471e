package resolve

import (
	"cmp"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// side is the relations and fields that one operand of a join brings into a scope.
type side struct {
	relations []*Relation
	fields    []Field
}

func (w *walker) joinSide(f *syntax.From, s *scope) side {
	relations, fields := len(s.relations), len(s.fields)
	w.from(f, s)
	w.budget.Spend(len(s.fields) - fields)
	return side{slices.Clone(s.relations[relations:]), slices.Clone(s.fields[fields:])}
}

func (w *walker) join(f *syntax.From, s *scope) {
	if w.dialect.NestedJoinIsSubquery && f.Right.Left != nil {
		w.Expands = true
	}
	firstRelation, firstField := len(s.relations), len(s.fields)
	left := w.joinSide(f.Left, s)
	right := w.joinSide(f.Right, s)
	narrows := markOuterSides(f.Join, left.relations, right.relations)
	if f.Natural || len(f.Using) > 0 {
		s.fields = append(s.fields[:firstField], w.merge(f, left, right, narrows, s)...)
		s.merges = true
	}
	own := &scope{parent: s.parent, block: s.block, relations: s.relations[firstRelation:], fields: s.fields[firstField:]}
	if w.dialect.OnSeesLaterTables {
		s.pendingOn = append(s.pendingOn, Condition{Expr: f.On, Narrows: narrows})
	} else {
		w.condition(f.On, own, narrows, false)
	}
	if f.Alias == "" {
		return
	}
	w.joinAliases = append(w.joinAliases, f.Alias)
	// An alias stands in for all that the join holds.
	w.endFrom(s)
	w.Expands = true
	rel := &Relation{Name: f.Alias}
	rel.widen(anyOpen(own.relations))
	for _, member := range own.fields {
		w.refer(syntax.Node(syntax.Star, ""), member, s)
		rel.Columns = append(rel.Columns, *member.Column)
	}
	rel.Result = w.renamed(rel.Result, f.Columns)
	s.relations, s.fields = slices.Clone(s.relations[:firstRelation]), s.fields[:firstField]
	s.add(rel)
}

// markOuterSides marks the relations that the join may fill with nulls. It returns those that
// its condition narrows: the sides whose unmatched rows are dropped.
func markOuterSides(kind syntax.JoinKind, left, right []*Relation) []*Relation {
	var nullable []*Relation
	switch kind {
	case syntax.InnerJoin:
		return slices.Concat(left, right)
	case syntax.LeftJoin:
		nullable = right
	case syntax.RightJoin:
		nullable = left
	case syntax.FullJoin:
		nullable = slices.Concat(left, right)
	}
	for _, rel := range nullable {
		rel.Nullable = true
	}
	if kind == syntax.FullJoin {
		return nil
	}
	return nullable
}

// endFrom resolves the ON clauses that see all of a FROM clause.
func (w *walker) endFrom(s *scope) {
	for _, on := range s.pendingOn {
		w.condition(on.Expr, s, on.Narrows, false)
	}
	s.pendingOn = nil
}

// merge joins on the columns of USING or NATURAL, and returns what * gives for the join.
func (w *walker) merge(f *syntax.From, left, right side, narrows []*Relation, s *scope) []Field {
	swaps := w.dialect.RightJoinSwapsSides && f.Join == syntax.RightJoin
	leading := slices.Clone(left.fields)
	if swaps {
		leading = slices.Clone(right.fields)
	}
	var common []Field
	for _, name := range w.joinNames(f, left, right) {
		key := w.dialect.Fold(name)
		i, j := w.findField(left.fields, key), w.findField(right.fields, key)
		if i < 0 || j < 0 {
			w.mergeUnknownName(name, f.Join, left, right, s)
			continue
		}
		w.joinOn(left.fields[i], right.fields[j], narrows, s)
		if mayConvert(left.fields[i], right.fields[j]) {
			w.Converted = append(w.Converted, key)
		}
		merged := mergedField(f.Join, left.fields[i], right.fields[j])
		right.fields = slices.Delete(right.fields, j, j+1)
		if w.dialect.MergedColumnsStay {
			left.fields[i] = merged
		} else {
			left.fields = slices.Delete(left.fields, i, i+1)
			common = append(common, merged)
		}
	}
	if f.Natural {
		w.mergeUnknownNames(f.Join, left, right, s)
	}
	if f.UsingAlias != "" {
		w.nameMerged(f.UsingAlias, common, s)
	}
	if w.dialect.MergesInTableOrder {
		slices.SortFunc(common, func(a, b Field) int { return w.findField(leading, a.key) - w.findField(leading, b.key) })
	}
	if swaps {
		left, right = right, left
	}
	return slices.Concat(common, left.fields, right.fields)
}

func (w *walker) joinNames(f *syntax.From, left, right side) []string {
	if !f.Natural {
		return f.Using
	}
	w.Expands = true
	var names []string
	for _, l := range left.fields {
		if w.findField(right.fields, l.key) >= 0 {
			names = append(names, l.Name)
		}
	}
	return names
}

// joinOn records the equality that USING stands for, as if it had been written.
func (w *walker) joinOn(left, right Field, narrows []*Relation, s *scope) {
	equality := syntax.Node(syntax.Compare, "=")
	var args []value
	for _, f := range []Field{left, right} {
		name := syntax.Node(syntax.ColumnOf, f.Name)
		w.Names = append(w.Names, name)
		w.byExpr[name] = w.refer(name, f, s)
		equality.Args = append(equality.Args, name)
		args = append(args, value{Field: f, class: f.Class})
	}
	w.operation(equality, args)
	s.block.Conditions = append(s.block.Conditions, Condition{Expr: equality, Narrows: narrows})
}

func mergedField(kind syntax.JoinKind, left, right Field) Field {
	switch kind {
	case syntax.RightJoin:
		return right
	case syntax.FullJoin:
		return Field{Column: &Column{Name: left.Name, key: left.key, latent: cmp.Or(left.latent, right.latent), Hidden: uniteMasks(left.Hidden, right.Hidden)}}
	}
	return left
}

func mayConvert(left, right Field) bool {
	if !left.OfTable() || !right.OfTable() {
		return true
	}
	integers := left.Class == syntax.Integer && right.Class == syntax.Integer
	return !integers && left.Stored.Type != right.Stored.Type
}

// nameMerged lets USING (…) AS name qualify the merged columns.
func (w *walker) nameMerged(name string, merged []Field, s *scope) {
	checkNotReserved(name)
	w.MergedNames = append(w.MergedNames, name)
	rel := &Relation{Name: name, Block: s.block}
	for _, f := range merged {
		rel.Columns = append(rel.Columns, *f.Column)
	}
	s.relations = append(s.relations, rel)
}
