package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Census counts the rows that are as the policy requires, before a write and after it. It stands in for RETURNING.
type Census struct {
	splice.SQL
	// Grows says that the count must grow by the rows that are inserted. Otherwise it must stay.
	Grows bool
	// AfterOnly takes the count before for 0: it finds only generated keys, or only rows that must not exist.
	AfterOnly bool
	// MayGain says that the write may also mend rows that were not as required.
	MayGain bool
	// OfKeys says that it watches foreign keys, and not the filters.
	OfKeys bool
	// narrowed says that it need not read the whole table.
	narrowed bool
}

// Holds reports whether two counts show that every written row is as required.
func (c Census) Holds(before, after, written int64) bool {
	want := before
	if c.Grows {
		want += written
	}
	return after == want || (c.MayGain && after > want)
}

// addCensuses watches the filters, and conditions on foreign keys. Those that only confirm a prediction are not worth reading a whole table.
func (p *planner) addCensuses(references, confirming []splice.Fragment) {
	// An upsert is allowed only where its rows are known beforehand.
	if p.write.Upserts() {
		return
	}
	altered := p.ownGatesAltered()
	if len(altered) > 0 && (p.Blind || p.table.Triggers) {
		refuse("The row filter of %q looks up that table, so its new rows must be known before they are written. "+
			"Give its foreign keys as literals or parameters. If it has a trigger, the operator must change that filter.", p.written())
	}
	// Where new rows may close old ones, any count would tell of those that they open. The exact checks then stand alone.
	if slices.ContainsFunc(altered, func(gate bind.Gate) bool { return !gate.Admits }) {
		return
	}
	filterMayChange := p.write.Verb == syntax.Insert || slices.ContainsFunc(p.table.FilterColumns(), p.mayChange)
	if len(p.table.Filters) > 0 && filterMayChange {
		census := p.census(p.table.Condition())
		// New rows that open old ones must not fail for it, which would tell that those exist. They have passed an exact check.
		census.MayGain = len(altered) > 0
		p.Censuses = append(p.Censuses, census)
	}
	if references == nil && confirming == nil {
		return
	}
	census := p.censusOfKeys(splice.Join(slices.Concat(references, confirming), " AND "))
	if references != nil || census.narrowed {
		p.Censuses = append(p.Censuses, census)
	}
}

func (p *planner) censusOfKeys(referring splice.Fragment) (census Census) {
	if p.Blind && p.write.Verb == syntax.Update {
		// A row that broke the rule before would leave a count of the good ones as it was. So none may break it afterwards.
		census = p.census(splice.Format("%s AND CASE WHEN %s THEN 0 ELSE 1 END = 1", p.table.Condition(), referring))
		census.AfterOnly = true
	} else {
		census = p.census(splice.Format("%s AND %s", p.table.Condition(), referring))
		census.MayGain = true
	}
	census.OfKeys = true
	return census
}

func (p *planner) mayChange(name string) bool {
	c := p.table.Column(name)
	return p.table.Triggers || len(c.Inputs) > 0 || c.Stamped || p.sets([]string{name})
}

// census counts the rows that pass a condition, narrowed by whatever the statement fixes of the rows that it writes.
func (p *planner) census(condition splice.Fragment) Census {
	var census Census
	var narrowing []splice.Fragment
	lock := ""
	if p.write.Verb == syntax.Update {
		lock = " FOR UPDATE"
		for _, c := range p.Top.Conditions {
			test := p.analysis.Tests[c.Expr]
			isOfKeptColumn := test != nil && test.Relation == p.target && test.Column != nil && !p.mayChange(test.Column.Name)
			if isOfKeptColumn && !c.Expr.Contains((*syntax.Expr).MayVaryByCall) { // a clock moves on between the counts
				narrowing = append(narrowing, test.SQL)
			}
		}
	} else {
		census.Grows = true
		narrowing, census.AfterOnly = p.insertedKeys()
	}
	census.narrowed = narrowing != nil
	where := splice.Join(append([]splice.Fragment{condition}, narrowing...), " AND ").Named(syntax.RowAlias)
	census.SQL = p.values.Query(splice.Format("SELECT COUNT(*) FROM %s AS "+syntax.RowAlias+" WHERE %s"+lock, splice.Text(p.table.QuotedName), where))
	return census
}

// insertedKeys returns conditions on the primary key that every inserted row meets, and whether only new rows do.
func (p *planner) insertedKeys() (conditions []splice.Fragment, onlyNew bool) {
	for _, c := range p.table.Columns {
		if !c.PrimaryKey || p.table.Triggers {
			continue
		}
		if c.Generated && p.positions([]string{c.Name})[0] < 0 {
			return []splice.Fragment{splice.Format("%s >= LAST_INSERT_ID()", p.column(c.Name))}, true
		}
		if keys := p.listedConstants(c.Name); keys != nil {
			conditions = append(conditions, splice.Format("%s IN (%s)", p.column(c.Name), splice.Join(keys, ", ")))
		}
	}
	return conditions, false
}

// listedConstants returns one column of VALUES, if each row gives it as it will be stored.
func (p *planner) listedConstants(name string) []splice.Fragment {
	if p.write.Rows == nil || p.write.Rows.Rows == nil {
		return nil
	}
	var constants []splice.Fragment
	for _, row := range p.listedCells([]string{name}) {
		if !row[0].exact || row[0].sql == nil {
			return nil
		}
		constants = append(constants, row[0].sql)
	}
	return constants
}
