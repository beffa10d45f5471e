package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// gatesOf returns the tables that a filter or a definition looks up. own is the mention of the table that it is for, if any.
func gatesOf(s *resolve.Statement, own *resolve.Relation) (gates []bind.Gate) {
	admitting := map[*resolve.Relation]bool{}
	markAdmitting(s, s.Top, admitting)
	for _, rel := range s.Tables {
		if rel == own {
			continue
		}
		gate := bind.Gate{Table: rel.Table.Table, Key: meetingKey(s, rel), Compared: onlyCompared(s, rel), Admits: admitting[rel]}
		gate.Either, gate.Arm = armOf(s, rel)
		if !s.DependsOnShape() && readsByName(rel) {
			gate.Columns = append([]string{}, columnsRead(rel)...)
		}
		gates = append(gates, gate)
		for _, f := range rel.Table.Filters {
			gates = append(gates, bind.Behind(gate, f.Gates)...)
		}
	}
	for _, call := range s.Calls.Impure {
		functions := functionsRun(s.Binder.Catalog, call)
		if slices.ContainsFunc(functions, func(fn catalog.Function) bool { return !fn.ReadsNoTable }) {
			seesOwnWrites := slices.ContainsFunc(functions, func(fn catalog.Function) bool { return !fn.KeepsSnapshot })
			gates = append(gates, bind.Gate{InCall: true, SeesOwnWrites: seesOwnWrites})
		}
	}
	return gates
}

// functionsRun returns what a call may run. A function that the catalog lacks has no marks, so it may do anything.
func functionsRun(c *catalog.Catalog, call bind.Call) (functions []catalog.Function) {
	if c.Dialect.FoldsFunctionNames {
		call.Schema, call.Name = strings.ToLower(call.Schema), strings.ToLower(call.Name)
	}
	for _, fn := range c.Functions[call.Name] {
		// A blocked function may share its name with a pure one in the schema that the call was put down to.
		if fn.Kind == call.Kind && (fn.Schema == call.Schema || fn.Kind == catalog.BlockedFunction) {
			functions = append(functions, fn)
		}
	}
	if functions == nil {
		return []catalog.Function{{}}
	}
	return functions
}

// armOf returns the OR that is a statement's one condition, and the part of it that reads a relation. Both are nil if none is found.
func armOf(s *resolve.Statement, rel *resolve.Relation) (either, arm *syntax.Expr) {
	if s.Top == nil || len(s.Top.Conditions) != 1 {
		return nil, nil
	}
	either = s.Top.Conditions[0].Expr
	if either == nil || either.Kind != syntax.Or {
		return nil, nil
	}
	for _, operand := range either.Operands() {
		if looksUp(s, operand, rel) {
			return either, operand
		}
	}
	return nil, nil
}

// looksUp reports whether a relation is among those of a condition's subqueries, or of theirs.
func looksUp(s *resolve.Statement, condition *syntax.Expr, rel *resolve.Relation) bool {
	return condition.Contains(func(part *syntax.Expr) bool {
		b := s.Block(part.Query)
		if part.Query == nil || b == nil {
			return false
		}
		return slices.Contains(b.Relations, rel) || slices.ContainsFunc(b.Conditions, func(c resolve.Condition) bool { return looksUp(s, c.Expr, rel) })
	})
}

// markAdmitting finds the relations of which more rows can only give a block more rows.
func markAdmitting(s *resolve.Statement, b *resolve.Block, admitting map[*resolve.Relation]bool) {
	if b == nil || !onlyJoins(b) {
		return
	}
	for _, rel := range b.Relations {
		admitting[rel] = true
	}
	var follow func(e *syntax.Expr)
	follow = func(e *syntax.Expr) {
		switch {
		case e.Negated:
		case e.Kind == syntax.And, e.Kind == syntax.Or:
			for _, arg := range e.Args {
				follow(arg)
			}
		case e.Kind == syntax.Exists, e.Kind == syntax.InQuery:
			markAdmitting(s, s.Block(e.Query), admitting)
		}
	}
	for _, c := range b.Conditions {
		follow(c.Expr)
	}
}

// onlyJoins reports whether a block does no more than pick columns from the rows of an inner join.
func onlyJoins(b *resolve.Block) bool {
	q := b.Query
	if q == nil {
		return true
	}
	computes := slices.ContainsFunc(q.Items, func(item syntax.Item) bool {
		return !slices.Contains([]syntax.ExprKind{syntax.ColumnOf, syntax.Star, syntax.Literal}, item.Expr.Kind)
	})
	isOuter := slices.ContainsFunc(b.Relations, func(rel *resolve.Relation) bool { return rel.Nullable })
	chooses := len(q.Arms)+len(q.GroupBy)+len(q.DistinctOn) > 0 || q.Having != nil || q.Limit != nil || q.Offset != nil
	return !computes && !isOuter && !chooses
}

