package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A barrier keeps the agent's conditions away from a table, and so from its indexes. The comparisons
// that cannot fail are therefore copied inside it. The originals stay where they are.

// fact is a comparison that every row of a table must pass to affect the result.
type fact struct {
	column *Column
	test   fragment // what follows the column
	// travels is set for a comparison with constants in WHERE, which holds for any column equal to this one.
	travels bool
	pins    bool      // it is an equality with a constant
	via     *relation // instead of test: the value must be among this table's
	viaKey  *Column
}

// equality says that rows of to's table matter only if to equals from.
type equality struct{ from, to value }

// condition resolves a WHERE or ON clause, whose conjuncts may narrow the given relations.
func (r *resolver) condition(e *Expr, s *scope, narrowed []*relation, joins *[]equality, where bool) {
	switch {
	case e == nil:
	case e.Kind == And:
		for _, conjunct := range e.Args {
			r.condition(conjunct, s, narrowed, joins, where)
		}
	case e.Kind == Compare && e.Name != "":
		r.early(func() {
			before := r.exposed
			args := r.useAll(e.Args, s)
			if r.apply(e, args, s, before); r.exposed == before {
				r.noteComparison(e, args, narrowed, joins, where)
			}
		})
	case e.Kind == Search && e.Name != "":
		r.early(func() { r.useAll(e.Args, s) }) // whether a row matches depends on that row alone
	default:
		r.early(func() { r.use(e, s) })
	}
}

// stored reports whether v is a column of a table in this query's own FROM clause.
func (v value) stored() bool { return v.rel != nil && v.rel.binding != nil && !v.outer }

var mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (r *resolver) noteComparison(e *Expr, args []value, narrowed []*relation, joins *[]equality, where bool) {
	op, operands := e.Name, e.Args
	if flipped, ok := mirrored[op]; ok && (!args[0].stored() || args[1].rel == r.target && r.target != nil) {
		op, operands, args = flipped, []*Expr{operands[1], operands[0]}, []value{args[1], args[0]}
	}
	subject := args[0]
	if !subject.stored() {
		return
	}
	if op == "=" && args[1].stored() {
		noteEquality(subject, args[1], narrowed, joins)
	}
	f := fact{column: subject.base, travels: where, pins: op == "="}
	opener, separator, closer := " "+op+" ", "", ""
	if op == "between" {
		separator = " AND "
	} else if op == "in" {
		opener, separator, closer = " IN (", ", ", ")"
	} else if op == "any" {
		opener, closer = " = ANY (", ")"
	}
	f.test = make(fragment, 0, 2*len(args))
	for i, v := range args[1:] {
		operand := r.operand(operands[i+1], v, subject)
		if operand == nil {
			return
		}
		f.test = append(append(f.test, piece{text: opener}), operand...)
		opener, f.travels, f.pins = separator, f.travels && v.constant, f.pins && v.constant
	}
	if f.test = append(f.test, piece{text: closer}); slices.Contains(narrowed, subject.rel) {
		subject.rel.facts = append(subject.rel.facts, f)
	}
}

// operand returns an expression as it can be repeated next to the subject's table, or nil.
func (r *resolver) operand(e *Expr, v value, subject value) fragment {
	switch {
	case e.Kind == Param:
		return fragment{{bind: r.paramBind(r.text.Index(e.Pos))}}
	case e.Kind == Cast && e.SQL != "" && e.Args[0].Kind == Param:
		return append(r.operand(e.Args[0], v, subject), piece{text: "::" + e.SQL})
	case e.Kind != Cast && e.SQL != "":
		return literal(e.SQL)
	case e.Kind == Operator && v.class == Time && !slices.ContainsFunc(e.Args, func(e *Expr) bool { return e.Kind == Cast || e.SQL == "" }):
		return literal("(" + e.Args[0].SQL + " " + e.Name + " " + e.Args[1].SQL + ")")
	}
	if c, ok := r.constant(e); ok {
		// Only where a parameter means just what the literal does.
		if c.value.Kind == schema.Number && subject.class.numeric() || c.value.Kind == schema.String && (r.family == Postgres || subject.class == String) {
			c.liftable = true
			r.constants = append(r.constants, edit{c.span, fragment{{text: " "}, {bind: c}, {text: " "}}})
		}
		return fragment{{bind: c}}
	}
	// A write's target is narrowed within the same WHERE. MariaDB's subqueries in FROM see no outer query.
	inReach := v.outer && e.Table != "" && !r.Catalog.MariaDB && r.filter == nil || subject.rel == r.target && v.stored() && !v.base.Implicit
	// SQLite takes the collation of whichever column is on the left.
	if e.Kind == ColumnOf && v.rel != nil && inReach && (r.family != SQLite || v.base != nil && v.base.Collation == subject.base.Collation) {
		return literal(r.family.Quote(v.rel.name) + "." + r.family.Quote(v.name))
	}
	return nil
}

