package write

import (
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A new parent opens no old row, unless a row already refers to its key. No catalog can rule such an orphan out,
// since any foreign key can be switched off for a load. So where the rest of a call relies on it, the INSERT is tested.

const childAlias = syntax.ReservedPrefix + "child"

// testForOrphans plans that for each key. It returns the conditions that each written row must meet.
func (p *planner) testForOrphans(keys []*catalog.ForeignKey) (conditions []splice.Fragment) {
	for _, key := range keys {
		p.rely(key.Table)
		if key.Table.RowSecurity {
			// It may hide orphans until they are opened, so the other rows are counted too, and no other session may add to those meanwhile.
			p.countReferring(key, splice.Text("1 = 1"))
			p.NeedsSnapshot = true
		}
		if !p.findsOrphansByRow(key) {
			parent := p.linked(key, "", referenceAlias)
			p.countReferring(key, splice.Format("NOT EXISTS (SELECT 1 FROM %s WHERE %s)", p.aliased(key.Target, referenceAlias), parent))
			continue
		}
		condition := splice.Format("NOT EXISTS (SELECT 1 FROM %s WHERE %s)", p.aliased(key.Table, childAlias), p.linked(key, childAlias, ""))
		if p.write.Upserts() {
			wasThere := p.equated(key.TargetColumns, referenceAlias)
			condition = splice.Format("(%s OR EXISTS (SELECT 1 FROM %s WHERE %s))", condition, p.aliased(key.Target, referenceAlias), wasThere)
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

// findsOrphansByRow reports whether the rows that refer to a new one, as its test sees them, are just the orphans.
func (p *planner) findsOrphansByRow(key *catalog.ForeignKey) bool {
	switch {
	case p.dialect.ReadsOneSnapshot:
		return true
	case !p.dialect.Returning && len(p.ownGatesAltered()) > 0: // a census would count an opened orphan in place of its parent
		return false
	}
	return !p.write.Upserts() && !p.Spreads && endsAreAlike(key)
}

func endsAreAlike(key *catalog.ForeignKey) bool {
	for i, name := range key.Columns {
		if key.Table.Column(name).Class != key.Target.Column(key.TargetColumns[i]).Class {
			return false
		}
	}
	return true
}

// countReferring requires that, of the rows that have a key, as many pass a condition after the write as before.
func (p *planner) countReferring(key *catalog.ForeignKey, condition splice.Fragment) {
	var conditions []splice.Fragment
	for i, name := range key.Columns {
		conditions = append(conditions, splice.Format("%s IS NOT NULL", p.column(name)))
		if !endsAreAlike(key) || p.table.Triggers || p.spreadsRow() {
			continue
		}
		if constants := p.listedConstants(key.TargetColumns[i]); constants != nil {
			conditions = append(conditions, splice.Format("%s IN (%s)", p.column(name), splice.Join(constants, ", ")))
		}
	}
	conditions = append(conditions, condition)
	count := splice.Format("SELECT COUNT(*) FROM %s WHERE %s", p.aliased(key.Table, childAlias), splice.Join(conditions, " AND ").Named(childAlias))
	p.Censuses = append(p.Censuses, Census{SQL: p.values.Query(count), OfKeys: true})
}

func (p *planner) aliased(t *catalog.Table, alias string) splice.Fragment {
	return splice.Text(p.Binder.Bind(t).QuotedName + " AS " + alias)
}

// equated returns the condition that some columns of a table with an alias equal the same of a row.
func (p *planner) equated(columns []string, alias string) splice.Fragment {
	equalities := make([]splice.Fragment, len(columns))
	for i, name := range columns {
		equalities[i] = splice.Format("%s = %s", p.column(name).Named(alias), p.column(name))
	}
	return splice.Join(equalities, " AND ")
}
