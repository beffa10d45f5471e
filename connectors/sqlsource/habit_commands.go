package sqlsource

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A command is SHOW, DESCRIBE or PRAGMA, as a query on a view.
type command struct {
	view  *systemView
	table string // that it is about, if any
	// in is the schema of SHOW TABLES FROM.
	in string
	// filter is the first token of its LIKE or WHERE, or else the number of tokens.
	filter int
}

// readCommand returns nil unless the whole statement is understood.
func readCommand(t *syntax.Text) *command {
	r := commandReader{Text: t, next: 1}
	var c command
	switch {
	case t.Is(0, "show"):
		c = r.show()
	case t.Is(0, "describe", "desc", "explain"):
		r.skip("table")
		c = command{view: showColumns, table: r.name()}
	case t.Is(0, "pragma"):
		c = r.pragma()
	}
	c.filter = r.next
	needsTable := c.view != showTables && c.view != showFullTables && c.view != showDatabases
	ends := r.next == len(t.Tokens) || (t.Is(0, "show") && t.Is(r.next, "like", "where"))
	if c.view == nil || (needsTable && c.table == "") || !ends {
		return nil
	}
	return &c
}

type commandReader struct {
	*syntax.Text
	next int
}

// skip passes one of the words, and reports whether it was there.
func (r *commandReader) skip(words ...string) bool {
	found := r.Is(r.next, words...)
	if found {
		r.next++
	}
	return found
}

// name reads a dotted name or a string, or returns "".
func (r *commandReader) name() string {
	first := r.next
	if r.Kind(first) == syntax.StringToken {
		r.next++
		return r.PlainValue(first, first).Text
	}
	if r.Name(first) == "" {
		return ""
	}
	r.next = r.NameEnd(first) + 1
	return r.Slice(r.Range(first, r.next-1))
}

func (r *commandReader) show() command {
	full := r.skip("full")
	var c command
	switch {
	case r.skip("tables"):
		c.view = showTables
		if full {
			c.view = showFullTables
		}
		if r.skip("from", "in") {
			c.in = r.Name(r.next)
			r.next++
		}
	case r.skip("databases", "schemas"):
		c.view = showDatabases
	case r.skip("create") && r.skip("table"):
		c = command{view: showCreateTable, table: r.name()}
	case r.skip("columns", "fields"):
		c = command{view: showColumns, table: r.tableIn()}
		if full {
			c.view = showFullColumns
		}
	case r.skip("index", "indexes", "keys"):
		c = command{view: showIndex, table: r.tableIn()}
	}
	return c
}

// tableIn reads FROM table [FROM schema].
func (r *commandReader) tableIn() string {
	if !r.skip("from", "in") {
		return ""
	}
	table := r.name()
	if r.skip("from", "in") {
		return r.name() + "." + table
	}
	return table
}

func (r *commandReader) pragma() command {
	r.next = r.NameEnd(r.next) + 1
	view := pragmas[strings.ToLower(r.Name(r.next-1))]
	bracketed := r.skip("(")
	if !bracketed && !r.skip("=") {
		return command{}
	}
	table := r.name()
	if bracketed && !r.skip(")") {
		return command{}
	}
	return command{view: view, table: table}
}

func (r *rewriting) writeCommand() {
	c, quote := r.command, r.driver.Dialect.Quote
	if c.in != "" {
		r.shown = r.shown.within(c.in)
	}
	r.sql.WriteString("SELECT * FROM ")
	r.writeView(c.view, c.table, c.view.columns)
	r.sql.WriteString(" AS shown")
	if r.Is(c.filter, "like") {
		r.sql.WriteString(" WHERE " + quote(c.view.columns[0]))
	}
	r.copyTokens(c.filter, len(r.Tokens))
}
