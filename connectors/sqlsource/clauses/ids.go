package clauses

import (
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// IDUse is a place where a statement asks for the key of a row that an earlier one inserted.
type IDUse struct {
	Param int // the parameter that stands for it
	// Statement counts from 1. It is Latest for the databases' own functions.
	Statement int
}

// Latest stands for the latest statement that generated a key.
const Latest = -1

// BindIDs replaces each inserted_id(N), lastval(), LAST_INSERT_ID() and last_insert_rowid() by a placeholder.
// The database's own functions never run: on a pooled connection they could give an id of another caller's.
func BindIDs(t *syntax.Text, dialect *syntax.Dialect) (Derived, []IDUse) {
	b := newBuilder(t, dialect)
	var uses []IDUse
	done := 0
	for i := range t.Tokens {
		statement, end := idCallAt(t, i)
		if end == 0 {
			continue
		}
		b.copy(span{done, i})
		uses = append(uses, IDUse{Param: len(b.params), Statement: statement})
		b.bind(schema.Scalar{})
		done = end
	}
	b.copy(span{done, len(t.Tokens)})
	return b.done(), uses
}

// idCallAt returns the end of the call that starts at token i, or 0 if it is no call for an id.
func idCallAt(t *syntax.Text, i int) (statement, end int) {
	if !t.Is(i+1, "(") {
		return 0, 0
	}
	if t.Is(i, "lastval", "last_insert_id", "last_insert_rowid") && t.Is(i+2, ")") {
		return Latest, i + 3
	}
	if t.Is(i, "inserted_id") && t.Is(i+3, ")") {
		if number, err := strconv.Atoi(t.At(i + 2)); err == nil {
			return number, i + 4
		}
	}
	return 0, 0
}
