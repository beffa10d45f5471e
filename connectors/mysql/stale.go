package mysql

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// check is a statement whose result shows whether a table is still as the catalog has it.
type check struct {
	sql   string
	holds func(columns []string, rows [][]string) bool
}

// begin runs a command that starts a transaction, and checks the verdict's tables.
// The checks also lock those tables, so they cannot change before the statement runs.
func (c *conn) begin(s *sqlsource.Statement, command string) error {
	var checks, privileged []check
	for _, t := range s.Tables {
		if !slices.Contains(s.Hinted, t) {
			checks = append(checks, viewCheck(t))
		}
		if s.Names(t) {
			privileged = append(privileged, shapeCheck(s.Catalog, t))
		}
	}
	err := c.runChecks(command, append(privileged, checks...))
	// An account that may read only some columns cannot select *. It cannot read a new one either.
	if lacksPrivilege(err) {
		err = c.runChecks("DO 0", checks)
	}
	if err != nil {
		return err
	}
	return c.checkGenerated(s)
}

func lacksPrivilege(err error) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (refusal.Number == 1142 || refusal.Number == 1143)
}

func (c *conn) runChecks(command string, checks []check) error {
	for _, next := range checks {
		command += "; " + next.sql
	}
	stale := false
	err := c.results(strings.TrimPrefix(command, "; "), func(columns []string, rows [][]string) {
		stale = stale || !checks[0].holds(columns, rows)
		checks = checks[1:]
	})
	if stale {
		return sqlsource.ErrStale
	}
	return err
}

func shapeCheck(c *catalog.Catalog, t *catalog.Table) check {
	return check{"SELECT * FROM " + c.QuotedName(t) + " LIMIT 0", func(columns []string, _ [][]string) bool {
		starred := slices.DeleteFunc(slices.Clone(t.Columns), func(c *catalog.Column) bool { return c.Implicit })
		return slices.EqualFunc(starred, columns, func(c *catalog.Column, name string) bool { return c.Name == name })
	}}
}

func whereTable(t *catalog.Table) string {
	return " WHERE TABLE_SCHEMA = " + quote(t.Name.Schema) + " AND TABLE_NAME = " + quote(t.Name.Table)
}

func viewCheck(t *catalog.Table) check {
	return check{"SELECT CONCAT('view ', VIEW_DEFINITION) FROM information_schema.VIEWS" + whereTable(t), func(_ []string, rows [][]string) bool {
		if len(rows) == 0 {
			return t.Version == ""
		}
		return rows[0][0] == t.Version
	}}
}

// checkAfterwards is for a read that took no lock. Its result, or its error, is dropped if a column turns out to have changed.
func (c *conn) checkAfterwards(s *sqlsource.Statement, outcome error) error {
	_, refused := errors.AsType[*mysql.MySQLError](outcome)
	switch {
	case len(s.Concealing) == 0 || (outcome != nil && !refused):
		return outcome
	case c.broken || !c.IsValid(): // it was dropped, to be rid of rows that the reply has no room for
		return sqlsource.ErrUnchecked
	}
	return cmp.Or(c.checkGenerated(s), outcome)
}

// checkGenerated checks that no column has come to be computed from another, which may be hidden.
// A table's CREATE statement costs a tenth as much to get as its columns, so those are read only when it has changed.
func (c *conn) checkGenerated(s *sqlsource.Statement) error {
	tables := slices.DeleteFunc(slices.Clone(s.Concealing), func(t *catalog.Table) bool { return t.View })
	definitions, err := c.definitionsOf(s.Catalog, tables)
	if err != nil && !lacksPrivilege(err) {
		return err
	}
	for i, t := range tables {
		if definitions[i] != "" && c.definitions[t] == definitions[i] {
			continue
		}
		if err := c.runChecks("", []check{c.generatedCheck(t)}); err != nil {
			return err
		}
		c.definitions[t] = definitions[i]
	}
	return nil
}

// definitionsOf gets the tables' CREATE statements in one round trip. Those after an error are empty.
func (c *conn) definitionsOf(of *catalog.Catalog, tables []*catalog.Table) ([]string, error) {
	if len(tables) == 0 {
		return nil, nil
	}
	commands := make([]string, len(tables))
	for i, t := range tables {
		commands[i] = "SHOW CREATE TABLE " + of.QuotedName(t)
	}
	definitions, next := make([]string, len(tables)), 0
	err := c.results(strings.Join(commands, "; "), func(_ []string, rows [][]string) {
		definitions[next] = columnsPart(rows)
		next++
	})
	return definitions, err
}

// columnsPart returns a CREATE TABLE without its options, which hold the next generated id.
func columnsPart(created [][]string) string {
	if len(created) == 0 {
		return ""
	}
	definition, _, _ := strings.Cut(created[0][1], "\n) ")
	return definition
}

func (c *conn) generatedCheck(t *catalog.Table) check {
	sql := "SELECT COLUMN_NAME, GENERATION_EXPRESSION FROM information_schema.COLUMNS" + whereTable(t) + " ORDER BY ORDINAL_POSITION"
	return check{sql, func(_ []string, rows [][]string) bool {
		own := slices.DeleteFunc(slices.Clone(t.Columns), func(c *catalog.Column) bool { return c.Pseudo })
		return slices.EqualFunc(own, rows, func(column *catalog.Column, row []string) bool {
			return column.Name == row[0] && slices.Equal(column.Inputs, namesIn(t, c.expression(row[1])))
		})
	}}
}
