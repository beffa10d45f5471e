// Package plain defines the small language in which nothing can fail, whatever the rows hold.
//
// An error raised on a filtered-out row would tell of that row. So a filtered table stands behind a barrier,
// unless the whole statement is in this language, and only tests in this language are copied inside a barrier.
//
//	statement = SELECT [DISTINCT] item, … FROM table [JOIN table ON condition]… [WHERE condition]
//	            [GROUP BY column, …] [ORDER BY column or aggregate, …] [LIMIT count [OFFSET count]]
//	item      = column | * | aggregate | literal       beside an aggregate, only a grouped column
//	aggregate = count(*) | count, min, max, sum or avg of a column or a product
//	product   = column * column                        a short decimal, and another or an integer
//	condition = test | column < column | column IN (lookup) | EXISTS (lookup) | AND, OR and NOT of conditions
//	lookup    = a statement with no aggregate, GROUP BY, ORDER BY or LIMIT
//	test      = see tests.go; it compares a column with the values of values.go
//
// A column is stored in a table, not computed, and of a listed type wherever it is compared, grouped or sorted.
package plain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

func (l *language) statement() bool {
	switch {
	case l.Unresolved || l.WholeRows || l.Converted != nil || l.mayMisjoinFilter():
		return false
	case l.Tree.Write != nil:
		return false
	case l.Top.Query == nil: // a row filter
		return l.conditions(l.Top)
	}
	return l.query(l.Top.Query)
}

// mayMisjoinFilter reports whether the planner could join a merged filter's subquery with the statement's other tables.
func (l *language) mayMisjoinFilter() bool {
	hasSubquery := func(rel *resolve.Relation) bool { return rel.Table.FiltersBySubquery() }
	readsOneTable := len(l.Blocks) == 1 && len(l.Top.Relations) == 1
	return l.dialect.MisjoinsSubqueries && !readsOneTable && slices.ContainsFunc(l.Tables, hasSubquery)
}

func (l *language) query(q *syntax.Query) bool {
	simple := q.Arms == nil && q.Rows == nil && q.With.CTEs == nil && q.Having == nil &&
		len(q.Windows) == 0 && len(q.DistinctOn) == 0 && !q.Rollup
	if !simple {
		return false
	}
	block := l.Block(q)
	return all(block.Relations, isStoredTable) && l.conditions(block) && l.outputs(q, block) &&
		l.count(q.Limit) && l.count(q.Offset)
}

func isStoredTable(rel *resolve.Relation) bool {
	return rel.Table != nil && !rel.Table.View && !rel.From.Table.Sampled && rel.From.Calls == nil
}

func (l *language) outputs(q *syntax.Query, block *resolve.Block) bool {
	if len(block.SetKeys) > 0 || !all(block.GroupKeys, isOrdered) {
		return false
	}
	grouped := len(q.GroupBy) > 0 || slices.ContainsFunc(q.Items, func(item syntax.Item) bool { return l.aggregate(item.Expr) })
	// Some databases fill an ungrouped column from whatever row they read last, filtered out or not.
	isOutput := func(f resolve.Field) bool {
		return isStored(f) && (!grouped || slices.Contains(block.GroupKeys, f)) && (!q.Distinct || isOrdered(f))
	}
	for _, item := range q.Items {
		if !l.item(item.Expr, isOutput) {
			return false
		}
	}
	for i, key := range q.OrderBy {
		byColumn := isOrdered(block.SortKeys[i]) && isOutput(block.SortKeys[i])
		byAggregate := grouped && (l.aggregate(key.Expr) || l.namesOutput(key.Expr, q))
		if !byColumn && !byAggregate {
			return false
		}
	}
	return true
}

func (l *language) item(e *syntax.Expr, isOutput func(resolve.Field) bool) bool {
	switch e.Kind {
	case syntax.Star:
		i := slices.IndexFunc(l.Stars, func(star resolve.Star) bool { return star.Expr == e })
		return i >= 0 && all(l.Stars[i].Fields, isOutput)
	case syntax.Literal:
		return true
	}
	return isOutput(l.column(e)) || l.aggregate(e)
}

// namesOutput reports whether a sort key is the position or the alias of an item.
func (l *language) namesOutput(e *syntax.Expr, q *syntax.Query) bool {
	if e.Kind == syntax.ColumnOf && e.Table == "" && l.Reference(e) == nil {
		return slices.ContainsFunc(q.Items, func(item syntax.Item) bool { return item.Name == e.Name })
	}
	return e.Kind == syntax.Literal && e.Class == syntax.Integer
}

func (l *language) aggregate(e *syntax.Expr) bool {
	name := l.builtin(e)
	if name == "count" && (len(e.Args) == 0 || (len(e.Args) == 1 && e.Args[0].Kind == syntax.Literal)) {
		return true
	}
	if len(e.Args) != 1 {
		return false
	}
	column, isProduct := l.column(e.Args[0]), l.product(e.Args[0])
	switch name {
	case "count", "min", "max":
		return isProduct || isOrdered(column)
	case "sum", "avg": // a sum of floats can overflow
		return isProduct || isInteger(column) || (isReadable(column) && column.Class == syntax.Decimal)
	}
	return false
}

// product accepts one that is computed as a decimal, and has room in any engine's. That of two integers can overflow.
func (l *language) product(e *syntax.Expr) bool {
	if e.Kind != syntax.Operator || e.Name != "*" || e.Schema != "" || len(e.Args) != 2 || l.Calls.RunsUserCode(e) {
		return false
	}
	a, b := l.column(e.Args[0]), l.column(e.Args[1])
	switch {
	case l.dialect.ComparesAnything:
		return isOrdered(a) && isOrdered(b)
	case isInteger(a):
		return isShortDecimal(b)
	}
	return isShortDecimal(a) && (isInteger(b) || isShortDecimal(b))
}

