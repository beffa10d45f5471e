package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/history"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A tableChange is one table before and after, for one caller. Many lines ask the same of it, so it keeps its answers.
type tableChange struct {
	name     string
	old, now inspect.Table
	policy   *policy.Policy // the new one
	isSQL    bool

	hidden, filtered verdict
	columns          map[string]columnChange
}

// A columnChange is the zero value for a column that shows as much as it did.
type columnChange struct {
	why   string
	gone  bool // denied or dropped, and not just masked
	isNew bool // the old config did not hide it so
}

func (c *caller) table(name string) *tableChange {
	if known := c.tables[name]; known != nil {
		return known
	}
	old, now := c.oldView.Table(name), c.newView.Table(name)
	if !old.Known && old.Access == policy.None && old.Name.Elsewhere {
		old, now = old.Reread(), now.Reread() // it was allowed, so the search path must lead to it
	}
	t := &tableChange{name: name, old: old, now: now, policy: c.now.Policy, isSQL: c.now.Source.Kind.SQL(), columns: map[string]columnChange{}}
	switch {
	case old.Known && !now.Known && c.newView.KnowsSchema():
		t.hidden = verdictf(Refused, "%s is not in the new lock", name)
	case now.Access == policy.None && !now.Known && old.Access == policy.None && t.isSQL:
		t.hidden = verdictf(MayBeRefused, "no key opens %s (%s), though a partition may show through its parent", name, now.Why())
	case now.Access == policy.None:
		t.hidden = verdictf(Refused, "%s is hidden (%s)", name, now.Why())
	}
	for _, filter := range now.Filters {
		if !slices.Contains(old.Filters, filter) {
			t.filtered = verdictf(ShowsLess, "%s gains the row filter %s", name, filter)
		}
	}
	c.tables[name] = t
	return t
}

// named judges a line that names the table.
func (t *tableChange) named(verb string, line *history.Line) verdict {
	if t.hidden.outcome != "" || history.Describes(verb) {
		return t.hidden
	}
	if line.KnowsUses() {
		return t.filtered
	}
	if line.WriteID > 0 && t.now.Access < policy.Write && t.old.Access == policy.Write {
		outcome := MayBeRefused // the line does not say which of its tables it wrote
		if len(line.Tables) == 1 {
			outcome = Refused
		}
		return verdictf(outcome, "%s is read-only (%s)", t.name, t.now.Why())
	}
	// An old line has no columns, so each word of its statement is taken for one.
	for word := range history.Words(line.Statement) {
		if change := t.column(word); change.why != "" && change.isNew {
			return verdict{MayBeRefused, change.why}
		}
	}
	return t.filtered
}

// used judges what a line did with the table.
func (t *tableChange) used(use connectors.Use, line *history.Line) verdict {
	switch {
	case use.Implied && t.hidden.outcome != "" && t.old.Access > policy.None:
		return verdict{MayBeRefused, t.hidden.cause}
	case use.Implied || t.hidden.outcome != "":
		return verdict{}
	case use.Verb != "":
		if v := t.written(use); v.outcome != "" {
			return v
		}
	}
	var v verdict
	for _, column := range use.Read {
		if change := t.column(column); change.why != "" {
			v = v.worse(verdict{t.outcomeOfReading(column, change, line.Statement), change.why})
		}
	}
	return v
}

func (t *tableChange) written(use connectors.Use) verdict {
	if t.now.Access < policy.Write {
		outcome := Refused
		if use.Part && !t.now.Known {
			outcome = "" // it has its parent's access, which the keys do not show
		}
		return verdictf(outcome, "%s is read-only (%s)", t.name, t.now.Why())
	}
	if rule := t.policy.ForbidsVerb(t.now.Name, use.Verb); rule != nil && t.isSQL {
		return verdictf(Refused, "%s allows no %s (%s)", t.name, use.Verb, rule.LeftOutBy(use.Verb).Reason())
	}
	for _, column := range use.Written {
		if rule := t.policy.ForbidsSetting(t.now.Name, column); rule != nil {
			return verdictf(Refused, "%s.%s cannot be set (%s)", t.name, column, rule.LeftOutBy(strings.ToLower(column)).Reason())
		}
		if change := t.column(column); change.why != "" {
			return verdict{Refused, change.why}
		}
	}
	return verdict{}
}

// outcomeOfReading tells a column that a statement names from one that it got through *, which leaves out what is hidden.
func (t *tableChange) outcomeOfReading(column string, change columnChange, statement string) string {
	switch {
	case column == connectors.WholeDocument:
		return ShowsLess
	case !t.isSQL || strings.HasSuffix(statement, "…"): // no text to go by, or not all of it
		return MayBeRefused
	case history.HasWord(statement, column) && change.gone:
		return Refused
	case history.HasWord(statement, column) || !strings.Contains(statement, "*"):
		return MayBeRefused
	}
	return ShowsLess
}

func (t *tableChange) column(name string) columnChange {
	change, known := t.columns[name]
	if known {
		return change
	}
	if name == connectors.WholeDocument {
		change = t.compareDocuments()
	} else {
		change = t.compareColumn(name)
	}
	const mostKept = 200 // the words of old statements are without number
	if len(t.columns) < mostKept {
		t.columns[name] = change
	}
	return change
}

func (t *tableChange) compareColumn(name string) columnChange {
	was, existed := t.old.Column(name)
	rule, exists := t.now.Column(name)
	switch {
	case t.isSQL && existed && t.now.Known && !exists:
		return columnChange{t.name + "." + name + " is not in the new lock", true, true}
	case rule.Visibility == policy.Denied && (exists || !t.now.Known || !t.isSQL):
		return columnChange{t.word(name, "denied", rule), true, was.Visibility > policy.Denied}
	case rule.Visibility == policy.Masked && !was.Within(rule):
		return columnChange{why: t.word(name, "masked", rule), isNew: true}
	}
	return columnChange{}
}

func (t *tableChange) compareDocuments() columnChange {
	for _, rule := range t.policy.Fields(t.now.Name.Table) {
		if was, _ := t.old.Column(rule.Dotted()); !was.Within(rule.ColumnRule) {
			return columnChange{why: t.word(rule.Dotted(), "hidden", rule.ColumnRule)}
		}
	}
	return columnChange{}
}

func (t *tableChange) word(column, state string, rule policy.ColumnRule) string {
	return fmt.Sprintf("%s.%s is %s (%s)", t.name, column, state, policy.ReasonOf(rule.Layer, rule.Origin))
}
