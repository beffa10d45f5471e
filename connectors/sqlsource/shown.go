package sqlsource

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// What the schema tools say of a visible thing must not name or count a hidden one.

// showsLabels reports whether the values of an enum or set may be listed. Those of a filter's column are also other callers'.
func showsLabels(b *bind.Table, column int) bool {
	return b.Visibility(column) == policy.Visible && !slices.Contains(b.FilterColumns(), b.Columns[column].Name)
}

// shownType returns a column's type, or "record" for the row type of a hidden table.
func shownType(g *guard.Guard, b *bind.Table, column int) string {
	c := b.Shown[column]
	if name, _, hasLabels := strings.Cut(c.Type, "('"); hasLabels && !showsLabels(b, column) {
		return name
	}
	if !g.Catalog.Dialect.RowsAreValues || c.Class != syntax.Other {
		return c.Type
	}
	element := strings.TrimSuffix(c.Type, "[]")
	text, err := g.Catalog.Dialect.Tokenize(element)
	if err != nil || len(text.Tokens) == 0 {
		return c.Type
	}
	last := text.NameEnd(0)
	schemaName, name := text.Name(last-2), text.Name(last)
	t := g.Catalog.Lookup(schemaName, name)
	isOtherType := last < len(text.Tokens)-1 || (schemaName == "" && g.Catalog.HasType(name))
	if t == nil || isOtherType || g.Bind(t).Access > policy.None {
		return c.Type
	}
	return "record" + c.Type[len(element):]
}

var automaticIndex = lazy.Regexp(`^(sqlite_autoindex_.*_)\d+$`)

// shownIndexes returns the indexes that read only visible columns. Those that SQLite numbers are numbered among themselves.
func shownIndexes(b *bind.Table) []catalog.Index {
	var shown []catalog.Index
	for _, index := range b.Indexes {
		if b.ShowsIndex(index) {
			shown = append(shown, *index)
		}
	}
	var automatic []*catalog.Index
	for i := range shown {
		if b.HidesColumns && automaticIndex().MatchString(shown[i].Name) {
			automatic = append(automatic, &shown[i])
		}
	}
	slices.SortFunc(automatic, func(a, b *catalog.Index) int { return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name)) })
	for i, index := range automatic {
		index.Name = automaticIndex().FindStringSubmatch(index.Name)[1] + strconv.Itoa(i+1)
	}
	return shown
}
