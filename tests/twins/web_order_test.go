package twins

import "fmt"

// A web of orders hides a column that is tied to no other, and that an index or the primary key sorts the rows by.

// addOrders makes t0, whose rows refer to each other, and t1, whose rows only have a unique key.
func (w *web) addOrders() {
	t0, t1 := w.addTable("t0"), w.addTable("t1")
	w.addLink(t0, t0)
	w.addKey(t1, false)
	for _, n := range w.nodes {
		n.hidden = []string{"b"}
		w.policy.DenyColumns = append(w.policy.DenyColumns, n.name+".b")
		if w.chance(60) { // a key to sort by
			n.parts[0] = "n int NOT NULL UNIQUE"
		}
		w.addDefault(n)
		if w.chance(50) || w.on("postgres") {
			w.optional = append(w.optional, "CREATE INDEX by_secret_"+n.name+" ON "+n.name+" (tenant, b)")
			continue
		}
		n.parts = append(n.parts, "PRIMARY KEY (b, n)")
		n.create += w.pick("", "", " WITHOUT ROWID")
	}
}

// severalRows returns an UPDATE or a DELETE that may meet several rows.
func (w *webWriter) severalRows(n *node) string {
	where := " WHERE " + w.either("tenant = 1", "tenant = 1", "tenant < 3", "n > 0", "a IS NOT NULL")
	if w.on("mysql") && w.chance(30) {
		where += w.either(" LIMIT 1", " ORDER BY tenant LIMIT 2", " ORDER BY n DESC", " ORDER BY id LIMIT 1")
	}
	switch choice := w.IntN(10); {
	case choice < 3 && w.theme == orders: // a row with those that refer to it
		return fmt.Sprintf("DELETE FROM t0 WHERE %s AND %s IN (id, a)", w.either("tenant = 1", "tenant < 4"), w.number("id"))
	case choice < 4:
		return "DELETE FROM " + n.name + where
	case choice < 6 && w.noIDIsHidden():
		return fmt.Sprintf("UPDATE %s%s SET id = id %s 1%s", w.mayIgnore(), n.name, w.either("+", "-"), where)
	case choice < 7:
		return "UPDATE " + w.pick("", "IGNORE ", "OR IGNORE ") + n.name + " SET id = " + w.number("id") + where
	case choice < 9 && !n.hides("b"):
		return "UPDATE " + n.name + " SET b = " + w.number("b") + where
	}
	return "UPDATE " + w.mayIgnore() + n.name + " SET " + w.assignments(n, "") + where
}
