package twins

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// read returns a whole query. Most shapes are small, since a guard takes its shorter ways only for statements that it understands in full.
func (g *generator) read() string {
	switch choice := g.shape.IntN(100); {
	case choice < 20:
		return g.scan()
	case choice < 32:
		return g.lookup()
	case choice < 47:
		return g.keyJoin()
	case choice < 57:
		return g.star()
	case choice < 60 && g.on("postgres"):
		return g.wholeRow()
	case choice < 62:
		return g.overflow()
	case choice < 74 && !*basic:
		return g.veiledRead()
	case choice == 97 && g.on("postgres") && !*basic:
		return g.retypedPattern()
	case choice >= 98 && !*basic:
		return g.shadowedKey()
	}
	return g.sorted()
}

// oneTable returns a FROM clause of one table, mostly a filtered one, and its scope.
func (g *generator) oneTable() (string, scope) {
	t, alias := g.chooseFiltered(scope{}), g.newAlias()
	return " FROM " + g.spellTable(t.name) + " " + alias, scope{local: []relation{{alias, t.columns}}}
}

// scan reads one table, with one trap in any of its clauses.
func (g *generator) scan() string {
	from, s := g.oneTable()
	id := s.local[0].name + ".id"
	plain := g.comparison(s)
	switch g.shape.IntN(12) {
	case 0:
		return "SELECT " + id + ", " + g.flag(s) + from + " WHERE " + plain
	case 1:
		g.ordered = true
		return "SELECT " + id + from + " ORDER BY " + g.flag(s) + ", 1 LIMIT 5"
	case 2:
		return "SELECT count(*)" + from + " GROUP BY " + g.flag(s)
	case 3:
		return "SELECT * FROM (SELECT " + id + ", " + g.flag(s) + " AS f" + from + ") d WHERE f = 1"
	case 4:
		return "SELECT n, " + id + " FROM numbers LEFT JOIN" + strings.TrimPrefix(from, " FROM") + " ON " + g.trap(s) + " WHERE n < 3"
	case 5:
		return g.having(from, s)
	}
	trap := g.trap(s)
	return "SELECT " + g.either(id, "count(*)") + from + " WHERE " + g.either(trap, trap, plain+" AND "+trap, "("+plain+" OR "+trap+")")
}

// retypedPattern gives a harmless pattern a type from another place. Cut short to fit that, it ends in its escape character.
func (g *generator) retypedPattern() string {
	from, s := g.oneTable()
	subject := g.qualified(s.local, word)
	if !subject.found {
		return g.scan()
	}
	pattern := asParameter(quote(strings.Repeat("%", 58) + `aard\x`))
	g.mayBeRefused, g.loose = true, true
	return "WITH typed AS (SELECT " + pattern + "::name) SELECT count(*)" + from + " WHERE " + subject.sql + " LIKE $1"
}

// having puts a trap on a grouping key, from where a planner may move it below the grouping.
func (g *generator) having(from string, s scope) string {
	key := g.qualified(s.local, oneOf(g.shape, number, code))
	if !key.found {
		return "SELECT count(*)" + from
	}
	return "SELECT " + key.sql + from + " GROUP BY " + key.sql + " HAVING " + g.trapOn(key)
}

// lookup asks for one row by its key, which may be a hidden row's. A planner may read such a row before anything else.
func (g *generator) lookup() string {
	from, s := g.oneTable()
	// Postgres rejects a column beside an aggregate. The others take it from any row of the group.
	aggregated, mixed := g.chance(60), !g.on("postgres") && g.chance(70)
	value := func(k kind) string {
		if aggregated && !mixed {
			return g.aggregate(s, k)
		}
		return g.qualified(s.local, k).sql
	}
	var items []string
	if aggregated {
		items = append(items, g.aggregate(s, number))
		g.loose, g.mayBeRefused = mixed, mixed
	}
	for range 1 + g.shape.IntN(2) {
		k := oneOf(g.shape, number, code, word)
		switch g.shape.IntN(4) {
		case 0:
			items = append(items, value(k))
		case 1:
			items = append(items, "(SELECT "+value(k)+")")
		default:
			items = append(items, g.either("max", "min", "first_value")+"("+value(k)+") OVER ()")
		}
	}
	return "SELECT " + strings.Join(items, ", ") + from + " WHERE " + s.local[0].name + ".id = " + g.rowKey()
}

// keyJoin lists the keys that a join of mostly filtered tables pairs up. Its conditions
// are plain comparisons and one trap, which a guard has to put on different sides of the filter.
func (g *generator) keyJoin() string {
	from, s := g.oneTable()
	keys := []string{s.local[0].name + ".id"}
	for range 1 + g.shape.IntN(2) {
		t, alias := g.chooseFiltered(s), g.newAlias()
		left, right := s.local, []relation{{alias, t.columns}}
		s.local = slices.Concat(left, right)
		keys = append(keys, alias+".id")

		join := g.either("JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN")
		rightKey := g.either(g.qualified(right, number).sql, alias+".id")
		from += fmt.Sprintf(" %s %s %s ON %s = %s", join, t.name, alias, g.qualified(left, number).sql, rightKey)
		from += g.either("", " AND "+g.comparison(s))
	}
	flag := g.flag(s) + " > 0"
	return "SELECT " + strings.Join(keys, ", ") + from + " WHERE " + g.either(flag, flag+" AND "+g.comparison(s), g.comparison(s)+" AND "+g.trap(s))
}

func (g *generator) star() string {
	var s scope
	from := g.from(&s)
	g.showsTyped = true
	return "SELECT " + g.either("*", oneOf(g.shape, s.local...).name+".*") + from + g.where(s)
}

// wholeRow uses a row of Postgres as a value.
func (g *generator) wholeRow() string {
	t := g.chooseTable(scope{})
	g.showsTyped = true
	g.mayBeRefused = slices.ContainsFunc(t.columns, func(c column) bool { return c.visibility == masked || c.visibility == veiled })
	value := g.either("to_jsonb(r)::text", "row_to_json(r)::text", "r::text", "(r).*", "ROW(r.*)::text")
	return "SELECT " + value + " FROM " + t.name + " r" + g.where(scope{local: []relation{{"r", t.columns}}})
}

// overflow fails on every database. Some engines then quote the expression, as it was after the rewrite.
func (g *generator) overflow() string {
	from, s := g.oneTable()
	g.mayBeRefused, g.loose = true, true
	return "SELECT 9223372036854775807 + (SELECT 1 + count(*)" + from + g.where(s) + ")"
}

// sorted returns any query, mostly in an order that leaves nothing open.
func (g *generator) sorted() string {
	sql, columns := g.query(scope{}, nil)
	if g.chance(40) {
		return sql
	}
	var keys []string
	for i, c := range columns {
		if c.visibility == visible && c.kind != typed {
			keys = append(keys, strconv.Itoa(i+1)+g.either("", " DESC"))
		}
	}
	sql += " ORDER BY " + strings.Join(keys, ", ")
	if len(keys) < len(columns) {
		return sql
	}
	g.ordered = true
	return sql + g.either("", " LIMIT "+g.literal(number), " LIMIT 3 OFFSET "+g.literal(number))
}
