package starter

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/internal/scan"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
)

// Path returns where the config is written.
func Path(dir string, format draft.Format) string {
	return filepath.Join(dir, "mcpolyglot."+string(format))
}

// Existing returns the configs that discovery would find in dir.
func Existing(dir string) []string {
	var found []string
	for _, name := range strings.Fields("cue yaml yml json config.ts config.mts config.js config.mjs config.cjs config.json config.yaml config.yml config.cue") {
		path := filepath.Join(dir, "mcpolyglot."+name)
		if _, err := os.Lstat(path); err == nil {
			found = append(found, path)
		}
	}
	return found
}

// Write checks the config as validate would, writes it, and returns its absolute path.
func (p *Plan) Write(format draft.Format) (string, error) {
	text, err := p.config().Write(format)
	if err != nil {
		return "", err
	}
	path := Path(p.dir, format)
	if _, err := schema.LoadBytes(path, text, schema.Options{SkipSecrets: true}); err != nil {
		return "", err
	}
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, text, 0o644)
}

func (p *Plan) config() *draft.Node {
	limits, rate := p.defaults.Sources[0].Limits, p.defaults.RateLimit
	source := p.source(p.kept(), draft.NewMap("limits",
		draft.NewInt("rowCap", limits.RowCap),
		draft.NewInt("timeoutMs", int(limits.Timeout.Milliseconds())),
		draft.NewInt("maxBytes", limits.MaxBytes)))
	source.Add(p.policy())
	if accepted := p.accepted(); accepted != nil {
		source.Add(draft.NewMap("scan", draft.NewStrings("accept", accepted...)).Commented("You chose to show these, so `scan` and `doctor` pass over them."))
	}
	return draft.NewMap("",
		draft.NewMap("server", draft.NewString("rows", "arrays")),
		draft.NewMap("transport", draft.NewString("kind", "stdio")),
		draft.NewMap("sources", source),
		draft.NewMap("audit", draft.NewString("path", "~/.mcpolyglot/audit.log")),
		draft.NewMap("rateLimit", draft.NewInt("defaultPerMinute", rate.PerMinute), draft.NewInt("maxConcurrent", rate.MaxConcurrent)),
		draft.NewMap("security", draft.NewString("wrapMode", string(p.defaults.Wrap))),
		p.tests(),
	).Commented("After a change, run `mcpolyglot validate`; `mcpolyglot doctor` also checks it against the source.")
}

func (p *Plan) policy() *draft.Node {
	tables := draft.NewMap(p.tablesKey()).Commented("Whatever is not listed stays hidden, also when it is added later.")
	for _, table := range p.Opened() {
		tables.Add(draft.NewString(table.Name.String(), "read"))
	}
	policy := draft.NewMap("policy", draft.NewString("defaultAccess", "none"), tables)
	scan.AddRules(policy, p.rules())
	if denied := policy.Get("denyColumns"); denied != nil {
		denied.Commented("These and the masks are guesses from names and sampled values. Read them, and add what else agents must not see.")
	}
	return policy
}

// tests pins what is hidden, so that a later edit cannot open it unnoticed.
func (p *Plan) tests() *draft.Node {
	tables, columns := draft.NewMap(p.tablesKey()), draft.NewMap("columns")
	for _, table := range p.Opened() {
		name := table.Name.String()
		if len(tables.Children) == 0 {
			tables.Add(draft.NewString(name, "read"))
		}
		for _, g := range table.Guarded {
			ambiguous := strings.Contains(table.Name.Table+g.Field, ".") || strings.Contains(g.Field, "->")
			switch {
			case ambiguous:
			case g.Mask == nil:
				columns.Add(draft.NewString(name+"."+g.Field, "none"))
			default:
				columns.Add(draft.NewString(name+"."+g.Field, "masked"))
			}
		}
	}
	for _, table := range p.Tables {
		if name := table.Name.String(); table.LeftOut != "" && !unnameable().MatchString(name) {
			tables.Add(draft.NewString(name, "none"))
		}
	}
	test := draft.NewMap("", draft.NewString("source", p.ID), tables)
	if len(columns.Children) > 0 {
		test.Add(columns)
	}
	return draft.NewList("tests", test).Commented("Checked by validate, and before every start and reload.")
}

// ClientEntry returns the JSON that makes an MCP client start this config. It holds no secret.
func (t *Target) ClientEntry(executable, config string) ([]byte, error) {
	type server struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env"`
	}
	entry := server{executable, []string{"serve", "-c", config}, map[string]string{}}
	for _, name := range t.Variables() {
		entry.Env[name] = fmt.Sprintf("<the value of %s>", name)
	}
	text, err := json.Marshal(map[string]map[string]server{"mcpServers": {"mcpolyglot": entry}})
	if err != nil {
		return nil, err
	}
	return jsontext.AppendFormat(nil, text, jsontext.WithIndent("  "))
}
