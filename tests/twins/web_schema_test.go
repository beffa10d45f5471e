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
	nodes  []*node // the tables, each followed by its partitions and children
	keys   []uniqueKey
	links  []link
	// optional holds the statements that add to the tables. An engine may reject any of them.
	optional []string
}

// A leaning makes a few features common in one web and leaves the others out, since one refusal would hide the need for another.
type leaning struct {
	hiddenPercent, generatedPercent int
	layout                          string // of most tables
	action                          string // of foreign keys
}

func (w *web) lean() {
	w.hiddenPercent, w.generatedPercent = oneOf(w.Rand, 0, 10, 25), oneOf(w.Rand, 0, 80)
	w.layout = w.pick(w.either("plain", "partitions", "partitions", "children"), w.either("plain", "plain", "plain", "partitions"), "plain")
	w.action = w.either("CASCADE", "CASCADE", "SET NULL", "RESTRICT", w.pick("SET DEFAULT", "RESTRICT", "SET DEFAULT"))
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
	hidden    []string // of either
	parts     []string // of its definition
	create    string   // the statement, with %s for the parts
	splitBy   []string // the columns that each of its unique keys must hold
	// ownsRows marks a table or a child, and not a partition, whose rows its table shows.
	ownsRows bool
	hasHeir  bool

	access string
	filter string // of a root. It never passes tenant 3
}

func (n *node) columns() []string { return slices.Concat(n.stored, n.generated) }

func (n *node) hides(column string) bool { return slices.Contains(n.hidden, column) }

