package tsimport

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// upgrade rewrites what the TypeScript tool spelt differently. The loader judges the rest.
func (t *translation) upgrade() {
	t.config.Remove("$schema")
	if mode := t.config.Get("security", "wrapMode"); mode.Text() == "minimal" {
		mode.Value.Text = string(schema.WrapStrict)
		t.note(mode, "wrapMode minimal is gone, and became strict: the wrapper now carries a one-line warning.")
	}
	keyByID(t.config.Get("sources"))
	keyByID(t.config.Get("agents"))
	for _, source := range t.config.Get("sources").Items() {
		if source.Get("kind").Text() == string(schema.Postgres) && source.Get("verifyTls") == nil {
			verify := draft.NewString("verifyTls", "true")
			verify.Value.Kind = schema.Bool
			source.Add(verify.Commented("As under Node's driver, sslmode=require checks the server's certificate."))
		}
		if dropped := source.Remove("perEntityTools"); dropped != nil {
			t.note(dropped, "perEntityTools never had an effect, and is left out. Named queries give a source more tools.")
		}
		// The tool read only an entry's last name, and hid that in every table.
		for _, entry := range source.Get("redact", "columns").Items() {
			if name := entry.Text(); name != "" {
				entry.Value.Text = "*." + name[strings.LastIndexByte(name, '.')+1:]
			}
		}
	}
	t.spellOutKeyRules()
	for _, policy := range t.policies() {
		for _, rule := range policy.Get("denyColumns").Items() {
			if name := rule.Text(); name != "" && !strings.Contains(name, ".") {
				t.note(rule, "denyColumns %q named no table, and so protected no column. It now denies that column in every table, and some table must have it.", name)
			}
		}
	}
}

// spellOutKeyRules writes the rules on JSON keys that the tool's denyColumns imply.
func (t *translation) spellOutKeyRules() {
	for _, source := range t.config.Get("sources").Items() {
		if !schema.Kind(source.Get("kind").Text()).SQL() {
			continue
		}
		lists := []*draft.Node{source.Get("policy", "denyColumns")}
		for _, agent := range t.config.Get("agents").Items() {
			lists = append(lists, agent.Get("sources", source.Key, "policy", "denyColumns"))
		}
		for _, list := range lists {
			for _, entry := range list.Items() {
				rule := draft.NewString("", schema.LegacyKeyRule(entry.Text()))
				if rule.Text() != "" && !slices.ContainsFunc(list.Children, func(other *draft.Node) bool { return other.Text() == rule.Text() }) {
					rule.Origin = entry.Origin
					list.Add(rule)
				}
			}
		}
	}
}

// policies returns the sources' and the agents' policies.
func (t *translation) policies() []*draft.Node {
	owners := append([]*draft.Node(nil), t.config.Get("sources").Items()...)
	for _, agent := range t.config.Get("agents").Items() {
		owners = append(owners, agent.Get("sources").Items()...)
	}
	var policies []*draft.Node
	for _, owner := range owners {
		if policy := owner.Get("policy"); policy != nil {
			policies = append(policies, policy)
		}
	}
	return policies
}

// keyByID turns a list into a map by id. A missing or repeated id leaves it for the loader to refuse.
func keyByID(list *draft.Node) {
	if list == nil || list.Shape != draft.List || len(list.Children) == 0 {
		return
	}
	seen := map[string]bool{}
	for _, item := range list.Children {
		id := item.Get("id")
		if id == nil || id.Value.Kind != schema.String || seen[id.Text()] {
			return
		}
		seen[id.Text()] = true
	}
	list.Shape = draft.Map
	for _, item := range list.Children {
		id := item.Remove("id")
		item.Key = id.Text()
		item.Commented(id.Comments...)
		item.Remark = strings.TrimSpace(item.Remark + " " + id.Remark)
	}
}

var emptyFallback = lazy.Regexp(`^(\$\{env:\w+):-\}$`)

// requireAddresses drops the fallback of `url: process.env.URL ?? ""`. It only quiets the type checker: an address cannot be empty.
func (t *translation) requireAddresses() {
	for _, source := range t.config.Get("sources").Items() {
		for _, key := range []string{"url", "spec", "baseUrl"} {
			if address := source.Get(key); address != nil {
				address.Value.Text = emptyFallback().ReplaceAllString(address.Text(), "$1}")
			}
		}
	}
}

// keepFilesOut refers to a file whose text the script used as a credential, in place of copying it.
func (t *translation) keepFilesOut(files []fileRead) {
	secrets := []*draft.Node{t.config.Get("transport", "auth", "token"), t.config.Get("audit", "webhookUrl"), t.config.Get("state", "url")}
	for _, source := range t.config.Get("sources").Items() {
		secrets = append(secrets, source.Get("url"), source.Get("auth", "token"), source.Get("auth", "value"), source.Get("auth", "password"))
	}
	for _, file := range files {
		for _, secret := range secrets {
			// The last place, since a password follows a scheme and a user that it may equal.
			before, after, found := cutLast(secret.Text(), ":"+file.text+"@")
			if found {
				secret.Value.Text = before + ":${file:" + file.path + "}@" + after
			} else if before, after, found = cutLast(secret.Text(), file.text); found {
				secret.Value.Text = before + "${file:" + file.path + "}" + strings.TrimRight(after, "\r\n")
			}
		}
	}
}

func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+len(separator):], true
}
