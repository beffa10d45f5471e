package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/write"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// The engine's words pass only where they cannot hold anything hidden: a hidden name, a filter's text, or a hidden value.

// Complaint is an error of the database's, as its connector has read it.
type Complaint struct {
	Code, Message string
	About         Subject
	// Column and Type are those that the message names, if any.
	Column, Type string
}

// Subject says what a message can hold. A connector lists the codes of each; any other is Unlisted.
type Subject uint8

const (
	Unlisted       Subject = iota
	AboutStatement         // names that the statement spells, and the names of types
	AboutValue             // a value that was being computed or stored, and perhaps Column
	AboutDuplicate         // the key, and the values in it
	AboutReference         // the tables and columns of a foreign key
	AboutCheck             // the name or the text of a constraint
	FromAuthor             // what a trigger or a listed function says
)

// Tell returns what the caller may be told of a complaint. The verdict is nil for a commit,
// and for the connector's own statements.
func (v *Verdict) Tell(c Complaint) *connectors.Error {
	if v != nil && v.serves != nil {
		return v.serves.Tell(c)
	}
	c.Message = strings.ReplaceAll(c.Message, syntax.CTEPrefix, "")
	message := c.Message
	switch {
	case c.About == AboutReference:
		message = write.BrokenReference
	case !v.mayRepeat(c):
		message = inOurWords[c.About]
	}
	return &connectors.Error{Code: c.Code, Message: message}
}

const withheld = "The database refused the statement. Its own words could tell of hidden data, so only its code is given."

var inOurWords = map[Subject]string{
	Unlisted:       withheld,
	AboutStatement: withheld,
	FromAuthor:     withheld,
	AboutValue:     "A value could not be computed or stored, or a column that you cannot set needs one.",
	AboutDuplicate: "The write would duplicate a key that must be unique.",
	AboutCheck:     "The write would break a constraint of the table.",
}

// fixedWords matches a message that has no room for a value, in whatever language a server would quote one.
var fixedWords = lazy.Regexp(`^[A-Za-z _,.-]*(\([0-9]+\))?$`)

func (v *Verdict) mayRepeat(c Complaint) bool {
	// Any quotation of the rewritten text gives this prefix before it gives a filter.
	if strings.Contains(c.Message, syntax.ReservedPrefix) {
		return false
	}
	if v == nil {
		return c.About != AboutDuplicate && c.About != AboutCheck
	}
	if !v.touchesHidden() {
		return true
	}
	if !v.showsType(c.Type) {
		return false
	}
	switch c.About {
	case AboutStatement, FromAuthor:
		return true
	case AboutValue:
		return v.showsWritten(c.Column) && (fixedWords().MatchString(c.Message) || !slices.ContainsFunc(v.Tables, v.mayFailOnHidden))
	case AboutCheck:
		return v.Write != nil && !v.Write.Spreads && !v.checksHidden()
	}
	return false
}

// touchesHidden reports whether running the statement may involve anything that the caller cannot see.
func (v *Verdict) touchesHidden() bool {
	spreads := v.Write != nil && v.Write.Spreads
	return (spreads && v.binder.HidesAnything()) || slices.ContainsFunc(v.Tables, func(t *catalog.Table) bool {
		bound := v.binder.Bind(t)
		return bound.Access == policy.None || bound.Restricted() || bound.Opened || t.RowSecurity
	})
}

func (v *Verdict) showsWritten(column string) bool {
	if column == "" || v.Write == nil {
		return true
	}
	target := v.binder.Bind(v.Write.Target)
	// Such a message also names the partition that the row lies in.
	return target.Column(column) != nil && target.Shows(column) && !target.SplitByHidden()
}

// showsType reports whether a write may name a type, which could be that of a hidden column that it has left to its default.
func (v *Verdict) showsType(name string) bool {
	if name == "" || v.Write == nil {
		return true
	}
	target := v.binder.Bind(v.Write.Target)
	return !target.HidesColumns || slices.ContainsFunc(target.Columns, func(c *catalog.Column) bool { return c.Type == name && target.Shows(c.Name) })
}

// mayFailOnHidden reports whether a table's filter, or code of the database's own, computes anything from a hidden part of it.
func (v *Verdict) mayFailOnHidden(t *catalog.Table) bool {
	bound := v.binder.Bind(t)
	computesEarly := v.binder.Catalog.Dialect.ComputesColumnsEarly && slices.ContainsFunc(t.Columns, (*catalog.Column).Computed)
	runsOnHiddenRows := bound.Opened || (bound.HidesRows() && (t.View || computesEarly))
	runsOnHiddenColumns := v.Write != nil && computesFromHidden(bound)
	conditionMayFail := t.RowSecurity || slices.ContainsFunc(bound.Filters, func(f *bind.Filter) bool { return f.MayFail })
	return runsOnHiddenRows || runsOnHiddenColumns || conditionMayFail
}

// computesFromHidden reports whether writing a row of a table runs an expression on a hidden column of it.
func computesFromHidden(t *bind.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool { return c.Computed() && !t.Shows(c.Inputs...) }) ||
		slices.ContainsFunc(t.Checks, func(check []string) bool { return !t.Shows(check...) })
}

