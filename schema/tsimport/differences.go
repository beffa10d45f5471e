package tsimport

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// compare notes each behaviour of this config that differs from the TypeScript tool's.
// docs/migrating.md has the whole list.
func (t *translation) compare(config *schema.Resolved) {
	if !config.Server.DottedNames {
		prefix := config.Sources[0].ID + "."
		t.note(nil, "Tool names are listed with _ for each dot (%s* in place of %s*), and a call may use either. Set server.toolNames: dotted to list the old names.", strings.ReplaceAll(prefix, ".", "_"), prefix)
	}
	t.note(nil, "Replies are compact JSON, with dates in ISO 8601 and binary in base64. One over maxBytes keeps the rows that fit. A mistake that the agent can mend is a tool error, not a protocol error.")
	t.note(nil, "Built-in redaction checks what it matches: a card number must pass its checksum, so long ids now show.")
	if t.config.Get("audit", "path") == nil && t.config.Get("audit", "console") == nil && len(t.policies()) == 0 && config.Agents == nil {
		t.note(nil, "Audit lines go to the console only. Release 0.1.0 wrote them to ~/.mcpolyglot/audit.log: set audit.path to keep that.")
	}
	t.compareTransport(config)
	t.compareScopes(config)
	for _, source := range config.Sources {
		t.compareSource(config, source)
	}
	t.compareReferences()
}

func (t *translation) compareTransport(config *schema.Resolved) {
	if at := t.config.Get("transport"); config.Transport.HTTP {
		t.note(at, "HTTP requests must now pass Origin and Host checks (transport.allowedOrigins and allowedHosts), and serve --http keeps this host and port.")
	}
	if config.Transport.OAuth != nil && config.Transport.OAuth.JWKSURI == "" {
		t.note(t.config.Get("transport", "auth"), "The signing keys are now looked for in the issuer's metadata first, and a token needs an exp claim. Set jwksUri to fix their address.")
	}
	if config.Agents != nil {
		t.note(t.config.Get("agents"), "Changes to agents and tokens now take effect when the file is saved, with no restart.")
	}
}

func (t *translation) compareScopes(config *schema.Resolved) {
	var pooled schema.Scopes
	for _, source := range config.Sources {
		pooled |= source.Grant.Scopes
	}
	for _, source := range config.Sources {
		usable := schema.SchemaRead | schema.TablesRead | schema.TablesWrite | schema.QueryRaw
		switch source.Kind {
		case schema.OpenAPI:
			usable = schema.HTTPCall
		case schema.Mongo:
			usable &^= schema.TablesWrite
		}
		at := t.config.Get("sources", source.ID)
		if lost := pooled & usable &^ source.Grant.Scopes; lost != 0 {
			t.note(at, "Scopes now hold for each source separately, so %s no longer borrows %s from the others. Add to its scopes what it should have.", source.ID, lost)
		} else if usable.Has(schema.QueryRaw) && !source.Grant.Scopes.Has(schema.QueryRaw) {
			t.note(at, "%s lacks the scope query:raw. The tool that needs it was listed and refused; now it is not listed.", source.ID)
		}
	}
}

var systemTable = lazy.Regexp(`(?i)^(pg_|sqlite_|(information_schema|pg_catalog|mysql|performance_schema|sys)\.)`)

func (t *translation) compareSource(config *schema.Resolved, source *schema.Source) {
	at := t.config.Get("sources", source.ID)
	if columns := at.Get("redact", "columns"); len(columns.Items()) > 0 {
		t.note(columns, "redact.columns now masks: the column shows as \"[REDACTED]\", and a query that filters or computes with it is refused. Use policy.denyColumns to remove it.")
	}
	if redact := at.Get("redact"); len(redact.Items()) > 0 && len(config.Sources) > 1 {
		t.note(redact, "redact now applies to %s alone. It used to apply to every source: repeat it on those that need it.", source.ID)
	}
	if schema.HoldsCredential(at.Get("url").Text()) {
		t.note(at.Get("url"), "This url holds a password, which was copied. Replace it with a reference such as ${env:DATABASE_URL}.")
	}
	switch source.Kind {
	case schema.Mongo:
		t.note(at, "%s: server-side JavaScript, admin stages and system collections are refused, and there is no falling back to the admin database. Values are Extended JSON.", source.ID)
	case schema.OpenAPI:
		t.note(at, "%s: parameters and bodies are now checked against the spec before a request is sent, and error replies are wrapped.", source.ID)
	default:
		t.compareSQL(source, at)
		return
	}
	if policy := at.Get("policy"); policy != nil {
		t.note(policy, "This policy used to be ignored on a source of kind %s. It is now enforced.", source.Kind)
	}
}

