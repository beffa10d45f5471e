package twins

import (
	"slices"
	"testing"
)

// Postgres says which foreign keys were never validated, so there an orphan in just one twin is within the promise.

// hasUnvalidatedKey holds for every other web of constraints.
func (w *web) hasUnvalidatedKey() bool {
	return w.on("postgres") && w.theme == constraints && w.seed%2 == 0 && len(w.links) > 0
}

// orphanInSecret makes the first link NOT VALID, and breaks it in one twin by changing only what is hidden.
func (tr *webTrial) orphanInSecret(t *testing.T) {
	l := tr.links[0]
	breaking := "DELETE FROM " + l.to.own() + " r WHERE (" + l.to.shows("r") + ") IS NOT TRUE"
	for _, end := range []uniqueKey{l.to, {l.from, l.columns}} {
		for _, column := range end.columns {
			if end.hides(column) && slices.Contains(end.stored, column) {
				breaking = "UPDATE " + end.own() + " SET " + column + " = " + column + " + 100"
			}
		}
	}
	alter := "ALTER TABLE " + l.from.name
	for side, change := range []string{breaking, "SELECT"} {
		_, err := tr.twins[side].SQL.Exec(alter + " DROP CONSTRAINT " + l.name + "; " + change + "; " + alter + " ADD " + l.definition + " NOT VALID")
		if err != nil { // another constraint forbids it, or an older server does on a partitioned table
			return
		}
	}
	tr.schema = append(tr.schema, "-- "+l.name+" is NOT VALID, and in the first twin: "+breaking)
	tr.hold(tr.read(t))
	if !slices.Equal(tr.contents[0].known, tr.contents[1].known) {
		t.Skip("the orphans show")
	}
}

// repeatedUpdate returns a call that updates one referring row twice.
func (w *webWriter) repeatedUpdate() statement {
	n := w.links[0].from.root
	where := " WHERE n = " + w.anyLabel(n)
	s := w.statementOf("UPDATE " + n.name + " SET n = n" + where)
	s.next = new(w.statementOf("UPDATE " + n.name + " SET " + w.either("n = n", w.assignments(n, "")) + where))
	return s
}