// onlyCompared returns the columns of a relation that are only compared, with constants or with columns of their own type.
func onlyCompared(s *resolve.Statement, rel *resolve.Relation) []string {
	isCompared := func(use *resolve.Reference) bool {
		isOther := func(arg *syntax.Expr) bool {
			ref := s.Reference(arg)
			isAlike := ref != nil && ref.OfTable() && ref.Stored.Type == use.Stored.Type && ref.Stored.Collation == use.Stored.Collation
			isValue := arg.Kind == syntax.Param || (arg.Kind == syntax.Literal && arg.Class != syntax.Other)
			return !isAlike && !isValue
		}
		return slices.ContainsFunc(s.Operations, func(e *syntax.Expr) bool {
			return e.Kind == syntax.Compare && slices.Contains(e.Args, use.Expr) && !slices.ContainsFunc(e.Args, isOther)
		})
	}
	return slices.DeleteFunc(columnsRead(rel), func(name string) bool {
		return slices.ContainsFunc(rel.Uses, func(use *resolve.Reference) bool {
			return use.Stored != nil && use.Stored.Name == name && !isCompared(use)
		})
	})
}

// meetingKey returns a foreign key of another relation, if this one's rows count only where that refers to them.
func meetingKey(s *resolve.Statement, rel *resolve.Relation) *catalog.ForeignKey {
	type equality struct {
		own, other string
		with       *resolve.Relation
	}
	var equalities []equality
	note := func(own resolve.Field, other *resolve.Reference) {
		if own.Relation == rel && own.OfTable() && other != nil && other.OfTable() && other.Relation != rel {
			equalities = append(equalities, equality{own.Stored.Name, other.Stored.Name, other.Relation})
		}
	}
	b := rel.Block
	for _, c := range b.Conditions {
		if e := c.Expr; e.Kind == syntax.Compare && e.Name == "=" && slices.Contains(c.Narrows, rel) {
			left, right := s.Reference(e.Args[0]), s.Reference(e.Args[1])
			if left != nil && right != nil {
				note(left.Field, right)
				note(right.Field, left)
			}
		}
	}
	if e := b.Expr; e != nil && e.Kind == syntax.InQuery && e.Name == "=" && !e.Negated && len(b.Selected) == 1 && onlyJoins(b) {
		note(b.Selected[0], s.Reference(e.Args[0]))
	}
	for _, found := range equalities {
		for _, key := range found.with.Table.Keys {
			covered := key.Target == rel.Table.Table && len(key.Columns) == len(key.TargetColumns)
			for i, name := range key.Columns {
				covered = covered && slices.Contains(equalities, equality{key.TargetColumns[i], name, found.with})
			}
			if covered && leadsToOneRow(key) {
				return key
			}
		}
	}
	return nil
}

// leadsToOneRow reports whether a row that has a parent by a foreign key can gain no second one.
func leadsToOneRow(key *catalog.ForeignKey) bool {
	for i, name := range key.Columns {
		// Compared by the referring column's rules, two parents that differ could both be equal to it.
		from, to := key.Table.Column(name), key.Target.Column(key.TargetColumns[i])
		if from == nil || to == nil || !comparesAsKey(from, to) {
			return false
		}
	}
	return key.Target.TellsRowsApart(key.TargetColumns)
}

// comparesAsKey reports whether a referring column tells apart all the values that the key which it refers to does.
func comparesAsKey(from, key *catalog.Column) bool {
	switch {
	case from.Collation != key.Collation:
		return false
	case key.Class.Numeric():
		return true
	case from.Class != key.Class:
		return false
	}
	return baseTypeOf(from) == baseTypeOf(key) || (from.Class != syntax.Other && !isPadded(from))
}

func baseTypeOf(c *catalog.Column) string {
	name, _, _ := strings.Cut(cmp.Or(c.BaseType, c.Type), "(")
	return strings.ToLower(name)
}

// isPadded reports whether a column is of SQL's CHARACTER type, beside which trailing spaces may not count.
func isPadded(c *catalog.Column) bool {
	return baseTypeOf(c) == "character" || baseTypeOf(c) == "bpchar"
}
