package sqlsource

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// job is one statement on its way through the guard to the database.
type job struct {
	*session
	call    *connectors.Call
	request guard.Request
	types   []ParamType
	verdict *guard.Verdict // the latest
	locks   bool           // see Statement.Locks
	leads   *transaction   // whose first statement it is, and which is judged as a whole
}

func (s *session) newJob(call *connectors.Call, sql string, params []schema.Scalar) (*job, error) {
	read := func(sql string) (*guard.Parsed, error) { return guard.Read(s.driver.Dialect, sql) }
	if snap := s.catalogs.current.Load(); snap != nil {
		read = snap.guard(s.grant.Policy).Read
	}
	var parsed *guard.Parsed
	err := call.Compute(func() (err error) {
		if parsed, err = read(sql); err == nil {
			call.Record.Statement = parsed.Shape()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &job{session: s, call: call, request: guard.Request{Parsed: parsed, Params: params, Attributes: call.Attributes, Key: s.key}}, nil
}

// run judges the statement and hands it to do, if that is set. Whenever the catalog may be the cause
// of a refusal or an error, it is brought up to date and the statement is judged again.
func (j *job) run(ctx context.Context, do func(Conn, *Statement) error) error {
	if _, err := j.sessionValues(); err != nil && !j.request.Unbound {
		return err
	}
	started := time.Now()
	var need freshness
	var refusal error
	for range 6 {
		snap, err := j.catalogs.get(ctx, j.pool(), need)
		if err != nil {
			return cmp.Or(refusal, err)
		}
		current := !snap.checked.Before(started)
		err = j.call.Compute(func() error {
			refusal = j.judgeAll(snap)
			return nil
		})
		if err != nil {
			return err
		}
		if !current && (refusal != nil || j.needsCurrentCatalog()) {
			need.since = started
			continue
		}
		if refusal != nil && j.namesLockedView(snap) {
			if err := j.awaitViews(ctx, snap); err != nil {
				return err
			}
			continue
		}
		if refusal != nil || do == nil {
			return refusal
		}
		statement := j.statement(snap)
		err = j.pool().with(ctx, func(conn Conn) error {
			j.call.Stopwatch.Start()
			defer j.call.Stopwatch.Stop()
			return do(conn, statement)
		})
		unknown, isUnknown := errors.AsType[*UnknownName](err)
		switch {
		case err == ErrStale, isUnknown && unknown.Listed && need.stale == nil:
			need.stale = snap.applied
		case isUnknown && !current:
			need.since = started
		case isUnknown && unknown.Column != "":
			return connectors.Errorf(unknown.Cause.Code, "%s.%s", unknown.Cause.Message, j.verdict.SuggestColumns(unknown.Column))
		case err == ErrUnchecked:
			j.locks = true
		case err == ErrHiddenIndex:
			j.request.Unindexed = true
		case j.mayBeOfHiddenRow(err):
			j.becomeCautious()
		default:
			return err
		}
	}
	return ErrStale
}

// needsCurrentCatalog reports whether the verdict relies on something that cannot be checked along with the statement.
func (j *job) needsCurrentCatalog() bool {
	unchecked := j.verdict.Write != nil && j.driver.Dialect.UncheckedSchema
	return unchecked || j.verdict.Guessed || j.leads.guessed()
}

func (j *job) statement(snap *snapshot) *Statement {
	session, _ := j.sessionValues() // run has refused a caller who lacks one
	return &Statement{Session: session, Verdict: j.verdict, Written: j.request.SQL, Agent: j.grant.Agent, Catalog: snap.catalog, Types: j.types, Instants: j.instants(), Locks: j.locks,
		Timeout: j.grant.Timeout(), MaxBytes: j.config.Limits.MaxBytes}
}

func (j *job) judgeAll(snap *snapshot) error {
	if j.leads != nil {
		return j.leads.judge(snap)
	}
	return j.judge(snap)
}

func (j *job) judge(snap *snapshot) (err error) {
	j.request.Declared = forGuard(j.types)
	j.verdict, err = snap.guard(j.grant.Policy).Judge(j.request)
	tables := j.call.Record.Tables[:0]
	for _, use := range j.verdict.Uses {
		if use.Table != "" {
			tables = append(tables, use.Table)
		}
	}
	slices.Sort(tables)
	j.call.Record.Tables, j.call.Record.Uses = slices.Compact(tables), j.verdict.Needs
	return err
}

// check judges the statement without running it.
func (j *job) check(ctx context.Context) error { return j.run(ctx, nil) }

// admit counts a running statement against maxConcurrentQueries. Unless it fails, the caller calls leave.
func (s *session) admit() error {
	if limit := int64(s.config.MaxConcurrentQueries); limit > 0 && s.pool().running.Add(1) > limit {
		s.leave()
		return connectors.Errorf(connectors.RateLimited, "This source runs at most %d statements at once. Try again when one has ended.", limit)
	}
	return nil
}

func (s *session) leave() {
	if s.config.MaxConcurrentQueries > 0 {
		s.pool().running.Add(-1)
	}
}

// currentGuard returns the grant's guard over the schema as it is now.
func (s *session) currentGuard(ctx context.Context) (snap *snapshot, g *guard.Guard, err error) {
	if snap, err = s.catalogs.get(ctx, s.pool(), freshness{since: time.Now()}); err != nil {
		return nil, nil, err
	}
	g = snap.guard(s.grant.Policy)
	return snap, g, g.Check()
}

func splitName(key string) policy.Name {
	if schemaName, table, ok := strings.Cut(key, "."); ok {
		return policy.Name{Schema: schemaName, Table: table}
	}
	return policy.Name{Table: key}
}
