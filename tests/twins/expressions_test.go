package twins

import (
	"slices"
	"strconv"
	"strings"
)

func (g *generator) digit() int { return 1 + g.literals.IntN(9) }

func (g *generator) literal(k kind) string {
	switch {
	case k == number:
		return strconv.Itoa(g.digit())
	case k == code:
		return quote(g.literal(number))
	case g.chance(10): // text that a careless reader would take for syntax
		return g.either("'it''s'", "'--'", "'/*'", "';'", "'?'", "':tenant'", "'$1'", g.pick(`'a\'`, `'a\''`, `'a\'`), g.pick(`$q$'$q$`, `"'"`, `'"'`))
	}
	return quote(oneOf(g.literals, words...))
}

// operand is a literal or a parameter.
func (g *generator) operand(k kind) string {
	if !g.chance(20) {
		return g.literal(k)
	}
	if k == word {
		return asParameter(quote(oneOf(g.literals, words...)))
	}
	return asParameter(g.literal(k))
}

// rowKey is an id or a serial number. Mostly it is that of a row which every filter hides.
func (g *generator) rowKey() string {
	key := strconv.Itoa(oneOf(g.literals, 3, 6, 9, g.digit(), g.digit()))
	if g.chance(20) {
		return asParameter(key)
	}
	return key
}

// A reference is a column as a statement names it. Where no column fits, it is a constant.
type reference struct {
	sql string
	column
	found bool
}

// chooseColumn returns a column of one kind, and false when there is none.
func (g *generator) chooseColumn(relations []relation, k kind) (relation, column, bool) {
	pries := g.pries()
	unfit := func(c column) bool { return c.kind != k || (c.hidden() && !pries) }
	for range 3 * len(relations) {
		r := oneOf(g.shape, relations...)
		fitting := slices.DeleteFunc(slices.Clone(r.columns), unfit)
		if len(fitting) > 0 {
			c := oneOf(g.shape, fitting...)
			g.namesHidden = g.namesHidden || c.hidden()
			return r, c, true
		}
	}
	return relation{}, column{}, false
}

// qualified returns relation.column.
func (g *generator) qualified(relations []relation, k kind) reference {
	r, c, found := g.chooseColumn(relations, k)
	if !found {
		return reference{sql: "lower(" + g.literal(k) + ")", column: column{kind: k}}
	}
	return reference{g.spellTable(r.name) + "." + g.spellColumn(c.name), c, true}
}

// reference returns a column of this query or an enclosing one, by its bare name where that is plain.
func (g *generator) reference(s scope, k kind) reference {
	relations := s.local
	if len(s.outer) > 0 && (len(relations) == 0 || g.chance(30)) {
		relations = s.outer
	}
	r, c, found := g.chooseColumn(relations, k)
	if !found {
		return reference{sql: g.literal(k), column: column{kind: k}}
	}
	namesakes := 0
	for _, other := range slices.Concat(s.local, s.outer) {
		if slices.ContainsFunc(other.columns, func(o column) bool { return o.name == c.name }) {
			namesakes++
		}
	}
	// From a subquery, a bare name might lead to an alias of the select list instead.
	if namesakes == 1 && len(s.outer) == 0 && g.chance(50) {
		return reference{g.spellColumn(c.name), c, true}
	}
	return reference{g.spellTable(r.name) + "." + g.spellColumn(c.name), c, true}
}

func (g *generator) expression(s scope, k kind, depth int) string {
	cautious := g.risks <= 1 && g.chance(85)
	if depth == 0 || cautious || g.chance(35) {
		return g.reference(s, k).sql
	}
	inner := func(k kind) string { return g.expression(s, k, depth-1) }
	switch choice := g.shape.IntN(10); {
	case choice == 0:
		return "CASE WHEN " + g.predicate(s, depth-1) + " THEN " + inner(k) + " ELSE " + g.literal(k) + " END"
	case choice == 1:
		return g.either("coalesce", "nullif") + "(" + inner(k) + ", " + g.literal(k) + ")"
	case choice < 4 && s.depth < 2:
		sub := s.nested()
		from := g.from(&sub)
		return "(SELECT " + g.aggregate(sub, k) + from + g.where(sub) + ")"
	case k == number && choice < 7:
		return "(" + inner(number) + g.either(" + ", " - ", " - -") + inner(number) + ")"
	case k == number && choice < 9:
		return "CAST(" + inner(code) + g.pick(" AS integer)", " AS SIGNED)", " AS integer)")
	case k == number:
		return "length(" + inner(word) + ")"
	case k == code:
		return "trim(" + inner(code) + ")"
	case choice < 7:
		return "lower(" + inner(word) + ")"
	case g.on("mysql"):
		return "concat(" + inner(word) + ", " + g.literal(word) + ")"
	}
	return "(" + inner(word) + " || " + g.literal(word) + ")"
}

