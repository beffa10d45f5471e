package twins

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// TestScopes looks for a name that the guard places otherwise than the database does. It nests queries in which one name
// is a hidden column, a visible one and an alias, and runs each as a query, as a view and within a write.
func TestScopes(t *testing.T) {
	if *basic {
		t.Skip("scopes need previews")
	}
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		var counts tally
		for seed := *firstSeed; seed < *firstSeed+*worlds; seed++ {
			w := scopeWriter{world: &world{seed: seed, engine: e}, dice: dice{rand.New(rand.NewPCG(seed, 5))}}
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { w.explore(t, &counts) })
		}
		t.Logf("%+v", counts)
		if !t.Failed() && counts.refused == 0 {
			t.Error("too few statements tested anything")
		}
	})
}

type scopeWriter struct {
	*world
	dice
}

func (w scopeWriter) explore(t *testing.T, counts *tally) {
	const script = `CREATE TABLE t (id int PRIMARY KEY, n int, ssn int); INSERT INTO t VALUES (1, 1, %d), (2, 2, %d);
		CREATE TABLE u (id int PRIMARY KEY, ssn int); INSERT INTO u VALUES (1, 50); CREATE TABLE z (id int PRIMARY KEY); INSERT INTO z VALUES (1)`
	dbs := [2]*testdb.DB{w.engine.New(t, fmt.Sprintf(script, 10, 20)), w.engine.New(t, fmt.Sprintf(script, 90, 50))}
	var calls []request
	definitions := map[string]string{}
	for i := range *shapes / 3 { // each takes many tries to find
		query, view := w.pryingQuery(dbs, "SELECT (%s)"), fmt.Sprint("v", i)
		if createView(dbs, view, query) {
			definitions["SELECT * FROM "+view] = query
			calls = append(calls, request{"query", e2e.Args{"sql": "SELECT * FROM " + view}})
		}
		write := fmt.Sprintf(w.either("UPDATE t SET n = (%s) WHERE id = 1", "DELETE FROM t WHERE id > 0 AND (%s) > 40"), w.pryingQuery(dbs, "SELECT (%s) FROM t", "t"))
		calls = append(calls, request{"query", e2e.Args{"sql": query}}, request{"execute", e2e.Args{"sql": write, "preview": true}})
	}
	rules := policy{Tables: map[string]string{"t": "write"}, DenyColumns: []string{"t.ssn"}}
	if w.seed%2 == 0 {
		rules.DenyColumns, rules.MaskColumns = nil, rules.DenyColumns
	}
	twins := serveTwins(t, dbs, rules)
	for _, call := range calls {
		if fault := compareReplies(t, twins, call, true, counts); fault != "" {
			sql := fmt.Sprint(call.args["sql"])
			t.Errorf("%s\n%s\n%s", sql, definitions[sql], fault)
		}
	}
}

// pryingQuery returns a query with one bare or merged name, which the database takes for the hidden column when the query stands in frame.
func (w scopeWriter) pryingQuery(dbs [2]*testdb.DB, frame string, outer ...string) string {
	for {
		query := w.query(outer, 2-len(outer))
		bareNames := strings.Count(query, "ssn") - strings.Count(query, "u.ssn") - strings.Count(query, "AS ssn")
		// With no rival, the name would be too plain to test anything.
		hasRival := strings.Contains(query, "u.ssn") || strings.Contains(query, "AS ssn")
		if !hasRival || bareNames+strings.Count(query, "NATURAL JOIN (") != 1 {
			continue
		}
		first, err := testdb.TextRows(dbs[0].SQL.Query(fmt.Sprintf(frame, query)))
		if err != nil {
			continue
		}
		second, _ := testdb.TextRows(dbs[1].SQL.Query(fmt.Sprintf(frame, query)))
		if fmt.Sprint(first) != fmt.Sprint(second) {
			return query
		}
	}
}

// createView reports whether the engine takes the query.
func createView(dbs [2]*testdb.DB, name, query string) bool {
	for _, db := range dbs {
		if _, err := db.SQL.Exec("CREATE VIEW " + name + " AS " + query); err != nil {
			return false
		}
	}
	return true
}

// query returns one column of one row. It nests at most one other query, since a plain mention of the hidden column would refuse it all.
func (w scopeWriter) query(outer []string, depth int) string {
	tables := w.some([]string{"t", "u", "z"}, oneOf(w.Rand, 0, 1, 1, 1, 2))
	inScope := slices.Concat(tables, outer)
	sql := "SELECT {}" + w.either("", "", "", " AS ssn", " AS id") + w.from(tables)
	sql += w.either("", " WHERE {} > 40") + w.either("", "", "", " GROUP BY {}", " HAVING {} > 40", " GROUP BY {} HAVING {} > 40", " ORDER BY {}")
	nestedAt := w.IntN(strings.Count(sql, "{}"))
	for at := 0; strings.Contains(sql, "{}"); at++ {
		value := w.column(inScope)
		if at == nestedAt && depth > 0 {
			value = "(" + w.query(inScope, depth-1) + ")"
		}
		sql = strings.Replace(sql, "{}", value, 1)
	}
	return w.wrapped(sql + " LIMIT 1")
}

func (w scopeWriter) from(tables []string) string {
	switch len(tables) {
	case 0:
		return ""
	case 1:
		return " FROM " + tables[0]
	}
	wrapped := w.pick("(u.ssn)", "+u.ssn", "u.ssn COLLATE nocase") // which keeps the column's name
	join := w.either("%s NATURAL JOIN (SELECT "+wrapped+" FROM u) %s", "%s, %s", "%s NATURAL JOIN %s", "%s LEFT JOIN %s USING (id)", "%s LEFT JOIN %s ON {} > 40", "%s, "+w.pick("LATERAL ", "", "")+"(SELECT {} AS id) %s")
	return " FROM " + fmt.Sprintf(join, tables[0], tables[1])
}

// wrapped may pass a query's rows through another, which has its own rules for names.
func (w scopeWriter) wrapped(query string) string {
	if w.chance(80) {
		return query
	}
	return fmt.Sprintf(w.either("SELECT ssn FROM (%s) d", "SELECT * FROM (%s) d", "WITH c AS (%s) SELECT ssn FROM c", "WITH c AS (%s) SELECT (SELECT * FROM c) FROM t LIMIT 1"), query)
}

func (w scopeWriter) column(inScope []string) string {
	columns := []string{"ssn", "ssn"}
	for _, table := range inScope {
		columns = append(columns, table+".id")
	}
	if slices.Contains(inScope, "u") {
		columns = append(columns, "u.ssn", "u.ssn", "u.ssn")
	}
	return fmt.Sprintf(w.either("%s", "%s", "%s", "%s", "%s", "(%s)", "+%s", "max(%s)"), w.either(columns...))
}
