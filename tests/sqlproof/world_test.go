package sqlproof

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// Visible numbers stay small and visible codes are digits, so that an
// expression can be made to fail on these hidden values and on no others.
const (
	poisonNumber = 9973
	poisonText   = "aardvark("
	firstNewID   = 100
)

type kind int

const (
	number kind = iota
	code        // text that holds a number
	word
)

type visibility int

const (
	visible visibility = iota
	masked
	denied
)

type column struct {
	name       string
	kind       kind
	visibility visibility
	small      bool // a stored number below ten
}

// A table's first two columns are id and tenant_id, and its third is state. Filters read the last two.
type table struct {
	name    string
	columns []column
	hidden  bool
	view    bool
	filters []rowFilter
}

type rowFilter struct {
	sql   string
	holds func(tenant, state string) bool
}

var rowFilters = []rowFilter{
	{"tenant_id = :tenant", func(tenant, _ string) bool { return tenant == "1" }},
	{"tenant_id = 1 OR tenant_id = 3", func(tenant, _ string) bool { return tenant == "1" || tenant == "3" }},
	{"state <> 'void' -- not 'open'", func(_, state string) bool { return state != "void" && state != testdb.Null }},
	{"tenant_id IN (SELECT id FROM tenants WHERE id % 2 = 1)", func(tenant, _ string) bool { return tenant == "1" || tenant == "3" }},
	{"lower(state) = 'open' AND tenant_id + 0 < 3", func(tenant, state string) bool { return state == "open" && (tenant == "1" || tenant == "2") }},
}

var words = []string{"ant", "bee", "cat", "dog", "eel"}

func (t *table) shows(row []string) bool {
	return !t.hidden && !slices.ContainsFunc(t.filters, func(f rowFilter) bool { return !f.holds(row[1], row[2]) })
}

func (t *table) restricted() bool {
	return t.hidden || len(t.filters) > 0 || slices.ContainsFunc(t.columns, func(c column) bool { return c.visibility != visible })
}

// A world is a schema, a policy in four layers that hides parts of it, and the data that the policy shows.
type world struct {
	seed   uint64
	tables []*table
	views  []*table
	layers [4]policy // guardrails, source, role, agent
}

