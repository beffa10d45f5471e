package twins

import (
	"fmt"
	"slices"
)

// A relation is a table, CTE or subquery as one FROM clause names it. Its first column is a visible number.
type relation struct {
	name    string
	columns []column
}

// A scope is what an expression can name.
type scope struct {
	local, outer []relation
	ctes         []relation
	unusable     []string // tables that the dialect forbids here
	depth        int
}

func (s scope) nested() scope {
	return scope{outer: slices.Concat(s.local, s.outer), ctes: s.ctes, unusable: s.unusable, depth: s.depth + 1}
}

// detached is the scope of a subquery that cannot see its surroundings.
func (s scope) detached() scope { return scope{ctes: s.ctes, unusable: s.unusable, depth: s.depth + 1} }

func (s scope) hasName(name string) bool {
	return slices.ContainsFunc(slices.Concat(s.local, s.outer), func(r relation) bool { return r.name == name })
}

func (g *generator) chooseTable(s scope) *table {
	for {
		t := oneOf(g.shape, g.tables...)
		noOtherLeft := len(s.unusable) > 2
		if slices.Contains(s.unusable, t.name) {
			continue
		}
		if !t.hidden || noOtherLeft || g.pries() {
			g.namesHidden = g.namesHidden || t.hidden
			return t
		}
	}
}

// chooseFiltered mostly returns a table with a row filter.
func (g *generator) chooseFiltered(s scope) *table {
	t := g.chooseTable(s)
	for tries := 0; tries < 2 && !t.filtered() && !t.hidden; tries++ {
		t = g.chooseTable(s)
	}
	return t
}

func (g *generator) chooseTableOrView(s scope) *table {
	t := g.chooseTable(s)
	view := t.view()
	if (g.chance(10) || (t.hasListedView() && g.chance(10))) && (!view.hidden || g.pries()) {
		g.namesHidden = g.namesHidden || view.hidden
		return view
	}
	return t
}

// from returns a FROM clause, and fills in the scope.
func (g *generator) from(s *scope) string {
	sql := " FROM " + g.fromItem(s)
	for joins := 0; joins < 2-min(s.depth, 1) && g.chance(55-15*s.depth); joins++ {
		left := s.local
		item := g.fromItem(s)
		right := s.local[len(s.local)-1]
		rightKey := right.columns[0].name
		join := g.either("JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN", "RIGHT JOIN", g.pick("FULL JOIN", "JOIN", "FULL JOIN"))
		if joins == 0 && left[0].columns[0].name == rightKey && g.chance(30) {
			return fmt.Sprintf("%s %s %s USING (%s)", sql, join, item, rightKey)
		}
		sql += fmt.Sprintf(" %s %s ON %s = %s.%s", join, item, g.qualified(left, number).sql, right.name, rightKey)
		if join != "FULL JOIN" && g.chance(60) {
			sql += " AND " + g.conjunction(*s, 1)
		}
	}
	return sql
}

// fromItem adds one relation to the scope.
func (g *generator) fromItem(s *scope) string {
	if s.depth < 2 && g.chance(20) {
		return g.derivedTable(s)
	}

	var source relation
	var prefix string
	if len(s.ctes) > 0 && g.chance(50) {
		source = oneOf(g.shape, s.ctes...)
	} else {
		t := g.chooseTableOrView(*s)
		source = relation{t.name, t.columns}
		if g.chance(15) {
			prefix = g.pick("public.", "", "main.")
		}
	}
	for _, cte := range s.ctes { // the innermost comes last
		if cte.name == source.name && prefix == "" {
			source = cte
		}
	}

	alias := g.newAlias()
	name := g.either(alias, alias, source.name, oneOf(g.shape, g.tables...).name)
	if s.hasName(name) {
		name = alias
	}
	s.local = append(s.local, relation{name, source.columns})
	sql := prefix + g.spellTable(source.name)
	if name != source.name {
		sql += g.either(" ", " AS ") + name
	}
	return sql
}

func (g *generator) derivedTable(s *scope) string {
	inner, prefix := s.detached(), ""
	if len(s.local) == 0 && g.on("postgres") && g.chance(30) {
		inner, prefix = s.nested(), "LATERAL "
	}
	alias := g.newAlias()
	sql, columns := g.query(inner, nil)
	s.local = append(s.local, relation{alias, columns})
	return prefix + "(" + sql + ") " + alias
}

func (g *generator) where(s scope) string {
	if g.chance(25) {
		return ""
	}
	return " WHERE " + g.conjunction(s, 2)
}
