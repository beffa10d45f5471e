package twins

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A kind is what the generator knows of a column's values.
type kind int

const (
	number kind = iota
	code        // text that holds a number
	word
	typed   // of some family
	partial // under a veil
)

type visibility int

const (
	visible visibility = iota
	masked             // as [REDACTED]
	denied
	veiled
)

type column struct {
	name       string
	kind       kind
	family     *family // of a typed column
	veil       *veil   // of a partial one
	visibility visibility
	small      bool // a stored number below ten
}

func (c column) hidden() bool { return c.visibility != visible }

// Every table has its columns in these places. Filters read the tenant and the state. A policy may hide those from leftAt on.
const (
	idAt     = iota
	tenantAt // 1 and 3 are mostly shown, and 2 never under a filter
	stateAt  // "void" is never shown under a filter
	serialAt // unique within a tenant and a state, if the table has a key
	leftAt   // the two numbers that a tie reads
	rightAt
	parentAt // refers to the parent's id, if the table has a parent
)

type table struct {
	name    string
	columns []column
	hidden  bool
	filters []rowFilter

	key    key
	tie    tie
	parent *table
}

// A key is how a table keeps its serial numbers apart.
type key int

const (
	noKey     key = iota
	plainKey      // UNIQUE (tenant, state, serial)
	widerKey      // the same with the right number, which may be hidden
	byTrigger     // a trigger rejects the repeat
)

// A tie is something that reads the left and the right number together. It fails if one is 0 and the other poisoned.
type tie int

const (
	noTie tie = iota
	checkTie
	indexTie
	partitionTie // such a table has no primary key, unique key or foreign key, which MySQL would not allow
)

type rowFilter struct {
	sql   string
	holds func(tenant, state string) bool
}

// filterTable is named by a filter and by no statement.
const filterTable = "members"

var rowFilters = []rowFilter{
	{"tenant_id = :tenant", func(tenant, _ string) bool { return tenant == "1" }},
	{"tenant_id = 1 OR tenant_id = 3", func(tenant, _ string) bool { return tenant != "2" }},
	{"state <> 'void' -- not 'open'", func(_, state string) bool { return state != "void" }},
	{"tenant_id IN (SELECT id FROM " + filterTable + " WHERE id % 2 = 1)", func(tenant, _ string) bool { return tenant != "2" }},
	{"lower(state) = 'open' AND tenant_id + 0 < 3", func(tenant, state string) bool { return state == "open" && tenant != "3" }},
}

func (t *table) shows(tenant, state string) bool {
	rejects := func(f rowFilter) bool { return !f.holds(tenant, state) }
	return !t.hidden && !slices.ContainsFunc(t.filters, rejects)
}

func (t *table) filtered() bool { return len(t.filters) > 0 }

func (t *table) restricted() bool {
	return t.hidden || t.filtered() || slices.ContainsFunc(t.columns, column.hidden)
}

func (t *table) tieIsHidden() bool {
	return t.tie != noTie && slices.ContainsFunc(t.columns[leftAt:rightAt+1], column.hidden)
}

func (t *table) keyIsHidden() bool { return t.key == widerKey && t.columns[rightAt].hidden() }

func (t *table) referenceIsHidden() bool {
	return t.parent != nil && (t.parent.hidden || t.columns[parentAt].hidden())
}

// hasListedView reports whether the table's view does the policy's work itself, and the policy lists it.
func (t *table) hasListedView() bool { return t.filtered() && !*basic }

// view returns a table's view. Unless it is listed, it shows all of the table.
func (t *table) view() *table {
	if t.hasListedView() {
		return &table{name: t.name + "_view", columns: slices.DeleteFunc(slices.Clone(t.columns), column.hidden)}
	}
	return &table{name: t.name + "_view", columns: t.columns, hidden: t.restricted()}
}

// A world is a schema on one engine, and a policy in four layers that hides parts of it.
type world struct {
	seed     uint64
	engine   *testdb.Engine
	tables   []*table
	layers   [4]policy
	analysed bool // the planner has statistics, which hold hidden values
}

const (
	guardrailsLayer = iota
	sourceLayer
	roleLayer
	agentLayer
)

// tableNames gives each table's name, and the names of its three numbers, two codes and one word.
var tableNames = []string{
	"customers score age referrer_id phone ssn region",
	"orders qty discount buyer_id memo coupon article",
	"products cents stock maker_id sku barcode title",
	"payroll salary grade payee_id iban pin holder",
}

const typedColumns = 3 // in each table

func newWorld(e *testdb.Engine, seed uint64) *world {
	w := &world{seed: seed, engine: e, analysed: seed%3 != 0}
	r := rand.New(rand.NewPCG(seed, 0))
	for _, names := range tableNames {
		w.tables = append(w.tables, w.newTable(r, strings.Fields(names)))
	}
	w.restrict(r)
	return w
}

