package twins

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A web is a world for writes alone: a few tables of small numbers, tied together by random constraints.
// No table has a fixed shape, so it meets combinations that nobody thought of.
type web struct {
	*world
	dice
	leaning
	policy policy
	agent  *policy // a second layer, or nil
	nodes  []*node // the tables, each followed by its partitions and children
	keys   []uniqueKey
	links  []link
	// In a web of lookups, the column a of looksFrom leads to the id of looksAt.
	looksFrom, looksAt *node
	// optional holds the statements that add to the tables. An engine may reject any of them.
	optional []string
}

// A leaning makes a few features common in one web and leaves the others out, since one refusal would hide the need for another.
type leaning struct {
	theme            theme
	secret           string // what the policy hides: columns, rows or tables
	generatedPercent int
	layout           string // of most tables
	action           string // of half of the foreign keys
}

// A theme is what a web's writes are likeliest to run into.
type theme int

const (
	constraints theme = iota
	orders
	lookups
)

// themes gives each seed its own, so that any four in a row have them all.
var themes = []theme{lookups, constraints, constraints, orders}

func (w *web) lean() {
	w.theme = themes[w.seed%uint64(len(themes))]
	if w.theme != constraints {
		w.layout, w.action = "plain", "RESTRICT"
		return
	}
	w.secret, w.generatedPercent = w.either("columns", "columns", "rows", "rows", "tables"), oneOf(w.Rand, 0, 0, 90)
	w.layout = w.pick(w.either("plain", "partitions", "partitions", "children"), w.either("plain", "plain", "plain", "partitions"), "plain")
	w.action = w.either("CASCADE", "SET NULL", "RESTRICT", w.pick("SET DEFAULT", "CASCADE", "SET DEFAULT"))
}

// dice makes random choices.
type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool         { return d.IntN(100) < percent }
func (d dice) either(choices ...string) string { return oneOf(d.Rand, choices...) }

// some returns count different names.
func (d dice) some(names []string, count int) (chosen []string) {
	for _, i := range d.Perm(len(names))[:min(count, len(names))] {
		chosen = append(chosen, names[i])
	}
	return chosen
}

// A node is a table, a partition or a child. Its column n labels each row, and nothing changes or hides that.
type node struct {
	name      string
	root      *node    // the table whose policy it takes
	stored    []string // the columns that take values, but for n
	generated []string
	inputs    map[string][]string // of the generated columns of a root and its children
	hidden    []string            // by a rule on this node
	parts     []string            // of its definition
	create    string              // the statement, with %s for the parts
	splitBy   []string            // the columns that each of its unique keys must hold
	// ownsRows marks a table or a child, and not a partition, whose rows its table shows.
	ownsRows bool
	hasHeir  bool

	access string
	filter string // of a root. It never passes tenant 3
	lookup string // takes the place of filter, which then only says which rows the twins share. It names the row {row}
}

func (n *node) columns() []string { return slices.Concat(n.stored, n.generated) }

func (n *node) hides(column string) bool {
	return slices.Contains(n.hidden, column) || slices.Contains(n.root.hidden, column) || slices.ContainsFunc(n.root.inputs[column], n.hides)
}

// shows returns the condition that the row of some name is visible.
func (n *node) shows(row string) string {
	switch {
	case n.root.access == "none":
		return "1 = 0"
	case n.root.lookup != "":
		return strings.ReplaceAll(n.root.lookup, "{row}", row)
	case n.root.filter == "":
		return "1 = 1"
	}
	return row + "." + n.root.filter
}

// own names the rows that the node's constraints cover.
func (n *node) own() string {
	if n.hasHeir {
		return "ONLY " + n.name
	}
	return n.name
}

type uniqueKey struct {
	*node
	columns []string
}

// A link is a foreign key.
type link struct {
	name       string
	from       *node
	columns    []string
	to         uniqueKey
	definition string
}

func newWeb(e *testdb.Engine, seed uint64) *web {
	w := &web{world: &world{seed: seed, engine: e}, dice: dice{rand.New(rand.NewPCG(seed, 1))}}
	w.policy = policy{Tables: map[string]string{}, RowFilters: map[string]string{}, MaxWritesPerCall: 1000}
	w.lean()
	switch w.theme {
	case orders:
		w.addOrders()
	case lookups:
		w.addLookups()
	default:
		w.addConstraints()
	}
	return w
}

// addConstraints makes t0, which refers to t1 and at times also to itself or to t2. More links would leave room for few rows.
func (w *web) addConstraints() {
	referring, referred := w.addTable("t0"), w.addTable("t1")
	w.addLink(w.partOf(referring), w.partOf(referred))
	switch w.IntN(6) {
	case 0:
		w.addLink(w.partOf(referring), w.partOf(referring))
	case 1:
		w.addLink(w.links[0].from, w.addTable("t2"))
	}
	for _, n := range w.nodes {
		if w.chance(30) || (n == referring && w.layout == "plain") {
			w.addKey(n, w.chance(30))
		}
		w.addCheck(n)
	}
	if w.secret == "columns" {
		w.hideColumn()
	}
	for _, n := range w.nodes {
		w.addDefault(n)
	}
}

