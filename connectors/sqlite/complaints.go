package sqlite

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

var codeNames = map[error]string{
	sqlite3.CONSTRAINT_CHECK: "CONSTRAINT_CHECK", sqlite3.CONSTRAINT_NOTNULL: "CONSTRAINT_NOTNULL", sqlite3.CONSTRAINT_TRIGGER: "CONSTRAINT_TRIGGER",
	sqlite3.CONSTRAINT_UNIQUE: "CONSTRAINT_UNIQUE", sqlite3.CONSTRAINT_PRIMARYKEY: "CONSTRAINT_PRIMARYKEY", sqlite3.CONSTRAINT_FOREIGNKEY: "CONSTRAINT_FOREIGNKEY",
	sqlite3.CONSTRAINT: "CONSTRAINT", sqlite3.MISMATCH: "MISMATCH", sqlite3.BUSY: "BUSY", sqlite3.READONLY: "READONLY",
	sqlite3.CORRUPT: "CORRUPT", sqlite3.NOTADB: "NOTADB", sqlite3.IOERR: "IOERR", sqlite3.FULL: "FULL", sqlite3.CANTOPEN: "CANTOPEN",
}

// translate turns SQLite's refusal into the agent's error.
func translate(err error, s *sqlsource.Statement) error {
	var extended sqlite3.ExtendedErrorCode
	if !errors.As(err, &extended) {
		return err
	}
	coded := &connectors.Error{Code: "SQLITE_ERROR", Message: strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: ")}
	for _, code := range []error{extended.Code(), extended} {
		if name := codeNames[code]; name != "" {
			coded.Code = "SQLITE_" + name
		}
	}
	switch extended.Code() {
	case sqlite3.INTERRUPT:
		return context.Canceled // the context says which it was
	case sqlite3.AUTH:
		return connectors.Errorf(connectors.ForbiddenPolicy, "The statement reaches something that is not accessible.")
	case sqlite3.TOOBIG:
		return sqlsource.ErrValueTooLarge
	}
	coded = s.Tell(complaintOf(s, extended, coded))
	if column, ok := strings.CutPrefix(coded.Message, "no such column: "); ok {
		column, _, _ = strings.Cut(column, " - should this be")
		return &sqlsource.UnknownName{Cause: coded, Column: strings.Trim(column[strings.LastIndexByte(column, '.')+1:], `"`)}
	}
	return coded
}

// aboutStatement lists how the messages start that SQLite gives while it compiles a statement.
var aboutStatement = []string{"no such ", "ambiguous column name: ", "near ", "misuse of ", "wrong number of ", "table ", "sub-select returns "}

func complaintOf(s *sqlsource.Statement, code sqlite3.ExtendedErrorCode, coded *connectors.Error) guard.Complaint {
	c := guard.Complaint{Code: coded.Code, Message: strings.TrimPrefix(coded.Message, "constraint failed: ")}
	switch code {
	case sqlite3.CONSTRAINT_UNIQUE, sqlite3.CONSTRAINT_PRIMARYKEY, sqlite3.CONSTRAINT_ROWID:
		c.About = guard.AboutDuplicate
	case sqlite3.CONSTRAINT_FOREIGNKEY:
		c.About = guard.AboutReference
	case sqlite3.CONSTRAINT_CHECK:
		c.About = guard.AboutCheck
	case sqlite3.CONSTRAINT_TRIGGER:
		c.About = guard.FromAuthor
	case sqlite3.CONSTRAINT_NOTNULL, sqlite3.CONSTRAINT_DATATYPE:
		c.About, c.Column = guard.AboutValue, writtenColumn(s, c.Message)
	default:
		// What is left has fixed words, but for the names that the statement spells and the value at hand.
		c.About = guard.AboutValue
		if slices.ContainsFunc(aboutStatement, func(start string) bool { return strings.HasPrefix(c.Message, start) }) {
			c.About = guard.AboutStatement
		}
		if strings.HasPrefix(c.Message, "foreign key mismatch") { // it goes on to name both tables
			c.Message = "A foreign key to or from this table leads to no unique key."
		}
	}
	return c
}

// writtenColumn returns the column of a write's target that a message ends with. Failing that it returns the message, which names no visible one.
func writtenColumn(s *sqlsource.Statement, message string) string {
	if s == nil || s.Write == nil {
		return message
	}
	_, column, _ := strings.Cut(message, " "+s.Write.Target.Name.Table+".")
	return cmp.Or(column, message)
}