// argument is what an aggregate or a window reads: a column of this query, or a trap on one.
func (g *generator) argument(s scope, k kind) string {
	ref := g.qualified(s.local, k)
	if k == number && ref.found && g.chance(20) && g.dares() {
		return "CASE WHEN " + g.trapOn(ref) + " THEN " + ref.sql + " ELSE 2 END"
	}
	if k == number && ref.found && g.chance(15) {
		return ref.sql + " * " + g.qualified(s.local, k).sql
	}
	return ref.sql
}

func (g *generator) aggregate(s scope, k kind) string {
	if k != number {
		return g.either("min", "max") + "(" + g.argument(s, k) + ")"
	}
	if g.chance(25) {
		return "count(*)"
	}
	return g.either("sum(", "max(", "count(", "count(DISTINCT ") + g.argument(s, k) + ")"
}

// window returns a number that no order of tied rows changes.
func (g *generator) window(key, value string) string {
	function := g.either("rank()", "dense_rank()", "sum("+value+")", "max("+value+")", "count(*)")
	return function + " OVER (" + g.either("ORDER BY ", "PARTITION BY "+value+" ORDER BY ") + key + ")"
}

// conjunction mixes in plain comparisons, which a guard may move next to a table to keep its indexes.
func (g *generator) conjunction(s scope, depth int) string {
	if g.chance(50) {
		return g.predicate(s, depth)
	}
	if g.chance(30) {
		return g.comparison(s)
	}
	return g.comparison(s) + " AND " + g.predicate(s, depth-1)
}

func (g *generator) comparator() string { return g.either(" = ", " = ", " < ", " >= ", " <> ") }

// comparison returns a condition that an index could serve.
func (g *generator) comparison(s scope) string {
	k := oneOf(g.shape, number, number, number, word, typed)
	subject := g.qualified(s.local, k)
	switch {
	case k == typed && subject.found:
		return g.typedTest(subject)
	case k == typed:
		return g.comparison(s)
	case k == word && g.chance(30):
		return "lower(" + subject.sql + ") = " + g.operand(word)
	case g.chance(10):
		return "(" + subject.sql + " = " + g.operand(k) + " OR " + g.comparison(s) + ")"
	}
	return subject.sql + g.comparator() + g.operand(k)
}

// typedTest returns an ordinary condition on a typed column.
func (g *generator) typedTest(subject reference) string {
	f := subject.family
	if f.incomparable || (len(f.tests) > 0 && g.chance(50)) {
		return "(" + g.fill(g.either(f.tests...), subject) + ")"
	}
	return subject.sql + g.comparator() + g.typedOperand(f, f.ordinary(g.digit()))
}

// typedOperand writes a family's literal bare, as a parameter, or with a cast.
func (g *generator) typedOperand(f *family, literal string) string {
	if strings.HasPrefix(literal, "'") && g.chance(20) {
		literal = asParameter(literal)
	}
	if g.on("postgres") && (f.needsCast || g.chance(30)) {
		return literal + "::" + f.sqlType
	}
	return literal
}

// fill completes a template on a column.
func (g *generator) fill(template string, subject reference) string {
	if subject.family != nil {
		template = strings.ReplaceAll(template, "{v}", subject.family.value)
	}
	return strings.NewReplacer("{x}", subject.sql, "{n}", g.literal(number), "{poison}", poisonNumber).Replace(template)
}

func (g *generator) predicate(s scope, depth int) string {
	k := oneOf(g.shape, number, number, code, word)
	switch choice := g.shape.IntN(20); {
	case choice < 5 && depth > 0:
		return "(" + g.predicate(s, depth-1) + g.either(" AND ", " AND ", " OR ", " AND NOT ") + g.predicate(s, depth-1) + ")"
	case choice < 10 && g.dares():
		return g.trap(s)
	case choice == 10 && s.depth < 2:
		sub := s.nested()
		from := g.from(&sub)
		return g.either("EXISTS", "NOT EXISTS") + " (SELECT " + g.either("1", "*") + from + g.where(sub) + ")"
	case choice == 11 && s.depth < 2:
		sql, _ := g.query(s.nested(), []kind{k})
		return g.expression(s, k, 0) + g.either(" IN (", " NOT IN (") + sql + ")"
	case choice == 12:
		return g.expression(s, k, depth) + g.either(" IS NULL", " IS NOT NULL")
	case choice == 13:
		return g.expression(s, k, 0) + " IN (" + g.literal(k) + ", " + g.operand(k) + ", " + g.literal(k) + ")"
	case choice == 14:
		return g.expression(s, number, 0) + " BETWEEN " + g.operand(number) + " AND 1" + g.literal(number)
	case choice == 15:
		return g.expression(s, word, depth) + " LIKE " + g.either("'%e%'", "'a%'", "'_a_'")
	case choice == 16:
		return g.expression(s, k, depth) + " <= " + g.expression(s, k, 0)
	}
	return g.expression(s, k, depth) + g.comparator() + g.operand(k)
}
