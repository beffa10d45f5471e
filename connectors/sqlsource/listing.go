package sqlsource

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

var (
	offsetParam  = connectors.Param{Name: "offset", Type: connectors.Integer, Min: "0", Max: "100000000", Description: "The nextOffset of the last page."}
	columnsParam = connectors.Param{Name: "columns", Type: connectors.Boolean, Description: "Give the columns in a long list too."}
)

const (
	// briefListing is the size past which a listing leaves out the columns, unless they are asked for.
	briefListing = 16 << 10
	// pageSize keeps a page of a long listing within what clients accept.
	pageSize = 48 << 10
)

// usable reports whether both the policy and the database let the caller use a table.
func usable(g *guard.Guard, t *catalog.Table) bool {
	return !t.Ungranted && g.Bind(t).Access > policy.None
}

// usableParent returns the table through which a child's rows can be read too, or nil.
func usableParent(g *guard.Guard, t *catalog.Table) *catalog.Table {
	if i := slices.IndexFunc(t.Parents, func(parent *catalog.Table) bool { return usable(g, parent) }); i >= 0 {
		return t.Parents[i]
	}
	return nil
}

// listed returns the usable tables, but for the children that show no more columns than their parent.
func listed(g *guard.Guard) []*bind.Table {
	leftOut := func(b *bind.Table) bool {
		parent := usableParent(g, b.Table)
		return b.Ungranted || (parent != nil && len(shownColumns(b)) <= len(shownColumns(g.Bind(parent))))
	}
	tables := g.Visible()
	if slices.ContainsFunc(tables, leftOut) {
		return slices.DeleteFunc(slices.Clone(tables), leftOut)
	}
	return tables
}

// childrenOf returns the usable tables that inherit from a table. Partitions are no tables to a caller.
func childrenOf(g *guard.Guard, b *bind.Table) []*catalog.Table {
	return slices.DeleteFunc(b.Descendants(), func(child *catalog.Table) bool { return child.Partition || !usable(g, child) })
}

func (s *session) listTables(ctx context.Context, call *connectors.Call) error {
	_, g, err := s.currentGuard(ctx)
	if err != nil {
		return err
	}
	return call.Compute(func() error {
		isChild := func(b *bind.Table) bool { return usableParent(g, b.Table) != nil }
		listing{g, call, slices.DeleteFunc(slices.Clone(listed(g)), isChild)}.write()
		return nil
	})
}

// A listing writes the reply of list_tables.
type listing struct {
	guard  *guard.Guard
	call   *connectors.Call
	tables []*bind.Table
}

func (l listing) write() {
	offset, wantsColumns := l.call.Args.Int(offsetParam.Name), l.call.Args.Bool(columnsParam.Name)
	size := briefListing
	if wantsColumns {
		size = pageSize
	}
	if offset == 0 && l.writeAll(size) {
		return
	}
	l.writePage(offset, wantsColumns)
}

// writeAll writes every table with its columns, if that takes at most size bytes.
func (l listing) writeAll(size int) bool {
	w, start := l.call.Out, l.call.Out.Position()
	w.Byte('[')
	if w.Items(len(l.tables), max(1, w.Room()-size), func(i int) { l.writeEntry(l.tables[i]) }) < len(l.tables) {
		w.Rewind(start)
		return false
	}
	w.Byte(']')
	l.call.Record.SetRows(len(l.tables))
	return true
}

func (l listing) writePage(offset int, withColumns bool) {
	const tail = 300
	w, rest := l.call.Out, l.tables[min(offset, len(l.tables)):]
	entry, size, notice := l.writeBareName, briefListing, "Names alone. For columns use describe_table or search_schema, or pass columns: true. "
	if withColumns {
		entry, size, notice = l.writeEntry, pageSize, ""
	}
	w.Raw(`{"tables":[`)
	n := w.Items(len(rest), max(tail, w.Room()-size), func(i int) { entry(rest[i]) })
	if n == 0 && len(rest) > 0 { // one table's columns fill a page, and describe_table has them
		l.writeBareName(rest[0])
		n = 1
	}
	w.Raw(fmt.Sprintf(`],"total":%d,"truncated":%t`, len(l.tables), n < len(rest)))
	if n < len(rest) {
		w.Raw(fmt.Sprintf(`,"nextOffset":%d`, offset+n))
		notice += "This is one page: pass nextOffset as offset for the next."
	}
	if notice != "" {
		w.Raw(`,"notice":"` + strings.TrimSpace(notice) + `"`)
	}
	w.Byte('}')
	l.call.Record.SetRows(n)
	l.call.Record.SetTruncated(n < len(rest))
}

