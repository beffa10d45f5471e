package inspect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Verification is what comes of holding a config against the schemas that are known.
type Verification struct {
	// Misfits are the rules, filters and named queries that do not fit a schema, and the sources that cannot be read.
	Misfits schema.Problems
	// Tests holds an error for each expectation that fails, and a warning for each test that could not be run.
	Tests  schema.Problems
	NotRun int
	Unread bool // some source could not be read, so its tests were not run either
}

// Verify inspects each class of grants once, and runs the config's tests on what it sees.
func (in *Inspector) Verify(ctx context.Context) *Verification {
	v := new(Verification)
	tests := map[*schema.Grant][]*schema.Test{}
	for _, test := range in.Config.Tests {
		for _, g := range test.Grants {
			tests[g] = append(tests[g], test)
		}
		if skipped := test.NotRun(); skipped != nil && in.Basis(test.Source) == Unknown {
			v.Tests = append(v.Tests, skipped...)
			v.NotRun++
		}
	}
	tally := connectors.Tally{}
	for _, src := range in.Config.Sources {
		if in.Basis(src) == Unknown && in.Config.HasLock {
			v.Misfits = append(v.Misfits, schema.Problem{Origin: src.Origin, Path: schema.KeyPath("sources", src.ID), Warning: true,
				Message: in.Config.LockPath + " has no schema of this source; run `mcpolyglot snapshot`"})
		}
		if in.Basis(src) == Unknown {
			continue
		}
		if err := in.verifySource(ctx, src, tests, tally, v); err != nil {
			v.Unread = true
			v.Misfits = append(v.Misfits, schema.Problem{Origin: src.Origin, Path: schema.KeyPath("sources", src.ID), Message: err.Error()})
		}
	}
	v.Tests = append(v.Tests, runByKeys(in.Config, func(src *schema.Source) bool { return in.Basis(src) == Unknown })...)
	return v
}

// runByKeys runs the tests of some sources with no schema.
func runByKeys(config *schema.Resolved, chosen func(*schema.Source) bool) schema.Problems {
	var problems schema.Problems
	for _, test := range config.Tests {
		for _, g := range test.Grants {
			if chosen(test.Source) {
				problems = append(problems, test.Run(g, nil)...)
			}
		}
	}
	return problems
}

func (in *Inspector) verifySource(ctx context.Context, src *schema.Source, tests map[*schema.Grant][]*schema.Test, tally connectors.Tally, v *Verification) error {
	reported := map[connectors.Finding]bool{}
	var queries QueryUse
	for _, alike := range in.Classes(src) {
		seen, err := in.Inspect(ctx, alike[0])
		if err != nil {
			return err
		}
		for _, finding := range seen.Findings {
			if finding.Account || finding.Notice || reported[finding] || !tally.Stands(src, finding) {
				continue
			}
			reported[finding] = true
			v.Misfits = append(v.Misfits, in.problemOf(src, finding))
		}
		tables := NewIndex(seen)
		for _, g := range alike {
			queries.Add(g, seen)
			for _, test := range tests[g] {
				v.Tests = append(v.Tests, test.Run(g, &facts{ctx, in, g, alike[0].Policy, tables})...)
			}
		}
	}
	for _, finding := range queries.Findings(src) {
		v.Misfits = append(v.Misfits, in.problemOf(src, finding))
	}
	return nil
}

func (in *Inspector) problemOf(src *schema.Source, finding connectors.Finding) schema.Problem {
	p := schema.Problem{Origin: finding.Origin, Warning: finding.Warning, Message: finding.Message}
	if p.File == "" {
		p.Origin = src.Origin
	}
	if finding.Fix != "" {
		p.Message = strings.TrimSuffix(p.Message, ".") + ". " + finding.Fix
	}
	if in.Basis(src) == Locked {
		p.Message += " If the schema has changed, run `mcpolyglot snapshot`."
	}
	return p
}

// facts implements schema.Facts.
type facts struct {
	ctx       context.Context
	inspector *Inspector
	grant     *schema.Grant
	inspected *policy.Policy // equal to the grant's
	tables    *Index
}

func (f *facts) Tables(written string) []schema.TableFacts {
	var found []schema.TableFacts
	for _, r := range f.tables.Find(f.grant.Source, written) {
		column := func(name string) (policy.ColumnRule, bool) {
			i := slices.IndexFunc(r.Fields, func(field connectors.Field) bool { return strings.EqualFold(field.Name, name) })
			if i < 0 {
				return policy.ColumnRule{}, false
			}
			return r.Fields[i].ColumnRule, true
		}
		why := Why(f.inspected, r)
		if r.Reason == "" || !strings.HasPrefix(why, r.Reason) {
			why = "set by " + why
		}
		found = append(found, schema.TableFacts{Access: r.Access, Why: why, Filtered: len(r.Filters) > 0, Column: column})
	}
	return found
}

func (f *facts) Try(statement string) schema.Trial { return f.inspector.Try(f.ctx, f.grant, statement) }

// Try judges a statement on a SQL source whose schema is known.
func (in *Inspector) Try(ctx context.Context, g *schema.Grant, statement string) schema.Trial {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	judge := in.sources[g.Source].connector.(connectors.StatementJudge)
	doubt, err := judge.Try(ctx, g, attributesOf(in.Config.Agent(g.Agent)), statement)
	if err == nil {
		return schema.Trial{Allowed: true, Doubt: doubt}
	}
	trial := schema.Trial{Refused: strings.HasPrefix(connectors.CodeOf(err), "forbidden."), Why: err.Error(), Doubt: doubt}
	if coded, ok := errors.AsType[*connectors.Error](err); ok && coded.Rule != "" {
		trial.Why += " (" + coded.Rule + ")"
	}
	return trial
}

// attributesOf has a stand-in for each value that a JWT would supply. The agent may be nil.
func attributesOf(agent *schema.Agent) map[string]schema.Scalar {
	values := map[string]schema.Scalar{}
	if agent == nil {
		return values
	}
	for name, attribute := range agent.Attributes {
		values[name] = attribute.Value
		if attribute.Claim != "" {
			values[name] = schema.Scalar{Kind: schema.String, Text: "0"}
		}
	}
	return values
}

// CheckDeferredTests is how a command that serves runs the tests of a config that has a lock. The lock is read only if
// a test fails by the policy's keys alone, as one about a view may. It can let a server start, and never decides a call.
func CheckDeferredTests(ctx context.Context, config *schema.Resolved) error {
	if !config.HasLock || !runByKeys(config, func(*schema.Source) bool { return true }).Failed() {
		return nil
	}
	in, err := New(ctx, config, false)
	if err != nil {
		return err
	}
	defer in.Close()
	if tests := in.Verify(ctx).Tests; tests.Failed() {
		return tests.Sorted()
	}
	return nil
}
