package postgres

import (
	"errors"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

var missingColumn = lazy.Regexp(`^column (?:"(.+?)"|\S+\.(\S+)) `)

// translate turns the server's refusal into the agent's error. It drops the detail and the hint, which quote rows and name columns.
func translate(err error, s *sqlsource.Statement) error {
	refusal, ok := errors.AsType[*serverError](err)
	if !ok {
		return err
	}
	coded := s.Tell(guard.Complaint{Code: refusal.Code, Message: refusal.Message, About: subjectOf(refusal), Column: refusal.ColumnName, Type: refusal.DataTypeName})
	switch refusal.Code {
	case "57014":
		return sqlsource.ErrTimeout
	case "40001", "40P01": // a read meets these only on a standby, or beside a migration
		if s == nil || s.Write == nil {
			return &sqlsource.Transient{Cause: coded}
		}
	case "25006":
		coded.Code = connectors.ForbiddenReadOnly
	case "42703":
		unknown := &sqlsource.UnknownName{Cause: coded}
		if name := missingColumn().FindStringSubmatch(coded.Message); name != nil {
			unknown.Column = name[1] + name[2]
		}
		return unknown
	case "42P01", "42883":
		return &sqlsource.UnknownName{Cause: coded}
	}
	return coded
}

// subjects says what the messages of a code, or of its class, can hold.
var subjects = map[string]guard.Subject{
	"21": guard.AboutStatement, "25": guard.AboutStatement, "40": guard.AboutStatement, "42": guard.AboutStatement,
	"0A": guard.AboutStatement, "53": guard.AboutStatement, "57": guard.AboutStatement, "08": guard.AboutStatement, "54001": guard.AboutStatement,
	"42501": guard.Unlisted, // names the table that the account may not read
	"22":    guard.AboutValue, "23502": guard.AboutValue,
	"23505": guard.AboutDuplicate, "23P01": guard.AboutDuplicate,
	"23503": guard.AboutReference, "23001": guard.AboutReference,
	"23514": guard.AboutCheck,
	"P0":    guard.FromAuthor,
}

func subjectOf(refusal *serverError) guard.Subject {
	if refusal.Routine == "exec_stmt_raise" { // whatever code it was given
		return guard.FromAuthor
	}
	if subject, listed := subjects[refusal.Code]; listed {
		return subject
	}
	return subjects[refusal.Code[:min(2, len(refusal.Code))]]
}
