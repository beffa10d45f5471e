package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A barrier keeps the agent's conditions away from a table, and so from its indexes. The comparisons
// that cannot fail are therefore copied inside it. The originals stay where they are.

// fact is a comparison that every row of a table must pass to affect the result.
type fact struct {
	column *catalog.Column
	test   fragment // what follows the column
	// travels is set for a comparison with constants in WHERE, which holds for any column equal to this one.
	travels bool
	pins    bool      // it is an equality with a constant
	via     *relation // instead of test: the value must be among this table's
	viaKey  *catalog.Column
}

// equality says that rows of to's table matter only if to equals from.
type equality struct{ from, to value }

// condition resolves a WHERE or ON clause, whose conjuncts may narrow the given relations.
func (r *resolver) condition(e *syntax.Expr, s *scope, narrowed []*relation, joins *[]equality, where bool) {
	switch {
	case e == nil:
	case e.Kind == syntax.And:
		for _, conjunct := range e.Args {
			r.condition(conjunct, s, narrowed, joins, where)
		}
	case e.Kind == syntax.Compare && e.Name != "":
		r.early(func() {
			before := r.exposed
			args := r.useAll(e.Args, s)
			if r.apply(e, args, s, before); r.exposed == before {
				r.noteComparison(e, args, narrowed, joins, where)
			}
		})
	case e.Kind == syntax.Search && e.Name != "":
		r.early(func() { r.useAll(e.Args, s) }) // whether a row matches depends on that row alone
	default:
		r.early(func() { r.use(e, s) })
	}
}

// stored reports whether v is a column of a table in this query's own FROM clause.
func (v value) stored() bool { return v.rel != nil && v.rel.binding != nil && !v.outer }

var mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (r *resolver) noteComparison(e *syntax.Expr, args []value, narrowed []*relation, joins *[]equality, where bool) {
	op, operands := e.Name, e.Args
	if flipped, ok := mirrored[op]; ok && (!args[0].stored() || args[1].rel == r.target && r.target != nil) {
		op, operands, args = flipped, []*syntax.Expr{operands[1], operands[0]}, []value{args[1], args[0]}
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
		f.test = append(append(f.test, piece{Text: opener}), operand...)
		opener, f.travels, f.pins = separator, f.travels && v.constant, f.pins && v.constant
	}
	if f.test = append(f.test, piece{Text: closer}); slices.Contains(narrowed, subject.rel) {
		subject.rel.facts = append(subject.rel.facts, f)
	}
}

// operand returns an expression as it can be repeated next to the subject's table, or nil.
func (r *resolver) operand(e *syntax.Expr, v value, subject value) fragment {
	switch {
	case e.Kind == syntax.Param:
		return fragment{{Value: r.paramBind(r.text.Index(e.Pos))}}
	case e.Kind == syntax.Cast && e.SQL != "" && e.Args[0].Kind == syntax.Param:
		return append(r.operand(e.Args[0], v, subject), piece{Text: "::" + e.SQL})
	case e.Kind != syntax.Cast && e.SQL != "":
		return literal(e.SQL)
	case e.Kind == syntax.Operator && v.class == syntax.Time && !slices.ContainsFunc(e.Args, func(e *syntax.Expr) bool { return e.Kind == syntax.Cast || e.SQL == "" }):
		return literal("(" + e.Args[0].SQL + " " + e.Name + " " + e.Args[1].SQL + ")")
	}
	if c, ok := r.constant(e); ok {
		// Only where a parameter means just what the literal does.
		if c.Scalar.Kind == schema.Number && subject.class.Numeric() || c.Scalar.Kind == schema.String && (r.family == syntax.Postgres || subject.class == syntax.String) {
			c.Liftable = true
			r.constants = append(r.constants, edit{c.Span, fragment{{Text: " "}, {Value: c}, {Text: " "}}})
		}
		return fragment{{Value: c}}
	}
	// A write's target is narrowed within the same WHERE. MariaDB's subqueries in FROM see no outer query.
	inReach := v.outer && e.Table != "" && !r.Catalog.Dialect.MariaDB && r.filter == nil || subject.rel == r.target && v.stored() && !v.base.Implicit
	// SQLite takes the collation of whichever column is on the left.
	if e.Kind == syntax.ColumnOf && v.rel != nil && inReach && (r.family != syntax.SQLite || v.base != nil && v.base.Collation == subject.base.Collation) {
		return literal(r.Catalog.Dialect.Quote(v.rel.name) + "." + r.Catalog.Dialect.Quote(v.name))
	}
	return nil
}

// constant returns a plainly written string or number, or the sum of two small integers.
func (r *resolver) constant(e *syntax.Expr) (*splice.Value, bool) {
	t := r.text
	if e.Kind == syntax.Operator && (e.Name == "+" || e.Name == "-") && len(e.Args) == 2 && e.Args[0].Kind == syntax.Literal && e.Args[1].Kind == syntax.Literal {
		a, okA := r.constant(e.Args[0])
		b, okB := r.constant(e.Args[1])
		if !okA || !okB || a.Scalar.Kind != schema.Number || b.Scalar.Kind != schema.Number || t.Index(a.Span.End)+1 != t.Index(b.Span.Start) {
			return nil, false
		}
		a.Span.End, a.Scalar = b.Span.End, t.PlainValue(t.Index(a.Span.Start), t.Index(b.Span.End)-1)
		a.Literal = t.Slice(a.Span)
		return a, true
	}
	if e.Kind != syntax.Literal || e.Pos < 0 {
		return nil, false
	}
	first := t.Index(e.Pos)
	last := first
	if t.At(first) == "-" {
		last++
	}
	number := t.Kind(last) == syntax.NumberToken && e.Class.Numeric()
	if !number && (t.Kind(first) != syntax.StringToken || e.Class != syntax.Untyped || t.Kind(first+1) == syntax.StringToken) {
		return nil, false
	}
	span := t.Range(first, last)
	return &splice.Value{Span: span, Literal: t.Slice(span), Scalar: t.PlainValue(first, last)}, true
}

func noteEquality(a, b value, narrowed []*relation, joins *[]equality) {
	alike := a.class == syntax.Integer && b.class == syntax.Integer || sameType(a, b)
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
		out = append(out, piece{Text: " AND " + row + "." + r.Catalog.Dialect.Quote(f.column.Name)})
		if out = append(out, f.test...); f.via == nil {
			continue
		}
		inner := row + "_via"
		out = append(out, piece{Text: " IN (SELECT " + inner + "." + r.Catalog.Dialect.Quote(f.viaKey.Name) + " FROM " + f.via.binding.QuotedName + " AS " + inner + " WHERE "})
		out = append(out, condition(f.via.binding, inner)...)
		known := slices.DeleteFunc(slices.Clone(f.via.facts), func(f fact) bool { return !f.travels && f.via == nil })
		out = append(append(out, r.narrowing(known, inner)...), piece{Text: ")"})
	}
	return out
}
