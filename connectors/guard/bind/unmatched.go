package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Problem is a rule that does not fit the database.
type Problem struct {
	Layer   *schema.Layer
	Message string
	Nearest []string // what it may have meant; these may be hidden
	Origin  schema.Origin
	// Blocks is set for a restriction. It was meant to hide something, so no call can go ahead without it.
	Blocks bool
}

// Unmatched returns the rules that match nothing. Wildcards and guardrails are exempt.
func (g *Binder) Unmatched() []Problem { return g.unmatched() }

// Check refuses all use of a policy that has a restriction which matches nothing.
func (g *Binder) Check() error {
	for _, p := range g.unmatched() {
		if p.Blocks {
			return syntax.Refusal("The policy does not fit the database: %s. Calls are refused until its author mends it; `mcpolyglot doctor` shows how.", p.Message)
		}
	}
	return nil
}

func (g *Binder) findUnmatched() []Problem {
	var problems []Problem
	for _, layer := range g.layers() {
		if layer.Level == schema.Guardrails {
			continue
		}
		report := func(what, key string, origin schema.Origin, blocks bool, nearest []string) {
			message := fmt.Sprintf("%s %q of %s matches nothing", what, key, layer.Name)
			problems = append(problems, Problem{layer, message, nearest, origin, blocks})
		}
		for key, rule := range layer.Tables {
			if g.matchesNoTable(key) {
				report("the tables key", rule.Key, rule.Origin, rule.Access == schema.None && layer.Default > schema.None, g.nearestTables(key))
			}
		}
		for key, filters := range layer.Filters {
			if g.matchesNoTable(key) {
				report("the row filter", key, filters[0].Origin, true, g.nearestTables(key))
			}
		}
		for _, rule := range layer.Columns {
			if nearest, unmatched := g.matchesNoColumn(rule); unmatched && !rule.Optional {
				report("the column rule", rule.Key, rule.Origin, true, nearest)
			}
		}
	}
	slices.SortFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Message, b.Message) })
	return problems
}

// exempt reports whether a key is a wildcard, or names a system table, which is hidden in any case.
func (g *Binder) exempt(key string) bool {
	schemaName, table, qualified := strings.Cut(key, ".")
	if !qualified {
		schemaName, table = "", key
	}
	return table == "*" || !g.Catalog.Dialect.SchemasAreDatabases && g.Catalog.Foreign(schemaName, table) ||
		g.Catalog.Dialect.SchemasAreDatabases && qualified && slices.Contains(g.Catalog.Others, schemaName)
}

func (g *Binder) matchesNoTable(key string) bool {
	return len(g.Catalog.Matching(key)) == 0 && !g.exempt(key)
}

func (g *Binder) matchesNoColumn(rule schema.ColumnRule) (nearest []string, unmatched bool) {
	var candidates []string
	for i, r := range rule.Key {
		if r != '.' {
			continue
		}
		owner := rule.Key[:i]
		tables := g.Catalog.Matching(owner)
		if len(tables) == 0 && g.exempt(owner) {
			return nil, false
		}
		for _, t := range tables {
			for _, c := range t.Columns {
				if rule.Matches(t.Name, c.Name) {
					return nil, false
				}
				candidates = append(candidates, c.Name)
			}
		}
	}
	dot := max(strings.LastIndexByte(rule.Key, '.'), 0)
	if candidates == nil {
		return g.nearestTables(rule.Key[:dot]), true
	}
	return schema.Nearest(rule.Key[dot+1:], candidates), true
}

func (g *Binder) nearestTables(key string) []string {
	names := make([]string, len(g.Catalog.Tables))
	for i, t := range g.Catalog.Tables {
		if names[i] = t.Name.Table; strings.Contains(key, ".") {
			names[i] = t.Name.String()
		}
	}
	return schema.Nearest(key, names)
}
