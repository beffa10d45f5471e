package sqlsource

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// transaction is the writes of one call, which commit together or not at all.
type transaction struct {
	*session
	call   *connectors.Call
	listed bool // the statements came as a list, so the reply has a result for each
	steps  []*step

	// Of the latest judgement.
	snap    *snapshot
	refused int // the step, or noStep
}

// noStep stands for the statement behind an error of the transaction as a whole.
const noStep = -1

// written is a statement as its caller, or the config, gives it.
type written struct {
	sql        string
	params     []schema.Scalar
	types      []ParamType
	expectRows *int64
	named      bool // its text is the config's
}

// step is one statement of a transaction.
type step struct {
	written
	*job                 // of its text with a parameter for each id that it uses
	ids  []clauses.IDUse // those parameters
}

func (s *session) newTransaction(call *connectors.Call, listed bool) *transaction {
	return &transaction{session: s, call: call, listed: listed, refused: noStep}
}

// add reads the next statement.
func (t *transaction) add(w written) (err error) {
	next := &step{written: w}
	if len(t.steps) == 0 {
		next.job, err = t.jobOf(w.sql, w.params, w.types)
	} else {
		err = t.readWithIDs(next)
	}
	if err != nil {
		return err
	}
	t.steps = append(t.steps, next)
	t.describeInRecord()
	if next.request.Verb() == "select" {
		return connectors.Errorf(connectors.ForbiddenPolicy, "This tool takes INSERT, UPDATE or DELETE. Send a SELECT to the query tool.")
	}
	return t.refusePlaceholders(next)
}

// jobOf gives a statement an audit record of its own, since the call's is made up of several.
func (t *transaction) jobOf(sql string, params []schema.Scalar, types []ParamType) (*job, error) {
	call := *t.call
	call.Record = connectors.Record{}
	j, err := t.newJob(&call, sql, params)
	if err == nil {
		j.types = types
		j.request.Cautious = len(t.steps) > 0 && t.steps[0].request.Cautious
	}
	return j, err
}

// derivedJob is jobOf for a statement that was made from another, which had these parameters.
func (t *transaction) derivedJob(derived clauses.Derived, params []schema.Scalar, types []ParamType) (*job, error) {
	params, types = valuesFor(derived, params, types)
	return t.jobOf(derived.SQL, params, types)
}

func valuesFor(derived clauses.Derived, params []schema.Scalar, types []ParamType) ([]schema.Scalar, []ParamType) {
	newParams, newTypes := make([]schema.Scalar, len(derived.Params)), make([]ParamType, len(derived.Params))
	for i, param := range derived.Params {
		newParams[i] = param.Value
		if param.Original >= 0 && param.Original < len(params) {
			newParams[i] = params[param.Original]
		}
		if param.Original >= 0 && param.Original < len(types) {
			newTypes[i] = types[param.Original]
		}
	}
	return newParams, newTypes
}

// bindIDs puts a placeholder for each id that a statement takes from the earlier ones, whose verbs verbOf gives.
func bindIDs(dialect *syntax.Dialect, sql string, earlier int, verbOf func(int) string) (clauses.Derived, []clauses.IDUse, error) {
	text, err := dialect.Read(sql)
	if err != nil {
		return clauses.Derived{}, nil, err
	}
	derived, ids := clauses.BindIDs(text, dialect)
	for _, id := range ids {
		isEarlier := id.Statement >= 1 && id.Statement <= earlier
		if id.Statement != clauses.Latest && (!isEarlier || verbOf(id.Statement-1) != "insert") {
			return derived, nil, connectors.Errorf(connectors.InvalidArgument, "inserted_id(%d) must name an earlier INSERT. The first statement is 1.", id.Statement)
		}
	}
	return derived, ids, nil
}

// readWithIDs reads a statement that may use the ids that earlier ones generate. Until it runs, those are null.
func (t *transaction) readWithIDs(next *step) error {
	derived, ids, err := bindIDs(t.driver.Dialect, next.sql, len(t.steps), func(i int) string { return t.steps[i].request.Verb() })
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		next.job, err = t.jobOf(next.sql, next.params, next.written.types)
		return err
	}
	text, _ := t.driver.Dialect.Read(next.sql)
	onlyJudged := next.params == nil && !next.named && t.call.Args.Bool(dryRunParam.Name)
	if len(next.params) != text.Params && !onlyJudged {
		return connectors.Errorf(connectors.InvalidArgument, "The statement takes %d parameters, but params holds %d.", text.Params, len(next.params))
	}
	next.ids = ids
	next.job, err = t.derivedJob(derived, next.params, next.written.types)
	if err == nil {
		next.call.Record.Statement = text.Shape()
	}
	return err
}

// refusePlaceholders keeps what stood in for a withheld value from being written over the real one.
// The config's own text may hold such marks, as in a query that erases a customer's data.
func (t *transaction) refusePlaceholders(s *step) error {
	unread := slices.Clone(s.request.Params) // one long value may stand in thousands of places
	for _, token := range clauses.StoredTokens(s.request.Text) {
		var value string
		switch {
		case token.Kind == syntax.ParamToken && int(token.Param) < len(unread):
			value, unread[token.Param].Text = unread[token.Param].Text, ""
		case token.Kind == syntax.StringToken && !s.named:
			value = s.request.Slice(token.Span)
		}
		if err := connectors.RefusePlaceholder(t.grant, value); err != nil {
			return err
		}
	}
	return nil
}

