package twins

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// write returns an INSERT, UPDATE or DELETE. New rows get ids from newID on.
func (g *generator) write(newID int) string {
	if g.chance(50) {
		g.target = g.chooseTable(scope{})
	} else {
		g.target = g.chooseFiltered(scope{})
	}
	s := scope{local: []relation{{g.target.name, g.target.columns}}}
	if g.on("mysql") {
		s.unusable = []string{g.target.name}
	}

	var sql string
	switch choice := g.shape.IntN(24); {
	case choice >= 22:
		return g.upsert(s, newID)
	case choice == 21 && !g.on("mysql"):
		return g.updateFrom(s)
	case choice >= 20 && !g.on("sqlite"):
		return g.misfit()
	case choice < 6:
		sql = g.update(s)
	case choice < 11:
		sql = g.updateOneRow(s)
	case choice < 13:
		sql = g.delete(s)
	case choice < 18:
		sql = g.insertValues(s.detached(), newID)
	default:
		sql = g.insertSelect(s.detached(), newID)
	}
	if !g.on("mysql") && g.chance(15) {
		g.mayBeRefused = g.mayBeRefused || (g.target.tie == partitionTie && g.target.tieIsHidden()) // its rows lie in a hidden order
		sql += " RETURNING " + g.either("id", "*", "id, "+g.reference(s, code).sql)
	}
	return sql
}

// set returns the name of the target's column in one place, and notes what may keep a write from setting it.
func (g *generator) set(at int) string {
	t := g.target
	g.namesHidden = g.namesHidden || t.columns[at].hidden()
	// Which partition's checks and indexes a row meets may follow from a hidden column. A word may have an index on an expression.
	meetsPartition := at == tenantAt || t.columns[at].kind == word
	g.mayBeRefused = g.mayBeRefused || (meetsPartition && t.tie == partitionTie && t.tieIsHidden())
	switch at {
	case tenantAt, stateAt, serialAt:
		g.mayBeRefused = g.mayBeRefused || t.keyIsHidden()
	case leftAt, rightAt:
		g.mayBeRefused = g.mayBeRefused || t.tieIsHidden()
	case parentAt:
		g.mayBeRefused = g.mayBeRefused || t.referenceIsHidden()
	}
	return g.spellColumn(t.columns[at].name)
}

// freeColumn returns the place of a column that many rows can be given values for, without the order of the rows deciding the reply.
func (g *generator) freeColumn() int {
	t := g.target
	for {
		at := leftAt + g.shape.IntN(len(t.columns)-leftAt)
		inKey := (at == parentAt && t.parent != nil) || (at == rightAt && t.key == widerKey)
		if !inKey && (!t.columns[at].hidden() || g.pries()) {
			return at
		}
	}
}

// newValue keeps numbers small and codes numeric.
func (g *generator) newValue(s scope, at int) string {
	switch c := g.target.columns[at]; c.kind {
	case number:
		return "abs(" + g.expression(s, number, 1) + ") % 10"
	case word:
		return "substr(" + g.expression(s, word, 1) + ", 1, 9)"
	case partial:
		return c.veil.value(g.digit(), harmless, true)
	case typed:
		return c.family.ordinary(g.digit())
	}
	return g.expression(s, code, 1)
}

func (g *generator) condition(s scope) string {
	key := g.target.name + ".id" + g.either(" = ", " = ", " > ", " < ") + g.literal(number)
	if g.chance(30) {
		return " WHERE " + g.either(key+" AND ", g.comparison(s)+" AND ") + g.trap(s)
	}
	return " WHERE " + key + g.either(" AND ", " AND ", " OR ") + g.predicate(s, 2)
}

func (g *generator) update(s scope) string {
	at := g.freeColumn()
	return "UPDATE " + g.spellTable(g.target.name) + " SET " + g.set(at) + " = " + g.newValue(s, at) + g.condition(s)
}

func (g *generator) delete(s scope) string {
	for _, child := range g.tables {
		hidesReferences := child.hidden || child.filtered() || child.columns[parentAt].hidden()
		if child.parent == g.target && hidesReferences {
			g.mayBeRefused = true
		}
	}
	return "DELETE FROM " + g.spellTable(g.target.name) + g.condition(s) + " AND " + g.target.name + ".id % 4 = 0"
}

// An assignment gives a constant to the column in one place.
type assignment struct {
	at    int
	value string
}

// owner returns a tenant and a state. Half of the time they are those of the rows that every filter hides.
func (g *generator) owner() []assignment {
	tenant, state := "1", "open"
	if g.chance(50) {
		tenant, state = "2", "void"
		g.mayBeRefused = g.mayBeRefused || g.target.filtered()
	}
	spelling := g.either(tenant, tenant, tenant, quote(tenant), asParameter(tenant), "("+tenant+" + 0)")
	return []assignment{{tenantAt, spelling}, {stateAt, quote(state)}}
}