// shows returns the condition that the row of some name is visible.
func (n *node) shows(row string) string {
	switch {
	case n.root.access == "none":
		return "1 = 0"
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
	name    string
	from    *node
	columns []string
	to      uniqueKey
}

const tablesInWeb = 3

func newWeb(e *testdb.Engine, seed uint64) *web {
	w := &web{world: &world{seed: seed, engine: e}, dice: dice{rand.New(rand.NewPCG(seed, 1))}}
	w.policy = policy{Tables: map[string]string{}, RowFilters: map[string]string{}, MaxWritesPerCall: 1000}
	w.lean()
	for i := range tablesInWeb {
		w.addTable(fmt.Sprint("t", i))
	}
	for _, n := range w.nodes {
		w.addKeys(n)
		w.addCheck(n)
	}
	for range 2 + w.IntN(len(w.nodes)+1) {
		w.addLink()
	}
	for _, n := range w.nodes {
		w.addDefault(n)
	}
	return w
}

func (w *web) addTable(name string) {
	t := &node{name: name, stored: []string{"id", "tenant", "a", "b"}, ownsRows: true, create: "CREATE TABLE " + name + " (%s)"}
	t.root, t.parts = t, []string{"n int"}
	w.nodes = append(w.nodes, t)

	t.access = w.either("write", "write", "write", "write", "write", "read", "none")
	if len(w.nodes) == 1 {
		t.access = "write"
	}
	w.policy.Tables[name] = t.access
	if t.filter = w.either("", "", "", "tenant = 1", "tenant = 1", "tenant < 3"); t.filter != "" {
		w.policy.RowFilters[name] = t.filter
	}
	for _, column := range t.stored {
		w.mayHide(t, column, w.hiddenPercent)
	}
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
}

func (w *web) mayHide(n *node, column string, percent int) {
	if !w.chance(percent) {
		return
	}
	n.hidden = append(n.hidden, column)
	if w.chance(70) {
		w.policy.DenyColumns = append(w.policy.DenyColumns, n.name+"."+column)
	} else {
		w.policy.MaskColumns = append(w.policy.MaskColumns, n.name+"."+column)
	}
}

func (w *web) addGenerated(n *node, name string) {
	inputs := w.some(n.stored, 1+w.IntN(2))
	expression := inputs[0] + " + 0"
	if len(inputs) == 2 {
		expression = fmt.Sprintf(w.either("coalesce(%s, %s)", "abs(%s - %s)", "nullif(%s, %s)"), inputs[0], inputs[1])
	}
	kept := w.pick("STORED", w.either("STORED", "VIRTUAL"), w.either("STORED", "VIRTUAL"))
	n.generated = append(n.generated, name)
	n.parts = append(n.parts, fmt.Sprintf("%s int GENERATED ALWAYS AS (%s) %s", name, expression, kept))
	if slices.ContainsFunc(inputs, n.hides) {
		n.hidden = append(n.hidden, name)
	} else {
		w.mayHide(n, name, w.hiddenPercent)
	}
}

// below returns a node with the columns and the policy of its parent.
func (w *web) below(parent *node, suffix string) *node {
	n := &node{name: parent.name + suffix, root: parent.root, splitBy: slices.Clone(parent.splitBy)}
	n.stored, n.generated, n.hidden = slices.Clone(parent.stored), slices.Clone(parent.generated), slices.Clone(parent.hidden)
	w.nodes = append(w.nodes, n)
	return n
}

func (w *web) partition(parent *node, levels int) {
	column := w.either(parent.stored...)
	parent.create += " PARTITION BY LIST (" + column + ")"
	parent.splitBy = []string{column}
	for i, bounds := range []string{"FOR VALUES IN (1, 3, 7)", w.either("DEFAULT", "FOR VALUES IN (2, 4, 5, 8, NULL)")} {
		n := w.below(parent, fmt.Sprint("_p", i))
		n.create, n.splitBy = "CREATE TABLE "+n.name+" PARTITION OF "+parent.name+" %s"+bounds, nil
		if levels > 1 && w.chance(15) {
			w.partition(n, levels-1)
		}
	}
}

func (w *web) addChild(parent *node) {
	n := w.below(parent, "_child")
	n.create, n.ownsRows, parent.hasHeir = "CREATE TABLE "+n.name+" (%s) INHERITS ("+parent.name+")", true, true
	n.stored = append(n.stored, "extra")
	w.mayHide(n, "extra", 40)
	if w.chance(40) {
		w.addGenerated(n, "h")
	}
}

// addKeys keeps clear of a key that is unique across hidden and visible rows. The id is one, so hidden rows have ids of their own.
func (w *web) addKeys(n *node) {
	for i := range oneOf(w.Rand, 0, 1, 1, 2) {
		columns := w.some(n.columns(), oneOf(w.Rand, 1, 1, 2))
		if w.chance(50) {
			columns = []string{"id"}
		}
		if n.root.filter != "" && !slices.Contains(columns, "id") {
			columns = append(columns, "tenant")
		}
		columns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(columns, n.splitBy))))
		if slices.Equal(columns, []string{"tenant"}) {
			continue
		}
		list, condition := strings.Join(columns, ", "), ""
		switch choice := w.IntN(10); choice {
		case 0:
			condition = " WHERE " + w.either(n.columns()...) + " > 2"
		case 1:
			list += ", (" + w.either(n.columns()...) + " % 2)"
		default:
			w.keys = append(w.keys, uniqueKey{n, columns})
		}
		w.optional = append(w.optional, fmt.Sprintf("CREATE UNIQUE INDEX %[1]s_key%[2]d ON %[1]s (%[3]s)%[4]s", n.name, i, list, condition))
	}
}

func (w *web) addCheck(n *node) {
	if w.chance(15) {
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

func (w *web) addLink() {
	if w.keys == nil {
		return
	}
	l := link{name: fmt.Sprint("link", len(w.links)), from: oneOf(w.Rand, w.nodes...), to: oneOf(w.Rand, w.keys...)}
	free := slices.DeleteFunc(l.from.columns(), func(name string) bool { return name == "tenant" })
	if len(l.to.columns) > len(free) {
		return
	}
	l.columns = w.some(free, len(l.to.columns))
	if made := l.from.generated; made != nil && !slices.Contains(l.columns, made[0]) && w.chance(25) {
		l.columns[0] = made[0]
	}
	if at := slices.Index(l.to.columns, "tenant"); at >= 0 && w.chance(80) {
		l.columns[at] = "tenant"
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
	w.constrain(l.from, "CONSTRAINT "+l.name+" "+key)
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
		case column != "id" && !leadsToHidden && (w.action == "SET DEFAULT" || w.chance(10)):
			declared = append(declared, column+" int DEFAULT "+w.either("1", "7", "7"))
		default:
			declared = append(declared, column+" int")
		}
	}
	n.parts = append(declared, n.parts...)
}

func (w *web) script() string {
	var statements []string
	for _, n := range w.nodes {
		statements = append(statements, fmt.Sprintf(n.create, strings.Join(n.parts, ", ")))
	}
	return strings.Join(statements, ";\n")
}
