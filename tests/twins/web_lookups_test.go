package twins

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A web of lookups has a row filter that reads other rows. A committed write may rightly open rows there, so none is committed.
// Its twins share the keys of most hidden rows, and differ in their column b.

// lookupKinds says, for each such web in turn, which table the filter looks up.
// It finds its own table directly, under a NOT, or through the filter that the layer above has on another.
var lookupKinds = []string{"own", "parent", "negated", "referring", "layered", "parent"}

// firstRows has a row that a write meets first, and then one that this could open. An engine may look up no later than for the second.
const firstRows = "INSERT INTO t0 (n, id, tenant, a) VALUES (9001, 1, 1, NULL), (9002, NULL, 2, %d)"

// addLookups makes t0 refer to t1 or to itself, and has a filter follow that link in either direction.
func (w *web) addLookups() {
	t0, t1 := w.addTable("t0"), w.addTable("t1")
	child, parent := t0, t1
	kind := lookupKinds[int(w.seed)/len(themes)%len(lookupKinds)]
	if kind == "own" || kind == "negated" {
		parent = t0
	}
	if kind == "negated" { // a foreign key would keep the rows that block others from being deleted
		w.addKey(t0, false)
	} else {
		w.addLink(child, parent)
	}
	w.looksFrom, w.looksAt = child, parent

	t0.filter, t1.filter = "tenant < 3", "tenant < 3"
	t0.lookup, t1.lookup = "{row}.tenant = 1", "{row}.tenant = 1"
	switch kind {
	case "parent":
		child.lookup = w.lookUp("a", parent, "id")
	case "referring":
		parent.lookup = w.lookUp("id", child, "a")
	case "negated":
		t0.lookup = "({row}.tenant = 1 OR " + w.either(
			"NOT EXISTS (SELECT 1 FROM t0 x WHERE x.id = {row}.a AND x.tenant = 1)",
			"{row}.a NOT IN (SELECT id FROM (SELECT DISTINCT id FROM t0 WHERE tenant = 1 AND id > 0) x)",
		) + ")"
		w.optional = append(w.optional, fmt.Sprintf(firstRows, 1))
	case "layered":
		w.looksAt = t0
		w.optional = append(w.optional, "INSERT INTO t1 (n, id, tenant) VALUES (9000, 2, 1)", fmt.Sprintf(firstRows, 2))
		t1.lookup = "({row}.tenant < 3 AND " + w.lookUp("id", t0, "id") + ")"
		t0.lookup = "({row}.tenant = 1 OR {row}.a IN (SELECT y.id FROM t1 y WHERE " + t1.shows("y") + "))"
		w.agent = &policy{Tables: w.policy.Tables, MaxWritesPerCall: w.policy.MaxWritesPerCall,
			RowFilters: map[string]string{"t0": "tenant = 1 OR a IN (SELECT id FROM t1)"}}
	default:
		child.lookup = "({row}.tenant = 1 OR " + w.lookUp("a", parent, "id") + ")"
	}
	for _, n := range w.nodes {
		w.policy.RowFilters[n.name] = n.shows(n.name)
		w.addDefault(n)
	}
	if w.agent != nil {
		delete(w.policy.RowFilters, "t0")
	}
}

// lookUp returns the condition that a row's column is among the values that tenant 1 has in a column of a table.
func (w *web) lookUp(column string, in *node, among string) string {
	return fmt.Sprintf(w.either(
		"{row}.%s IN (SELECT x.%[3]s FROM %[2]s x WHERE x.tenant = 1)",
		"EXISTS (SELECT 1 FROM %[2]s x WHERE x.%[3]s = {row}.%[1]s AND x.tenant = 1)",
	), column, in.name, among)
}