// constant returns a plainly written string or number, or the sum of two small integers.
func (r *resolver) constant(e *Expr) (*bind, bool) {
	t := r.text
	if e.Kind == Operator && (e.Name == "+" || e.Name == "-") && len(e.Args) == 2 && e.Args[0].Kind == Literal && e.Args[1].Kind == Literal {
		a, okA := r.constant(e.Args[0])
		b, okB := r.constant(e.Args[1])
		if !okA || !okB || a.value.Kind != schema.Number || b.value.Kind != schema.Number || t.Index(a.span.End)+1 != t.Index(b.span.Start) {
			return nil, false
		}
		a.span.End, a.value = b.span.End, t.plainValue(t.Index(a.span.Start), t.Index(b.span.End)-1)
		a.literal = t.Slice(a.span)
		return a, true
	}
	if e.Kind != Literal || e.Pos < 0 {
		return nil, false
	}
	first := t.Index(e.Pos)
	last := first
	if t.At(first) == "-" {
		last++
	}
	number := t.kind(last) == NumberToken && e.Class.numeric()
	if !number && (t.kind(first) != StringToken || e.Class != Untyped || t.kind(first+1) == StringToken) {
		return nil, false
	}
	span := t.Range(first, last)
	return &bind{span: span, literal: t.Slice(span), value: t.plainValue(first, last)}, true
}

func noteEquality(a, b value, narrowed []*relation, joins *[]equality) {
	alike := a.class == Integer && b.class == Integer || sameType(a, b)
	if !a.stored() || !b.stored() || a.rel == b.rel || !alike || a.base.Collation != b.base.Collation {
		return
	}
	for _, eq := range []equality{{a, b}, {b, a}} {
		if slices.Contains(narrowed, eq.to.rel) {
			*joins = append(*joins, eq)
		}
	}
}

// spread carries what WHERE says of one table along the joins to the others.
func (r *resolver) spread(joins []equality) {
	if !slices.ContainsFunc(joins, func(eq equality) bool { return len(eq.to.rel.binding.Filters) > 0 }) {
		return
	}
	pinned := func(rel *relation) bool {
		return slices.ContainsFunc(rel.facts, func(f fact) bool { return f.travels && f.pins || f.via != nil })
	}
	const farthest = 3
	for range farthest {
		type finding struct {
			to *relation
			fact
		}
		var found []finding
		for _, eq := range joins {
			from, to := eq.from.rel, eq.to.rel
			if r.spend(len(from.facts) + len(to.facts) + len(found)); pinned(to) || to == r.target || from == r.target {
				continue
			}
			i := slices.IndexFunc(from.facts, func(f fact) bool { return f.travels && f.column == eq.from.base })
			switch {
			case slices.ContainsFunc(found, func(f finding) bool { return f.to == to }):
			case i >= 0 && sameType(eq.from, eq.to) && !slices.ContainsFunc(to.facts, func(f fact) bool { return f.column == eq.to.base }):
				f := from.facts[i]
				f.column = eq.to.base
				found = append(found, finding{to, f})
			case pinned(from) && !from.binding.View:
				found = append(found, finding{to, fact{column: eq.to.base, via: from, viaKey: eq.from.base}})
			}
		}
		for _, f := range found {
			f.to.facts = append(f.to.facts, f.fact)
		}
	}
}

// narrowing returns " AND …" for each fact about a table whose rows go by the name row.
func (r *resolver) narrowing(facts []fact, row string) fragment {
	var out fragment
	for _, f := range facts {
		out = append(out, piece{text: " AND " + row + "." + r.family.Quote(f.column.Name)})
		if out = append(out, f.test...); f.via == nil {
			continue
		}
		inner := row + "_via"
		out = append(out, piece{text: " IN (SELECT " + inner + "." + r.family.Quote(f.viaKey.Name) + " FROM " + f.via.binding.quotedName + " AS " + inner + " WHERE "})
		out = append(out, f.via.binding.condition(inner)...)
		known := slices.DeleteFunc(slices.Clone(f.via.facts), func(f fact) bool { return !f.travels && f.via == nil })
		out = append(append(out, r.narrowing(known, inner)...), piece{text: ")"})
	}
	return out
}
