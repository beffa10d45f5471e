package sqlsource

import (
	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
)

// Tell returns what the caller may be told of the database's error. The statement may be nil.
func (s *Statement) Tell(complaint guard.Complaint) *connectors.Error {
	if s == nil {
		return (*guard.Verdict)(nil).Tell(complaint)
	}
	for _, earlier := range s.Earlier {
		if told := earlier.Tell(complaint); s.Settling && told.Message != complaint.Message {
			return told
		}
	}
	return s.Verdict.Tell(complaint)
}
