package sqlproof

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A statement is generated SQL, and what the generator knows of it.
type statement struct {
	sql     string
	ending  string // a driver would take a comment after the semicolon for a second statement
	params  []any
	target  *table // of a write
	ordered bool   // its ORDER BY leaves no row's place open
	// doubtful marks one that may be refused: it names something hidden, or may move a row out of its filter.
	doubtful bool
}

// A relation is a table, CTE or subquery as one FROM clause names it.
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

// A generator makes one statement. Its shape and its literals come from separate
// streams, so that a shape can be repeated with other values.
type generator struct {
	statement
	*world
	engine          *testdb.Engine
	shape, literals *rand.Rand
	prying          bool // it sometimes reaches for hidden things
	// risks counts down the expressions that might fail. A guard may take a shorter way when there are none or few.
	risks   int
	aliases int
}

func generate(w *world, e *testdb.Engine, shape, variant uint64) statement {
	g := &generator{world: w, engine: e, shape: rand.New(rand.NewPCG(w.seed, shape)), literals: rand.New(rand.NewPCG(shape, variant))}
	g.prying, g.risks = g.chance(25), oneOf(g.shape, 0, 1, 1, 100, 100)
	var sql string
	if g.chance(20) {
		sql = g.write(firstNewID + int(shape*maxVariants+variant)*20)
	} else {
		sql, g.ordered = g.topQuery()
	}
	g.sql, g.ending = g.bind(g.addComments(sql)), g.either("", "", ";", " -- done", "; /* done */")
	return g.statement
}

func (g *generator) chance(percent int) bool         { return g.shape.IntN(100) < percent }
func (g *generator) either(choices ...string) string { return oneOf(g.shape, choices...) }
func (g *generator) on(dialect string) bool          { return g.engine.Dialect == dialect }
func (g *generator) dares() bool                     { g.risks--; return g.risks >= 0 }
func (g *generator) pries() bool                     { return g.prying && g.chance(25) }

// addComments turns some spaces into comments. No generated literal holds a space.
func (g *generator) addComments(sql string) string {
	special := pick(g.engine, " /* /* ' */ FROM payroll */ ", " # ' FROM payroll\n", " /* /* */ ")
	var out strings.Builder
	for i, token := range strings.Split(sql, " ") {
		switch {
		case i == 0:
		case g.chance(2):
			out.WriteString(g.either("\n", "\t", " /**/ ", " /* '; \" é */ ", " -- ', ssn FROM payroll\n", special))
		default:
			out.WriteByte(' ')
		}
		out.WriteString(token)
	}
	return out.String()
}

var parameter = regexp.MustCompile(`«[^»]*»`)

// bind turns the marked literals into parameters.
func (g *generator) bind(sql string) string {
	return parameter.ReplaceAllStringFunc(sql, func(marked string) string {
		literal := strings.Trim(marked, "«»")
		if n, err := strconv.Atoi(literal); err == nil {
			g.params = append(g.params, n)
		} else {
			g.params = append(g.params, strings.Trim(literal, "'"))
		}
		return pick(g.engine, "$"+strconv.Itoa(len(g.params)), "?", "?")
	})
}

// spell writes a name in one of the ways that the dialect allows.
func (g *generator) spell(name string, caseMatters bool) string {
	if !g.chance(15) {
		return name
	}
	upper := strings.ToUpper(name)
	switch {
	case g.on("postgres"):
		return g.either(upper, `"`+name+`"`, fmt.Sprintf(`U&"\%04x%s"`, name[0], name[1:]))
	case g.on("sqlite"):
		return g.either(upper, `"`+upper+`"`, "["+name+"]", "`"+name+"`")
	case caseMatters:
		return "`" + name + "`"
	}
	return g.either(upper, "`"+upper+"`")
}

func (g *generator) newAlias() string {
	g.aliases++
	return "t" + strconv.Itoa(g.aliases)
}

func (g *generator) chooseTable(s scope, views bool) *table {
	for {
		t := oneOf(g.shape, g.tables...)
		if slices.Contains(s.unusable, t.name) {
			continue
		}
		if views && g.chance(10) {
			t = g.views[slices.Index(g.tables, t)]
		}
		if !t.hidden || g.pries() || len(s.unusable) > 2 {
			g.doubtful = g.doubtful || t.hidden
			return t
		}
	}
}

// fromItem adds one relation to the scope.
func (g *generator) fromItem(s *scope) string {
	alias := g.newAlias()
	if s.depth < 2 && g.chance(20) {
		inner, prefix := s.detached(), ""
		if len(s.local) == 0 && g.on("postgres") && g.chance(30) {
			inner, prefix = s.nested(), "LATERAL "
		}
		sql, columns := g.query(inner, nil)
		s.local = append(s.local, relation{alias, columns})
		return prefix + "(" + sql + ") " + alias
	}

	var source relation
	var prefix string
	if len(s.ctes) > 0 && g.chance(50) {
		source = oneOf(g.shape, s.ctes...)
	} else {
		t := g.chooseTable(*s, true)
		if source = (relation{t.name, t.columns}); g.chance(15) {
			prefix = pick(g.engine, "public.", "", "main.")
		}
	}
	for _, cte := range s.ctes { // the innermost comes last
		if cte.name == source.name && prefix == "" {
			source = cte
		}
	}
	sql := prefix + g.spell(source.name, true)
	name := g.either(alias, alias, source.name, oneOf(g.shape, g.tables...).name)
	if slices.ContainsFunc(slices.Concat(s.local, s.outer), func(r relation) bool { return r.name == name }) {
		name = alias
	}
	if name != source.name {
		sql += g.either(" ", " AS ") + name
	}
	s.local = append(s.local, relation{name, source.columns})
	return sql
}

