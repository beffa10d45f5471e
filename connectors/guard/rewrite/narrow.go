package rewrite

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A barrier keeps the statement's conditions away from a table, and so from its indexes. The tests that every
// row must pass to affect the result are therefore copied inside it.

// fact is such a test. Exactly one of test, outer and via is set.
type fact struct {
	test *plain.Test
	// travels marks a test from WHERE, which holds for any column that a join makes equal to this one.
	travels bool

	column  *bind.Column
	outer   resolve.Field // column must equal this one of an enclosing query
	lateral bool          // that one is of the same query instead
	via     resolve.Field // column must be among this one's values, in the rows that its own table's facts leave
}

// facts holds what is known of each table's rows.
type facts map[*resolve.Relation][]fact

// link says that a row of to's table matters only if to equals from.
type link struct {
	from, to resolve.Field
	outer    *resolve.Reference // set if from belongs to an enclosing query
}

// farthest is how often facts are carried along the joins.
const farthest = 3

func (r *rewriter) narrow() facts {
	known := facts{}
	var links []link
	for _, block := range r.Blocks {
		for _, c := range block.Conditions {
			r.budget.Spend(len(c.Narrows))
			// A row that is left out may come back as nulls, which must fail the test too.
			test := r.analysis.Tests[c.Expr]
			if test != nil && slices.Contains(c.Narrows, test.Relation) && (test.Strict || !test.Relation.Nullable) {
				known[test.Relation] = append(known[test.Relation], fact{test: test, travels: c.Where && test.Strict})
			}
			links = append(links, r.linksOf(c)...)
		}
	}
	if r.analysis.Plain {
		return known
	}
	for _, l := range links {
		if r.followsTopRows(l) && !known.selective(l.to.Relation) {
			known[l.to.Relation] = append(known[l.to.Relation], fact{column: l.to.Stored, outer: l.from, lateral: true})
		}
	}
	for range farthest {
		r.carry(known, links)
	}
	for _, l := range links {
		if r.correlates(l) && !known.selective(l.to.Relation) {
			known[l.to.Relation] = append(known[l.to.Relation], fact{column: l.to.Stored, outer: l.from})
		}
	}
	return known
}

func (r *rewriter) linksOf(c resolve.Condition) []link {
	join, ok := r.analysis.Joins[c.Expr]
	if !ok {
		return nil
	}
	var links []link
	for side, from := range join {
		l := link{from: from, to: join[1-side]}
		if ref := r.Reference(c.Expr.Args[side]); ref.Outer {
			l.outer = ref
		}
		if slices.Contains(c.Narrows, l.to.Relation) {
			links = append(links, l)
		}
	}
	return links
}

// correlates reports whether a stand-in should read the enclosing query's value. It is then run once
// for each outer row, which pays only through an index.
func (r *rewriter) correlates(l link) bool {
	inFilter := r.Top.Query == nil && r.Tree.Write == nil
	visible := l.outer != nil && !l.outer.Shadowed && r.dialect.DerivedSeesOuter && !inFilter
	return visible && !l.from.Stored.Implicit && leadsIndex(l.to.Relation.Table, l.to.Stored.Name)
}

// carry takes facts one step along the joins.
func (r *rewriter) carry(known facts, links []link) {
	found := map[*resolve.Relation]bool{}
	for _, l := range links {
		from, to := l.from.Relation, l.to.Relation
		r.budget.Spend(len(known[from]) + len(known[to]))
		if found[to] || from == r.Target || to == r.Target || known.selective(to) || known.lateral(to) {
			continue
		}
		if test := known.travelling(l); test != nil {
			moved := &plain.Test{Relation: to, Strict: true, Column: l.to.Stored, Rest: test.Rest, Pin: test.Pin, Bounds: test.Bounds}
			moved.SQL = slices.Concat(r.columnOfRow(l.to.Stored), test.Rest)
			known[to], found[to] = append(known[to], fact{test: moved, travels: true}), true
		} else if known.needsKeys(l) && r.mayCarryKeys(l) {
			known[to], found[to] = append(known[to], fact{column: l.to.Stored, via: l.from}), true
		}
	}
}

// mayCarryKeys reports whether a link's second table can be found by the keys of its first. Its rows may then come in their order.
func (r *rewriter) mayCarryKeys(l link) bool {
	from := l.from.Relation.Table
	inHiddenOrder := (from.HidesColumns && from.StoredInHiddenOrder()) || r.filtersGiveHiddenOrder(from)
	isSampled := l.from.Relation.From.Table.Sampled // a second reading would give other rows
	return !inHiddenOrder && !isSampled && leadsIndex(l.to.Relation.Table, l.to.Stored.Name) && !r.correlates(l)
}

// needsKeys reports whether a link's second table is best found by the keys of its first.
func (known facts) needsKeys(l link) bool {
	from, to := l.from.Relation, l.to.Relation
	return (known.selective(from) || (known.bounded(from) && !known.bounded(to))) && !known.foundBy(from, to)
}

// foundBy reports whether one table's rows are found by the keys of another, at any remove.
func (known facts) foundBy(rel, other *resolve.Relation) bool {
	return slices.ContainsFunc(known[rel], func(f fact) bool {
		return f.via.Column != nil && (f.via.Relation == other || known.foundBy(f.via.Relation, other))
	})
}

