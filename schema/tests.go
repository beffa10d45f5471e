package schema

import (
	"fmt"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Test is one entry of the tests block.
type Test struct {
	Source *Source
	// Grants are those that it is about. An agent that lacks the source needs no schema, so it is judged as the config loads.
	Grants []*Grant

	tables, columns, filtered []expectation
	statements                []expectation // want is allow or refuse
	writes                    []writeExpectation
}

type expectation struct {
	subject, want string
	at            Problem
}

// Facts is a source as one grant sees it, for tests to be judged by.
type Facts interface {
	// Tables returns each table that a written name may mean.
	Tables(written string) []TableFacts
	// Try judges a statement.
	Try(statement string) Trial
}

// TableFacts is what a grant has of one table, collection or operation.
type TableFacts struct {
	Access   policy.Access
	Why      string
	Filtered bool
	// Column returns the rule on a column, and false if there is no such column.
	Column func(name string) (policy.ColumnRule, bool)
}

// Trial is the outcome of a statement. One that is neither allowed nor refused is at fault itself.
type Trial struct {
	Allowed, Refused bool
	Why              string
	Doubt            string // why the outcome may prove less than it seems to
}

// readTests reads the tests block, and runs what needs no schema unless that is left to the caller.
func (f *fleet) readTests() {
	agents := map[string]*Agent{}
	for _, a := range f.resolved.Agents {
		agents[a.ID] = a
	}
	for _, n := range f.root.Get("tests").Items() {
		source := f.testedSource(n)
		if source == nil {
			continue
		}
		test := f.readTest(n, source)
		f.resolved.Tests = append(f.resolved.Tests, test)
		switch id := n.Get("agent"); {
		case n.Find("agent") == nil:
			test.Grants = []*Grant{source.Grant}
		case id == nil:
		case id.Text == "*":
			for _, a := range f.resolved.Agents {
				if g := a.Grant(source); g != nil {
					test.Grants = append(test.Grants, g)
				}
			}
			if test.Grants == nil {
				f.Warnf(id, "no agent has source %q, so this test checks nothing", source.ID)
			}
		case agents[id.Text] != nil && agents[id.Text].Grant(source) != nil:
			test.Grants = []*Grant{agents[id.Text].Grant(source)}
		case agents[id.Text] != nil:
			f.addAll(test.Run(&Grant{Source: source, Agent: id.Text, Policy: source.Grant.Policy}, noSource{}))
		case f.root.Get("agents").Find(id.Text) == nil:
			f.Errorf(id, "unknown agent %q%s", id.Text, f.Suggest(id.Text, f.root.Get("agents").Keys()))
		}
		if f.options.DeferTests && f.resolved.HasLock {
			continue
		}
		for _, g := range test.Grants {
			f.addAll(test.Run(g, nil))
		}
	}
}

func (f *fleet) addAll(problems Problems) {
	for _, p := range problems {
		if !f.Full() {
			f.Add(p)
		}
	}
}

func (f *fleet) testedSource(test *tree.Node) *Source {
	switch id := test.Find("source"); {
	case id != nil && !id.Invalid:
		return f.sourceNamed(id.Text, id)
	case id == nil && len(f.resolved.Sources) == 1:
		return f.resolved.Sources[0]
	case id == nil && len(f.resolved.Sources) > 1:
		f.Errorf(test, `"source" is missing; add it, since there are several`)
	}
	return nil
}

func (f *fleet) readTest(n *tree.Node, source *Source) *Test {
	t := &Test{Source: source}
	for _, part := range []string{"tables", "operations"} {
		for _, want := range n.Get(part).Items() {
			t.tables = append(t.tables, expectation{want.Key, want.Text, problem.At(want, "")})
		}
	}
	for _, want := range n.Get("columns").Items() {
		if table, _, ok := source.Kind.SplitColumn(want.Key); !ok || policy.IsPattern(table) {
			f.Errorf(want, "name the column with its table, as in users.ssn")
			continue
		}
		shows := want.Text
		if want.Kind == tree.ListNode {
			shows = policy.MaskOf(want.Strings()).String()
		}
		t.columns = append(t.columns, expectation{want.Key, shows, problem.At(want, "")})
	}
	t.writes = readWriteExpectations(n.Get("writes"))
	for _, want := range n.Get("filtered").Items() {
		t.filtered = append(t.filtered, expectation{subject: want.Text, at: problem.At(want, "")})
	}
	for _, outcome := range []string{"allow", "refuse"} {
		if list := n.Get(outcome); list != nil && !source.Kind.SQL() {
			f.Errorf(list, "this takes SQL statements, and source %q is of kind %s", source.ID, source.Kind)
			continue
		}
		for _, statement := range n.Get(outcome).Items() {
			t.statements = append(t.statements, expectation{statement.Text, outcome, problem.At(statement, "")})
		}
	}
	return t
}

// NotRun returns a warning if the test has statements, which cannot be judged without the source's schema.
func (t *Test) NotRun() Problems {
	if len(t.statements) == 0 || len(t.Grants) == 0 {
		return nil
	}
	p := t.statements[0].at
	p.Warning = true
	p.Message = fmt.Sprintf("test not run: its SQL needs the schema of source %q; run `mcpolyglot snapshot`, or add --live", t.Source.ID)
	return Problems{p}
}

// Run checks one of the test's grants. With nil facts it goes by the policy's keys alone, and passes over the statements.
func (t *Test) Run(g *Grant, facts Facts) Problems {
	r := &testRun{grant: g, facts: facts}
	for _, e := range t.tables {
		r.checkTable(e)
	}
	for _, e := range t.columns {
		r.checkColumn(e)
	}
	for _, e := range t.writes {
		r.checkWrites(e)
	}
	for _, e := range t.filtered {
		for _, table := range r.tables(e, e.subject) {
			if table.Access > policy.None && !table.Filtered {
				r.fail(e, "%s has no row filter", e.subject)
			}
		}
	}
	for _, e := range t.statements {
		if facts != nil {
			r.checkStatement(e)
		}
	}
	return r.problems
}

type testRun struct {
	grant    *Grant
	facts    Facts
	problems Problems
}

func (r *testRun) fail(e expectation, format string, args ...any) {
	who := fmt.Sprintf("source %q", r.grant.Source.ID)
	if r.grant.Agent != "" {
		who = fmt.Sprintf("agent %q on %s", r.grant.Agent, who)
	}
	e.at.Message = "test failed: for " + who + ", " + fmt.Sprintf(format, args...)
	r.problems = append(r.problems, e.at)
}

// byKeys is what the policy's keys say of a name, whether or not there is such a table.
func (r *testRun) byKeys(written string) TableFacts {
	p := r.grant.Policy
	name := r.grant.Source.NameOf(written, p)
	rule, layer := p.Access(name)
	column := func(column string) (policy.ColumnRule, bool) {
		rule, _ := p.Column(name, column)
		return rule, true
	}
	return TableFacts{rule.Access, "set by " + policy.ReasonOf(layer, rule.Origin).String(), p.Filtered(name), column}
}

// expectsAccess is false for a test that something stays hidden. It may well name what does not exist yet.
func (e expectation) expectsAccess() bool { return e.want != "none" && e.want != "" }

func (r *testRun) tables(e expectation, written string) []TableFacts {
	if r.facts == nil {
		return []TableFacts{r.byKeys(written)}
	}
	found := r.facts.Tables(written)
	if len(found) > 0 {
		return found
	}
	if e.expectsAccess() {
		r.fail(e, "%s does not exist", written)
		return nil
	}
	return []TableFacts{r.byKeys(written)}
}

func (r *testRun) checkTable(e expectation) {
	for _, table := range r.tables(e, e.subject) {
		// An operation's method decides whether it reads or writes, so a test may as well state its key's access.
		keyFits := r.grant.Source.Kind == OpenAPI && r.facts != (noSource{}) && r.byKeys(e.subject).Access.String() == e.want
		if table.Access.String() != e.want && !keyFits {
			r.fail(e, "%s is %s, not %s (%s)", e.subject, table.Access, e.want, table.Why)
		}
	}
}

func (r *testRun) checkColumn(e expectation) {
	subject, jsonKey, inside := strings.Cut(e.subject, policy.Arrow)
	written, column, _ := r.grant.Source.SplitColumn(subject, r.grant.Policy)
	for _, table := range r.tables(e, written) {
		got, why := policy.ColumnRule{Visibility: policy.Denied}, table.Why
		if table.Access > policy.None {
			var exists bool
			got, exists = table.Column(column)
			if !exists && e.expectsAccess() && r.grant.Source.Kind.SQL() {
				r.fail(e, "%s does not exist", subject)
				continue
			}
			if !exists {
				got, _ = r.byKeys(written).Column(column)
			}
			if inside {
				got = got.Or(r.grant.Policy.JSONKey(r.grant.Source.NameOf(written, r.grant.Policy), column, jsonKey))
			}
			why = "no rule restricts it"
			if got.Layer != nil {
				why = "set by " + policy.ReasonOf(got.Layer, got.Origin).String()
			}
		}
		isMask := got.Visibility == policy.Masked && got.Mask.String() == e.want
		if got.Visibility.String() != e.want && !isMask {
			r.fail(e, "%s is %s, not %s (%s)", e.subject, got.Shows(), e.want, why)
		}
	}
}

func (r *testRun) checkStatement(e expectation) {
	switch trial := r.facts.Try(e.subject); {
	case trial.Allowed && e.want == "refuse":
		r.fail(e, "the statement is allowed")
	case trial.Refused && e.want == "allow":
		r.fail(e, "the statement is refused: %s", trial.Why)
	case !trial.Allowed && !trial.Refused:
		r.fail(e, "the statement fails, but not by the policy: %s", trial.Why)
	case trial.Doubt != "":
		e.at.Warning, e.at.Message = true, "this statement may test nothing: "+trial.Doubt
		r.problems = append(r.problems, e.at)
	}
}

// noSource is the facts of an agent that was not given the source.
type noSource struct{}

const lacksSource = "it does not have the source"

func (noSource) Tables(string) []TableFacts { return []TableFacts{{Why: lacksSource}} }
func (noSource) Try(string) Trial           { return Trial{Refused: true, Why: lacksSource} }
