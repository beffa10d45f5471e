package review_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

func withPolicies(source, agent string) string {
	return "security: {key: '${env:KEY}'}\nsources: {db: {kind: postgres, url: u, policy: {" + source + "}}}\n" +
		"agents: {a: {claims: {}, sources: {db: {policy: {" + agent + "}}}}}"
}

func TestTheOrderOfEachKey(t *testing.T) {
	const write = "tables: {t: write}, "
	for _, c := range []struct{ old, now, want string }{
		{"masks: {t.c: hash}", "masks: {t.c: [hash, lookup]}", "widened   column t.c: hash -> hash, lookup"},
		{"masks: {t.c: hash}", "masks: {t.c: last4}", "widened   column t.c: hash -> last4"},
		{"masks: {t.c: year}", "maskColumns: [t.c]", "narrowed  column t.c: year -> masked"},
		{"masks: {t.c: redact}", "maskColumns: [t.c]", "No changes"},
		{"denyColumns: [t.api_token]", "denyColumns: ['*.*_token']", "narrowed  column *.*_token: read -> none"},
		{"denyColumns: ['*.*->ssn']", "denyColumns: ['t.c->ssn']", "widened   column *.*->ssn: none -> read"},
		{"allowColumns: {t: [a]}", "allowColumns: {t: [a, b]}", "widened   allowed columns t: a -> a, b"},
		{"allowColumns: {t: ['a*']}", "allowColumns: {t: [ab]}", "narrowed  allowed columns t: a* -> ab"},
		{write + "writes: {t: {verbs: [insert]}}", write, "widened   write verbs t: insert -> any"},
		{write, write + "writes: {t: {columns: []}}", "narrowed  write columns t: any -> none"},
		{"maxWritesPerHour: 0", "", "widened   cap maxWritesPerHour: 0 -> unbounded"},
		{"maxApprovedWrites: 9", "", "narrowed  cap maxApprovedWrites: 9 -> 0"},
		// No key's own name changes its access, but pub_x_secret opens.
		{"defaultAccess: none, tables: {'pub_*': read, '*_secret': none}", "defaultAccess: none, tables: {'pub_*': read}", "widened   table *_secret"},
	} {
		changes := review.Diff(load(t, "c.yaml", withPolicies(c.old, "")), load(t, "c.yaml", withPolicies(c.now, "")))
		if text := changes.Text(); !strings.Contains(text, c.want) || strings.Contains(text, "widened") != strings.HasPrefix(c.want, "widened") {
			t.Errorf("from {%s} to {%s}: want %q in\n%s", c.old, c.now, c.want, text)
		}
	}
}

func TestResolveShowsTheMeetOfEachKey(t *testing.T) {
	config := load(t, "c.yaml", withPolicies(
		"masks: {t.c: [hash, lookup]}, allowColumns: {t: [a, c, d]}, writes: {t: {verbs: [insert, update]}}, maxWritesPerHour: 9, denyColumns: ['t.d->k']",
		"masks: {t.c: [year, lookup]}, allowColumns: {t: [b, c, d]}, writes: {t: {verbs: [insert, update, delete], columns: [d]}}, maxWritesPerHour: 0"))
	text, _ := json.Marshal(review.ExplainAgent(config, config.Agents[0]))
	for _, want := range []string{
		`"t.c":{"access":"masked","mask":["lookup"],"layer":"agent a"`,
		`k":{"access":"none","layer":"source db"`,
		`"allowColumns":{"t":{"only":["c","d"],"layer":"agent a"`,
		`"writeVerbs":{"t":{"only":["insert","update"],"layer":"source db"`,
		`"writeColumns":{"t":{"only":["d"]`,
		`"maxWritesPerHour":{"value":0,"layer":"agent a"`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("want %s in\n%s", want, text)
		}
	}
}
