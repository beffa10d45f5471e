package mongo_test

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

func TestListAttributes(t *testing.T) {
	db := shop(t)
	find := func(filter string) e2e.Reply {
		path := config(t, db, "\nagents:\n  a:\n    attributes: {names: [Ann, Cy, $name], one: Bob}\n"+
			"    tokens: [{hash: "+e2e.Hash("a")+"}]\n    sources: {db: {policy: {rowFilters: {users: "+filter+"}}}}")
		return call(t, e2e.Stdio(t, path, "--agent", "a"), "find", `{"collection":"users","projection":{"_id":1},"sort":{"_id":1}}`)
	}
	for filter, want := range map[string]string{
		`{name: {$in: ":names"}}`:           `{"_id":1},{"_id":3}`,
		`{name: {$in: [":names", ":one"]}}`: `{"_id":1},{"_id":2},{"_id":3}`,
		`{name: {$nin: [":names"]}}`:        `{"_id":2}`,
		`{name: {$in: ":one"}}`:             `{"_id":2}`,
		`{$expr: {$in: [$name, ":names"]}}`: `{"_id":1},{"_id":3}`,
	} {
		wantDocuments(t, find(filter), want)
	}
	for _, filter := range []string{`{name: {$ne: ":names"}}`, `{name: {$nin: [[":names"]]}}`, `{name: {$nin: [{$symbol: ":names"}]}}`} {
		find(filter).WantError(t, "forbidden.policy", "is a list")
	}
}
