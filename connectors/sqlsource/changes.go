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
	showsWholeRows := !o.table.HidesColumns && !slices.ContainsFunc(o.table.Columns, func(c *catalog.Column) bool { return c.Implicit && !c.Pseudo })
	if o.key != nil || (showsWholeRows && len(o.table.ReferencedBy()) == 0) {
		return false
	}
	identity, computed := o.identity(), o.positions(o.columnsFrom(clauses.Computed))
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
		newDiffer[name] = newDiffer[name] || c.after.text(computed) != first[name].after.text(computed)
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

// maxShownBytes bounds the rows that are kept for an approver to read. The digest covers the rest too.
const maxShownBytes = 4 << 20

// show fills in what the approver sees, and the digest that ties an approval to it.
//
// The digest has each row as it was, and each new value that may depend on data. It leaves out what cannot be the same
// in two runs: the time, generated ids, and whatever else the database fills in. A row that an earlier statement
// changed holds such values, so it is known by that statement's digest of it, and by its rank among the rows that share that.
func (a *attempt) show(effect *connectors.Effect) {
	type tableRow struct {
		table *catalog.Table
		row   string
	}
	earlier := map[tableRow]string{}
	whole := sha256.New()
	for _, o := range a.done {
		changes := o.pair()
		effect.Changes = append(effect.Changes, o.describe(changes, maxShownBytes/len(a.done)))

		computed, key := o.positions(o.columnsFrom(clauses.Computed)), o.positions(o.primaryKey())
		nameOf := func(r *row) tableRow {
			if len(key) == 0 {
				return tableRow{o.table.Table, r.whole()}
			}
			return tableRow{o.table.Table, r.text(key)}
		}
		identity, upserted := o.identity(), map[string]bool{}
		for _, r := range o.upserted {
			upserted[r.text(identity)] = true
		}
		slices.SortStableFunc(changes, func(a, b change) int { return cmp.Or(a.after, a.before).place - cmp.Or(b.after, b.before).place })
		digests := make([]string, len(changes))
		for i, c := range changes {
			var before, after string
			if c.before != nil {
				var known bool
				if before, known = earlier[nameOf(c.before)]; !known {
					before = c.before.whole()
				}
			}
			if c.after != nil {
				after = fmt.Sprint(upserted[c.after.text(identity)], c.after.text(computed))
			}
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", before, after))
			digests[i] = string(sum[:])
		}
		ranks := map[string]int{}
		for i, c := range changes {
			if c.after != nil {
				earlier[nameOf(c.after)] = digests[i]
			}
			if c.before == nil {
				ranks[digests[i]]++
				earlier[nameOf(c.after)] += strconv.Itoa(ranks[digests[i]])
			}
		}
		slices.Sort(digests)
		fmt.Fprintf(whole, "%q %q %d %d %q\n", o.table.Name, o.columns, o.changes.Affected, o.indirect(), digests)
		if effect.Unshown == "" {
			effect.Unshown = o.unshown
		}
	}
	whole.Sum(effect.Digest[:0])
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
