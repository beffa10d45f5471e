package sqlsource

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/write"
)

// checkedWrite runs a write together with the checks that the guard has planned around it.
type checkedWrite struct {
	ctx  context.Context
	conn Conn
	*Statement
	scratch *connectors.Writer // lends its settings to the results of the checks
}

func (w checkedWrite) run(rows *Rows) (Changes, error) {
	plan := w.Write
	unlessIdle, err := w.checkFirst()
	if err != nil {
		return Changes{}, err
	}
	offered, err := w.offered()
	if err != nil {
		return Changes{}, err
	}
	before, err := w.countBefore()
	if err != nil {
		return Changes{}, err
	}

	changes, err := w.conn.Write(w.ctx, w.Statement, rows)
	switch {
	case unlessIdle != nil && (changes.Affected > 0 || w.mayDependOnRows(err) || isPastBounds(err)):
		return changes, unlessIdle
	case err != nil:
		return changes, w.told(err)
	case changes.Outside:
		return changes, plan.Outside
	case changes.Dangling:
		return changes, plan.Dangling
	}
	if offered > 0 {
		changes.Updated = changes.Affected - offered
		changes.Affected = write.UpsertedRows(changes.Affected, offered)
	}
	return changes, w.checkAfter(before, changes.Affected)
}

// checkFirst runs the checks that precede the write. If one fails on constants that no row is going to get,
// it returns that refusal apart, for the case that the write finds a row after all.
func (w checkedWrite) checkFirst() (unlessIdle *connectors.Error, err error) {
	for _, check := range w.Write.Checks {
		broken, err := w.count(check.SQL)
		if err != nil {
			return nil, w.told(err)
		}
		if broken == 0 {
			continue
		}
		if check.Rows == nil {
			return nil, check.Refusal
		}
		recipients, err := w.count(*check.Rows)
		if err != nil {
			return nil, w.told(err)
		}
		if recipients > 0 {
			return nil, check.Refusal
		}
		return check.Refusal, nil
	}
	return nil, nil
}

// told returns what the caller may learn of an error of the write or of a check.
func (w checkedWrite) told(err error) error {
	isTriedAgain := isPastBounds(err) && !w.Cautious
	if w.Write.Blind && !isTriedAgain && w.mayDependOnRows(err) {
		return w.Write.Outside
	}
	return err
}

// mayDependOnRows reports whether a write's error may have come from what it met, and not from its text or the connection.
func (w checkedWrite) mayDependOnRows(err error) bool {
	if err != nil && w.ctx.Err() != nil { // whatever the connection made of being cut short
		return true
	}
	if unknown, ok := errors.AsType[*UnknownName](err); ok {
		return !unknown.Listed
	}
	_, coded := errors.AsType[*connectors.Error](err)
	retried := err == ErrStale || err == ErrHiddenIndex
	return (coded && !retried) || errors.Is(err, context.DeadlineExceeded)
}

func (w checkedWrite) offered() (int64, error) {
	if w.Write.CountOffered == nil {
		return int64(w.Write.Offered), nil
	}
	return w.count(*w.Write.CountOffered)
}

func (w checkedWrite) countBefore() (counts []int64, err error) {
	counts = make([]int64, len(w.Write.Censuses))
	for i, census := range w.Write.Censuses {
		if census.AfterOnly {
			continue
		}
		if counts[i], err = w.count(census.SQL); err != nil {
			return nil, w.told(err)
		}
	}
	return counts, nil
}

func (w checkedWrite) checkAfter(before []int64, written int64) error {
	if written == 0 {
		return nil
	}
	for i, census := range w.Write.Censuses {
		after, err := w.count(census.SQL)
		if err != nil {
			return w.told(err)
		}
		switch {
		case census.Holds(before[i], after, written):
		case census.OfKeys:
			return w.Write.Dangling
		default:
			return w.Write.Outside
		}
	}
	return nil
}

// count runs a query for one number.
func (w checkedWrite) count(sql splice.SQL) (int64, error) {
	query := *w.Statement
	query.Verdict, query.Types = w.Query(sql), make([]ParamType, len(sql.Args))
	for i, source := range sql.Sources {
		if source.Param > 0 && source.Param <= len(w.Types) {
			query.Types[i] = w.Types[source.Param-1]
		}
	}
	draft := connectors.NewDraft(w.scratch, 1<<10)
	rows := newRows(&connectors.Call{Out: &draft.Writer, RowsAsArrays: true}, 1)
	if err := w.conn.Read(w.ctx, &query, rows); err != nil {
		return 0, err
	}
	rows.finish()
	draft.Byte('}')
	var result struct {
		Rows [1][1]int64 `json:"rows"`
	}
	if err := json.Unmarshal(draft.Payload(), &result); err != nil {
		return 0, connectors.Errorf(connectors.Internal, "The write could not be checked, so it was rolled back.")
	}
	return result.Rows[0][0], nil
}