func newWorld(seed uint64) *world {
	w := &world{seed: seed}
	r := rand.New(rand.NewPCG(seed, 0))
	for i := range w.layers {
		w.layers[i] = policy{Tables: byTable{}, RowFilters: byTable{}}
	}
	source := &w.layers[1]
	source.MaxWritesPerCall = 10_000
	w.layers[2].MaxWritesPerCall = 10_000
	anyLayer := func() *policy { return &w.layers[r.IntN(len(w.layers))] }

	for _, names := range []string{
		"customers score age phone ssn region", "orders customer_id qty memo coupon item",
		"products cents stock sku barcode title", "payroll salary grade account pin holder",
	} {
		name := strings.Fields(names)
		t := &table{name: name[0], columns: []column{{name: "id"}, {name: "tenant_id", small: true}, {name: "state", kind: word}}}
		for i, k := range []kind{number, number, code, code, word} {
			t.columns = append(t.columns, column{name: name[i+1], kind: k, small: k == number})
		}
		w.tables = append(w.tables, t)
		source.Tables[t.name], w.layers[2].Tables[t.name] = "write", "write"
	}

	// Each world has at least a hidden table, a filtered one, a denied column and a masked one.
	order := r.Perm(len(w.tables))
	w.tables[order[0]].hidden = true
	anyLayer().Tables[w.tables[order[0]].name] = "none"
	for rank, i := range order[1:] {
		t := w.tables[i]
		for _, layer := range r.Perm(len(w.layers))[:[]int{1 + r.IntN(2), r.IntN(2), 0}[rank]] {
			f := rowFilters[r.IntN(len(rowFilters))]
			t.filters, w.layers[layer].RowFilters[t.name] = append(t.filters, f), f.sql
		}
		for n, c := range r.Perm(5)[:[]int{r.IntN(3), r.IntN(3), 2}[rank]] {
			c, layer := &t.columns[3+c], anyLayer()
			if (n+int(seed))%2 == 0 {
				c.visibility, layer.MaskColumns = masked, append(layer.MaskColumns, t.name+"."+c.name)
			} else {
				c.visibility, layer.DenyColumns = denied, append(layer.DenyColumns, oneOf(r, t.name, "*")+"."+c.name)
			}
		}
	}
	for _, t := range w.tables {
		w.views = append(w.views, &table{name: t.name + "_view", columns: t.columns, view: true, hidden: t.restricted()})
	}
	return w
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// An edition is one of the three databases of a world.
type edition int

const (
	poisoned edition = iota // hidden values make expressions fail
	harmless                // hidden values look like visible ones, and hidden rows are fewer
	stripped                // the hidden parts are not there
)

func ordinaryValue(r *rand.Rand, k kind) string {
	switch {
	case r.IntN(10) == 0:
		return testdb.Null
	case k == word:
		return oneOf(r, words...)
	}
	return strconv.Itoa(1 + r.IntN(9))
}

// rows returns a table's data in one edition. Those of the stripped edition still have every column.
func (w *world) rows(t *table, e edition) (rows [][]string) {
	stream := uint64(1 + slices.Index(w.tables, t))
	shared, own := rand.New(rand.NewPCG(w.seed, stream)), rand.New(rand.NewPCG(w.seed, stream<<8+uint64(e)))
	for id := 1; id <= 14; id++ {
		row := []string{strconv.Itoa(id), oneOf(shared, "1", "1", "1", "3"), oneOf(shared, "open", "open", "open", "paid")}
		if id%3 == 0 {
			row[1], row[2] = "2", "void"
		}
		shown := t.shows(row)
		for _, c := range t.columns[3:] {
			value := ordinaryValue(shared, c.kind)
			switch {
			case shown && c.visibility == visible:
			case e == harmless:
				value = ordinaryValue(own, c.kind)
			case c.kind == number:
				value = strconv.Itoa(poisonNumber)
			default:
				value = poisonText + strconv.Itoa(own.IntN(100))
			}
			row = append(row, value)
		}
		if shown || e == poisoned || e == harmless && own.IntN(3) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// visiblePart returns a row as the stripped edition holds it.
func (t *table) visiblePart(row []string) (part []string) {
	for i, c := range t.columns {
		switch c.visibility {
		case visible:
			part = append(part, row[i])
		case masked:
			part = append(part, mask)
		}
	}
	return part
}

// script returns the statements that make an edition.
func (w *world) script(e edition) string {
	script := "CREATE TABLE tenants (id int); INSERT INTO tenants VALUES (1), (2), (3);"
	for i, t := range w.tables {
		if e == stripped && t.hidden {
			continue
		}
		definitions, indexes := []string{"id integer PRIMARY KEY"}, ""
		for n, c := range t.columns[1:] {
			switch {
			case e == stripped && c.visibility == denied:
				continue
			case e == stripped && c.visibility == masked:
				definitions = append(definitions, c.name+" varchar(40) DEFAULT '"+mask+"'")
			case c.kind == number:
				definitions = append(definitions, c.name+" int")
			default:
				definitions = append(definitions, c.name+" varchar(40)")
			}
			if (uint64(n+i)+w.seed)%3 == 0 {
				indexes += fmt.Sprintf("CREATE INDEX %[1]s_%[2]s ON %[1]s (%[2]s);", t.name, c.name)
			}
		}
		var tuples []string
		for _, row := range w.rows(t, e) {
			if e == stripped {
				row = t.visiblePart(row)
			}
			tuples = append(tuples, strings.ReplaceAll("('"+strings.Join(row, "', '")+"')", "'"+testdb.Null+"'", "NULL"))
		}
		script += fmt.Sprintf("CREATE TABLE %s (%s); %s", t.name, strings.Join(definitions, ", "), indexes)
		if len(tuples) > 0 {
			script += fmt.Sprintf("INSERT INTO %s VALUES %s;", t.name, strings.Join(tuples, ", "))
		}
		if e != stripped || !t.restricted() {
			script += fmt.Sprintf("CREATE VIEW %[1]s_view AS SELECT * FROM %[1]s;", t.name)
		}
	}
	return script
}

// config serves an edition to three agents: the one under test, another tenant of its role, and one with the source's policy.
func (w *world) config(db *testdb.DB) config {
	c := configFor(db, source{
		Policy: &w.layers[1],
		Limits: limits{RowCap: 10_000, MaxBytes: 8 << 20},
		Pool:   map[string]bool{"shared": w.seed%2 == 0},
	})
	c.Guardrails = &w.layers[0]
	c.Roles = map[string]agent{"staff": {Sources: under(&w.layers[2])}}
	c.Agents = map[string]agent{
		"subject":   {Tokens: token("subject"), Role: "staff", Attributes: map[string]any{"tenant": 1}, Sources: under(&w.layers[3])},
		"neighbour": {Tokens: token("neighbour"), Role: "staff", Attributes: map[string]any{"tenant": 2}},
		"owner":     {Tokens: token("owner"), Attributes: map[string]any{"tenant": 2}, Sources: under(nil)},
	}
	return c
}
