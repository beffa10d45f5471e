package mysql

import (
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Checking a table's definition takes longer than a small read. A statement that is run often gets a seal instead.
//
// MySQL parses a prepared statement again when any of its tables has changed. A sealed statement starts with a clause that
// parses only under ANSI_QUOTES, which is on only while we prepare it. So for as long as it runs at all, its tables are as
// they were when it was prepared, and one check since then holds for every later run.

const (
	sealClause = `WITH "` + syntax.ReservedPrefix + `seal" AS (SELECT 1) `
	// sealAfter is the number of checked runs that are worth the three round trips of sealing.
	sealAfter  = 2
	parseError = 1064
)

// A seal is the state of one statement's sealed form.
type seal struct {
	stmt    driver.Stmt      // nil while there is none
	checked []*catalog.Table // since stmt was prepared
	runs    int              // that have passed the check without one
	useless bool             // it breaks with no change, as some types of parameter make it
}

func (s *seal) vouchesFor(tables []*catalog.Table) bool {
	return s.stmt != nil && slices.Equal(s.checked, tables)
}

// passed records a run whose check found these tables as the catalog has them.
func (s *seal) passed(tables []*catalog.Table) {
	if s.stmt == nil {
		s.runs++
		return
	}
	s.checked = tables
}

func (s *seal) drop() {
	if s.stmt != nil {
		s.stmt.Close()
	}
	*s = seal{useless: s.useless}
}

// runSealed runs the sealed form if there is one and it is whole, and else the plain one.
func (p *prepared) runSealed(args []driver.NamedValue) (driver.Rows, error) {
	if p.seal.stmt == nil {
		return run(p.Stmt, args)
	}
	result, err := run(p.seal.stmt, args)
	if !hasNumber(err, parseError) {
		return result, err
	}
	p.seal.useless = p.seal.checked == nil
	p.seal.drop()
	return run(p.Stmt, args)
}

func (c *conn) sealIfDue(s *seal, sql string) (err error) {
	if s.stmt != nil || s.useless || s.runs < sealAfter {
		return nil
	}
	if c.sealing == untried {
		c.sealing, err = c.trySealing()
	}
	if err == nil && c.sealing == works && takesSeal(sql) {
		s.stmt, err = c.prepareSealed(sql)
	}
	s.useless = s.stmt == nil
	return err
}

// takesSeal reports whether the clause can stand before a statement, and ANSI_QUOTES changes nothing in it.
func takesSeal(sql string) bool {
	const verb = "SELECT"
	start := strings.TrimSpace(sql)
	return len(start) > len(verb) && strings.EqualFold(start[:len(verb)], verb) && !strings.Contains(sql, `"`)
}

// prepareSealed returns nil if the server will not take the sealed form.
func (c *conn) prepareSealed(sql string) (driver.Stmt, error) {
	if _, err := c.rows("SET SESSION sql_mode = " + quote(c.modes+",ANSI_QUOTES")); err != nil {
		return nil, err
	}
	stmt, _ := c.session.Prepare(c.signed(sealClause + sql))
	if _, err := c.rows("SET SESSION sql_mode = " + quote(c.modes)); err != nil {
		c.broken = true // it would read text otherwise than the guard does
		return nil, err
	}
	return stmt, nil
}

// sealing is what a connection knows of whether seals break on its server.
type sealing uint8

const (
	untried sealing = iota
	works
	fails // MariaDB parses a statement again under the modes that it was prepared with
)

// trySealing has the server parse a sealed statement again, which a parameter of an unexpected type does too.
func (c *conn) trySealing() (sealing, error) {
	stmt, err := c.prepareSealed("SELECT 1 + ?")
	if stmt == nil {
		return fails, err
	}
	defer stmt.Close()
	result, err := run(stmt, []driver.NamedValue{{Ordinal: 1, Value: 0.5}})
	switch {
	case err == nil:
		return fails, result.Close()
	case hasNumber(err, parseError):
		return works, nil
	}
	return fails, nil
}