func isInteger(f resolve.Field) bool { return isReadable(f) && f.Class == syntax.Integer }

// isShortDecimal reports whether a column is declared with at most 30 digits.
func isShortDecimal(f resolve.Field) bool {
	if !isReadable(f) || f.Class != syntax.Decimal {
		return false
	}
	_, size, _ := strings.Cut(f.Stored.Type, "(")
	var digits int
	_, err := fmt.Sscan(strings.ReplaceAll(size, ",", " "), &digits)
	return err == nil && digits <= 30
}

// count accepts a LIMIT or OFFSET. If it is bad, the statement fails before it reads a row.
func (l *language) count(e *syntax.Expr) bool {
	return e == nil || e.Kind == syntax.Param || (e.Kind == syntax.Literal && e.Class == syntax.Integer)
}

func (l *language) conditions(block *resolve.Block) bool {
	return all(block.Conditions, func(c resolve.Condition) bool { return l.Tests[c.Expr] != nil || l.condition(c.Expr) })
}

func (l *language) condition(e *syntax.Expr) bool {
	switch e.Kind {
	case syntax.And, syntax.Or, syntax.Not:
		return all(e.Args, l.condition)
	case syntax.Exists:
		return l.lookup(e.Query)
	case syntax.InQuery:
		if e.Name != "=" || e.Schema != "" || len(e.Args) != 1 || l.Calls.RunsUserCode(e) || !l.lookup(e.Query) {
			return false
		}
		selected := l.Block(e.Query).Selected
		return len(selected) == 1 && l.columnsCompare(l.column(e.Args[0]), selected[0])
	}
	_, _, joins := l.twoColumns(e)
	return joins || l.test(e) != nil
}

func (l *language) lookup(q *syntax.Query) bool {
	plainRows := len(q.GroupBy) == 0 && len(q.OrderBy) == 0 && q.Limit == nil && q.Offset == nil
	aggregates := slices.ContainsFunc(q.Items, func(item syntax.Item) bool { return l.aggregate(item.Expr) })
	return plainRows && !aggregates && l.query(q)
}

// twoColumns accepts a comparison of one column with another.
func (l *language) twoColumns(e *syntax.Expr) (left, right resolve.Field, ok bool) {
	if e.Kind != syntax.Compare || syntax.Mirrored[e.Name] == "" || l.Calls.RunsUserCode(e) {
		return left, right, false
	}
	left, right = l.column(e.Args[0]), l.column(e.Args[1])
	return left, right, l.columnsCompare(left, right)
}

func (l *language) columnsCompare(a, b resolve.Field) bool {
	switch {
	case !isReadable(a) || !isReadable(b):
		return false
	case l.dialect.ComparesAnything:
		return true
	case a.Class == syntax.Key:
		return sameType(a, b)
	case a.Class.Numeric() && b.Class.Numeric(): // a decimal may not fit a float
		return a.Class == b.Class || a.Class == syntax.Integer || b.Class == syntax.Integer
	case a.Class == syntax.String && b.Class == syntax.String:
		return l.collationsMix(a.Stored.Collation, b.Stored.Collation)
	}
	return a.Class == b.Class && a.Class.Ordered()
}

// mappedCharsets lists those in which every character has a Unicode form.
var mappedCharsets = syntax.Set("latin1 utf8 utf8mb3 utf8mb4")

// collationsMix reports whether no row can fail when text of one collation is compared with that of another.
func (l *language) collationsMix(a, b string) bool {
	if l.dialect.ConvertsBeforeReading { // the default one gives way
		return a == b || a == "" || b == ""
	}
	charset, _, _ := strings.Cut(a, "_")
	other, _, _ := strings.Cut(b, "_")
	return charset == other || (mappedCharsets[charset] && mappedCharsets[other])
}

// column returns the column that an expression surely names, or an empty Field.
func (l *language) column(e *syntax.Expr) resolve.Field {
	mayBeMerged := e.Table == "" && slices.Contains(l.Converted, l.dialect.Fold(e.Name))
	if ref := l.Reference(e); ref != nil && !ref.Unsure && !mayBeMerged {
		return ref.Field
	}
	return resolve.Field{}
}

// builtin returns the lower-case name of a bare call that runs only the database's own code, or nothing.
func (l *language) builtin(e *syntax.Expr) string {
	isCall := e.Kind == syntax.Call || e.Kind == syntax.Builtin
	ownSchema := e.Schema == "" || e.Schema == l.dialect.BuiltinSchema
	if !isCall || !ownSchema || e.Decorated || l.Calls.RunsUserCode(e) {
		return ""
	}
	return strings.ToLower(e.Name)
}

func isStored(f resolve.Field) bool {
	return f.OfTable() && !f.Stored.Computed() && !f.Relation.Table.View
}

// isReadable reports whether a column's own value may be tested: it is stored, and shown as it is.
func isReadable(f resolve.Field) bool { return isStored(f) && f.Stored.ShowsAsStored() }

func isOrdered(f resolve.Field) bool { return isReadable(f) && f.Class.Ordered() }

func sameType(a, b resolve.Field) bool {
	return a.Stored.Type == b.Stored.Type && a.Stored.Collation == b.Stored.Collation
}

func all[T any](items []T, accept func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !accept(item) })
}