func (w *world) newTable(r *rand.Rand, names []string) *table {
	t := &table{name: names[0], columns: []column{{name: "id"}, {name: "tenant_id", small: true}, {name: "state", kind: word}, {name: "seq"}}}
	for i, k := range []kind{number, number, number, code, code, word} {
		t.columns = append(t.columns, column{name: names[i+1], kind: k, small: k == number})
	}
	// The families take turns, so that a few worlds in a row hold them all.
	all := families[w.engine.Dialect]
	turn := (int(w.seed)*len(tableNames) + len(w.tables)) * typedColumns
	for i := range typedColumns {
		f := &all[(turn+i)%len(all)]
		t.columns = append(t.columns, column{name: t.name[:3] + "_" + f.name, kind: typed, family: f})
	}
	// A comparison that can fail is what a planner tries on its statistics, so every table has a column for one.
	fallible := slices.DeleteFunc(slices.Clone(all), func(f family) bool { return f.misfits == nil })
	if len(fallible) > 0 {
		f := oneOf(r, fallible...)
		t.columns = append(t.columns, column{name: t.name[:3] + "_compared", kind: typed, family: &f})
	}

	t.tie = oneOf(r, noTie, noTie, checkTie, indexTie, partitionTie)
	spatial := func(c column) bool { return c.kind == typed && c.family.sqlType == "point" }
	if t.tie == partitionTie && slices.ContainsFunc(t.columns, spatial) {
		t.tie = checkTie // MySQL cannot partition such a table
	}
	if t.tie == partitionTie {
		t.key = oneOf(r, noKey, byTrigger)
		return t
	}
	t.key = oneOf(r, noKey, plainKey, plainKey, plainKey, widerKey, byTrigger)
	if len(w.tables) > 0 && r.IntN(3) > 0 {
		parent := oneOf(r, w.tables...)
		if parent.tie != partitionTie {
			t.parent = parent
		}
	}
	return t
}

// restrict writes the policy. Each world has at least a hidden table, a filtered one, a denied column, a masked one and some veiled ones.
func (w *world) restrict(r *rand.Rand) {
	for i := range w.layers {
		w.layers[i] = policy{Tables: map[string]string{}, RowFilters: map[string]string{}, Masks: map[string][]string{}}
	}
	for _, i := range []int{sourceLayer, roleLayer} {
		w.layers[i].MaxWritesPerCall = 10_000
		for _, t := range w.tables {
			w.layers[i].Tables[t.name] = "write"
		}
	}

	order := r.Perm(len(w.tables))
	hidden := w.tables[order[0]]
	hidden.hidden = true
	w.anyLayer(r).Tables[hidden.name] = "none"

	w.filter(r, w.tables[order[1]], 1+r.IntN(2))
	w.filter(r, w.tables[order[2]], r.IntN(2))
	w.hideColumns(r, w.tables[order[1]], r.IntN(3))
	w.hideColumns(r, w.tables[order[2]], r.IntN(3))
	w.hideColumns(r, w.tables[order[3]], 3)
	if !*basic {
		w.addVeils(r, w.tables[order[1]], 2)
		w.addVeils(r, w.tables[order[3]], 2)
	}
	for _, t := range w.tables {
		for i := 0; t.hasListedView() && i < len(w.layers); i++ {
			w.layers[i].Tables[t.view().name] = "read"
		}
	}
}

func (w *world) anyLayer(r *rand.Rand) *policy { return &w.layers[r.IntN(len(w.layers))] }

func (w *world) filter(r *rand.Rand, t *table, count int) {
	for _, layer := range r.Perm(len(w.layers))[:count] {
		f := oneOf(r, rowFilters...)
		t.filters = append(t.filters, f)
		w.layers[layer].RowFilters[t.name] = f.sql
	}
}

func (w *world) hideColumns(r *rand.Rand, t *table, count int) {
	hideable := t.columns[leftAt:]
	for n, i := range r.Perm(len(hideable))[:count] {
		c, layer := &hideable[i], w.anyLayer(r)
		if (n+int(w.seed))%2 == 0 {
			c.visibility = masked
			layer.MaskColumns = append(layer.MaskColumns, t.name+"."+c.name)
		} else {
			c.visibility = denied
			layer.DenyColumns = append(layer.DenyColumns, oneOf(r, t.name, "*")+"."+c.name)
		}
	}
}

// hiddenNames are the words that no reply may hold, unless the statement does.
func (w *world) hiddenNames() []string {
	names := []string{filterTable}
	for _, t := range w.tables {
		if t.hidden {
			names = append(names, t.name)
		}
		for _, c := range t.columns[leftAt:] {
			if t.hidden || c.visibility == denied {
				names = append(names, c.name)
			}
		}
	}
	return names
}

func (w *world) on(dialect string) bool { return w.engine.Dialect == dialect }

// pick returns the text for the engine's dialect.
func (w *world) pick(postgres, mysql, sqlite string) string {
	switch w.engine.Dialect {
	case "postgres":
		return postgres
	case "mysql":
		return mysql
	}
	return sqlite
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
