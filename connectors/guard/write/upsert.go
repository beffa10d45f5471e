package write

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// checkUpsert refuses an upsert that could update a hidden row, or move a visible one out of its rules.
func (p *planner) checkUpsert(tests []rowTest) {
	if !p.write.Upserts() {
		return
	}
	for _, test := range tests {
		if p.leavesAsInserted(test) {
			continue
		}
		refuse("On a conflict, this upsert sets a column of a row filter or a foreign key of %q. "+
			"Leave it as it is, or set it to the value that was to be inserted.", p.written())
	}
	if len(p.table.Filters) == 0 {
		return
	}
	// A row that conflicts on all of the filter's columns passes it, as the new row does.
	columns := p.table.FilterColumns()
	rows := p.newRows(columns)
	exact := len(rows.inexact) == 0 && len(rows.queries) > 0
	unwatched := p.table.Triggers && !p.dialect.Returning
	if !exact || unwatched || slices.ContainsFunc(p.arbiters(), func(key *catalog.Index) bool { return !covers(key, columns) }) {
		refuse("An upsert on %q could meet a row outside its row filter. It needs a unique key that includes the filter's columns, "+
			"given as literals or parameters. Otherwise send an UPDATE, and an INSERT if that changes no row.", p.table.Name.Table)
	}
}

// leavesAsInserted reports whether a test of the row that was to be inserted also holds for the one that is updated.
func (p *planner) leavesAsInserted(test rowTest) bool {
	var copied []string
	for _, assignment := range p.write.Set {
		set := storedNames(p.table, assignment.Columns)
		switch {
		case !catalog.ShareName(p.table.ChangedWith(set), test.columns):
		case len(set) == 1 && catalog.HasName(test.columns, set[0]) && p.isInsertedValue(assignment.Value, set[0]):
			copied = append(copied, set[0])
		case len(set) == 1 && len(test.columns) == 1 && set[0] == test.columns[0] && p.isInsertedOrOld(assignment.Value, set[0]):
		default:
			return false
		}
	}
	mixed := slices.ContainsFunc(test.columns, func(name string) bool { return !catalog.HasName(copied, name) && p.table.Pin(name) == nil })
	return copied == nil || test.key == nil || !mixed
}

// replacesOnConflict reports whether a row that an upsert updates keeps nothing of what it had in some columns.
func (p *planner) replacesOnConflict(columns []string) bool {
	var replaced []string
	for _, assignment := range p.write.Set {
		if set := storedNames(p.table, assignment.Columns); !p.isInsertedOrOld(assignment.Value, set[0]) {
			replaced = append(replaced, set...)
		}
	}
	// Of SQLite's several conflict clauses, one may leave what another sets.
	oneClause := !p.Text.Is(p.Text.Find(p.layout.afterRows+1, "on"), "on") || p.write.ConflictIndex != ""
	return oneClause && catalog.ShareName(columns, replaced)
}

func (p *planner) isInsertedValue(e *syntax.Expr, column string) bool {
	if e.Kind == syntax.Inserted {
		return p.dialect.Fold(e.Args[0].Name) == p.dialect.Fold(column)
	}
	if _, constant := p.analysis.Constant(e); constant {
		return p.repeatsInserted(e, column)
	}
	ref := p.Reference(e)
	if p.write.InsertedName == "" || ref == nil || ref.Relation == nil || ref.Relation.From != nil || ref.Relation.Name != p.write.InsertedName {
		return false
	}
	if aliases := p.write.InsertedColumns; aliases != nil {
		at := p.positions([]string{column})[0]
		return at >= 0 && at < len(aliases) && aliases[at] == e.Name
	}
	return ref.Stored != nil && ref.Stored.Name == column
}

// repeatsInserted reports whether a constant is the one that every listed row has in a column, as ORMs write it.
func (p *planner) repeatsInserted(e *syntax.Expr, column string) bool {
	if p.write.Rows == nil || p.write.Rows.Rows == nil || p.spreadsRow() {
		return false
	}
	set := p.cellOf(column, e, tokenRange{})
	return set.exact && (set.null || set.text != "") && !slices.ContainsFunc(p.listedCells([]string{column}), func(row []cell) bool {
		return !row[0].exact || row[0].null != set.null || row[0].text != set.text
	})
}