// travelling returns a test of the link's first column that its second does not have yet.
func (known facts) travelling(l link) *plain.Test {
	tests := func(column *bind.Column) func(fact) bool {
		return func(f fact) bool { return f.test != nil && f.travels && f.test.Column == column && !f.test.Pattern }
	}
	i := slices.IndexFunc(known[l.from.Relation], tests(l.from.Stored))
	alike := plain.Join{l.from, l.to}.SameType()
	if i < 0 || !alike || slices.ContainsFunc(known[l.to.Relation], tests(l.to.Stored)) {
		return nil
	}
	return known[l.from.Relation][i].test
}

func (known facts) lateral(rel *resolve.Relation) bool {
	return slices.ContainsFunc(known[rel], func(f fact) bool { return f.lateral })
}

// holds reports whether a test is among a table's facts.
func (known facts) holds(rel *resolve.Relation, test *plain.Test) bool {
	return slices.ContainsFunc(known[rel], func(f fact) bool { return f.test == test })
}

// bounded reports whether an index finds the rows that a table's facts leave, be they few or not.
func (known facts) bounded(rel *resolve.Relation) bool {
	return known.selective(rel) || slices.ContainsFunc(known[rel], func(f fact) bool {
		return f.travels && f.test.Bounds && leadsIndex(rel.Table, f.test.Column.Name)
	})
}

// selective reports whether the facts probably leave few rows of a table: one pins an indexed column.
func (known facts) selective(rel *resolve.Relation) bool {
	return slices.ContainsFunc(known[rel], func(f fact) bool {
		if f.test == nil {
			return f.via.Column != nil
		}
		return f.travels && f.test.Pin != nil && leadsIndex(rel.Table, f.test.Column.Name)
	})
}

// leadsIndex reports whether an index can find a table's rows by a column, given what the filters pin.
func leadsIndex(t *bind.Table, name string) bool {
	if c := t.Column(name); c.PrimaryKey || c.Pseudo {
		return true
	}
	return slices.ContainsFunc(t.Indexes, func(index *catalog.Index) bool {
		first := slices.IndexFunc(index.Columns, func(key string) bool { return key == name || t.Pin(key) == nil })
		return first >= 0 && index.Columns[first] == name && !index.Unusable
	})
}

// targetTests returns the tests of a write's target, and its equalities with the tables of the FROM clause.
func (r *rewriter) targetTests() []splice.Fragment {
	var tests []splice.Fragment
	for _, f := range r.known[r.Target] {
		if f.test != nil {
			tests = append(tests, f.test.SQL)
		}
	}
	for _, c := range r.Top.Conditions {
		if other, column := r.joinedToTarget(c); column != nil {
			tests = append(tests, splice.Format("%s = %s", r.columnOfRow(column), splice.Text(r.qualified(other))))
		}
	}
	return tests
}

// joinedToTarget returns the two sides of a condition of WHERE that equates a column of the target with another table's.
func (r *rewriter) joinedToTarget(c resolve.Condition) (other resolve.Field, column *bind.Column) {
	join, ok := r.analysis.Joins[c.Expr]
	for side, f := range join {
		if ok && c.Where && f.Relation == r.Target && !join[1-side].Stored.Implicit {
			return join[1-side], f.Stored
		}
	}
	return other, nil
}

func (r *rewriter) columnOfRow(c *bind.Column) splice.Fragment {
	return splice.Column(r.dialect.Quote(c.Name))
}

// conditions returns a table's facts as SQL, for its rows under the name row.
func (r *rewriter) conditions(rel *resolve.Relation, row string) []splice.Fragment {
	var conditions []splice.Fragment
	for _, f := range r.known[rel] {
		switch nested := row != syntax.RowAlias; {
		case f.test != nil && f.test.LooksUp == nil && r.mayBeKeyedByAnother(rel):
		case f.test != nil && (f.travels || !nested):
			conditions = append(conditions, r.unkeyed(f.test).Named(row))
		case f.outer.Column != nil && !nested:
			outer := splice.Text(r.qualified(f.outer))
			if f.outer.Relation == r.Target {
				outer = splice.Text(r.TargetName(rel.From.Table.Span.Start) + "." + r.dialect.Quote(f.outer.Name))
			}
			conditions = append(conditions, splice.Format("%s = %s", r.columnOfRow(f.column).Named(row), outer))
		case f.via.Column != nil:
			conditions = append(conditions, splice.Format("%s IN (%s)", r.columnOfRow(f.column).Named(row), r.keysOf(f.via, row+"_via")))
		}
	}
	return conditions
}

// keysOf selects a column from the visible rows that pass its table's facts.
func (r *rewriter) keysOf(f resolve.Field, row string) splice.Fragment {
	t := f.Relation.Table
	from := splice.Text(t.QuotedName + " AS " + row)
	if t.HidesColumns {
		from = append(from, splice.Piece{Text: r.hints(f.Relation)})
	}
	where := where(t, row, r.conditions(f.Relation, row))
	return splice.Format("SELECT %s FROM %s WHERE %s", r.columnOfRow(f.Stored).Named(row), from, where)
}

// where returns a table's filters, followed by each condition in brackets.
func where(t *bind.Table, row string, conditions []splice.Fragment) splice.Fragment {
	all := t.Condition().Named(row)
	for _, condition := range conditions {
		all = append(all, splice.Format(" AND (%s)", condition)...)
	}
	return all
}