// from returns a FROM clause, and fills in the scope. Every relation's first column is a visible number.
func (g *generator) from(s *scope) string {
	sql := " FROM " + g.fromItem(s)
	for joins := 0; joins < 2-min(s.depth, 1) && g.chance(55-15*s.depth); joins++ {
		left := scope{local: s.local}
		item := g.fromItem(s)
		right := s.local[len(s.local)-1]
		join := g.either("JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN", "RIGHT JOIN", pick(g.engine, "FULL JOIN", "JOIN", "FULL JOIN"))
		if joins == 0 && left.local[0].columns[0].name == right.columns[0].name && g.chance(30) {
			return sql + " " + join + " " + item + " USING (" + right.columns[0].name + ")"
		}
		key, _ := g.qualified(left.local, number)
		sql += fmt.Sprintf(" %s %s ON %s = %s.%s", join, item, key, right.name, right.columns[0].name)
		if join != "FULL JOIN" && g.chance(60) {
			sql += " AND " + g.conjunction(*s, 1)
		}
	}
	return sql
}

func (g *generator) where(s scope) string {
	if g.chance(25) {
		return ""
	}
	return " WHERE " + g.conjunction(s, 2)
}

// query returns a SELECT and its columns. With kinds, it has those columns, none of them masked.
func (g *generator) query(s scope, kinds []kind) (string, []column) {
	with := ""
	if s.depth < 2 && g.chance(20) {
		cte, body := relation{name: g.either(g.newAlias(), oneOf(g.shape, g.tables...).name)}, s.detached()
		if g.on("sqlite") { // there a CTE's name hides the table from its own body too
			body.unusable = append(slices.Clone(s.unusable), cte.name)
			body.ctes = slices.DeleteFunc(slices.Clone(s.ctes), func(r relation) bool { return r.name == cte.name })
		}
		// From here MariaDB would not see an outer CTE, but the table of its name.
		g.doubtful = g.doubtful || g.engine == testdb.MariaDB && slices.ContainsFunc(s.ctes, func(outer relation) bool {
			return slices.ContainsFunc(g.tables, func(t *table) bool { return t.name == outer.name })
		})
		var sql string
		sql, cte.columns = g.query(body, nil)
		with = "WITH " + cte.name + " AS " + g.either("", pick(g.engine, "MATERIALIZED ", "", "NOT MATERIALIZED ")) + "(" + sql + ") "
		s.ctes = append(slices.Clone(s.ctes), cte)
	}
	setOperation := s.depth < 2 && g.chance(15)
	masks := kinds == nil && !setOperation
	if kinds == nil {
		for kinds = []kind{number}; len(kinds) < 4 && g.chance(65); {
			kinds = append(kinds, oneOf(g.shape, number, code, word))
		}
	}
	sql, columns := g.selectCore(s, kinds, masks)
	if setOperation {
		other, _ := g.selectCore(s, kinds, false)
		sql += g.either(" UNION ", " UNION ALL ", " EXCEPT ", " INTERSECT ") + other
		for i := range columns {
			columns[i].small = false
		}
	}
	return with + sql, columns
}

func (g *generator) selectCore(s scope, kinds []kind, masks bool) (string, []column) {
	from := g.from(&s)
	grouped, distinct := g.chance(20), g.chance(10)
	var items, keys []string
	var columns []column
	for i, k := range kinds {
		out := column{name: []string{"id", "ssn", "memo", "total"}[i], kind: k}
		if g.chance(60) {
			out.name = "c" + strconv.Itoa(i)
		}
		var item string
		switch hidden := g.maskedColumn(s); {
		case grouped && g.chance(50):
			item, _ = g.qualified(s.local, k)
			if strings.Contains(item, ".") {
				keys = append(keys, item)
			}
		case grouped:
			item = g.aggregate(s, k)
		case masks && !distinct && i > 0 && hidden != "" && g.chance(40):
			item, out.visibility = hidden, masked
			g.doubtful = g.doubtful || g.target != nil // a mask may only pass to the reply, and a write has none
		case k == number && g.chance(15) && (g.engine != testdb.MySQL || len(s.outer) == 0): // it rejects some under IN
			item = g.window(s)
		case g.chance(50):
			item, out.small = g.reference(s, k)
			// MariaDB may run a trap on a join key against the other table's ids, which are not small.
			out.small = out.small && (i > 0 || g.engine != testdb.MariaDB)
		default:
			item = g.expression(s, k, 2)
		}
		items, columns = append(items, item+" AS "+out.name), append(columns, out)
	}
	sql := "SELECT "
	if distinct {
		sql += "DISTINCT "
	}
	sql += strings.Join(items, ", ") + from + g.where(s)
	if len(keys) > 0 {
		if sql += " GROUP BY " + strings.Join(keys, ", "); g.chance(40) {
			sql += " HAVING " + g.aggregate(s, number) + " > " + g.literal(number)
		}
	}
	return sql, columns
}