func (t *translation) compareSQL(source *schema.Source, at *draft.Node) {
	switch source.Kind {
	case schema.Postgres:
		t.note(at, "%s: bigint values, count(*) among them, are now numbers up to 2^53-1. A user-defined function needs policy.functions.", source.ID)
	case schema.MySQL, schema.MariaDB:
		t.note(at, "%s: tables of other databases are hidden unless a qualified key names them. A stored function needs policy.functions.", source.ID)
	}
	policies := []*draft.Node{at.Get("policy")}
	for _, agent := range t.config.Get("agents").Items() {
		policies = append(policies, agent.Get("sources", source.ID, "policy"))
	}
	// Each difference is told once for a source, at the first place that it concerns.
	told := map[string]bool{}
	tell := func(n *draft.Node, message string) {
		if !told[message] {
			told[message] = true
			t.note(n, "%s: %s", source.ID, message)
		}
	}
	for i, policy := range policies {
		tables, denied := policy.Get("tables").Items(), policy.Get("denyColumns").Items()
		hides := slices.ContainsFunc(tables, func(n *draft.Node) bool { return n.Text() == "none" })
		if hides || len(denied) > 0 || policy.Get("defaultAccess").Text() == "none" {
			tell(policy, "a view over a hidden table or a denied column is now hidden, unless the policy lists it by name.")
		}
		if hides || len(denied) > 0 {
			tell(policy, "a restriction that matches nothing in the database now refuses the calls that it governs. Run doctor to find any.")
		}
		for _, rule := range denied {
			tell(rule, "SELECT * now leaves denied columns out instead of being refused, and a column of the same name in another table shows.")
			if strings.Count(rule.Text(), ".") > 1 {
				tell(rule, "schema.table.column now holds in that schema only. Write table.column for every schema.")
			}
		}
		for _, rule := range tables {
			opens, bare := rule.Text() != "none", !strings.Contains(rule.Key, ".")
			switch {
			case opens && systemTable().MatchString(rule.Key) && i > 0:
				tell(rule, "an agent's policy can no longer open a system table. Only the source's can.")
			case source.Kind == schema.SQLite:
			case opens && bare && systemTable().MatchString(rule.Key):
				tell(rule, "a system table now needs a qualified key, such as pg_catalog."+rule.Key+".")
			case opens && bare:
				tell(rule, "a bare tables key still restricts that name in every schema, but opens only the table that the bare name leads to. Write schema.table for another.")
			case !bare:
				tell(rule, "a schema.table key now says nothing of a table of that name in another schema, even when a query leaves the schema out.")
			}
			if rule.Text() == "write" {
				tell(rule, "maxWritesPerCall now also counts the rows that WITH, cascades and triggers change, so a write that passed may need a higher one.")
			}
		}
	}
}

var requiredVariable = lazy.Regexp(`\$\{env:(\w+)\}`)

func (t *translation) compareReferences() {
	var names []string
	t.config.Walk(func(n *draft.Node) {
		for _, match := range requiredVariable().FindAllStringSubmatch(n.Text(), -1) {
			names = append(names, match[1])
		}
	})
	if slices.Sort(names); len(names) > 0 {
		t.note(nil, "These variables are read when the gateway starts, and it stops if one is unset: %s.", strings.Join(slices.Compact(names), ", "))
	}
}
