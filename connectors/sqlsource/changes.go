package sqlsource

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
)

// change is one row before and after a statement. A new row has no before, and a deleted one no after.
type change struct{ before, after *row }

// identity returns the positions of the cells that are the same in a row before and after.
func (o *observer) identity() []int {
	if o.key != nil {
		return o.positions(o.key)
	}
	changed := o.table.ChangedWith(o.clauses.Assigned())
	return o.positions(slices.DeleteFunc(slices.Clone(o.columns), func(name string) bool {
		return catalog.HasName(changed, name) || o.table.Column(name).Stamped
	}))
}

// pair matches the rows before with those after. An UPDATE's rows that have no match are left out, and noted.
func (o *observer) pair() (changes []change) {
	identity := o.identity()
	sortRows(o.before, identity)
	sortRows(o.after, identity)
	if o.clauses.Verb == "delete" {
		for i := range o.before {
			changes = append(changes, change{before: &o.before[i]})
		}
		return changes
	}
	unmatched := map[string][]*row{}
	for i, r := range o.before {
		unmatched[r.text(identity)] = append(unmatched[r.text(identity)], &o.before[i])
	}
	matched := 0
	for i, r := range o.after {
		c, name := change{after: &o.after[i]}, r.text(identity)
		if candidates := unmatched[name]; len(candidates) > 0 {
			c.before, unmatched[name] = candidates[0], candidates[1:]
			matched++
		}
		if c.before != nil || o.clauses.Verb == "insert" {
			changes = append(changes, c)
		}
	}
	if o.unshown == "" && (matched < len(o.before) || len(changes) < len(o.after)) {
		o.unshown = unsteady
		if o.key == nil {
			o.unshown = noKey
		}
	}
	if o.unshown == "" && o.pairsAreGuessed(changes) {
		o.unshown = noKey
	}
	return changes
}

// pairsAreGuessed reports whether rows that look alike but for their old values got different new ones, so that either
// could have got which. That matters where something else tells them apart: a column that is not shown, or a reference.
func (o *observer) pairsAreGuessed(changes []change) bool {
	showsWholeRows := !o.table.HidesColumns && !o.table.HasHeirs() &&
		!slices.ContainsFunc(o.table.Columns, func(c *catalog.Column) bool { return c.Implicit && !c.Pseudo })
	if o.key != nil || (showsWholeRows && len(o.table.ReferencedBy()) == 0) {
		return false
	}
	identity, bound := o.identity(), o.boundCells()
	first, oldDiffer, newDiffer := map[string]change{}, map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		if c.before == nil {
			continue
		}
		name := c.before.text(identity)
		if _, seen := first[name]; !seen {
			first[name] = c
		}
		oldDiffer[name] = oldDiffer[name] || c.before.whole() != first[name].before.whole()
		newDiffer[name] = newDiffer[name] || c.after.text(bound) != first[name].after.text(bound)
		if oldDiffer[name] && newDiffer[name] {
			return true
		}
	}
	return false
}

func (o *observer) clauseParams() clauses.Params {
	return clauses.Params{Values: o.request.Params, IDs: o.ids, UserCode: o.verdict.RunsUserCode()}
}

// columnsFrom returns the columns whose new values have an origin.
func (o *observer) columnsFrom(origin clauses.Origin) (names []string) {
	if o.misread {
		return nil
	}
	origins := o.clauses.Origins(o.table.Table, o.clauseParams())
	for _, name := range o.columns {
		if origins[o.table.Column(name)] == origin {
			names = append(names, name)
		}
	}
	return names
}

// boundCells returns the positions of the new values that an approval is bound to.
func (o *observer) boundCells() []int { return o.positions(o.columnsFrom(clauses.Bound)) }

// maxShownBytes bounds the rows that are kept for an approver to read. The digest covers the rest too.
const maxShownBytes = 4 << 20