// blame says which statement an error is of.
func (t *transaction) blame(step int, err error) error {
	coded, ok := errors.AsType[*connectors.Error](err)
	if !ok || !t.listed || step == noStep {
		return err
	}
	blamed := *coded
	blamed.Message = fmt.Sprintf("Statement %d: %s", step+1, coded.Message)
	return &blamed
}

// describeInRecord puts what is known of all the statements into the call's audit record.
func (t *transaction) describeInRecord() {
	record := &t.call.Record
	record.Tables, record.Uses = nil, nil
	var shapes []string
	for _, s := range t.steps {
		shapes = append(shapes, s.call.Record.Statement)
		record.Tables = append(record.Tables, s.call.Record.Tables...)
		record.Uses = append(record.Uses, s.call.Record.Uses...)
	}
	slices.Sort(record.Tables)
	record.Tables, record.Statement = slices.Compact(record.Tables), strings.Join(shapes, "; ")
}

// fingerprint is a stored format: a key that was kept by an earlier version must still match its call.
func (t *transaction) fingerprint() [32]byte {
	var text []byte
	for _, s := range t.steps {
		sql := s.request.SQL
		if t.listed {
			sql = s.sql
		}
		text = fmt.Appendf(text, "%q []schema.Scalar%s", sql, spellScalars(s.params))
		if s.expectRows != nil {
			text = fmt.Appendf(text, " %d", *s.expectRows)
		}
		if t.listed {
			text = append(text, ';')
		}
	}
	return sha256.Sum256(text)
}

func spellScalars(values []schema.Scalar) string {
	if len(values) == 0 {
		return "(nil)"
	}
	spelt := make([]string, len(values))
	for i, value := range values {
		spelt[i] = fmt.Sprintf("schema.Scalar{Kind:%#x, Text:%q}", uint8(value.Kind), value.Text)
	}
	return "{" + strings.Join(spelt, ", ") + "}"
}

// run judges every statement, and then hands a connection to do, if that is set.
func (t *transaction) run(ctx context.Context, do func(Conn) (failed int, err error)) error {
	defer t.describeInRecord()
	first := t.steps[0].job
	first.leads = t
	failed := noStep
	var blindFailure error
	var withConn func(Conn, *Statement) error
	if do != nil {
		withConn = func(conn Conn, _ *Statement) (err error) {
			failed, err = do(conn)
			if isPastBounds(err) && failed != noStep && t.steps[failed].verdict.Write.Blind {
				blindFailure = t.blame(failed, t.steps[failed].verdict.Write.Outside)
			}
			return err
		}
	}
	err := first.run(ctx, withConn)
	// A refusal of the second try would tell how far a blind write came in the first.
	if t.refused != noStep && blindFailure != nil {
		return blindFailure
	}
	if t.refused != noStep {
		failed = t.refused
	}
	return t.blame(failed, err)
}

// judge judges every statement against one snapshot, up to the first refusal.
func (t *transaction) judge(snap *snapshot) error {
	t.snap, t.refused = snap, noStep
	for i, s := range t.steps {
		s.request.Childless = nil
		if err := s.judge(snap); err != nil {
			t.refused = i
			return err
		}
	}
	if err := t.checkTogether(); err != nil {
		return err
	}
	return t.testNewParents()
}

// testNewParents judges again each INSERT that a later statement takes to open no old row, so that it is tested for that.
func (t *transaction) testNewParents() error {
	var later []*guard.Verdict
	for i, s := range slices.Backward(t.steps) {
		s.request.Childless = s.verdict.KeysReliedOn(later)
		later = append(later, s.verdict)
		if s.request.Childless == nil {
			continue
		}
		if err := s.judge(t.snap); err != nil {
			t.refused = i
			return err
		}
	}
	return nil
}

// checkTogether applies the rules that span the statements of a call.
func (t *transaction) checkTogether() error {
	var verdicts []*guard.Verdict
	for _, s := range t.steps {
		if err := s.verdict.CheckAfter(verdicts); err != nil {
			return err
		}
		verdicts = append(verdicts, s.verdict)
	}
	return guard.CheckLookedUp(verdicts)
}

// guessed reports whether a verdict relies on there being nothing of some name.
func (t *transaction) guessed() bool {
	return t != nil && slices.ContainsFunc(t.steps, func(s *step) bool { return s.verdict.Guessed })
}

func (t *transaction) check(ctx context.Context) error { return t.run(ctx, nil) }

func (t *transaction) write(ctx context.Context, options writeOptions) error {
	if options.preview {
		return t.preview(ctx)
	}
	start := t.call.Out.Position()
	return t.call.Writes.Carry(ctx, connectors.Write{
		Key: options.key, ApprovalID: options.approvalID, Fingerprint: t.fingerprint,
		Check: func() error { return t.check(ctx) },
		OnlyCounts: func() bool {
			return !slices.ContainsFunc(t.steps, func(s *step) bool { return s.verdict.Write.Returns })
		},
		Try: func(gate connectors.Attempt) error {
			detail := keysOnly
			if gate.Shown {
				detail = exactly
			}
			return t.attempt(ctx, detail, start, func(a *attempt) error { return a.commit(gate) })
		},
	})
}

// target returns the table that a judged write changes.
func (s *step) target() guard.Use {
	return s.verdict.Uses[slices.IndexFunc(s.verdict.Uses, func(use guard.Use) bool { return use.Writes })]
}
