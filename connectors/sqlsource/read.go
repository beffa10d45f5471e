package sqlsource

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
)

func (s *session) jobFromArgs(call *connectors.Call) (*job, error) {
	return s.newJob(call, call.Args.String(sqlParam.Name), call.Args.Scalars(paramsParam.Name))
}

func (s *session) query(ctx context.Context, call *connectors.Call) error {
	j, err := s.jobFromArgs(call)
	if call.Args.Bool(dryRunParam.Name) {
		return s.dryRun(ctx, call, j, err)
	}
	if err != nil {
		return err
	}
	return j.read(ctx, call.RowLimit(s.grant), false)
}

func (s *session) explain(ctx context.Context, call *connectors.Call) error {
	j, err := s.jobFromArgs(call)
	if err != nil {
		return err
	}
	start := call.Out.Position()
	if err := j.read(ctx, s.grant.RowCap(), true); err != nil || len(j.verdict.HiddenIndexes) == 0 {
		return err
	}
	plan := string(call.Out.Payload())
	for _, index := range j.verdict.HiddenIndexes {
		quoted := connectors.JSONOf(textOf(index))
		name := string(quoted[1 : len(quoted)-1])
		plan = strings.ReplaceAll(plan, ` using `+name+` `, ` using an index `)
		plan = strings.ReplaceAll(plan, ` using \"`+name+`\" `, ` using an index `)
		plan = strings.ReplaceAll(plan, `Index Scan on `+name+`"`, `Index Scan"`)
	}
	call.Out.Rewind(start)
	call.Out.Raw(plan)
	return nil
}

func (j *job) read(ctx context.Context, limit int, explain bool) error {
	if err := j.admit(); err != nil {
		return err
	}
	defer j.leave()
	if !explain {
		j.request.Rows = limit + 1
	}
	rows := newRows(j.call, limit)
	err := j.run(ctx, func(conn Conn, s *Statement) error {
		if s.Write != nil {
			return connectors.Errorf(connectors.ForbiddenReadOnly, "This tool only reads. Send the %s to the execute tool.", strings.ToUpper(j.request.Verb()))
		}
		outputs := s.Outputs
		if s.Explain = explain; explain {
			if outputs = nil; s.RunsWhenPlanned {
				return connectors.Errorf(connectors.ForbiddenPolicy, "MySQL would run a subquery of one row in order to plan this statement. Explain that subquery by itself.")
			}
			if i := slices.IndexFunc(s.Uses, func(u guard.Use) bool { return len(u.Binding.Filters) > 0 || u.Binding.Opened }); i >= 0 {
				return connectors.Errorf(connectors.ForbiddenPolicy,
					"A plan for %q would depend on hidden rows, so it cannot be shown. Run the query with a LIMIT instead.", s.Uses[i].Written)
			}
		}
		rows.restart(outputs)
		return conn.Read(ctx, s, rows)
	})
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
	if refusal == nil {
		j.request.Unbound = len(j.request.Params) == 0 && j.request.TakesParams()
		refusal = j.check(ctx)
	}
	reason := "Allowed by the policy."
	if refusal != nil {
		coded, ok := errors.AsType[*connectors.Error](refusal)
		if !ok || !strings.HasPrefix(coded.Code, "forbidden.") && coded.Code != connectors.NotFound {
			return refusal
		}
		reason = coded.Message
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
		verb = guard.VerbOf(s.driver.Dialect, call.Args.String(sqlParam.Name), reason)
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
		w.Raw(map[bool]string{false: `,"op":"read"}`, true: `,"op":"write"}`}[uses[i].Writes])
	})
	w.Raw(`]}}`)
	return nil
}