func (v *Verdict) checksHidden() bool {
	target := v.binder.Bind(v.Write.Target)
	return target.SplitByHidden() || slices.ContainsFunc(target.Family(), func(member *catalog.Table) bool {
		return slices.ContainsFunc(member.Checks, func(check []string) bool { return !target.Shows(check...) })
	})
}

// ExplainRefusal returns why the statement's plan cannot be shown, or nil.
func (v *Verdict) ExplainRefusal() error {
	for _, use := range v.Uses {
		if slices.ContainsFunc(v.binder.WithSources(nil, use.Binding.Table), v.planTellsOfRows) {
			return syntax.Refusal("A plan for %q would depend on hidden rows, so it cannot be shown. Run the query with a LIMIT instead.", use.Written)
		}
	}
	if len(v.LookedUp) > 0 && v.binder.Catalog.Dialect.ProbesIndexes {
		return syntax.Refusal("A plan could tell how near a lookup comes to a masked value, so it cannot be shown. Explain the query without that condition.")
	}
	if slices.ContainsFunc(v.Sources, func(source *splice.Value) bool { return source.Pad != 0 }) || strings.Contains(v.Text, syntax.RemovedKey) {
		return syntax.Refusal("A plan would show how a column is masked, so it cannot be shown. Explain the query without that column.")
	}
	if v.mayReadUnseen() && (v.binder.HidesAnything() || slices.ContainsFunc(v.binder.Catalog.Tables, hasRowSecurity)) {
		return syntax.Refusal("A plan may show what a user-defined function reads, or a view that the gateway cannot follow, so it cannot be shown. Explain the query without it.")
	}
	if v.runsWhenPlanned {
		return syntax.Refusal("This database would run a subquery of one row in order to plan this statement. Explain that subquery by itself.")
	}
	return nil
}

// mayReadUnseen reports whether the statement may read tables that the verdict does not list.
func (v *Verdict) mayReadUnseen() bool {
	return v.runsUserCode || slices.ContainsFunc(v.Tables, v.binder.MayReadUnseen)
}

func hasRowSecurity(t *catalog.Table) bool { return t.RowSecurity }

func (v *Verdict) planTellsOfRows(t *catalog.Table) bool {
	bound := v.binder.Bind(t)
	return len(bound.Filters) > 0 || bound.Opened || bound.SplitByHidden() || t.RowSecurity
}

// hasOneRowSubquery reports whether a query has a subquery that the planner may take for a constant.
func hasOneRowSubquery(s *resolve.Statement) bool {
	outermost := map[*syntax.Query]bool{s.Tree.Query: true}
	for _, arm := range s.Tree.Query.Arms {
		outermost[arm] = true
	}
	readsRows := func(q *syntax.Query) bool { return q != nil && len(q.From) > 0 && !outermost[q] }
	isScalar := func(e *syntax.Expr) bool { return e.Kind == syntax.Subquery && readsRows(e.Query) }
	return slices.ContainsFunc(s.Blocks, func(b *resolve.Block) bool {
		testsScalar := slices.ContainsFunc(b.Conditions, func(c resolve.Condition) bool { return c.Expr.Contains(isScalar) })
		return testsScalar || (readsRows(b.Query) && givesOneRow(b.Query))
	})
}

func givesOneRow(q *syntax.Query) bool {
	aggregates := slices.ContainsFunc(q.Items, func(item syntax.Item) bool { return item.Expr.Contains(isAggregate) })
	return (aggregates && len(q.GroupBy) == 0) || (q.Limit != nil && q.Limit.Name == "1")
}

// PlanText returns a part of a plan as the caller may see it: with no index on a hidden column, and no name of the guard's.
func (v *Verdict) PlanText(text string) string {
	text = strings.ReplaceAll(text, syntax.CTEPrefix, "")
	text = strings.ReplaceAll(text, syntax.ReservedPrefix, "")
	if len(v.Concealing) > 0 {
		text = skippedColumns().ReplaceAllString(text, "$1")
		text = repeatedCondition().ReplaceAllString(text, "${1}that of the index scan")
	}
	for _, t := range v.Concealing {
		bound := v.binder.Bind(t)
		for _, member := range append(t.Descendants(), t) {
			for _, index := range member.Indexes {
				if !bound.ShowsIndex(index) {
					text = withoutName(text, index.Name)
				}
			}
		}
	}
	return text
}

// skippedColumns matches the first columns of an index that a search steps over. The statement need not name those.
var skippedColumns = lazy.Regexp(`(?s)^(SEARCH .*? \()ANY\(.*\) AND `)

// repeatedCondition matches a line that adds the condition of a partial index, which may be a hidden one, to what the next lines show.
var repeatedCondition = lazy.Regexp(`(?s)^( *Recheck Cond: ).*`)

func withoutName(text, name string) string {
	if !strings.Contains(text, name) {
		return text
	}
	whole := regexp.MustCompile(`(^|[ ,(|])"?` + regexp.QuoteMeta(name) + `"?($|[ ,)|;])`)
	return whole.ReplaceAllString(text, "${1}an index${2}")
}
