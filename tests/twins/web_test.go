package twins

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// TestWebs makes random writes on twins whose constraints are random too.
func TestWebs(t *testing.T) {
	if *basic {
		t.Skip("webs need previews and transactions")
	}
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		var counts tally
		for seed := *firstSeed; seed < *firstSeed+*worlds; seed++ {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { exploreWeb(t, newWeb(e, seed), &counts) })
		}
		t.Logf("%+v", counts)
		if !t.Failed() && (counts.written == 0 || counts.refused == 0) {
			t.Error("too few statements tested anything")
		}
	})
}

// writesPerGrowth is how many writes pass before the twins get back the rows that they have lost.
const writesPerGrowth = 30

func exploreWeb(t *testing.T, w *web, counts *tally) {
	tr := newWebTrial(t, w)
	tr.fill(t)
	if w.theme == lookups {
		tr.orphanRows(t)
		tr.markHiddenRows(t)
	}
	if w.hasUnvalidatedKey() {
		tr.orphanInSecret(t)
	}
	for i := range *shapes {
		if i > 0 && i%writesPerGrowth == 0 && w.theme != lookups {
			tr.fill(t)
		}
		s, before := tr.call(), tr.contents
		if fault := tr.check(t, s, counts); fault != "" {
			report(t, w.world, i, s, fault)
			tr.show(t, before)
			return
		}
	}
}

// A webTrial holds a web's twins.
type webTrial struct {
	webWriter
	twins    [2]served
	schema   []string // as the engine took it
	survey   string   // the query for contents
	contents [2]contents
}

// contents is what a twin holds, as lines of text.
type contents struct {
	// known is all that the twins must agree on: what is visible, and which visible rows a hidden one refers to.
	known       []string
	hiddenRows  []string
	hiddenCells []string // of the visible rows
}

func newWebTrial(t *testing.T, w *web) *webTrial {
	tr := &webTrial{webWriter: webWriter{web: w}}
	for i := range tr.twins {
		db := w.engine.New(t, w.script())
		if w.on("sqlite") { // each connection has to ask for foreign keys
			db.SQL.SetMaxOpenConns(1)
			db.Exec(t, "PRAGMA foreign_keys = ON")
		}
		tr.schema = []string{w.script()}
		for _, statement := range w.optional {
			if _, err := db.SQL.Exec(statement); err == nil {
				tr.schema = append(tr.schema, statement)
			}
		}
		config, source := openConfig(db)
		source["policy"] = w.policy
		var args []string
		if w.agent != nil {
			agent := object{"claims": object{"sub": "subject"}, "scopes": source["scopes"], "sources": object{"db": object{"policy": w.agent}}}
			config["agents"], args = object{"subject": agent}, []string{"--agent", "subject"}
		}
		tr.twins[i] = served{db, e2e.Stdio(t, e2e.JSON(t, config), args...)}
	}
	w.links = slices.DeleteFunc(w.links, func(l link) bool { return !strings.Contains(strings.Join(tr.schema, ";"), l.name) })
	tr.survey = w.surveyQuery()
	return tr
}

// surveyQuery selects a line for each row and reference, and the part of contents that it belongs to.
func (w *web) surveyQuery() string {
	var selects []string
	add := func(part string, n *node, columns []string, rest string) {
		line := "'" + n.name + " n=', r.n"
		for _, column := range columns {
			line += fmt.Sprintf(", ' %s=', coalesce(r.%[1]s, -1)", column)
		}
		selects = append(selects, fmt.Sprintf("SELECT '%s', concat(%s) FROM %s r %s", part, line, n.own(), rest))
	}
	for _, n := range w.nodes {
		if n.ownsRows {
			storedAndHidden := slices.DeleteFunc(slices.Clone(n.stored), func(column string) bool { return !n.hides(column) })
			add("known", n, slices.DeleteFunc(n.columns(), n.hides), "WHERE "+n.shows("r"))
			add("cells", n, storedAndHidden, "WHERE "+n.shows("r"))
			add("rows", n, n.stored, "WHERE ("+n.shows("r")+") IS NOT TRUE")
		}
		if w.theme == lookups { // a write may meet these keys, which are unique across hidden and visible rows
			add("taken", n, []string{"id"}, "WHERE r.id < 7")
		}
	}
	for _, l := range w.links {
		refers := "(" + l.from.shows("f") + ") IS NOT TRUE"
		for at, column := range l.columns {
			refers += " AND f." + column + " = r." + l.to.columns[at]
		}
		add("referred to by "+l.name, l.to.node, nil, "WHERE "+l.to.shows("r")+" AND EXISTS (SELECT 1 FROM "+l.from.own()+" f WHERE "+refers+")")
	}
	return strings.Join(selects, " UNION ALL ")
}