// partOf returns a table, or more often one of its partitions or children.
func (w *web) partOf(t *node) *node {
	return oneOf(w.Rand, slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return n.root != t || (n == t && t.hasHeir && w.chance(60)) })...)
}

func (w *web) addTable(name string) *node {
	t := &node{name: name, stored: []string{"id", "tenant", "a", "b"}, ownsRows: true, create: "CREATE TABLE " + name + " (%s)"}
	t.root, t.parts = t, []string{"n int"}
	w.nodes = append(w.nodes, t)

	t.access, t.inputs = "write", map[string][]string{}
	switch {
	case w.theme != constraints:
	case w.secret == "tables" && name == "t1":
		t.access = "none"
	case w.secret == "rows" && (name == "t1" || w.chance(25)), w.chance(10):
		t.filter = w.either("tenant = 1", "tenant < 3")
		w.policy.RowFilters[name] = t.filter
	}
	w.policy.Tables[name] = t.access
	if w.chance(w.generatedPercent) {
		w.addGenerated(t, "g")
	}

	switch {
	case w.layout == "plain" || w.chance(35):
	case w.layout == "children":
		w.addChild(t)
	case w.on("postgres"):
		w.partition(t, 2)
	default:
		t.create += " PARTITION BY LIST (" + w.either(t.stored...) + ") (PARTITION p VALUES IN (1, 3, 7), PARTITION q VALUES IN (2, 4, 5, 8, NULL))"
	}
	return t
}

// hideColumn hides a column that some key, link or partition key reads.
func (w *web) hideColumn() {
	var read []uniqueKey
	for _, l := range w.links {
		read = append(read, uniqueKey{l.from, l.columns}, l.to)
	}
	for _, n := range w.nodes {
		read = append(read, uniqueKey{n, n.splitBy})
	}
	read = slices.DeleteFunc(read, func(key uniqueKey) bool { return key.columns == nil })

	key := oneOf(w.Rand, read...)
	owner, column := key.root, w.either(key.columns...)
	if !slices.Contains(owner.columns(), column) {
		owner = key.node
	}
	owner.hidden = append(owner.hidden, column)
	if w.chance(70) {
		w.policy.DenyColumns = append(w.policy.DenyColumns, owner.name+"."+column)
	} else {
		w.policy.MaskColumns = append(w.policy.MaskColumns, owner.name+"."+column)
	}
}

func (w *web) addGenerated(n *node, name string) {
	inputs := w.some(n.stored[2:], 1+w.IntN(2))
	expression := inputs[0] + " + 0"
	if len(inputs) == 2 {
		expression = fmt.Sprintf(w.either("coalesce(%s, %s)", "abs(%s - %s)", "nullif(%s, %s)"), inputs[0], inputs[1])
	}
	kept := w.pick("STORED", w.either("STORED", "VIRTUAL"), w.either("STORED", "VIRTUAL"))
	n.generated = append(n.generated, name)
	n.parts = append(n.parts, fmt.Sprintf("%s int GENERATED ALWAYS AS (%s) %s", name, expression, kept))
	n.root.inputs[name] = inputs
}

// below returns a node with the columns and the policy of its parent.
func (w *web) below(parent *node, suffix string) *node {
	n := &node{name: parent.name + suffix, root: parent.root}
	n.stored, n.generated = slices.Clone(parent.stored), slices.Clone(parent.generated)
	w.nodes = append(w.nodes, n)
	return n
}

func (w *web) partition(parent *node, levels int) {
	column := w.either("b", "b", "b", "a", "tenant")
	parent.create += " PARTITION BY LIST (" + column + ")"
	parent.splitBy = []string{column}
	for i, bounds := range []string{"FOR VALUES IN (1, 3, 7)", w.either("DEFAULT", "FOR VALUES IN (2, 4, 5, 8, NULL)")} {
		n := w.below(parent, fmt.Sprint("_p", i))
		n.create = "CREATE TABLE " + n.name + " PARTITION OF " + parent.name + " %s" + bounds
		if w.chance(25) {
			w.optional = append(w.optional, "ALTER TABLE "+n.name+" ALTER "+w.either(n.stored...)+" SET NOT NULL")
		}
		if levels > 1 && w.chance(15) {
			w.partition(n, levels-1)
		}
	}
}

func (w *web) addChild(parent *node) {
	n := w.below(parent, "_child")
	n.create, n.ownsRows, parent.hasHeir = "CREATE TABLE "+n.name+" (%s) INHERITS ("+parent.name+")", true, true
	n.stored = append(n.stored, "extra")
	if w.chance(40) {
		w.addGenerated(n, "h")
	}
}

