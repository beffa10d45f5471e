package mysql

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// information_schema silently leaves out what an account has no privilege on. That must not pass for what does not exist.
//
//	The account may read   MySQL leaves out                           MariaDB leaves out
//	the database           nothing                                    nothing
//	a table                nothing                                    its checks
//	some columns           the others, and those in foreign keys      the others, the indexes on them, checks and foreign keys

const (
	onlyColumnGrants = "the database account has privileges on only some of its columns"
	// anyUnseen stands for the columns of which not even a name is known.
	anyUnseen = "(no grant)"

	noSuchTable = 1146
)

func isPartlySeen(t *catalog.Table) bool { return !t.View && t.Unreadable != "" }

// readSight marks the tables of a database that the account sees only in part. It returns the CREATE statements
// of the others, unless information_schema is sure to have all of them.
func (r *reader) readSight(database string) map[*catalog.Table]string {
	if r.err != nil || r.mayReadAllOf(database) {
		return nil
	}
	tables := slices.DeleteFunc(slices.Clone(r.Tables), func(t *catalog.Table) bool { return t.View || t.Name.Schema != database })
	created := r.createStatements(tables)
	for _, t := range tables {
		// A privilege such as DELETE gives the statement, and no column.
		if created[t] == "" || strings.Count(created[t], "\n  `") != len(t.Columns) {
			t.Unreadable = onlyColumnGrants
			delete(created, t)
		}
	}
	return created
}

// mayReadAllOf asks the server, since roles, patterns and partial revokes all bear on it.
// Only an account that may read any table of a database is told that one is missing.
func (r *reader) mayReadAllOf(database string) bool {
	_, err := r.rows("SELECT 1 FROM " + Dialect.Quote(database) + "." + syntax.ReservedPrefix + "no_such_table LIMIT 0")
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && refusal.Number == noSuchTable
}

const statementsInTrip = 100

// createStatements leaves out each table whose statement the server refuses.
func (r *reader) createStatements(tables []*catalog.Table) map[*catalog.Table]string {
	created := map[*catalog.Table]string{}
	for len(tables) > 0 && r.err == nil {
		definitions, err := r.definitionsOf(r.Catalog, tables[:min(len(tables), statementsInTrip)])
		if _, refused := errors.AsType[*mysql.MySQLError](err); !refused {
			r.err = err
		}
		for _, definition := range definitions {
			created[tables[0]], tables = definition, tables[1:]
			if definition == "" { // the server stopped here
				break
			}
		}
	}
	return created
}

// readViewHeader is for a view whose columns are not listed, as when the account may not execute a function that it calls.
// Any may hold JSON. A view that the server refuses keeps having none.
func (r *reader) readViewHeader(view *catalog.Table) {
	if r.err != nil {
		return
	}
	err := r.results("SELECT * FROM "+Dialect.Quote(view.Name.Schema)+"."+Dialect.Quote(view.Name.Table)+" LIMIT 0", func(names []string, _ [][]string) {
		for _, name := range names {
			view.Columns = append(view.Columns, &catalog.Column{Name: name, BaseType: likelyJSON, Nullable: true})
		}
	})
	if _, refused := errors.AsType[*mysql.MySQLError](err); !refused {
		r.err = err
	}
}

var columnAttribute = lazy.Regexp(`/\*M?!\d+ \w+ ?\*/`)

// addChecksFrom finds the checks in a CREATE statement.
func (r *reader) addChecksFrom(t *catalog.Table, created string) {
	text, err := Dialect.Tokenize(columnAttribute().ReplaceAllString(created, "") + ")")
	if err != nil {
		r.addUnknownCheck(t)
		return
	}
	for i := range text.Tokens {
		if text.Is(i, "check") && text.Is(i+1, "(") {
			r.addCheck(t, text.Slice(text.Range(i+2, text.Closer(i+1)-1)))
		}
	}
}

func (r *reader) addUnknownCheck(t *catalog.Table) {
	t.Checks = append(t.Checks, columnNames(t))
	r.markLikelyJSON(t, columnNames(t))
}

// noteUnseen gives a partly seen table the columns that are named and that it lacks, so that rules on them hold
// for all that reads them. They are pseudo-columns, which no * and no listing has.
func noteUnseen(t *catalog.Table, names ...string) {
	for _, name := range names {
		if isPartlySeen(t) && name != "" && t.Column(name) == nil {
			t.Columns = append(t.Columns, &catalog.Column{Name: name, BaseType: likelyJSON, Implicit: true, Pseudo: true})
		}
	}
}

// noteUnseenIn does so for the columns of an expression.
func noteUnseenIn(t *catalog.Table, sql string) {
	if !isPartlySeen(t) {
		return
	}
	text, err := Dialect.Tokenize(sql)
	if err != nil {
		return
	}
	for i, token := range text.Tokens {
		if token.Kind == syntax.QuotedToken {
			noteUnseen(t, text.Name(i))
		}
	}
}

// assumeWorst takes a partly seen table to have each column that a rule may be meant for, computed from all the others.
func (r *reader) assumeWorst(t *catalog.Table) {
	noteUnseen(t, anyUnseen)
	noteUnseen(t, patternColumns(r.source.Grant.Policy)...)
	all := columnNames(t)
	for _, c := range t.Columns {
		if c.Pseudo && c.Inputs == nil {
			c.Inputs = all
		}
	}
	if r.mariaDB {
		t.StoredBy = all
		r.addUnknownCheck(t)
	}
}

// patternColumns returns the column's part of each rule that need not match anything. A pattern matches itself.
func patternColumns(p *policy.Policy) (names []string) {
	for _, layer := range p.Layers {
		for _, rules := range []map[string]policy.ColumnRule{layer.Columns, layer.JSONKeys} {
			for _, key := range slices.Sorted(maps.Keys(rules)) {
				column, _, _ := strings.Cut(key, policy.Arrow)
				if strings.Contains(column, "*") {
					names = append(names, column[strings.LastIndexByte(column, '.')+1:])
				}
			}
		}
	}
	return names
}

func columnNames(t *catalog.Table) (names []string) {
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return names
}

// qualifyStoredCalls puts a view's database before each stored function that it calls, which the account may be unable to list.
// The server quotes the name of such a function, and never that of a built-in one.
func qualifyStoredCalls(database, definition string) string {
	text, err := Dialect.Tokenize(definition)
	if err != nil {
		return definition
	}
	var qualified strings.Builder
	done := 0
	for i, token := range text.Tokens {
		if token.Kind == syntax.QuotedToken && text.Is(i+1, "(") && !text.Is(i-1, ".") && !startsColumnList(text, i) {
			qualified.WriteString(definition[done:token.Start] + Dialect.Quote(database) + ".")
			done = token.Start
		}
	}
	return qualified.String() + definition[done:]
}

// startsColumnList reports whether the name at token i, before a parenthesis, is that of a subquery or a CTE.
func startsColumnList(text *syntax.Text, i int) bool {
	end := text.Closer(i + 1)
	return text.Is(i-1, ")") || (text.Is(end+1, "as") && text.Is(end+2, "("))
}
