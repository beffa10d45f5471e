package sqlsource

import "github.com/mcpolyglot/mcpolyglot/connectors"

// An engine that runs in our process cannot even read a value past its bounds, and a server may be unable to sort one.
// That value may be hidden. So the statement runs again, with the filters and masks first.
var (
	// ErrValueTooLarge says that a statement read or made a value past the engine's bound.
	ErrValueTooLarge = connectors.Errorf(connectors.TooLarge, "The statement reads or makes a value too large to hold in memory. Leave that column or row out.")
	// ErrMemory says that a statement ran out of the memory that the engine may take.
	ErrMemory = connectors.Errorf(connectors.TooLarge, "The statement needs more memory than SQLite may take. Make fewer or smaller values.")
	// ErrSortMemory says that a row did not fit MySQL's sort buffer.
	ErrSortMemory = connectors.Errorf("1038", "A row is too large for the server to sort. Leave its large columns out.")
)

func isPastBounds(err error) bool {
	return err == ErrValueTooLarge || err == ErrMemory || err == ErrSortMemory
}

// mayBeOfHiddenRow reports whether an error could have come from a value that a filter or a mask had yet to remove.
func (j *job) mayBeOfHiddenRow(err error) bool {
	return isPastBounds(err) && !j.request.Cautious && (j.leads != nil || j.verdict.Filtered() || len(j.verdict.Concealing) > 0)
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
