package sqlsource

import (
	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
)

// Tell returns what the caller may be told of the database's error. The statement may be nil.
func (s *Statement) Tell(complaint guard.Complaint) *connectors.Error {
	var verdict *guard.Verdict
	if s != nil {
		verdict = s.Verdict
	}
	return verdict.Tell(complaint)
}
