package sqlsource

import "github.com/mcpolyglot/mcpolyglot/connectors"

// An engine that runs in our process cannot even read a value past its bounds. So there a test that cannot
// fail does fail on such a value, which may be a hidden row's. The statement then runs again with the filters first.
var (
	// ErrValueTooLarge says that a statement read or made a value past the engine's bound.
	ErrValueTooLarge = connectors.Errorf(connectors.TooLarge, "The statement reads or makes a value too large to hold in memory. Leave that column or row out.")
	// ErrMemory says that a statement ran out of the memory that the engine may take.
	ErrMemory = connectors.Errorf(connectors.TooLarge, "The statement needs more memory than SQLite may take. Make fewer or smaller values.")
)

func isPastBounds(err error) bool { return err == ErrValueTooLarge || err == ErrMemory }

// mayBeOfHiddenRow reports whether an error could have come from a test that ran before a row filter.
func (j *job) mayBeOfHiddenRow(err error) bool {
	return isPastBounds(err) && !j.request.Cautious && (j.leads != nil || j.verdict.Filtered())
}

func (j *job) becomeCautious() {
	j.request.Cautious = true
	if j.leads == nil {
		return
	}
	for _, s := range j.leads.steps {
		s.request.Cautious = true
	}
}
