package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A write changes its rows one by one. If they would come in the order of a hidden column, they are sorted by a visible key.
// Where they cannot be, the write's outcome must be the same in any order.

// orderRows sorts the rows of such a write, or refuses it.
func (p *planner) orderRows() {
	if p.write.Verb == syntax.Insert {
		return
	}
	if !p.rewritten.TargetInHiddenOrder {
		p.settleLimit()
		return
	}
	viewTells := func(t *catalog.Table) bool { return p.Binder.Turns(t).Told }
	if slices.ContainsFunc(p.Operations, p.numbersUnsortedRows) || p.defaultsUnsortedRows() || slices.ContainsFunc(p.Dependencies(), viewTells) {
		refuse("A value that changes from row to row would follow the order of a hidden column of %q. Name the rows by their key instead.", p.written())
	}
	if key := p.sortingKey(); key != nil {
		p.sortBy(key)
		return
	}
	switch {
	case len(p.Cascades) > 0:
		refuse("A foreign key would change other rows in the order of a hidden column of %q. Name one row by a unique key.", p.written())
	case p.write.Limit != nil:
		refuse("Which rows of %q a LIMIT leaves would depend on hidden data. Name the rows by their key instead.", p.written())
	case p.rowsMayTakeKeys():
		refuse("The rows of %q would meet a unique key in the order of a hidden column. Set the key's columns to constants, or name one row by a unique key.", p.written())
	case p.rowsMayMeetEachOther():
		refuse("The rows of %q refer to or read each other, and would be written in the order of a hidden column. Name one row by a unique key.", p.written())
	}
}

// hideWhichRowFails makes all failures of such a write read alike. Its WHERE runs before any sort, and an error would tell which row came first.
func (p *planner) hideWhichRowFails() {
	if p.write.Verb == syntax.Insert || !p.rewritten.TargetInHiddenOrder || p.Blind {
		return
	}
	p.Blind = true
	p.Outside = syntax.Refusal("The write was rolled back. It failed on some row of %q, and to say how could tell the order of a hidden column. "+
		"To be told, name one row by a unique key.", p.written())
	p.Dangling = p.Outside
}

// settleLimit has a key decide which rows a LIMIT leaves, so that a preview and the audit line name those that are written.
func (p *planner) settleLimit() {
	if p.write.Limit == nil {
		return
	}
	if key := p.sortingKey(); key != nil {
		p.sortBy(key)
	}
}

// numbersUnsortedRows reports whether a call tells in which turn it is made, and is made before any sort.
func (p *planner) numbersUnsortedRows(e *syntax.Expr) bool {
	if !p.tellsItsTurn(e) {
		return false
	}
	isAssigned := slices.ContainsFunc(p.write.Set, func(assignment syntax.Assignment) bool {
		return assignment.Value.Contains(func(part *syntax.Expr) bool { return part == e })
	})
	return !isAssigned || p.sortingKey() == nil
}

func (p *planner) tellsItsTurn(e *syntax.Expr) bool {
	return p.mayTakeSequentialDefault(e) || (e.MayVaryByCall() && p.dialect.TellsItsTurn(e.Name))
}

// mayTakeSequentialDefault reports whether an expression is a DEFAULT(column) that could move a sequence or read a clock.
func (p *planner) mayTakeSequentialDefault(e *syntax.Expr) bool {
	return e.Kind == syntax.Builtin && e.Name == syntax.DefaultOf && slices.ContainsFunc(p.Tables, func(rel *resolve.Relation) bool {
		return slices.ContainsFunc(rel.Table.Columns, func(c *catalog.Column) bool { return c.Sequential })
	})
}

// defaultsUnsortedRows reports whether rows that cannot be sorted are given a default that tells its turn.
func (p *planner) defaultsUnsortedRows() bool {
	takesSequential := func(assignment syntax.Assignment) bool {
		takesDefault := assignment.Value.Contains(func(part *syntax.Expr) bool { return part.Kind == syntax.Default })
		return takesDefault && slices.ContainsFunc(assignment.Columns, func(name string) bool { return p.table.Column(name).Sequential })
	}
	return slices.ContainsFunc(p.write.Set, takesSequential) && p.sortingKey() == nil
}

// hasHiddenIndexOn reports whether looking rows up by some columns may use an index that sorts them by a secret.
func hasHiddenIndexOn(t *bind.Table, columns []string) bool {
	return slices.ContainsFunc(t.Family(), func(member *catalog.Table) bool {
		return slices.ContainsFunc(member.Indexes, func(index *catalog.Index) bool {
			return catalog.ShareName(index.Names(), columns) && len(t.Secrets(index.Names()...)) > 0
		})
	})
}