// orphanRows takes the parents of some rows away, as a load with the foreign key switched off can.
func (tr *webTrial) orphanRows(t *testing.T) {
	if len(tr.links) == 0 {
		return
	}
	l := tr.links[0]
	referred := tr.twins[0].Rows(t, "SELECT DISTINCT r.id FROM "+l.to.name+" r JOIN "+l.from.name+" f ON f.a = r.id WHERE r.id < 7 AND "+l.to.shows("r")+" ORDER BY 1")
	ids := []string{"0"}
	for _, row := range referred[:(len(referred)+1)/2] {
		ids = append(ids, row[0])
	}
	tr.lost = ids[1:]
	remove := "DELETE FROM " + l.to.name + " WHERE id IN (" + strings.Join(ids, ", ") + ")"
	alter := "ALTER TABLE " + l.from.name
	for _, twin := range tr.twins {
		twin.Exec(t, tr.pick(
			alter+" DROP CONSTRAINT "+l.name+"; "+remove+"; "+alter+" ADD "+l.definition+" NOT VALID",
			"SET foreign_key_checks = 0; "+remove+"; SET foreign_key_checks = 1",
			"PRAGMA foreign_keys = OFF; "+remove+"; PRAGMA foreign_keys = ON"))
	}
	tr.hold(tr.read(t))
}

// markHiddenRows gives each hidden row a value that it lacks in the other twin.
func (tr *webTrial) markHiddenRows(t *testing.T) {
	for side, twin := range tr.twins {
		for _, line := range tr.contents[side].hiddenRows {
			words := strings.Fields(line)
			twin.Exec(t, fmt.Sprintf("UPDATE %s SET b = %d WHERE %s", words[0], 7+side, words[1]))
		}
	}
	tr.hold(tr.read(t))
}

// openingCall returns a write that may open rows, and then one that meets whatever shows.
func (w *webWriter) openingCall() statement {
	from, to := w.looksFrom, w.looksAt
	id := w.either(append(slices.Clone(w.lost), w.number("id"))...)
	row := fmt.Sprintf("(%s, %s, 1, %s)", w.newLabel(), id, w.either(null, null, w.number("a")))
	into := oneOf(w.Rand, to, to, from).name + " (n, id, tenant, a) VALUES " + row
	reads := "(SELECT max(b) FROM " + oneOf(w.Rand, from, from, to).name + ")"

	s := w.statementOf("INSERT INTO " + into)
	switch w.IntN(8) {
	case 0:
		s = w.statementOf(fmt.Sprintf("INSERT INTO %s, (%s, NULL, 1, %s)", into, w.newLabel(), reads))
	case 1:
		s = w.statementOf(w.ignoring(fmt.Sprintf("INTO %s, (%s, %s, 1, NULL)", into, w.newLabel(), w.number("id"))))
	case 2:
		s = w.write()
	case 3:
		return w.selfOpeningWrite()
	}
	meeting := w.statementOf(w.severalRows(oneOf(w.Rand, from, from, to)))
	switch w.IntN(8) {
	case 0:
	case 1:
		s.next = new(w.statementOf("UPDATE " + to.name + " SET b = " + reads + " WHERE n > 0"))
	case 2:
		s.next = new(w.write())
		s.next.next = &meeting
	default:
		s.next = &meeting
	}
	return s
}

// selfOpeningWrite returns one statement whose first rows may open others to the rest of it.
func (w *webWriter) selfOpeningWrite() statement {
	from, to := w.looksFrom.name, w.looksAt.name
	switch w.IntN(3) {
	case 0:
		return w.statementOf("DELETE FROM " + to + " WHERE " + w.either("n > 0", "tenant = 1 OR b = 7"))
	case 1:
		return w.statementOf("UPDATE " + to + " SET id = " + w.either("2", w.number("id")) + " WHERE " + w.either("n > 0", "tenant = 1 OR b = 7"))
	}
	id := w.either(append(slices.Clone(w.lost), w.number("id"))...)
	return w.statementOf(fmt.Sprintf("INSERT INTO %s (n, id, b) SELECT %s, %s, 0 UNION ALL SELECT %s, NULL, (SELECT max(b) FROM %s)", to, w.newLabel(), id, w.newLabel(), from))
}