// show fills in what the approver sees, and the digest that ties an approval to it.
//
// The digest has every cell of every row, before and after, but for the new values that are proved to vary between runs.
// A row that an earlier statement changed holds such values, so it is known by that statement's digest of it.
func (a *attempt) show(effect *connectors.Effect) {
	earlier := map[tableRow]string{}
	whole := sha256.New()
	for number, o := range a.done {
		changes := o.pair()
		effect.Changes = append(effect.Changes, o.describe(changes, maxShownBytes/len(a.done)))
		effect.Unshown = cmp.Or(effect.Unshown, o.unshown)

		slices.SortStableFunc(changes, func(a, b change) int { return cmp.Or(a.after, a.before).place - cmp.Or(b.after, b.before).place })
		digests := o.digests(changes, earlier)
		ranks := map[string]int{} // tell apart the new rows that differ only in what varies
		for i, c := range changes {
			if c.before == nil {
				ranks[digests[i]]++
			}
			if c.after != nil {
				earlier[o.nameOf(c.after)] = fmt.Sprintf("%d %q %d", number, digests[i], ranks[digests[i]])
			}
		}
		slices.Sort(digests)
		fmt.Fprintf(whole, "%q %q %d %d %q\n", o.table.Name, o.columns, o.changes.Affected, o.indirect(), digests)
	}
	whole.Sum(effect.Digest[:0])
}

// tableRow names a row from one statement to the next.
type tableRow struct {
	table *catalog.Table
	row   string
}

func (o *observer) nameOf(r *row) tableRow {
	key := o.positions(o.primaryKey())
	if len(key) == 0 || o.table.HasHeirs() || r.hasNull(key) {
		return tableRow{o.table.Table, r.whole()}
	}
	return tableRow{o.table.Table, r.text(key)}
}

func (o *observer) digests(changes []change, earlier map[tableRow]string) (digests []string) {
	bound, identity, upserted := o.boundCells(), o.identity(), map[string]bool{}
	for _, r := range o.upserted {
		upserted[r.text(identity)] = true
	}
	for _, c := range changes {
		var before, after string
		changed := bound
		if c.before != nil {
			before = cmp.Or(earlier[o.nameOf(c.before)], c.before.whole())
		}
		if c.before != nil && c.after != nil { // a cell that stays is bound as it was, and may be one that varied
			changed = slices.DeleteFunc(slices.Clone(bound), func(i int) bool { return slices.Equal(c.before.cells[i], c.after.cells[i]) })
		}
		if c.after != nil {
			after = fmt.Sprint(upserted[c.after.text(identity)], changed, c.after.text(changed))
		}
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", before, after))
		digests = append(digests, string(sum[:]))
	}
	return digests
}

// describe words a statement and as many of its changes as fit in room.
func (o *observer) describe(changes []change, room int) connectors.Change {
	described := connectors.Change{
		Statement: o.sql, Verb: o.clauses.Verb, Table: o.table.Name.String(), Affected: o.changes.Affected, Indirect: o.indirect(),
		Columns: o.columns, Unsettled: o.columnsFrom(clauses.Fresh),
	}
	for i, value := range o.params {
		name := o.a.driver.Dialect.PlaceholderSigns[:1] + strconv.Itoa(i+1)
		described.Values = append(described.Values, connectors.Value{Name: name, Text: string(connectors.JSONOf(value))})
	}
	for _, c := range changes {
		shown := connectors.RowChange{Before: c.before.published(), After: c.after.published()}
		for i := range min(len(shown.Before), len(shown.After)) {
			if shown.Before[i] == shown.After[i] && !slices.Equal(c.before.cells[i], c.after.cells[i]) {
				shown.Veiled = append(shown.Veiled, i)
			}
		}
		for _, cell := range slices.Concat(shown.Before, shown.After) {
			room -= len(cell) + len(`"",`)
		}
		if room < 0 {
			described.Omitted = len(changes) - len(described.Rows)
			break
		}
		described.Rows = append(described.Rows, shown)
	}
	return described
}
