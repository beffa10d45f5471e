package twins

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// query returns a SELECT and its columns. Given kinds, it has just those columns, none of them masked.
func (g *generator) query(s scope, kinds []kind) (string, []column) {
	with := ""
	if s.depth < 2 && g.chance(20) {
		with = g.with(&s)
	}
	setOperation := s.depth < 2 && g.chance(15)
	free := kinds == nil && !setOperation
	if kinds == nil {
		kinds = []kind{number}
		for len(kinds) < 4 && g.chance(65) {
			kinds = append(kinds, oneOf(g.shape, number, code, word))
		}
	}
	sql, columns := g.selectCore(s, kinds, free)
	if setOperation {
		other, _ := g.selectCore(s, kinds, false)
		sql += g.either(" UNION ", " UNION ALL ", " EXCEPT ", " INTERSECT ") + other
		for i := range columns {
			columns[i].small = false
		}
	}
	return with + sql, columns
}

// with returns a WITH clause, and adds its CTE to the scope. The CTE often takes a table's name.
func (g *generator) with(s *scope) string {
	name := g.either(g.newAlias(), oneOf(g.shape, g.tables...).name)
	body := s.detached()
	if g.on("sqlite") { // there a CTE's name hides the table from its own body too
		body.unusable = append(slices.Clone(s.unusable), name)
		body.ctes = slices.DeleteFunc(slices.Clone(s.ctes), func(r relation) bool { return r.name == name })
	}
	shadowsTable := func(cte relation) bool {
		return slices.ContainsFunc(g.tables, func(t *table) bool { return t.name == cte.name })
	}
	if g.engine == testdb.MariaDB && slices.ContainsFunc(s.ctes, shadowsTable) {
		g.mayBeRefused = true // from here MariaDB would not see the outer CTE, but the table of its name
	}
	sql, columns := g.query(body, nil)
	s.ctes = append(slices.Clone(s.ctes), relation{name, columns})
	return "WITH " + name + " AS " + g.either("", g.pick("MATERIALIZED ", "", "NOT MATERIALIZED ")) + "(" + sql + ") "
}

// A selectList is the output of one SELECT.
type selectList struct {
	items   []string
	columns []column
}

// add gives the item a name, which is sometimes that of a column that may be hidden.
func (g *generator) add(list *selectList, item string, c column) {
	i := len(list.items)
	c.name = "c" + strconv.Itoa(i)
	if i < 4 && g.chance(40) {
		c.name = []string{"id", "ssn", "memo", "total"}[i]
	}
	list.items = append(list.items, item+" AS "+c.name)
	list.columns = append(list.columns, c)
}

func (list selectList) String() string { return strings.Join(list.items, ", ") }

// selectCore returns one SELECT with columns of these kinds. A free one may add a masked and a typed column.
func (g *generator) selectCore(s scope, kinds []kind, free bool) (string, []column) {
	from := g.from(&s)
	if g.chance(20) {
		return g.grouped(s, from, kinds)
	}
	var list selectList
	for _, k := range kinds {
		out := column{kind: k}
		var item string
		switch {
		case k == number && g.allowsWindow(s) && g.chance(15):
			item = g.window(g.argument(s, number), g.argument(s, number))
		case g.chance(50):
			ref := g.reference(s, k)
			item, out.small = ref.sql, ref.small
		default:
			item = g.expression(s, k, 2)
		}
		g.add(&list, item, out)
	}
	if g.chance(10) {
		return "SELECT DISTINCT " + list.String() + from + g.where(s), list.columns
	}
	if free {
		g.passThrough(&list, s)
	}
	return "SELECT " + list.String() + from + g.where(s), list.columns
}

// passThrough adds columns that go to the output unchanged.
func (g *generator) passThrough(list *selectList, s scope) {
	r := oneOf(g.shape, s.local...)
	for _, c := range r.columns {
		switch {
		case (c.visibility == masked || c.visibility == veiled) && g.chance(30):
			g.showsTyped = g.showsTyped || c.visibility == veiled
			g.mayBeRefused = g.mayBeRefused || g.target != nil // a mask may only pass to the reply
			g.add(list, r.name+"."+c.name, c)
		case c.visibility == visible && c.kind == typed && g.chance(15):
			g.showsTyped = true
			g.add(list, r.name+"."+c.name, c)
		}
	}
}

// allowsWindow is false inside a subquery on MySQL, which rejects some windows under IN.
func (g *generator) allowsWindow(s scope) bool { return g.engine != testdb.MySQL || len(s.outer) == 0 }

// grouped returns a SELECT of keys, aggregates, and windows over aggregates.
func (g *generator) grouped(s scope, from string, kinds []kind) (string, []column) {
	var list selectList
	var keys []string
	for _, k := range kinds {
		key := g.qualified(s.local, k)
		item := key.sql
		switch {
		case key.found && g.chance(50):
			keys = append(keys, key.sql)
		case k == number && g.allowsWindow(s) && g.chance(25):
			item = g.window(g.aggregate(s, number), g.aggregate(s, number))
		default:
			item = g.aggregate(s, k)
		}
		g.add(&list, item, column{kind: k})
	}
	sql := "SELECT " + list.String() + from + g.where(s)
	if keys == nil {
		return sql, list.columns
	}
	if g.chance(30) && g.dares() {
		keys = append(keys, g.flag(scope{local: s.local}))
	}
	sql += " GROUP BY " + strings.Join(keys, ", ")
	if g.chance(40) {
		sql += " HAVING " + g.aggregate(s, number) + " > " + g.literal(number)
	}
	return sql, list.columns
}
