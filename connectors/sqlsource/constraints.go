package sqlsource

import "github.com/mcpolyglot/mcpolyglot/connectors"

// The database's own words for a broken constraint may name hidden tables or quote hidden values.

// ForeignKeyError reports a broken foreign key.
func ForeignKeyError(code string) *connectors.Error {
	return connectors.Errorf(code, "The write would break a foreign key: a row that it refers to is missing, or other rows refer to one that it changes.")
}

// DuplicateError reports a broken unique constraint.
func DuplicateError(code string) *connectors.Error {
	return connectors.Errorf(code, "The write would duplicate a key that must be unique.")
}
