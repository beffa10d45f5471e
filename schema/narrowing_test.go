package schema_test

import (
	"fmt"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func TestNarrowing(t *testing.T) {
	for _, c := range []struct{ kind, source, agent, table, want string }{
		{"postgres", `{tables: {t: write}}`, `{}`, "t", "read"},
		{"postgres", `{tables: {t: write}}`, `{defaultAccess: none}`, "t", "none"},
		{"postgres", `{tables: {t: write}}`, `{tables: {T: write}}`, "t", "write"},
		{"postgres", `{tables: {public.users: none}}`, `{tables: {users: write}}`, "users", "none"},
		{"postgres", `{tables: {public.t: write}}`, `{tables: {t: write}}`, "t", "write"},
		{"postgres", `{tables: {public.t: write}}`, `{tables: {t: write}}`, "other.t", "read"},
		{"postgres", `{tables: {a.t: write}}`, `{tables: {b.t: write}}`, "a.t", "read"},
		{"postgres", `{tables: {hr.products: none}}`, `{}`, "products", "read"},
		{"postgres", `{tables: {products: none}}`, `{}`, "hr.products", "none"},
		{"postgres", `{defaultAccess: none, tables: {users: read}}`, `{}`, "hr.users", "none"},
		{"postgres", `{tables: {"hr.*": none, hr.t: read}}`, `{}`, "hr.t", "none"},
		{"postgres", `{}`, `{tables: {pg_catalog.pg_class: read}}`, "pg_class", "none"},
		{"postgres", `{tables: {pg_class: read, "pg_catalog.*": read}}`, `{}`, "pg_class", "none"},
		{"postgres", `{tables: {pg_catalog.pg_class: read}}`, `{}`, "pg_class", "read"},
		{"mysql", `{}`, `{}`, "other.t", "none"},
		{"mysql", `{defaultAccess: none, tables: {d.t: read}}`, `{}`, "t", "read"},
		{"sqlite", `{}`, `{tables: {sqlite_master: read}}`, "sqlite_master", "none"},
		{"sqlite", `{tables: {sqlite_master: read}}`, `{}`, "sqlite_master", "read"},
		{"sqlite", `{tables: {main.t: none}}`, `{}`, "t", "none"},
		{"sqlite", `{}`, `{tables: {"main.*": none}}`, "t", "none"},
	} {
		config := mustLoad(t, fmt.Sprintf("sources: {db: {kind: %s, url: 'x://h/d', policy: %s}}\nagents: {a: {claims: {}, sources: {db: {policy: %s}}}}", c.kind, c.source, c.agent))
		equal(t, fmt.Sprint(c), access(config.Agents[0].Grants[0], c.table), c.want)
	}
}

func TestWhatEachLayerMeansByLeavingAKeyOut(t *testing.T) {
	c := mustLoad(t, `
guardrails: {maxRows: 9}
sources:
  db: {kind: sqlite, url: a.db, scopes: [tables:read, tables:write], policy: {tables: {t: write}, maxWritesPerCall: 50, functions: [f, g]}}
  other: {kind: sqlite, url: b.db, scopes: [query:raw]}
roles:
  writer: {sources: {db: {policy: {tables: {t: write}, maxWritesPerCall: 20}}, other: {}}}
  slow: {rateLimit: {defaultPerMinute: 2}}
agents:
  plain: {claims: {}, sources: {db: {}}}
  empty: {claims: {}, sources: {db: {policy: {}}}}
  member: {claims: {}, role: writer}
  narrowed: {claims: {}, role: writer, scopes: [tables:read], sources: {db: {policy: {functions: [g]}}}}
  slow: {claims: {}, role: slow, sources: {other: {}}}
  idle: {claims: {}, role: slow}
  nothing: {claims: {}}
`)
	for id, want := range map[string]string{
		"plain":    "[db write 50 [f g] false (tables:read, tables:write)]",
		"empty":    "[db read 1 [f g] true (tables:read, tables:write)]",
		"member":   "[db write 20 [f g] true (tables:read, tables:write) other read 1 [] false (query:raw)]",
		"narrowed": "[db write 20 [g] true (tables:read) other read 1 [] false ()]",
		"slow":     "[other read 1 [] false (query:raw)]",
		"idle":     "[]",
		"nothing":  "[]",
	} {
		var got []string
		for _, g := range c.Agent(id).Grants {
			got = append(got, fmt.Sprintf("%s %s %d %v %v (%s)", g.Source.ID, access(g, "t"), g.Policy.MaxWritesPerCall, g.Policy.Functions, g.OwnPool(), g.Scopes))
			equal(t, id+"'s row cap", g.RowCap(), 9)
		}
		equal(t, id, fmt.Sprint(got), want)
	}
	p := c.Agent("narrowed").Grants[0].Policy
	equal(t, "above the role", p.Above(p.Layers[2]), c.Sources[0].Grant.Policy)
}

func TestColumnRules(t *testing.T) {
	c := mustLoad(t, `
guardrails: {denyColumns: [ssn]}
sources:
  sql: {kind: postgres, url: u, redact: {columns: [token, users.phone]}, policy: {denyColumns: [hr.users.Pay], maskColumns: [users.pay, users.phone]}}
  docs: {kind: mongo, url: u, policy: {maskColumns: [users.card.number]}}
`)
	for _, want := range []struct {
		source                int
		table, column, answer string
	}{
		{0, "t", "SSN", "none false"},
		{0, "hr.users", "pay", "none false"},
		{0, "users", "pay", "masked false"},
		{0, "users", "phone", "masked false"},
		{0, "t", "token", "masked true"},
		{0, "t", "pay", "read false"},
		{1, "users", "card.number.last4", "masked false"},
		{1, "users", "card", "read false"},
		{1, "users", "kids.ssn", "none false"},
		{1, "other", "card.number", "read false"},
	} {
		g := c.Sources[want.source].Grant
		rule, _ := g.Policy.Column(g.Source.NameOf(want.table, g.Policy), want.column)
		equal(t, fmt.Sprint(want), fmt.Sprint(rule.Visibility, rule.Optional), want.answer)
	}
	equal(t, "a guardrail holds in every schema", c.Sources[0].Grant.Policy.Layers[0].Column(policy.Name{Schema: "x", Table: "y", Elsewhere: true}, "ssn").Visibility, policy.Denied)
}