// longestSortedText is how many characters of a text a sort is sure to look at.
const longestSortedText = 255

// sortingKey returns the visible columns that tell all visible rows apart, if the write can be sorted. The primary key is preferred.
func (p *planner) sortingKey() (found []*catalog.Column) {
	if !p.write.Sortable {
		return nil
	}
	for _, key := range p.table.UniqueKeys() {
		columns := p.sortableColumns(key)
		isPrimary := columns != nil && !slices.ContainsFunc(columns, func(c *catalog.Column) bool { return !c.PrimaryKey })
		if found == nil || isPrimary {
			found = columns
		}
	}
	return found
}

// sortableColumns returns the columns of a unique key that no filter pins, or nil if sorting by them may leave ties.
func (p *planner) sortableColumns(key *catalog.Index) (columns []*catalog.Column) {
	if !key.Unique || key.Partial {
		return nil
	}
	for _, name := range key.Columns {
		c := p.table.Column(name)
		switch {
		case c == nil:
			return nil
		case p.table.Pin(name) != nil:
		case c.Nullable || !p.table.Shows(name) || key.Loose || declaredSizeOf(c) > longestSortedText:
			return nil
		default:
			columns = append(columns, c)
		}
	}
	return columns
}

// sortBy puts a key at the end of the write's ORDER BY.
func (p *planner) sortBy(key []*catalog.Column) {
	var keys, tieBreakers []splice.Fragment
	for _, c := range key {
		p.SortedBy = append(p.SortedBy, c.Name)
		keys = append(keys, p.column(c.Name))
		if c.Class == syntax.String { // a collation may expand it past what is sorted
			tieBreakers = append(tieBreakers, splice.Format(p.dialect.AsBytes, p.column(c.Name)))
		}
	}
	p.order = splice.Join(slices.Concat(keys, tieBreakers), ", ").Named(p.rowName())
}

// orderAndLimit returns what follows the WHERE clause, up to RETURNING.
func (p *planner) orderAndLimit() splice.Fragment {
	at := p.layout
	switch {
	case p.order == nil:
		return p.tokens(at.afterWhere, at.returning)
	case at.afterWhere == at.limit:
		return splice.Format("ORDER BY %s %s", p.order, p.tokens(at.limit, at.returning))
	}
	return splice.Format("%s, %s %s", p.tokens(at.afterWhere, at.limit), p.order, p.tokens(at.limit, at.returning))
}

// rowsMayTakeKeys reports whether one row of an UPDATE could take the unique key that another has, or is to get.
// A constant cannot bring that about in a key that holds it as it is.
func (p *planner) rowsMayTakeKeys() bool {
	var varying []string
	for _, assignment := range p.write.Set {
		_, constant := p.analysis.Constant(assignment.Value)
		if !constant || p.skipsConflicts() {
			varying = append(varying, storedNames(p.table, assignment.Columns)...)
		}
	}
	changed := p.table.ChangedWith(storedNames(p.table, p.write.SetColumns()))
	for _, name := range changed {
		if c := p.table.Column(name); c == nil || c.Computed() {
			varying = append(varying, name)
		}
	}
	return slices.ContainsFunc(p.table.Family(), func(member *catalog.Table) bool {
		return slices.ContainsFunc(member.UniqueKeys(), func(key *catalog.Index) bool {
			return catalog.ShareName(key.Columns, varying) || catalog.ShareName(key.Reads, changed)
		})
	})
}

// rowsMayMeetEachOther reports whether a foreign key or a subquery could find one of the write's rows either changed or not yet.
func (p *planner) rowsMayMeetEachOther() bool {
	if p.dialect.ReadsOneSnapshot {
		return false
	}
	changed := p.table.ChangedWith(storedNames(p.table, p.write.SetColumns()))
	losesReferred := slices.ContainsFunc(p.table.ReferencedBy(), func(key *catalog.ForeignKey) bool {
		return key.Table == p.table.Table && (p.write.Verb == syntax.Delete || catalog.ShareName(key.TargetColumns, changed))
	})
	return losesReferred || p.rereadsTarget()
}

// rereadsTarget reports whether another part of a write reads its table: itself, or through a view or a filter.
func (p *planner) rereadsTarget() bool {
	return slices.ContainsFunc(p.Tables, func(rel *resolve.Relation) bool {
		return rel != p.target && (slices.Contains(p.Binder.WithSources(nil, rel.Table.Table), p.table.Table) || filtersRead(rel.Table, p.table.Table))
	})
}
