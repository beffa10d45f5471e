package resolve

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

func refuse(format string, args ...any) { syntax.Abort(syntax.Refusal(format, args...)) }

// byAllowList starts the key of a rule that denies a column by not listing it.
const byAllowList = "allowColumns."

func denied(rule string) *connectors.Error {
	const instead = "Leave it out; describe_table lists the columns that you may use."
	if table, byList := strings.CutPrefix(rule, byAllowList); byList {
		return syntax.Refusal("The statement names a column of %q that allowColumns does not list. %s", table, instead)
	}
	return syntax.Refusal("The statement names the denied column %q. %s", rule, instead)
}

// refuseHidden refuses a use of a denied or masked column.
func refuseHidden(c *bind.Column) {
	if c.Visibility == policy.Denied {
		syntax.Abort(denied(c.Rule).By(c.By()))
	}
	refusal := syntax.Refusal("The masked column %q can only %s: its value is hidden, so any other filtering, joining, "+
		"computing or writing with it would give a wrong answer.", c.Rule, usesOfMask(c.Mask))
	if c.Visibility == policy.Visible {
		refusal = syntax.Refusal("The column %q has hidden keys, so it cannot be used in this place. Write the table's name before it.", c.Name)
	}
	syntax.Abort(refusal.By(c.By()))
}

// refuseIfDenied refuses a name that a rule denies though the table lacks it, so that the reply does not tell which it is.
func (w *walker) refuseIfDenied(rel *Relation, name string) {
	if rel.Table == nil {
		return
	}
	if rule, wouldDeny := w.Binder.WouldDeny(rel.Table, name); wouldDeny {
		syntax.Abort(denied(rule))
	}
}

func (w *walker) refuseMissingColumn(name string) {
	advice := SuggestColumns(w.dialect, w.Bound(), name)
	if w.Text.Mentions(`"` + name + `"`) {
		advice += " Double quotes make a name; a string takes single quotes."
	}
	syntax.Abort(connectors.Errorf(connectors.NotFound, "There is no column %q.%s", name, advice))
}

// Bound returns the table of each mention.
func (s *Statement) Bound() []*bind.Table {
	tables := make([]*bind.Table, len(s.Tables))
	for i, rel := range s.Tables {
		tables[i] = rel.Table
	}
	return tables
}

// SuggestColumns returns a sentence that names the visible columns nearest to an unknown one.
func SuggestColumns(d *syntax.Dialect, tables []*bind.Table, name string) string {
	var names []string
	for _, t := range tables {
		for _, c := range t.Shown {
			if c.InStar() {
				names = append(names, c.Name)
			}
		}
	}
	nearest := spelling.Nearest(name, names)
	if nearest == nil {
		return " describe_table lists the columns that you may use."
	}
	for i := range nearest {
		nearest[i] = d.QuoteIfNeeded(nearest[i])
	}
	return syntax.DidYouMean(nearest)
}
