package sqlproof

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// keyJoin lists the keys that a join of mostly filtered tables pairs up. Its conditions
// are plain comparisons and one trap, which a guard has to put on different sides of the filter.
func (g *generator) keyJoin() string {
	var s scope
	var keys []string
	from := ""
	for range 2 + g.shape.IntN(2) {
		t, alias := g.chooseTable(s, false), g.newAlias()
		if len(t.filters) == 0 {
			t = g.chooseTable(s, false)
		}
		left := s.local
		s.local, keys = append(s.local, relation{alias, t.columns}), append(keys, alias+".id")
		if left == nil {
			from = t.name + " " + alias
			continue
		}
		key, _ := g.qualified(left, number)
		other, _ := g.qualified(s.local[len(left):], number)
		from += fmt.Sprintf(" %s %s %s ON %s = %s", g.either("JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN"), t.name, alias, key, g.either(other, alias+".id"))
		from += g.either("", " AND "+g.comparison(s))
	}
	trap := "CASE WHEN " + g.trap(s) + " THEN 1 ELSE 2 END > 0"
	return "SELECT " + strings.Join(keys, ", ") + " FROM " + from + " WHERE " + g.either(trap, trap+" AND "+g.comparison(s), g.comparison(s)+" AND "+g.trap(s))
}

func (g *generator) topQuery() (sql string, ordered bool) {
	if g.chance(20) {
		return g.keyJoin(), false
	}
	if g.chance(20) {
		var s scope
		from := g.from(&s)
		return "SELECT " + g.either("*", oneOf(g.shape, s.local...).name+".*") + from + g.where(s), false
	}
	if g.on("postgres") && g.chance(5) {
		t := g.chooseTable(scope{}, false)
		value := g.either("to_jsonb(r)::text", "row_to_json(r)::text", "r::text", "(r).*", "ROW(r.*)::text")
		g.doubtful = g.doubtful || slices.ContainsFunc(t.columns, func(c column) bool { return c.visibility == masked })
		return "SELECT " + value + " FROM " + t.name + " r" + g.where(scope{local: []relation{{"r", t.columns}}}), false
	}
	sql, columns := g.query(scope{}, nil)
	if g.chance(40) {
		return sql, false
	}
	var keys []string
	for i, c := range columns {
		if c.visibility == visible {
			keys = append(keys, strconv.Itoa(i+1)+g.either("", " DESC"))
		}
	}
	// A masked column may be NULL after an outer join, and nothing may order by it.
	if sql += " ORDER BY " + strings.Join(keys, ", "); len(keys) < len(columns) {
		return sql, false
	}
	return sql + g.either("", " LIMIT "+g.literal(number), " LIMIT 3 OFFSET "+g.literal(number)), true
}

func (g *generator) write(newID int) string {
	g.target = g.chooseTable(scope{}, false)
	t := g.target
	s := scope{local: []relation{{t.name, t.columns}}}
	if g.on("mysql") {
		s.unusable = []string{t.name}
	}
	c := oneOf(g.shape, t.columns[3:]...)
	for c.visibility != visible && !g.pries() {
		c = oneOf(g.shape, t.columns[3:]...)
	}
	if g.chance(10) {
		c = t.columns[1]
	}
	g.doubtful = g.doubtful || c.visibility != visible || c.name == "tenant_id" && len(t.filters) > 0
	value := func(s scope) string {
		switch c.kind {
		case number:
			return "abs(" + g.expression(s, number, 1) + ") % 10"
		case word:
			return "substr(" + g.expression(s, word, 1) + ", 1, 9)"
		}
		return g.expression(s, code, 1)
	}
	condition := func() string {
		return fmt.Sprintf(" WHERE %s.id %s %s %s %s", t.name, g.either("=", "=", ">", "<"), g.literal(number), g.either("AND", "AND", "OR"), g.predicate(s, 2))
	}

	name := g.spell(t.name, true)
	switch verb := g.shape.IntN(10); {
	case verb < 6 || c.name == "tenant_id":
		return "UPDATE " + name + " SET " + g.spell(c.name, false) + " = " + value(s) + condition()
	case verb < 7:
		return "DELETE FROM " + name + condition() + " AND " + t.name + ".id % 4 = 0"
	}
	tenant := "1"
	if g.prying {
		tenant, g.doubtful = "2", true
	}
	insert := fmt.Sprintf("INSERT INTO %s (id, tenant_id, state, %s) ", name, c.name)
	if s = s.detached(); g.chance(50) {
		return insert + fmt.Sprintf("VALUES (%d, %s, 'open', %s)", newID, tenant, value(s))
	}
	origin := g.chooseTable(s, false)
	s.local = []relation{{"origin", origin.columns}}
	return insert + fmt.Sprintf("SELECT origin.id + %d, %s, 'open', %s FROM %s origin WHERE origin.id < 5 AND %s",
		newID, tenant, value(s), origin.name, g.predicate(s, 1))
}