// probe returns values that meet the table's key, its tie or its parent.
func (g *generator) probe() (assignments []assignment) {
	if g.chance(70) {
		assignments = append(assignments, assignment{serialAt, g.rowKey()})
	}
	tied := oneOf(g.shape, leftAt, rightAt)
	for _, a := range []assignment{{tied, g.either("0", "0", g.literal(number))}, {parentAt, g.rowKey()}} {
		if g.chance(40) && (!g.target.columns[a.at].hidden() || g.pries()) {
			assignments = append(assignments, a)
		}
	}
	return assignments
}

func (g *generator) updateOneRow(s scope) string {
	assignments := g.probe()
	if assignments == nil || g.chance(40) {
		assignments = append(assignments, g.owner()...)
	}
	var list []string
	for _, a := range assignments {
		list = append(list, g.set(a.at)+" = "+a.value)
	}
	where := " WHERE id = " + g.literal(number)
	if g.chance(25) { // whatever tests the new row must not run this on a hidden one
		where = " WHERE id = " + g.rowKey() + " AND " + g.trap(s)
	}
	return "UPDATE " + g.spellTable(g.target.name) + " SET " + strings.Join(list, ", ") + where
}

// updateFrom joins each row of the target to at most one of another table.
func (g *generator) updateFrom(s scope) string {
	other := g.chooseFiltered(s)
	s.local = append(s.local, relation{"other", other.columns})
	at := g.freeColumn()
	// The guard wants a column qualified if the target has a hidden one of its name.
	trap := g.trapOn(g.qualified(s.local, oneOf(g.shape, number, code)))
	return fmt.Sprintf("UPDATE %[1]s SET %[2]s = %[3]s FROM %[4]s other WHERE other.id = %[1]s.id AND %[5]s",
		g.target.name, g.set(at), g.newValue(scope{}, at), other.name, trap)
}

// misfit gives many rows a number that is too large. Some engines then say how many rows they had read.
func (g *generator) misfit() string {
	return "UPDATE " + g.target.name + " SET " + g.set(serialAt) + " = 99999999999 WHERE id > " + g.literal(number)
}

// upsert may meet a row by its id or its serial number. If that row is hidden, nothing may read or change it.
func (g *generator) upsert(s scope, newID int) string {
	t := g.target
	g.mayBeRefused = g.mayBeRefused || t.restricted() || t.parent != nil
	id, key := strconv.Itoa(newID), "tenant_id, state, seq"
	if t.key != plainKey || g.chance(30) {
		id, key = g.rowKey(), "id"
	}
	if t.tie == partitionTie { // it has no key, and its ids must stay apart
		return g.insertValues(s.detached(), newID)
	}
	head, values := g.insert(slices.Concat([]assignment{{idAt, id}}, g.owner(), []assignment{{serialAt, g.rowKey()}}))
	at := g.freeColumn()
	set := g.set(at) + " = " + g.newValue(scope{}, at)
	if g.on("mysql") {
		g.countsDiffer = true
		return "INSERT " + head + "VALUES (" + values + ") ON DUPLICATE KEY UPDATE " + set
	}
	trap := g.trapOn(g.qualified(s.local, oneOf(g.shape, number, code)))
	return "INSERT " + head + "VALUES (" + values + ") ON CONFLICT (" + key + ") DO UPDATE SET " + set + " WHERE " + trap
}

// insert returns the statement up to its rows, and their values.
func (g *generator) insert(assignments []assignment) (head, values string) {
	t := g.target
	g.mayBeRefused = g.mayBeRefused || t.tieIsHidden() || t.keyIsHidden()
	var names, list []string
	for _, a := range assignments {
		names, list = append(names, g.set(a.at)), append(list, a.value)
	}
	return fmt.Sprintf("INTO %s (%s) ", g.spellTable(t.name), strings.Join(names, ", ")), strings.Join(list, ", ")
}

func (g *generator) insertValues(s scope, newID int) string {
	assignments := slices.Concat([]assignment{{idAt, strconv.Itoa(newID)}}, g.owner(), g.probe())
	if at := g.freeColumn(); at > parentAt {
		assignments = append(assignments, assignment{at, g.newValue(s, at)})
	}
	head, values := g.insert(assignments)
	sql := head + "VALUES (" + values + ")"
	if !g.chance(15) {
		return "INSERT " + sql
	}
	g.mayBeRefused = g.mayBeRefused || g.target.restricted() || g.target.parent != nil
	return g.pick("INSERT "+sql+" ON CONFLICT DO NOTHING", "INSERT IGNORE "+sql, "INSERT OR IGNORE "+sql)
}

func (g *generator) insertSelect(s scope, newID int) string {
	origin := g.chooseTable(s)
	s.local = []relation{{"origin", origin.columns}}
	id := "origin.id + " + strconv.Itoa(newID)
	at := g.freeColumn()
	head, values := g.insert(slices.Concat([]assignment{{idAt, id}}, g.owner(), []assignment{{at, g.newValue(s, at)}}))
	return "INSERT " + head + "SELECT " + values + " FROM " + origin.name + " origin WHERE origin.id < 5 AND " + g.predicate(s, 1)
}
