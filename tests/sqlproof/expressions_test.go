package sqlproof

import (
	"slices"
	"strconv"
	"strings"
)

func (g *generator) literal(k kind) string {
	switch k {
	case number:
		return strconv.Itoa(1 + g.literals.IntN(9))
	case code:
		return "'" + g.literal(number) + "'"
	}
	if g.chance(10) {
		return g.either("'it''s'", "'--'", "'/*'", "';'", "'?'", "':tenant'", "'$1'", pick(g.engine, `'a\'`, `'a\''`, `'a\'`), pick(g.engine, `$q$'$q$`, `"'"`, `'"'`))
	}
	return "'" + oneOf(g.literals, words...) + "'"
}

// operand is a literal or a parameter.
func (g *generator) operand(k kind) string {
	if !g.chance(20) {
		return g.literal(k)
	}
	if k == word {
		return "«'" + oneOf(g.literals, words...) + "'»"
	}
	return "«" + g.literal(k) + "»"
}

// chooseColumn returns a column of one kind, and false when there is none.
func (g *generator) chooseColumn(relations []relation, k kind) (relation, column, bool) {
	pries := g.pries()
	for range 3 * len(relations) {
		r := oneOf(g.shape, relations...)
		fitting := slices.DeleteFunc(slices.Clone(r.columns), func(c column) bool { return c.kind != k || c.visibility != visible && !pries })
		if len(fitting) > 0 {
			c := oneOf(g.shape, fitting...)
			g.doubtful = g.doubtful || c.visibility != visible
			return r, c, true
		}
	}
	return relation{}, column{}, false
}

// qualified returns relation.column, or a constant when no column fits.
func (g *generator) qualified(relations []relation, k kind) (sql string, small bool) {
	r, c, ok := g.chooseColumn(relations, k)
	if !ok {
		return "lower(" + g.literal(k) + ")", false
	}
	return g.spell(r.name, true) + "." + g.spell(c.name, false), c.small
}

// reference returns a column of this query or an enclosing one, by its bare name where that is plain.
func (g *generator) reference(s scope, k kind) (sql string, small bool) {
	relations := s.local
	if len(s.outer) > 0 && (len(relations) == 0 || g.chance(30)) {
		relations = s.outer
	}
	r, c, ok := g.chooseColumn(relations, k)
	if !ok {
		return g.literal(k), false
	}
	namesakes := 0
	for _, other := range slices.Concat(s.local, s.outer) {
		if slices.ContainsFunc(other.columns, func(o column) bool { return o.name == c.name }) {
			namesakes++
		}
	}
	// From a subquery, a bare name might lead to an alias of the select list instead.
	if namesakes == 1 && len(s.outer) == 0 && g.chance(50) {
		return g.spell(c.name, false), c.small
	}
	return g.spell(r.name, true) + "." + g.spell(c.name, false), c.small
}

func (g *generator) maskedColumn(s scope) string {
	for _, r := range s.local {
		for _, c := range r.columns {
			if c.visibility == masked {
				return r.name + "." + c.name
			}
		}
	}
	return ""
}

func (g *generator) expression(s scope, k kind, depth int) string {
	if depth == 0 || g.chance(35) || g.risks <= 1 && g.chance(85) {
		sql, _ := g.reference(s, k)
		return sql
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
		return "CAST(" + inner(code) + pick(g.engine, " AS integer)", " AS SIGNED)", " AS integer)")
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

func (g *generator) aggregate(s scope, k kind) string {
	argument, _ := g.qualified(s.local, k)
	if k != number {
		return g.either("min", "max") + "(" + argument + ")"
	}
	if !g.prying && g.chance(25) {
		return "count(*)"
	}
	return g.either("sum(", "max(", "count(", "count(DISTINCT ") + argument + ")"
}

func (g *generator) window(s scope) string {
	key, _ := g.qualified(s.local, number)
	value, _ := g.qualified(s.local, number)
	return g.either("rank()", "dense_rank()", "sum("+value+")", "count(*)") + " OVER (" + g.either("ORDER BY ", "PARTITION BY "+value+" ORDER BY ") + key + ")"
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

func (g *generator) comparison(s scope) string {
	k := oneOf(g.shape, number, number, number, word)
	subject, _ := g.qualified(s.local, k)
	return subject + g.either(" = ", " = ", " < ", " >= ", " <> ") + g.operand(k)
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
	return g.expression(s, k, depth) + g.either(" = ", " <> ", " < ", " >= ") + g.operand(k)
}

// traps holds, for each dialect, templates over a small number and templates over a code.
var traps = map[string][2][]string{
	"postgres": {
		{"100 / ({x} - {poison}) <= {n}", "{x} * 1000000 > {n}", "ln({poison} - {x}) > {n} - 1", "CAST({x} * 10 AS smallint) > {n}", "substr('abc', 1, 99 - {x}) = 'abc'", "(SELECT id FROM tenants WHERE id < {x} - 99) IS NULL"},
		{"CAST({x} AS integer) >= {n}", "{x}::text::int <> {n}", "jsonb_typeof({x}::text::jsonb) = 'number'", "'123456' ~ {x}", "1 = ANY (ARRAY[1, {x}::text::int])"},
	},
	"mysql": {
		{"exp({x}) > {n}", "{x} * 1000000000000000 > {n}", "CAST(99 AS UNSIGNED) - {x} > {n}", "(SELECT id FROM tenants WHERE id < {x} - 99) IS NULL"},
		{"CAST({x} AS SIGNED) >= {n}", "{x} <> {n}", "{x} + 0 < {n}", "json_type({x}) = 'INTEGER'", "'123456' REGEXP {x}"},
	},
	"sqlite": {
		{"abs(-9223372036854775807 - 1 + {poison} - {x}) > {n}", "json(CASE {x} WHEN {poison} THEN 'x' ELSE '1' END) = '1'"},
		{"json_type({x}) = 'integer'", "json_extract('[1]', '$[' || {x} || ']') IS NULL"},
	},
}

// trap returns a predicate that fails, often quoting the value, if it ever runs on a poisoned one.
func (g *generator) trap(s scope) string {
	k := oneOf(g.shape, number, code)
	value, small := g.reference(s, k)
	if k == number && !small {
		return value + " <> " + g.literal(number)
	}
	template := g.either(traps[g.engine.Dialect][k]...)
	return strings.NewReplacer("{x}", value, "{poison}", strconv.Itoa(poisonNumber), "{n}", g.literal(number)).Replace(template)
}
