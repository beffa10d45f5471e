package write

import (
	"cmp"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
)

// A test of a foreign key must find just the rows that the key itself finds, so it compares as the key does.

// checkLabels refuses a key between two lists of labels that differ. It goes by their positions, and a test would go by their text.
func (p *planner) checkLabels(key *catalog.ForeignKey, target *bind.Table) {
	if p.dialect.CastsAsStored || len(target.Filters) == 0 {
		return
	}
	for i, name := range key.Columns {
		from, to := p.table.Column(name).Enum, target.Column(key.TargetColumns[i]).Enum
		shared := min(len(from), len(to))
		if (from == nil) != (to == nil) || !slices.Equal(from[:shared], to[:shared]) {
			refuse("A foreign key of %q joins columns whose labels differ, so it cannot be tested against a row filter. "+
				"The operator must give both ends the same type.", p.written())
		}
	}
}

// refersToVisible returns the condition that the visible rows are enough to satisfy a row's key.
func (p *planner) refersToVisible(key *catalog.ForeignKey) splice.Fragment {
	query := p.referredRows(key, p.Binder.Bind(key.Target).Condition())
	for i, name := range key.Columns {
		if union := key.Comparisons[name].Union; union != "" {
			query = splice.Format("%s HAVING "+union, query, p.column(key.TargetColumns[i]).Named(referenceAlias), p.column(name))
		}
	}
	return splice.Format("EXISTS (%s)", query)
}

// refersToHidden returns the condition that a row's key leads to a row outside the filters.
func (p *planner) refersToHidden(key *catalog.ForeignKey) splice.Fragment {
	hidden := splice.Format("CASE WHEN %s THEN 0 ELSE 1 END = 1", p.Binder.Bind(key.Target).Condition())
	return splice.Format("EXISTS (%s)", p.referredRows(key, hidden))
}

// referredRows returns a query for the rows that a row's key leads to, and that pass a condition.
func (p *planner) referredRows(key *catalog.ForeignKey, condition splice.Fragment) splice.Fragment {
	target := p.Binder.Bind(key.Target)
	var conditions []splice.Fragment
	for i, name := range key.Columns {
		referred := target.Column(key.TargetColumns[i])
		value := slices.Concat(splice.Text(p.dialect.AsReference), p.column(name))
		matches := compared(key, name, p.column(key.TargetColumns[i]).Named(referenceAlias), value)
		if p.dialect.DefaultCollation != "" && referred.Collation != p.table.Column(name).Collation {
			matches = slices.Concat(matches, splice.Text(" COLLATE "+cmp.Or(referred.Collation, p.dialect.DefaultCollation)))
		}
		conditions = append(conditions, matches)
	}
	conditions = append(conditions, condition.Named(referenceAlias))
	from := splice.Text(target.QuotedName + " AS " + referenceAlias)
	if target.HasHeirs() {
		from = slices.Concat(splice.Text(p.dialect.WithoutChildren), from)
	}
	return splice.Format("SELECT 1 FROM %s WHERE %s", from, splice.Join(conditions, " AND "))
}

// compared returns the condition that the value of one of a key's columns matches the one that it refers to.
func compared(key *catalog.ForeignKey, column string, referred, value splice.Fragment) splice.Fragment {
	how := key.Comparisons[column]
	return slices.Concat(referred, splice.Text(how.TargetCast+" "+cmp.Or(how.Operator, "=")+" "), value, splice.Text(how.Cast))
}

// linked returns the condition that a key leads from one row to another. An empty alias stands for the tested row.
func (p *planner) linked(key *catalog.ForeignKey, child, parent string) splice.Fragment {
	of := func(alias, name string) splice.Fragment {
		if alias == "" {
			return p.column(name)
		}
		return p.column(name).Named(alias)
	}
	conditions := make([]splice.Fragment, len(key.Columns))
	for i, name := range key.Columns {
		conditions[i] = compared(key, name, of(parent, key.TargetColumns[i]), of(child, name))
	}
	return splice.Join(conditions, " AND ")
}
