package sqlite

import (
	"fmt"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Some of what the guard needs stands only in a table's CREATE statement.

// selfContained lists the modules whose tables hold their own data, unless an option names another table.
var selfContained = syntax.Set("fts3 fts4 fts5 rtree rtree_i32 geopoly")

// moduleOf returns the module of a virtual table, or nothing.
func moduleOf(create string) string {
	if !strings.HasPrefix(create, "CREATE VIRTUAL") {
		return ""
	}
	t, err := Dialect.Tokenize(create)
	if err != nil {
		return "unknown"
	}
	return strings.ToLower(strings.Trim(t.At(t.Find(0, "using")+1), "'\"`[]"))
}

// readDefinition fills in a table from its CREATE statement, and reports whether it has a rowid.
func readDefinition(table *catalog.Table, create string, columns []string) (hasRowID bool) {
	t, err := Dialect.Tokenize(create)
	switch {
	case err != nil:
		table.View = true
	case t.Is(1, "view"):
		if as := t.Find(0, "as"); as+1 < len(t.Tokens) {
			table.Definition = t.SQL[t.Tokens[as+1].Start:]
		}
		for _, column := range table.Columns { // SQLite does not report it, so it is like no other
			column.Collation = "that of " + table.Name.Table + "." + column.Name
		}
		table.View = true
		return false
	case t.Is(1, "virtual"):
		table.View = true
		if selfContained[moduleOf(create)] {
			table.Definition = contentOf(t, columns)
		}
	default:
		return readColumns(table, t)
	}
	return true
}

// contentOf returns a query for what a full-text table indexes. One with no content gives none, since it could be anything.
func contentOf(t *syntax.Text, columns []string) string {
	options, understood := optionsOf(t)
	source, external := options["content"]
	switch {
	case !understood || (external && source == ""):
		return ""
	case !external:
		return "SELECT 1"
	}
	list := "rowid"
	if key, given := options["content_rowid"]; given {
		list = Dialect.Quote(key)
	}
	for _, column := range columns {
		list += ", " + Dialect.Quote(column)
	}
	return "SELECT " + list + " FROM " + Dialect.Quote(source)
}

// rowIDMayBeColumn reports whether a virtual table's rowid may be one of its columns, as an rtree's is.
// Only a full-text table is known to number its rows apart from them.
func rowIDMayBeColumn(create string, columns []string) bool {
	if module := moduleOf(create); module != "fts5" {
		return module != ""
	}
	t, _ := Dialect.Tokenize(create) // moduleOf has read it
	options, understood := optionsOf(t)
	key, given := options["content_rowid"]
	return !understood || (given && catalog.HasName(columns, key))
}

// findsRowsByAnyColumn reports whether any column of a virtual table may decide which rows a scan meets, and in which order.
// That is so in an rtree, and in a full-text index that does not record a word's column.
func findsRowsByAnyColumn(create string) bool {
	if module := moduleOf(create); module != "fts5" {
		return module != ""
	}
	t, _ := Dialect.Tokenize(create) // moduleOf has read it
	options, understood := optionsOf(t)
	return !understood || strings.HasPrefix(strings.ToLower(options["detail"]), "n") // any start of "none" will do
}

// knownOptions are FTS5's, in full. It also takes the start of a name for that name.
var knownOptions = syntax.Set("content content_rowid contentless_delete contentless_unindexed columnsize detail locale prefix tokendata tokenize")

// optionsOf returns a virtual table's options, if each has a known name and one token for its value.
func optionsOf(t *syntax.Text) (options map[string]string, understood bool) {
	options = map[string]string{}
	for i := range t.Tokens {
		if t.At(i) != "=" {
			continue
		}
		name := strings.ToLower(t.At(i - 1))
		if !knownOptions[name] || !t.Is(i+2, ",", ")") {
			return nil, false
		}
		options[name] = t.Identifier(i + 1)
	}
	return options, true
}

func readColumns(table *catalog.Table, t *syntax.Text) (hasRowID bool) {
	inside := func(open int) []string { return Dialect.Identifiers(t.Slice(t.Range(open, t.Closer(open)))) }
	first, position := t.Find(0, "(")+1, 0
	for i := first; i < len(t.Tokens); i++ {
		switch i = t.Find(i, ",", "check", "as", "collate", "conflict"); {
		case t.At(i) == ",":
			position++
		case t.Is(i, "check") && t.At(i+1) == "(":
			table.Checks = append(table.Checks, inside(i+1))
		case t.Is(i, "as") && t.At(i+1) == "(" && position < len(table.Columns):
			table.Columns[position].Inputs = inside(i + 1)
			table.Columns[position].FillsNull = catalog.FillsNull(Dialect, table, t.Slice(t.Range(i+1, t.Closer(i+1))))
		case t.Is(i, "collate") && position < len(table.Columns):
			table.Columns[position].Collation = strings.ToLower(t.At(i + 1))
		case t.Is(i, "conflict"):
			table.Replaces = table.Replaces || t.Is(i+1, "replace")
			table.Ignores = table.Ignores || t.Is(i+1, "ignore")
		case t.At(i) == ")":
			return t.Find(i+1, "without") == len(t.Tokens)
		}
	}
	return true
}

// indexReads returns the names in an index's condition, and in its keys if some are expressions.
func indexReads(create string, hasExpressions bool) []string {
	t, err := Dialect.Tokenize(create)
	if err != nil {
		return Dialect.Identifiers(create)
	}
	first := t.Find(0, "where")
	if hasExpressions {
		first = t.Find(0, "(")
	}
	if first == len(t.Tokens) {
		return nil
	}
	return Dialect.Identifiers(t.SQL[t.Tokens[first].Start:])
}

func indexFillsNull(table *catalog.Table, create string) bool {
	t, err := Dialect.Tokenize(create)
	if err != nil {
		return true
	}
	open := t.Find(0, "(")
	return t.At(open) != "(" || catalog.FillsNull(Dialect, table, t.Slice(t.Range(open, t.Closer(open))))
}

// whyBroken says why SQLite cannot give the columns of what a statement creates. It names nothing that the statement reads.
func whyBroken(create string) string {
	if module := moduleOf(create); module != "" {
		return fmt.Sprintf("it needs SQLite's %s module, and this program has only fts5 and rtree", module)
	}
	if strings.Contains(create, `"`) {
		return "its definition names something that is missing, or has a string in double quotes, where it needs single quotes"
	}
	return "its definition names something that is missing"
}
