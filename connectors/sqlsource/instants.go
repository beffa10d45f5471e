package sqlsource

import (
	"context"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
)

// instants returns, by their text, the statement's values that are times with a zone.
func (j *job) instants() (instants map[string]time.Time) {
	if !j.driver.Dialect.DropsZones {
		return nil
	}
	texts := j.verdict.Times(j.request.Params)
	for i, declared := range j.types[:min(len(j.types), len(j.request.Params))] {
		if declared == ZonedTimestamp {
			texts = append(texts, j.request.Params[i].Text)
		}
	}
	for _, text := range texts {
		if at, zoned, _ := parseTime("timestamp", text); zoned {
			if instants == nil {
				instants = map[string]time.Time{}
			}
			instants[text] = at
		}
	}
	return instants
}

// readWithEpochs repeats a read that met the hour which the clock shows twice, and now asks for the instants too.
// Few reads meet that hour, so no other pays for this.
func (j *job) readWithEpochs(ctx context.Context, read func(Conn, *Statement) error) error {
	longer := *j
	var outputs []int
	var parsed *guard.Parsed
	err := j.call.Compute(func() (err error) {
		parsed, outputs, err = j.catalogs.current.Load().guard(j.grant.Policy).WithEpochs(j.request)
		return err
	})
	if err != nil || outputs == nil {
		return ctx.Err() // the first reply stands
	}
	longer.request.Parsed = parsed
	err = longer.run(ctx, func(conn Conn, s *Statement) error {
		if len(s.Outputs) != len(j.verdict.Outputs)+len(outputs) {
			return errReshaped
		}
		s.Epochs = outputs
		return read(conn, s)
	})
	if err != nil && ctx.Err() == nil { // the caller's own statement worked, so it must not fail for ours
		return j.run(ctx, read)
	}
	return err
}

var errReshaped = connectors.Errorf(connectors.Unavailable, "The schema changed during the call.")