// isInsertedOrOld reports whether a value is a COALESCE of the column's inserted value and the one that it has.
func (p *planner) isInsertedOrOld(e *syntax.Expr, column string) bool {
	isCall := e.Kind == syntax.Call || e.Kind == syntax.Builtin
	return isCall && strings.EqualFold(e.Name, "coalesce") && !p.Calls.RunsUserCode(e) && !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool {
		ref := p.Reference(arg)
		isOld := ref != nil && !ref.Unsure && ref.Relation == p.target && ref.Stored.Name == column
		return !isOld && !p.isInsertedValue(arg, column)
	})
}

// arbiters returns the keys on which the upsert may meet a row. Unless it names one plainly, that is any.
func (p *planner) arbiters() []*catalog.Index {
	named := slices.DeleteFunc(p.table.UniqueKeys(), func(key *catalog.Index) bool { return !p.namesKey(key) })
	if len(named) > 0 {
		return named
	}
	return slices.DeleteFunc(p.table.UniqueKeys(), func(key *catalog.Index) bool { return slices.ContainsFunc(key.Columns, p.takesNewValue) })
}

func (p *planner) namesKey(key *catalog.Index) bool {
	if p.write.ConflictIndex != "" {
		return key.Name == p.write.ConflictIndex
	}
	listed := p.write.ConflictKeys
	return listed != nil && !slices.Contains(listed, "") && covers(&catalog.Index{Columns: listed}, key.Columns) && covers(&catalog.Index{Columns: key.Columns}, listed)
}

// guardConflictUpdates keeps an upsert's assignments, and all that they compute, to a row that passes the filters.
// It can meet another despite checkUpsert: a counter at its end repeats itself, and a filter may be finer than a key's collation.
func (p *planner) guardConflictUpdates() {
	t, edits := p.Text, p.rewritten.Edits
	if p.write.Verb != syntax.Insert || len(p.table.Filters) == 0 {
		return
	}
	filter := p.table.Condition().Named(p.rowName())
	if t.Is(p.layout.afterRows+1, "duplicate") {
		// This form takes no condition. So a first assignment, which changes nothing, overflows on any other row.
		column := p.column(p.write.SetColumns()[0]).Named(p.rowName())
		guard := splice.Format(" %s = IF(EXP(CASE WHEN %s THEN 0 ELSE 1000 END) > 0, %s, NULL), ", column, filter, column)
		edits.Insert(t.Tokens[p.layout.afterRows+3].End, guard)
		return
	}
	guarded := false
	for do := t.Find(p.layout.afterRows, "do"); do < p.layout.returning; do = t.Find(do+1, "do") {
		if !t.Is(do+1, "update") {
			continue
		}
		end := min(t.Find(do, "on"), p.layout.returning)
		last := t.Tokens[end-1]
		guarded = true
		if where := t.Find(do, "where"); where < end {
			edits.Insert(t.Tokens[where].End, splice.Format(" CASE WHEN %s THEN (", filter))
			edits.Insert(last.End, splice.Text(") END "))
		} else {
			edits.Insert(last.End, splice.Format(" WHERE %s ", filter))
		}
	}
	if !guarded && len(p.write.Set) > 0 {
		refuse("The conflict clause of this INSERT cannot be told from its query. Put the query in brackets.")
	}
}

func (p *planner) takesNewValue(name string) bool {
	c := p.table.Column(name)
	if c == nil || !c.Fresh {
		return false
	}
	if p.positions([]string{name})[0] < 0 {
		return true
	}
	listsRows := p.write.Rows.Rows != nil && !p.spreadsRow()
	return listsRows && !slices.ContainsFunc(p.listedCells([]string{name}), func(row []cell) bool { return row[0].given })
}

func covers(key *catalog.Index, columns []string) bool {
	return !key.Loose && !slices.ContainsFunc(columns, func(name string) bool { return !catalog.HasName(key.Columns, name) })
}

func (p *planner) countOffered() {
	switch rows := p.write.Rows; {
	case !p.write.Upserts() || !p.dialect.UpsertCountsTwice:
	case rows == nil:
		p.Offered = 1
	case rows.Rows != nil:
		p.Offered = len(rows.Rows)
	default:
		count := p.values.Query(splice.Format("%s SELECT count(*) FROM "+sourceAlias, p.withSource()))
		p.CountOffered = &count
	}
}

// UpsertedRows returns how many rows an upsert wrote, given a count in which each update stands twice.
func UpsertedRows(counted, offered int64) int64 {
	// The query may have given other rows when they were counted, so no fewer than half are believed.
	return min(counted, max(offered, (counted+1)/2))
}