func (l listing) writeEntry(b *bind.Table) {
	w, shown := l.call.Out, shownColumns(b)
	writeName(w, b.Table)
	w.Raw(`,"columns":[`)
	w.Items(len(shown), unbounded, func(i int) {
		openColumn(w, l.guard, b, shown[i])
		w.Byte('}')
	})
	w.Byte(']')
	l.closeEntry(b)
}

// writeBareName gives the schema only where the name needs it.
func (l listing) writeBareName(b *bind.Table) {
	if w := l.call.Out; l.guard.Catalog.ShortName(b.Table) == b.Name.Table {
		w.Raw(`{"name":`)
		w.Name(b.Name.Table)
	} else {
		writeName(w, b.Table)
	}
	l.closeEntry(b)
}

func (l listing) closeEntry(b *bind.Table) {
	if children := len(childrenOf(l.guard, b)); children > 0 {
		l.call.Out.Raw(fmt.Sprintf(`,"children":%d`, children))
	}
	l.call.Out.Byte('}')
}

// writeName opens a table's object.
func writeName(w *connectors.Writer, t *catalog.Table) {
	w.Byte('{')
	if t.Name.Schema != "" {
		w.Raw(`"schema":`)
		w.Name(t.Name.Schema)
		w.Byte(',')
	}
	w.Raw(`"name":`)
	w.Name(t.Name.Table)
}

// shownColumns returns the indexes of the columns that a listing holds.
func shownColumns(b *bind.Table) []int {
	var shown []int
	for i, c := range b.Columns {
		if b.Visibility(i) != policy.Denied && !c.Pseudo {
			shown = append(shown, i)
		}
	}
	return shown
}

// openColumn starts the object of a table's i-th column.
func openColumn(w *connectors.Writer, g *guard.Guard, b *bind.Table, i int) {
	c := b.Shown[i]
	w.Raw(`{"name":`)
	w.Name(c.Name)
	w.Raw(`,"type":`)
	w.Name(shownType(g, b, i))
	w.Raw(`,"nullable":`)
	w.Bool(c.Nullable)
	w.Raw(`,"primaryKey":`)
	w.Bool(c.PrimaryKey && primaryKeyOf(b) != nil)
	if c.Visibility == policy.Masked {
		w.Raw(`,"masked":true`)
	}
}

func writeComment(w *connectors.Writer, comment string) {
	if comment != "" {
		w.Raw(`,"comment":`)
		w.String(comment)
	}
}

// writeList writes a member that holds a list, unless that is empty.
func writeList[T any](w *connectors.Writer, key string, items []T, item func(T)) {
	if len(items) == 0 {
		return
	}
	w.Raw(`,"` + key + `":[`)
	for i := range items {
		if i > 0 {
			w.Byte(',')
		}
		item(items[i])
	}
	w.Byte(']')
}

// findVisible looks a name up in any case, quoted or not. It prefers the table that SQL would take it for.
func findVisible(g *guard.Guard, name string) *bind.Table {
	parts := splitName(name)
	tables := append([]*catalog.Table{g.Catalog.Lookup("", name), g.Catalog.Lookup(parts.Schema, parts.Table)}, g.Catalog.Matching(name)...)
	if t, err := g.Catalog.Dialect.Tokenize(name); err == nil && len(t.Tokens) > 0 && t.NameEnd(0) == len(t.Tokens)-1 {
		last := len(t.Tokens) - 1
		tables = append(tables, g.Catalog.Matching(policy.Name{Schema: t.Name(last - 2), Table: t.Name(last)}.String())...)
	}
	for _, t := range tables {
		if t != nil && usable(g, t) {
			return g.Bind(t)
		}
	}
	return nil
}

// visibleKeys keeps the foreign keys whose tables and columns all show.
func visibleKeys(g *guard.Guard, keys []*catalog.ForeignKey) []*catalog.ForeignKey {
	shows := func(t *catalog.Table, columns []string) bool {
		return t != nil && !t.Partition && usable(g, t) && g.Bind(t).Shows(columns...)
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key *catalog.ForeignKey) bool {
		return !shows(key.Table, key.Columns) || !shows(key.Target, key.TargetColumns)
	})
}
