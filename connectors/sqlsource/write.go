package sqlsource

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

var (
	keyParam = connectors.Param{Name: "idempotencyKey", Type: connectors.String, MaxLength: 200,
		Description: "A retry with the same key never writes twice."}
	previewParam = connectors.Param{Name: "preview", Type: connectors.Boolean, Description: "Roll back, and show rows before and after."}
	expectParam  = connectors.Param{Name: "expectRows", Type: connectors.Integer, Min: "0", Max: "1000000000",
		Description: "Roll all back unless it changes this many."}
	statementsParam = connectors.Param{Name: "statements", Type: connectors.Array, Items: connectors.Object,
		Fields:      []connectors.Param{sqlParam, paramsParam, expectParam},
		Description: "Instead of sql: one transaction. inserted_id(N) is the key of the row that statement N inserted, from 1."}
)

// writeParams are the arguments that every tool that writes has.
func writeParams(p *policy.Policy) []connectors.Param {
	return []connectors.Param{keyParam, previewParam, connectors.ApprovalParam(p)}
}

func (s *session) executeTool() *connectors.Tool {
	p := s.grant.Policy
	caps := fmt.Sprintf("at most %d rows a call", p.MaxWritesPerCall)
	if p.MaxWritesPerHour != policy.Unbounded {
		caps += fmt.Sprintf(" and %d an hour", p.MaxWritesPerHour)
	}
	if p.MaxApprovedWrites > 0 {
		caps += fmt.Sprintf(", or %d with a person's approval", p.MaxApprovedWrites)
	}
	optionalSQL := sqlParam
	optionalSQL.Required = false
	return &connectors.Tool{
		Verb: "execute", Scopes: schema.TablesWrite, Writes: true, Destructive: true, Run: s.execute,
		Description: fmt.Sprintf("Run a %s INSERT, UPDATE or DELETE, changing %s. Bind params as %s.", s.driver.Name, caps, s.driver.Dialect.Placeholders()),
		Params:      append([]connectors.Param{optionalSQL, paramsParam, statementsParam, dryRunParam}, writeParams(p)...),
	}
}

func (s *session) execute(ctx context.Context, call *connectors.Call) error {
	listed := call.Args.JSON(statementsParam.Name) != nil
	hasSQL := call.Args.String(sqlParam.Name) != ""
	if listed && (hasSQL || len(call.Args.Scalars(paramsParam.Name)) > 0) {
		return connectors.Errorf(connectors.InvalidArgument, `Give "sql" and "params", or "statements", but not both.`)
	}
	if !listed && !hasSQL {
		return connectors.Errorf(connectors.InvalidArgument, `The argument "sql" is required, unless you give "statements".`)
	}
	t := s.newTransaction(call, listed)
	var err error
	if listed {
		err = t.addListed()
	} else {
		err = t.addSole()
	}
	if call.Args.Bool(dryRunParam.Name) {
		return t.dryRun(ctx, err)
	}
	if err != nil {
		return err
	}
	return t.write(ctx, writeOptionsOf(call.Args, func(string) bool { return false }))
}

type writeOptions struct {
	key, approvalID string
	preview         bool
}

// writeOptionsOf reads the arguments of writeParams, but for those whose names a named query has taken for its own.
func writeOptionsOf(args connectors.Args, taken func(name string) bool) (options writeOptions) {
	if !taken(keyParam.Name) {
		options.key = args.String(keyParam.Name)
	}
	if !taken(connectors.ApprovalID) {
		options.approvalID = args.String(connectors.ApprovalID)
	}
	options.preview = !taken(previewParam.Name) && args.Bool(previewParam.Name)
	return options
}

func (s *session) statementOf(args connectors.Args) (w written, err error) {
	if args.JSON(expectParam.Name) != nil {
		w.expectRows = new(int64(args.Int(expectParam.Name)))
	}
	w.sql, w.params, err = spreadLists(s.driver.Dialect, args.String(sqlParam.Name), args.Scalars(paramsParam.Name))
	return w, err
}

func (t *transaction) addSole() error {
	w, err := t.statementOf(t.call.Args)
	if err != nil {
		return err
	}
	return t.add(w)
}

func (t *transaction) addListed() error {
	elements := connectors.Elements(t.call.Args.JSON(statementsParam.Name))
	if len(elements) == 0 || len(elements) > schema.MaxStatements {
		return connectors.Errorf(connectors.InvalidArgument, `The argument "statements" must hold 1 to %d statements.`, schema.MaxStatements)
	}
	size := 0
	for i, element := range elements {
		args, err := connectors.ParseArgs(statementsParam.Fields, element)
		if err != nil {
			return t.blame(i, err)
		}
		statement, err := t.statementOf(args)
		if err != nil {
			return t.blame(i, err)
		}
		if size += len(statement.sql); size > maxTransactionText {
			return connectors.Errorf(connectors.InvalidArgument, "The SQL of one call may be 256 KiB long in all. Pass long values in params.")
		}
		if err := t.add(statement); err != nil {
			return t.blame(i, err)
		}
	}
	return nil
}

// maxTransactionText keeps the work of parsing a whole call to that of the longest single statement.
const maxTransactionText = 256 << 10

// dryRun answers with the policy's decision. refusal is what stopped the statements before they could be judged.
func (t *transaction) dryRun(ctx context.Context, refusal error) error {
	t.call.Record.DryRun = true
	if !t.listed {
		var j *job
		if len(t.steps) > 0 {
			j = t.steps[0].job
			j.call = t.call
		}
		return t.session.dryRun(ctx, t.call, j, refusal)
	}
	if refusal != nil {
		return refusal
	}
	defer t.describeInRecord()
	w := t.call.Out
	w.Raw(`{"dryRun":true,"results":[`)
	allowed := true
	for i, step := range t.steps {
		if i > 0 {
			w.Byte(',')
		}
		if err := t.session.dryRun(ctx, t.call, step.job, nil); err != nil {
			return t.blame(i, err)
		}
		allowed = allowed && step.check(ctx) == nil
	}
	w.Raw(`],"decision":{`)
	if allowed {
		if refusal, refused := errors.AsType[*connectors.Error](t.checkTogether()); refused {
			allowed, t.call.Record.WouldRefuse = false, refusal
			w.Raw(`"reason":`)
			w.String(refusal.Message)
			w.Byte(',')
		}
	}
	w.Raw(`"allow":` + strconv.FormatBool(allowed) + `}}`)
	return nil
}
