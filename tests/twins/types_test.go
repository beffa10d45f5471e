package twins

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A keyType is a column's type, with values for it in several spellings. Filters and writes both draw on them.
type keyType struct {
	on     []string // the dialects
	name   string
	values []string
}

var (
	everyDialect = []string{"postgres", "mysql", "sqlite"}
	someLabels   = []string{"'low'", "'mid'", "'top'", "'TOP'", "'top '", "2", "'2'"}
	someNumbers  = []string{"1", "2", "'2'", "'02'", "2.4", "'2.0'", "3"}
	someDays     = []string{"'2020-01-01'", "'2022-01-01'", "'2021'", "20210101", "'2020-1-1'", "'2020-01-01 10:00:00.6'"}
	someUUIDs    = []string{
		"'123e4567-e89b-12d3-a456-426655440000'", "'123e4567e89b12d3a456426655440000'",
		"'123E4567-E89B-12D3-A456-426655440000'", "'023e4567-e89b-12d3-b456-426655440000'",
	}
)

var keyTypes = []keyType{
	{[]string{"mysql"}, "enum('top', 'mid', 'low')", someLabels},
	{[]string{"mysql"}, "set('top', 'mid', 'low')", someLabels},
	{[]string{"mysql"}, "int(2) zerofill", someNumbers},
	{[]string{"mysql"}, "binary(4)", someLabels},
	{[]string{"mysql"}, "year", someNumbers},
	{[]string{"sqlite"}, "text COLLATE nocase", someLabels},
	{[]string{"sqlite"}, "blob", someNumbers},
	{everyDialect, "char(4)", someLabels},
	{everyDialect, "varchar(4)", someNumbers},
	{everyDialect, "int", someNumbers},
	{everyDialect, "decimal(3)", someNumbers},
	{everyDialect, "date", someDays},
	{everyDialect, "timestamp(0)", someDays},
	{everyDialect, "uuid", someUUIDs},
}

// A typedTable has a key that includes its filter's column, so no write may tell of its hidden rows.
type typedTable struct {
	keyType
	table, filter string
}

// TestTypes writes values in several spellings under filters that compare them in several ways.
func TestTypes(t *testing.T) {
	if *basic {
		t.Skip("the first release has no upserts on filtered tables")
	}
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		var counts tally
		for seed := *firstSeed; seed < *firstSeed+*worlds; seed++ {
			w := &web{world: &world{seed: seed, engine: e}, dice: dice{rand.New(rand.NewPCG(seed, 2))}}
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { exploreTypes(t, &webWriter{web: w}, &counts) })
		}
		t.Logf("%+v", counts)
		if !t.Failed() && (counts.written == 0 || counts.refused == 0) {
			t.Error("too few statements tested anything")
		}
	})
}

func exploreTypes(t *testing.T, w *webWriter, counts *tally) {
	dbs := [2]*testdb.DB{w.engine.New(t, "CREATE TABLE unused (n int)"), w.engine.New(t, "CREATE TABLE unused (n int)")}
	rules := policy{Tables: map[string]string{}, RowFilters: map[string]string{}, MaxWritesPerCall: 1000}
	var tables []typedTable
	for i, kind := range keyTypes {
		table := typedTable{kind, fmt.Sprint("t", i), w.typedFilter(kind)}
		if slices.Contains(kind.on, w.engine.Dialect) && table.create(dbs) {
			tables = append(tables, table)
			rules.Tables[table.table], rules.RowFilters[table.table] = "write", table.filter
		}
	}
	twins := serveTwins(t, dbs, rules)
	for i := range *shapes {
		table := oneOf(w.Rand, tables...)
		s := w.statementOf(w.typedWrite(table))
		if fault := table.check(t, twins, s, counts); fault != "" {
			report(t, w.world, i, s, fmt.Sprintf("with k %s, under %s, %s", table.name, table.filter, fault))
			return
		}
	}
}

func (w *webWriter) typedFilter(kind keyType) string {
	forms := []string{"k = %s", "k <> %s", "k <> %s", "k < %s", "k <= %s", "k > %s", "k NOT IN (%s)", "k NOT LIKE %s"}
	if !strings.Contains(kind.name, "COLLATE") { // a call loses it, and the key would then span hidden and visible rows
		forms = append(forms, "coalesce(k, k) <> %s")
	}
	return fmt.Sprintf(w.either(forms...), w.either(kind.values...))
}

// create gives both twins the table, and only the first its hidden rows. It reports whether the engine takes the type and the filter.
func (table typedTable) create(dbs [2]*testdb.DB) bool {
	for side, db := range dbs {
		if _, err := db.SQL.Exec("CREATE TABLE " + table.table + " (k " + table.name + " NOT NULL, name varchar(9), n int, PRIMARY KEY (k, name))"); err != nil {
			return false
		}
		for _, value := range table.values {
			db.SQL.Exec("INSERT INTO " + table.table + " VALUES (" + value + ", 'a', 0)") // the type may lack this spelling
		}
		kept := "(" + table.filter + ") OR " + []string{"1 = 1", "1 = 0"}[side]
		if _, err := db.SQL.Exec("DELETE FROM " + table.table + " WHERE (" + kept + ") IS NOT TRUE"); err != nil {
			return false
		}
	}
	return true
}

func (w *webWriter) typedWrite(table typedTable) string {
	value := w.either(table.values...)
	into := fmt.Sprintf("INTO %s (k, name, n) VALUES (%s, 'a', 1)", table.table, value)
	upsert := "INSERT " + into + " ON CONFLICT (k, name) DO UPDATE SET n = 2"
	if w.on("mysql") {
		upsert = "INSERT " + into + " ON DUPLICATE KEY UPDATE n = 2"
	}
	return w.either("INSERT "+into, w.ignoring(into), upsert, upsert, "UPDATE "+table.table+" SET k = "+value+" WHERE n < 2")
}

// check makes a write on both twins. They must reply alike, and keep their hidden rows.
func (table typedTable) check(t *testing.T, twins [2]served, s statement, counts *tally) string {
	survey := "SELECT k, n FROM " + table.table + " WHERE (" + table.filter + ") IS NOT TRUE ORDER BY 1"
	var texts [2]string
	for i, twin := range twins {
		before := twin.Rows(t, survey)
		reply := s.to("execute").send(t, twin.client)
		if fault := differentRow("it changed the hidden rows", twin.Rows(t, survey), before); fault != "" {
			return fault
		}
		if isGatewayFault(reply) {
			return reply.Text
		}
		counts.countWrite(reply)
		texts[i] = twin.comparable(t, reply, false)
	}
	return difference("the twins reply differently", texts[0], texts[1])
}