func (tr *webTrial) read(t *testing.T) (both [2]contents) {
	for i, twin := range tr.twins {
		rows := twin.Rows(t, tr.survey)
		slices.SortFunc(rows, slices.Compare)
		for _, row := range rows {
			switch c := &both[i]; row[0] {
			case "rows":
				c.hiddenRows = append(c.hiddenRows, row[1])
			case "cells":
				c.hiddenCells = append(c.hiddenCells, row[1])
			default:
				c.known = append(c.known, row[0]+": "+row[1])
			}
		}
	}
	return both
}

// hold takes note of what the twins hold now.
func (tr *webTrial) hold(both [2]contents) {
	tr.contents, tr.labels = both, map[*node][]string{}
	for _, line := range slices.Concat(both[0].known, both[0].hiddenRows) {
		words := strings.Fields(strings.TrimPrefix(line, "known: "))
		if i := slices.IndexFunc(tr.nodes, func(n *node) bool { return n.name == words[0] }); i >= 0 {
			root := tr.nodes[i].root
			tr.labels[root] = append(tr.labels[root], strings.TrimPrefix(words[1], "n="))
		}
	}
}

// fill gives the tables rows, those that are referred to first. Few rows refer, so that not every row is referred to.
func (tr *webTrial) fill(t *testing.T) {
	for _, n := range slices.Backward(tr.nodes) {
		want := 7
		if n.root == tr.nodes[0] && tr.theme == constraints {
			want = 5
		}
		for tries := 0; n == n.root && tries < 2*want && len(tr.labels[n]) < want; tries++ {
			holder := tr.partOf(n)
			if !holder.ownsRows {
				holder = n
			}
			tr.grow(t, holder)
		}
	}
}

// grow offers each twin a row, with hidden values of its own. The database decides what fits, and the row stays if they are still twins.
func (tr *webTrial) grow(t *testing.T, n *node) {
	label, isHidden := tr.newLabel(), n.root.access == "none" || (n.root.filter != "" && tr.chance(35))
	shared := tr.row(t, tr.twins[0], n, isHidden)
	for side, twin := range tr.twins {
		for range 3 {
			values := tr.row(t, twin, n, isHidden)
			for i, column := range n.stored {
				if !isHidden && !n.hides(column) {
					values[i] = shared[i]
				} else if values[i] == "7" || values[i] == "8" { // so that each twin has a hidden value which the other lacks
					values[i] = strconv.Itoa(7 + side)
				}
			}
			_, err := twin.SQL.Exec(fmt.Sprintf("INSERT INTO %s (n, %s) VALUES (%s, %s)", n.name, strings.Join(n.stored, ", "), label, strings.Join(values, ", ")))
			if err == nil || (!isHidden && n.hidden == nil) {
				break
			}
		}
	}
	grown := tr.read(t)
	if slices.Equal(grown[0].known, grown[1].known) {
		tr.hold(grown)
		return
	}
	for _, twin := range tr.twins {
		if _, err := twin.SQL.Exec("DELETE FROM " + n.name + " WHERE n = " + label); err != nil {
			t.Skipf("a row cannot be taken back: %v", err)
		}
	}
}

