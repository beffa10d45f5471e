package sqlsource

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

var offsetParam = connectors.Param{Name: "offset", Type: connectors.Integer, Min: "0", Max: "100000000", Description: "The nextOffset of the last page."}

// pageSize keeps a page of a long listing within what clients accept.
const pageSize = 64 << 10

// listed returns the tables that both the policy and the database let the caller use.
func listed(g *guard.Guard) []*bind.Table {
	ungranted := func(b *bind.Table) bool { return b.Ungranted }
	tables := g.Visible()
	if slices.ContainsFunc(tables, ungranted) {
		return slices.DeleteFunc(slices.Clone(tables), ungranted)
	}
	return tables
}

func (s *session) listTables(ctx context.Context, call *connectors.Call) error {
	_, g, err := s.currentGuard(ctx)
	if err != nil {
		return err
	}
	return call.Compute(func() error { return writeTables(call, listed(g)) })
}

func writeTables(call *connectors.Call, tables []*bind.Table) error {
	w, offset := call.Out, call.Args.Int(offsetParam.Name)
	item := func(b *bind.Table) {
		writeName(w, b.Table)
		writeColumns(w, b, false)
		w.Byte('}')
	}
	start := w.Position()
	if w.Byte('['); offset == 0 && w.Items(len(tables), 1, func(i int) { item(tables[i]) }) == len(tables) {
		w.Byte(']')
		call.Record.SetRows(len(tables))
		return nil
	}
	w.Rewind(start)
	const tail = 200
	rest := tables[min(offset, len(tables)):]
	w.Raw(`{"tables":[`)
	n := w.Items(len(rest), max(tail, w.Room()-pageSize), func(i int) { item(rest[i]) })
	if n == 0 && len(rest) > 0 { // one table's columns fill a page, and describe_table has them
		writeName(w, rest[0].Table)
		w.Byte('}')
		n = 1
	}
	w.Raw(fmt.Sprintf(`],"total":%d,"truncated":%t`, len(tables), n < len(rest)))
	if n < len(rest) {
		w.Raw(fmt.Sprintf(`,"nextOffset":%d,"notice":"This is one page. Pass nextOffset as offset for the next, or use search_schema."`, offset+n))
	}
	w.Byte('}')
	call.Record.SetRows(n)
	call.Record.SetTruncated(n < len(rest))
	return nil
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
		if b.Visibility(i) != schema.Denied && !c.Pseudo {
			shown = append(shown, i)
		}
	}
	return shown
}

func writeColumns(w *connectors.Writer, b *bind.Table, detailed bool) (all bool) {
	shown, reserve := shownColumns(b), -1<<31
	if detailed {
		reserve = 32
	}
	w.Raw(`,"columns":[`)
	defer w.Byte(']')
	return len(shown) == w.Items(len(shown), reserve, func(i int) {
		c := b.Columns[shown[i]]
		w.Raw(`{"name":`)
		w.Name(c.Name)
		w.Raw(`,"type":`)
		w.Name(c.Type)
		w.Raw(`,"nullable":`)
		w.Bool(c.Nullable)
		w.Raw(`,"primaryKey":`)
		w.Bool(c.PrimaryKey)
		masked := b.Visibility(shown[i]) == schema.Masked
		if masked {
			w.Raw(`,"masked":true`)
		}
		if detailed {
			writeComment(w, c.Comment)
			if !masked {
				writeList(w, "enum", c.Enum, w.String)
			}
		}
		w.Byte('}')
	})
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

func (s *session) describeTable(ctx context.Context, call *connectors.Call) error {
	_, g, err := s.currentGuard(ctx)
	if err != nil {
		return err
	}
	name := call.Args.String("name")
	b := findVisible(g, name)
	if b == nil {
		return connectors.Errorf(connectors.NotFound, "There is no table %q that you may use.%s", name, g.SuggestTables(name))
	}
	call.Record.Tables = []string{b.Name.String()}
	w := call.Out
	writeName(w, b.Table)
	w.Raw(map[bool]string{false: `,"kind":"table"`, true: `,"kind":"view"`}[b.View])
	writeComment(w, b.Comment)
	access := b.Access
	if !s.grant.Scopes.Has(schema.TablesWrite) {
		access = schema.Read
	}
	w.Raw(`,"access":"` + access.String() + `"`)
	if len(b.Filters) > 0 {
		w.Raw(`,"rowFiltered":true`)
	}
	complete := writeColumns(w, b, true)
	for _, part := range []func(){
		func() { writeKeys(w, g, "foreignKeys", b.Keys) },
		func() { writeIndexes(w, b) },
		func() { writeKeys(w, g, "referencedBy", b.ReferencedBy()) },
	} {
		start := w.Position()
		if part(); w.Room() < 20 {
			w.Rewind(start)
			complete = false
		}
	}
	if !complete {
		w.Raw(`,"truncated":true`)
	}
	w.Byte('}')
	return nil
}

// findVisible looks a name up in any case, quoted or not. It prefers the table that SQL would take it for.
func findVisible(g *guard.Guard, name string) *bind.Table {
	parts := splitName(name)
	tables := append([]*catalog.Table{g.Catalog.Lookup("", name), g.Catalog.Lookup(parts.Schema, parts.Table)}, g.Catalog.Matching(name)...)
	if t, err := g.Catalog.Dialect.Tokenize(name); err == nil && len(t.Tokens) > 0 && t.NameEnd(0) == len(t.Tokens)-1 {
		last := len(t.Tokens) - 1
		tables = append(tables, g.Catalog.Matching(schema.Name{Schema: t.Name(last - 2), Table: t.Name(last)}.String())...)
	}
	for _, t := range tables {
		if t != nil && !t.Ungranted && g.Bind(t).Access > schema.None {
			return g.Bind(t)
		}
	}
	return nil
}

// visibleKeys keeps the foreign keys whose tables and columns all show.
func visibleKeys(g *guard.Guard, keys []*catalog.ForeignKey) []*catalog.ForeignKey {
	shows := func(t *catalog.Table, columns []string) bool {
		return t != nil && !t.Partition && !t.Ungranted && g.Bind(t).Access > schema.None && g.Bind(t).Shows(columns...)
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key *catalog.ForeignKey) bool {
		return !shows(key.Table, key.Columns) || !shows(key.Target, key.TargetColumns)
	})
}

func writeKeys(w *connectors.Writer, g *guard.Guard, member string, keys []*catalog.ForeignKey) {
	writeList(w, member, visibleKeys(g, keys), func(key *catalog.ForeignKey) {
		w.Raw(`{"table":`)
		w.Name(g.Catalog.ShortName(key.Table))
		writeList(w, "columns", key.Columns, w.Name)
		w.Raw(`,"references":`)
		w.Name(g.Catalog.ShortName(key.Target))
		writeList(w, "referencedColumns", key.TargetColumns, w.Name)
		w.Byte('}')
	})
}

func writeIndexes(w *connectors.Writer, b *bind.Table) {
	shown := slices.DeleteFunc(slices.Clone(b.Indexes), func(index *catalog.Index) bool { return !b.ShowsIndex(index) })
	writeList(w, "indexes", shown, func(index *catalog.Index) {
		w.Raw(`{"name":`)
		w.Name(index.Name)
		writeList(w, "columns", index.Columns, func(name string) {
			if name == "" {
				name = "(expression)"
			}
			w.Name(name)
		})
		w.Raw(`,"unique":`)
		w.Bool(index.Unique)
		if index.Partial {
			w.Raw(`,"partial":true`)
		}
		w.Byte('}')
	})
}
