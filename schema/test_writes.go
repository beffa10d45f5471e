package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A writeExpectation is one list under a test's writes: all the verbs, or all the columns, that a table takes.
type writeExpectation struct {
	expectation
	part string // verbs or columns
}

func readWriteExpectations(byTable *tree.Node) []writeExpectation {
	var all []writeExpectation
	for _, table := range byTable.Items() {
		for _, list := range table.Items() {
			all = append(all, writeExpectation{expectation{table.Key, spellNames(list.Strings()), problem.At(list, "")}, list.Key})
		}
	}
	return all
}

func spellNames(names []string) string {
	names = slices.Clone(names)
	for i := range names {
		names[i] = strings.ToLower(names[i])
	}
	slices.Sort(names)
	return cmp.Or(strings.Join(slices.Compact(names), ", "), "none")
}

func (r *testRun) checkWrites(e writeExpectation) {
	p := r.grant.Policy
	name := r.grant.Source.NameOf(e.subject, p)
	candidates, forbids := []string{"insert", "update", "delete"}, p.ForbidsVerb
	if e.part == "columns" {
		candidates, forbids = []string{"*"}, p.ForbidsSetting
		for _, list := range p.Settable(name) {
			candidates = append(candidates, list.Names...)
		}
	}
	allowed := slices.DeleteFunc(candidates, func(candidate string) bool { return forbids(name, candidate) != nil })
	for _, table := range r.tables(e.expectation, e.subject) {
		got := "none"
		if table.Access == policy.Write {
			got = spellNames(allowed)
		}
		if got != e.want {
			r.fail(e.expectation, "the %s of writes to %s are %s, not %s", e.part, e.subject, got, e.want)
		}
	}
}