// row returns values for a node's stored columns. Most of its foreign keys lead to a row that the twin has.
func (tr *webTrial) row(t *testing.T, twin served, n *node, isHidden bool) (values []string) {
	referring := map[string]string{}
	for _, l := range tr.links {
		if l.from.root != n.root || tr.chance(15) {
			continue
		}
		keys := twin.Rows(t, "SELECT "+strings.Join(l.to.columns, ", ")+" FROM "+l.to.own()+" ORDER BY n")
		if len(keys) == 0 {
			continue
		}
		for i, value := range oneOf(tr.Rand, keys...) {
			referring[l.columns[i]] = strings.ReplaceAll(value, testdb.Null, null)
		}
	}
	filtered := n.root.filter != ""
	for _, column := range n.stored {
		value := tr.number(column)
		switch {
		case column == "tenant" && filtered && isHidden:
			value = "3"
		case column == "tenant" && n.root.filter == "tenant = 1":
			value = "1"
		case column == "tenant" && filtered:
			value = tr.either("1", "2")
		case column == "id" && filtered && isHidden:
			value = tr.either("7", "7", "9", null)
		case column == "id" && isHidden && tr.chance(40):
			value = "7"
		case referring[column] != "" && (column != "id" || !filtered):
			value = referring[column]
		case tr.chance(12):
			value = null
		}
		values = append(values, value)
	}
	return values
}

// check makes a call on both twins. They must reply alike, stay twins, and keep what is hidden.
func (tr *webTrial) check(t *testing.T, s statement, counts *tally) string {
	request := s.to("execute")
	previewed := tr.chance(60) // most writes would only wear the references away
	switch {
	case previewed:
		request.args["preview"] = true
	case tr.theme == lookups || (s.next != nil && tr.chance(30)):
		request = rolledBack(request)
	}
	var reply e2e.Reply
	var texts [2]string
	for i, twin := range tr.twins {
		reply = request.send(t, twin.client)
		texts[i] = twin.comparable(t, reply, false)
	}
	switch {
	case texts[0] != texts[1]:
		return fmt.Sprintf("the twins reply differently:\n%.700s\n%.700s", texts[0], texts[1])
	case isGatewayFault(reply) || reply.Code == "unavailable":
		return texts[0]
	case reply.IsError:
		counts.refused++
		return ""
	}
	counts.written++
	if previewed && tr.chance(80) {
		return ""
	}

	before := tr.contents
	tr.hold(tr.read(t))
	for i, after := range tr.contents {
		if !slices.Equal(after.hiddenRows, before[i].hiddenRows) {
			return fmt.Sprintf("it changed the hidden rows to %q", after.hiddenRows)
		}
		if line := changedCells(before[i].hiddenCells, after.hiddenCells); line != "" {
			return "it changed the hidden columns to " + line
		}
	}
	first, second := tr.contents[0].known, tr.contents[1].known
	return difference("the twins were left with different data", onlyIn(first, second), onlyIn(second, first))
}

// rolledBack makes a call fail once its last statement has run, with an error that gives that statement's count.
func rolledBack(r request) request {
	steps, listed := r.args["statements"].([]e2e.Args)
	if !listed {
		steps = []e2e.Args{r.args}
	}
	steps[len(steps)-1]["expectRows"] = 1000
	return request{r.tool, e2e.Args{"statements": steps}}
}

func onlyIn(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "; ")
}

// changedCells returns the line of a row that was there before, with other values.
func changedCells(before, after []string) string {
	for _, line := range after {
		sameRow := func(old string) bool { return slices.Equal(strings.Fields(old)[:2], strings.Fields(line)[:2]) }
		if slices.ContainsFunc(before, sameRow) && !slices.Contains(before, line) {
			return line
		}
	}
	return ""
}

func (tr *webTrial) show(t *testing.T, held [2]contents) {
	policy, _ := json.Marshal([]*policy{&tr.policy, tr.agent})
	t.Logf("%s\n%s", policy, strings.Join(tr.schema, ";\n"))
	if *showWorld {
		t.Logf("%q", held)
	}
}
