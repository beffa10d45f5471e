package bind

import (
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Table is a table as one policy shows it.
type Table struct {
	*catalog.Table
	Access policy.Access
	// Reason tells the operator why the table is hidden. It may name hidden things, so agents never get it.
	Reason string
	// Advice is what an agent may be told of that.
	Advice string
	// Why is the layer and the line that decided Access.
	Why policy.Reason
	// Fault is set when a filter cannot be applied to a table that was meant to show.
	Fault   *connectors.Finding
	Filters []*Filter
	// Opened marks a view over restricted data that the policy lists by name.
	Opened bool
	// selectsRows marks such a view that may leave out some of the rows that it reads.
	selectsRows bool

	// Shown says how much of each of Columns shows. It is empty if the table is hidden.
	Shown        []Column
	HidesColumns bool // or keys inside them, or columns that only a child has
	QuotedName   string

	// hiddenBelow names the hidden columns that only its children have. No statement on it can
	// read them, but they order, size and constrain the rows that it shows.
	hiddenBelow []string

	part, key string          // see By
	dialect   *syntax.Dialect // of its filters
}

// Visibility returns how much of a visible table's i-th column shows.
func (b *Table) Visibility(i int) policy.Visibility { return b.Shown[i].Visibility }

// Shows reports whether all of the named columns are fully visible. Names that are no column are ignored.
func (b *Table) Shows(names ...string) bool {
	isHidden := func(c Column) bool { return !c.ShowsAsStored() && catalog.HasName(names, c.Name) }
	return !b.HidesColumns || (!slices.ContainsFunc(b.Shown, isHidden) && !catalog.ShareName(b.hiddenBelow, names))
}

// ShowsIndex reports whether an index reads only visible columns.
func (b *Table) ShowsIndex(index *catalog.Index) bool {
	return b.Shows(index.Columns...) && b.Shows(index.Reads...) && b.Shows(index.Carries...)
}

// SplitByHidden reports whether a hidden column helps to decide which partition a row lies in.
func (b *Table) SplitByHidden() bool {
	return slices.ContainsFunc(b.Family(), func(member *catalog.Table) bool { return !b.Shows(member.SplitBy...) })
}

// StoredInHiddenOrder reports whether even a full scan gives the rows in the order of a secret.
func (b *Table) StoredInHiddenOrder() bool {
	return slices.ContainsFunc(append(b.Descendants(), b.Table), func(member *catalog.Table) bool {
		return len(b.Secrets(member.StoredBy...)) > 0 || len(b.Secrets(member.SplitBy...)) > 0
	})
}

// HidesRows reports whether reading the table may meet rows that the caller cannot see.
func (b *Table) HidesRows() bool { return len(b.Filters) > 0 || b.selectsRows }

// Restricted reports whether any of the table's columns or rows are hidden.
func (b *Table) Restricted() bool { return b.HidesColumns || len(b.Filters) > 0 }

// By names the rule that decided the table's access, with its layer and line, for the operator.
func (b *Table) By() string { return b.Why.Of(b.part, b.key) }

// A cause is why a table is hidden.
type cause struct {
	layer          *policy.Layer
	origin         policy.Origin
	part, key      string // of the rule, where it is one that names the table
	reason, advice string
}

// hide keeps the first cause.
func (b *Table) hide(c cause) {
	if b.Access > policy.None {
		b.Access, b.Reason, b.Advice = policy.None, c.reason, c.advice
		b.Why, b.part, b.key = policy.ReasonOf(c.layer, c.origin), c.part, c.key
	}
}

// lower holds the table's access to a rule's.
func (b *Table) lower(rule policy.TableRule) {
	if rule.Access >= b.Access && b.Why.Layer != "" {
		return
	}
	b.Access, b.Why, b.part, b.key = min(b.Access, rule.Access), policy.ReasonOf(rule.Layer, rule.Origin), "tables", rule.Key
	if rule.Key == "" {
		b.part = "defaultAccess"
	}
	switch {
	case rule.Access > policy.None:
	case rule.Key == "":
		b.Reason = rule.Layer.Name + " does not list it"
	default:
		b.Reason = fmt.Sprintf("%s sets %q to none", rule.Layer.Name, rule.Key)
	}
}

func byRule(part, key string, layer *policy.Layer, origin policy.Origin) string {
	return policy.ReasonOf(layer, origin).Of(part, key)
}