// addKey keeps clear of a key that is unique across hidden and visible rows. The id is one, so hidden rows have ids of their own.
// An odd key has a condition or an expression, and nothing can refer to it.
func (w *web) addKey(n *node, odd bool) uniqueKey {
	columns := []string{"id"}
	switch {
	case w.theme != constraints:
	case slices.Contains(n.stored, "extra") && w.chance(50):
		columns = []string{"extra"}
	case w.chance(20):
		columns = w.some(n.columns()[2:], 1)
	}
	if n.root.filter != "" && (columns[0] != "id" || w.chance(25)) {
		columns = append(columns, "tenant")
	}
	for _, part := range w.nodes {
		if strings.HasPrefix(part.name, n.name) {
			columns = append(columns, part.splitBy...)
		}
	}
	key := uniqueKey{n, slices.Compact(slices.Sorted(slices.Values(columns)))}
	list, condition := strings.Join(key.columns, ", "), ""
	switch {
	case !odd:
		w.keys = append(w.keys, key)
	case w.chance(50):
		condition = " WHERE " + w.either(n.columns()...) + " > 2"
	default:
		list += ", (" + w.either(n.columns()...) + " % 2)"
	}
	w.optional = append(w.optional, fmt.Sprintf("CREATE UNIQUE INDEX key%d ON %s (%s)%s", len(w.optional), n.name, list, condition))
	return key
}

func (w *web) addCheck(n *node) {
	if w.chance(10) {
		pair := w.some(n.columns(), 2)
		w.constrain(n, fmt.Sprintf(w.either("CHECK (%s <> %s + 1)", "CHECK (%s < %s + 3)"), pair[0], pair[1]))
	}
}

func (w *web) constrain(n *node, constraint string) {
	if w.on("sqlite") {
		n.parts = append(n.parts, constraint)
	} else {
		w.optional = append(w.optional, "ALTER TABLE "+n.name+" ADD "+constraint)
	}
}

func (w *web) addLink(from, to *node) {
	l := link{name: fmt.Sprint("link", len(w.links)), from: from, to: w.addKey(to, false)}
	free := slices.Concat(w.some(from.generated, w.IntN(2)), w.some(from.stored[4:], w.IntN(2)), []string{"a", "b", "id"})
	for _, column := range l.to.columns {
		if column == "tenant" {
			l.columns = append(l.columns, column)
		} else {
			l.columns, free = append(l.columns, free[0]), free[1:]
		}
	}
	// An engine takes no action on a generated column, or fails on it later.
	generated := slices.ContainsFunc(l.columns, func(name string) bool { return slices.Contains(l.from.generated, name) })
	action := func() string {
		if generated {
			return "NO ACTION"
		}
		return w.either("NO ACTION", w.action)
	}
	key := fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s)", strings.Join(l.columns, ", "), l.to.name, strings.Join(l.to.columns, ", "))
	if w.on("postgres") && w.chance(15) {
		key += " MATCH FULL"
	}
	key += " ON DELETE " + action() + " ON UPDATE " + action()
	if !w.on("mysql") && w.chance(20) {
		key += " DEFERRABLE INITIALLY DEFERRED"
	}
	l.definition = "CONSTRAINT " + l.name + " " + key
	w.constrain(l.from, l.definition)
	w.links = append(w.links, l)
}

// addDefault declares a node's stored columns. Whether a default has a row in a hidden table is outside the promise, so none leads to one.
func (w *web) addDefault(n *node) {
	var declared []string
	for _, column := range n.stored {
		inherited := n != n.root && column != "extra"
		leadsToHidden := slices.ContainsFunc(w.links, func(l link) bool {
			hiddenEnd := l.to.root.access == "none" || slices.ContainsFunc(l.to.columns, l.to.hides)
			return l.from.root == n.root && hiddenEnd
		})
		switch {
		case inherited:
		case column != "id" && column != "tenant" && !leadsToHidden && (w.action == "SET DEFAULT" || w.chance(10)):
			declared = append(declared, column+" int DEFAULT "+w.either("1", "7", "7"))
		default:
			declared = append(declared, column+" int")
		}
	}
	// They follow the label and the generated columns, so that an INSERT with no list has to pass those.
	at := slices.IndexFunc(n.parts, func(part string) bool { return strings.Fields(part)[1] != "int" })
	if at < 0 {
		at = len(n.parts)
	}
	n.parts = slices.Insert(n.parts, at, declared...)
}

func (w *web) script() string {
	var statements []string
	for _, n := range w.nodes {
		statements = append(statements, fmt.Sprintf(n.create, strings.Join(n.parts, ", ")))
	}
	return strings.Join(statements, ";\n")
}
