package sqlsource

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
)

// A reading says what a read gives.
type reading uint8

const (
	theRows reading = iota
	thePlan
	theAnalyzedPlan // with costs and counts, for which the statement runs
)

func (s *session) query(ctx context.Context, call *connectors.Call) error {
	given, err := s.statementOf(call.Args)
	var j *job
	if err == nil {
		j, err = s.newJob(call, given.sql, given.params)
	}
	if call.Args.Bool(dryRunParam.Name) {
		return s.dryRunQuery(ctx, call, given, j, err)
	}
	if err == nil {
		err = j.read(ctx, call.RowLimit(s.grant), theRows)
	}
	if h := s.habitBehind(err, given.sql); h != nil {
		if j, err = s.habitJob(ctx, call, h, given.params, false); err == nil {
			err = j.read(ctx, call.RowLimit(s.grant), h.reading)
		}
	}
	return err
}

// dryRunQuery is dryRun, for which a habit is the statement that would answer it.
func (s *session) dryRunQuery(ctx context.Context, call *connectors.Call, given written, j *job, refusal error) error {
	unbound := len(given.params) == 0
	if refusal == nil {
		j.request.Unbound = unbound && j.request.TakesParams()
		refusal = j.check(ctx)
	}
	if h := s.habitBehind(refusal, given.sql); h != nil {
		j, refusal = s.habitJob(ctx, call, h, given.params, unbound)
	}
	return s.dryRun(ctx, call, j, refusal)
}

func (s *session) explain(ctx context.Context, call *connectors.Call) error {
	given, err := s.statementOf(call.Args)
	if err != nil {
		return err
	}
	j, err := s.newJob(call, given.sql, given.params)
	if err != nil {
		return err
	}
	if call.Args.Bool(analyzeParam.Name) {
		return j.read(ctx, s.grant.RowCap(), theAnalyzedPlan)
	}
	return j.read(ctx, s.grant.RowCap(), thePlan)
}

func (j *job) read(ctx context.Context, limit int, what reading) error {
	explain := what != theRows
	if err := j.admit(); err != nil {
		return err
	}
	defer j.leave()
	if !explain {
		j.request.Rows = limit + 1
	}
	rows := newRows(j.call, limit)
	rows.adviseOnRest(j.call.Args.JSON(sqlParam.Name) != nil && !explain)
	read := func(conn Conn, s *Statement) error {
		if s.Write != nil {
			return connectors.Errorf(connectors.ForbiddenReadOnly, "This tool only reads. Send the %s to the execute tool.", strings.ToUpper(j.request.Verb()))
		}
		rows.restart(s.Outputs[:len(s.Outputs)-len(s.Epochs)])
		if explain {
			refusal := s.ExplainRefusal
			if what == theAnalyzedPlan {
				refusal, s.Analyze = s.AnalyzeRefusal, true
			}
			if err := refusal(); err != nil {
				return err
			}
			s.Explain, rows.outputs, rows.plan = true, nil, s.Verdict
		}
		return conn.Read(ctx, s, rows)
	}
	err := j.run(ctx, read)
	if err == nil && rows.zoneless {
		err = j.readWithEpochs(ctx, read)
	}
	if err != nil {
		return err
	}
	rows.finish()
	j.call.Out.Byte('}')
	j.call.Record.SetRows(rows.count)
	j.call.Record.SetTruncated(rows.truncated)
	return nil
}

// dryRun answers with the policy's decision. refusal is what stopped the statement before it could be judged.
func (s *session) dryRun(ctx context.Context, call *connectors.Call, j *job, refusal error) error {
	call.Record.DryRun = true
	if refusal == nil {
		j.request.Unbound = len(j.request.Params) == 0 && j.request.TakesParams()
		refusal = j.check(ctx)
	}
	reason := "Allowed by the policy."
	if refusal != nil {
		coded, ok := errors.AsType[*connectors.Error](refusal)
		decided := ok && (strings.HasPrefix(coded.Code, "forbidden.") || coded.Code == connectors.NotFound)
		if !decided {
			return refusal
		}
		reason, call.Record.WouldRefuse = coded.Message, coded
	}
	w := call.Out
	w.Raw(`{"dryRun":true,"decision":{"allow":`)
	w.Bool(refusal == nil)
	w.Raw(`,"reason":`)
	w.String(reason)
	var uses []guard.Use
	var verb string
	if j != nil {
		verb = j.request.Verb()
	} else {
		verb = s.driver.Dialect.VerbOf(call.Args.String(sqlParam.Name), reason)
	}
	if verb != "" {
		w.Raw(`,"statement":`)
		w.Name(verb)
	}
	if j != nil && j.verdict != nil {
		for _, use := range j.verdict.Uses {
			if !slices.Contains(uses, use) {
				uses = append(uses, use)
			}
		}
	}
	w.Raw(`,"tables":[`)
	w.Items(len(uses), 10, func(i int) {
		w.Raw(`{"name":`)
		w.Name(uses[i].Written)
		if uses[i].Writes {
			w.Raw(`,"op":"write"}`)
		} else {
			w.Raw(`,"op":"read"}`)
		}
	})
	w.Raw(`]}}`)
	return nil
}
