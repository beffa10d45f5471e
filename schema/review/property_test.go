package review_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

// A genome gives some of a config's keys a value each. A path's segments are joined by /.
type genome map[string]any

var genes = func() map[string][]any {
	list := func(items ...any) []any { return append([]any{}, items...) }
	all := map[string][]any{
		"sources/db/scopes":                   {list("tables:read"), list("tables:read", "query:raw", "tables:write")},
		"sources/db/limits/rowCap":            {5, 500},
		"sources/db/redact/builtins":          {list(), list("jwt")},
		"sources/db/redact/columns":           {list("c"), list("a.d")},
		"guardrails/scopes":                   {list("tables:read", "query:raw")},
		"roles/r/scopes":                      {list("tables:read", "schema:read")},
		"roles/r/rateLimit/defaultPerMinute":  {5, 50},
		"agents/x/scopes":                     {list("query:raw")},
		"agents/x/role":                       {"r", "r", "r"},
		"agents/x/rateLimit/defaultPerMinute": {3, 10},
		"agents/x/attributes/t":               {1, 2, map[string]any{"claim": "t"}},
		"agents/x/claims/g":                   {"a", "b"},
		"agents/x/sources/db/queries":         {list()},
		"sources/db/queries/q/sql":            {"SELECT 1", "SELECT 2"},
		"rateLimit/defaultPerMinute":          {4, 100},
		"agents/x/tokens":                     {},
	}
	for _, token := range []map[string]any{{}, {"revoked": true}, {"expires": "2030-01-01"}, {"expires": "2031-01-01"}} {
		token["hash"] = strings.Repeat("a", 64)
		all["agents/x/tokens"] = append(all["agents/x/tokens"], list(token))
	}
	for _, layer := range []string{"guardrails", "guardrails/sources/db", "sources/db/policy", "roles/r/sources/db/policy", "agents/x/sources/db/policy"} {
		for key, values := range map[string][]any{
			"defaultAccess": {"read", "none", "none"}, "tables/s.*": {"none", "read"}, "maxRows": {3, 300}, "maxWritesPerCall": {2, 9},
			"denyColumns": {list("*.c"), list("a.c"), list("s.a.c", "b.d"), list("a*.*d"), list("a.e->k"), list("*.*->k*")}, "maskColumns": {list("c"), list("b.c"), list("s.*.d")},
			"rowFilters/*": {"p", "q"}, "rowFilters/a": {"p", "q"}, "rowFilters/s.b": {"p"}, "unfiltered": {list("a"), list("s.a", "b")},
			"functions": {list("f"), list("f", "g")},
			"masks/a.c": {"hash", "last4", list("hash", "lookup"), "lookup"}, "masks/*.c*": {"hash", "year"},
			"allowColumns/a": {list("c"), list("c*", "d"), list("d", "e")}, "allowColumns/s.a*": {list("*d"), list("c", "e")},
			"writes/a/verbs": {list("insert"), list("insert", "update")}, "writes/s.a/columns": {list("c"), list("c", "d")},
			"maxWritesPerHour": {0, 3}, "maxApprovedWrites": {0, 4}, "rowFilters/*b": {"p"},
			"tables/a*": {"none", "read"}, "tables/*b": {"none", "read"}, "tables/*.a": {"none", "read"}, "tables/u.a*": {"none", "read"},
		} {
			all[layer+"/"+key] = values
		}
		for _, table := range []string{"a", "b", "s.a", "s.b", "u.a", "information_schema.a"} {
			all[layer+"/tables/"+table] = []any{"none", "read", "read", "write"}
		}
	}
	return all
}()

func (g genome) load(t *testing.T, kind, filename string) (*schema.Resolved, string) {
	tree := map[string]any{}
	for path, value := range maps.All(g) {
		plant(tree, path, value)
	}
	plant(tree, "security/key", strings.Repeat("k", 32))
	plant(tree, "sources/db/kind", kind)
	plant(tree, "sources/db/url", "x://h/s")
	plant(tree, "roles/r/sources/db", nil)
	plant(tree, "agents/x/sources/db", nil)
	plant(tree, "agents/x/claims", nil)
	if kind == "mongo" { // its filters are documents, and it has no functions or named queries
		tree = forMongo("", tree).(map[string]any)
	}
	text, _ := review.Format(tree, strings.TrimPrefix(filename, "c."))
	config, err := schema.LoadBytes(filename, text, review.DiffOptions)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	compact, _ := json.Marshal(tree)
	return config, string(compact)
}

// plant sets a path, or with a nil value makes sure that it is a map.
func plant(tree map[string]any, path string, value any) {
	key, rest, deeper := strings.Cut(path, "/")
	if tree[key] == nil {
		tree[key] = map[string]any{}
	}
	if deeper {
		plant(tree[key].(map[string]any), rest, value)
	} else if value != nil {
		tree[key] = value
	}
}

func forMongo(parent string, value any) any {
	tree, ok := value.(map[string]any)
	if !ok {
		return value
	}
	result := map[string]any{}
	for key, kid := range tree {
		if parent == "rowFilters" {
			result[key] = map[string]any{kid.(string): 1}
		} else if !slices.Contains([]string{"functions", "queries", "writes", "maxWritesPerHour", "maxApprovedWrites"}, key) {
			result[key] = forMongo(key, kid)
		}
	}
	return result
}

// world lists the tables that a database of a kind could hold, in every way that they could resolve.
func world(kind string) []policy.Name {
	var names []policy.Name
	for _, table := range []string{"a", "b", "ab", "z"} {
		if kind == "sqlite" || kind == "mongo" {
			names = append(names, policy.Name{Table: table})
			continue
		}
		for _, in := range []string{"s", "u", "v", "information_schema"} {
			if kind == "mysql" {
				names = append(names, policy.Name{Schema: in, Table: table, Elsewhere: in != "s", System: in != "s"})
				continue
			}
			for _, elsewhere := range []bool{false, true} {
				names = append(names, policy.Name{Schema: in, Table: table, Elsewhere: elsewhere, System: len(in) > 1})
			}
		}
	}
	return names
}

// abilities spells out, by brute force, everything that a grant lets its caller do.
func abilities(g *schema.Grant, names []policy.Name, can func(...any)) {
	for _, scope := range g.Scopes.Names() {
		can("scope", scope)
	}
	for _, function := range g.Policy.Functions {
		can("call", function)
		if g.Policy.FunctionWithheldBy(function) == nil {
			can("read through", function)
		}
	}
	for _, q := range g.Queries {
		can("run", q.SQL)
	}
	for _, builtin := range []string{"jwt", "email"} {
		if !slices.Contains(g.Source.Redact.Builtins, builtin) {
			can("see", builtin)
		}
	}
	for _, size := range []int{2, 3, 4, 6, 10, 201, 301} {
		if size <= g.RowCap() {
			can("rows", size)
		}
		if size <= g.Policy.MaxWritesPerCall && g.Source.Kind.SQL() {
			can("writes", size)
		}
		if size <= g.Policy.MaxWritesPerHour {
			can("writes an hour", size)
		}
		if size <= g.Policy.MaxApprovedWrites {
			can("approved writes", size)
		}
	}
	var restricters []uint
	for _, base := range names {
		for _, column := range []string{"c", "d"} {
			restricters = append(restricters, layersThat(g, func(l *policy.Layer) bool { return l.HidesRows(base) || l.HidesPartOf(base, column) }))
		}
	}
	for i, n := range names {
		rule, _ := g.Policy.Access(n)
		if rule.Access == policy.None {
			continue
		}
		for level := policy.Read; level <= rule.Access; level++ {
			can(level, i)
		}
		for _, column := range []string{"c", "d", "e", "cd"} {
			seen, _ := g.Policy.Column(n, column)
			for level := policy.Masked; level <= seen.Visibility; level++ {
				can(level, i, column)
			}
			for _, mask := range []policy.Mask{policy.Hash, policy.Last4, policy.Year, policy.Lookup} {
				if seen.Visibility == policy.Visible || seen.Mask.Has(mask) {
					can(mask, i, column)
				}
			}
			inside, _ := g.Policy.Column(n, column+".x.k")
			if g.Source.Kind.SQL() && len(g.Policy.HiddenKeys(n, column)) == 0 {
				inside = seen
			} else if g.Source.Kind.SQL() {
				inside.Visibility = policy.Denied
			}
			if inside.Visibility == policy.Visible {
				can("the key k", i, column)
			}
			if rule.Access == policy.Write && g.Policy.ForbidsSetting(n, column) == nil {
				can("set", i, column)
			}
		}
		for _, verb := range []string{"insert", "update", "delete"} {
			if rule.Access == policy.Write && g.Policy.ForbidsVerb(n, verb) == nil {
				can(verb, i)
			}
		}
		for _, condition := range []string{"p", "q"} {
			if !slices.ContainsFunc(g.Policy.Layers, func(l *policy.Layer) bool {
				return slices.ContainsFunc(l.RowFilters(n), func(f policy.Filter) bool { return strings.Contains(f.Text, condition) })
			}) {
				can("rows of", i, "that fail", condition)
			}
		}
		// n as a view over one column of another table.
		listers := layersThat(g, func(l *policy.Layer) bool { return l.Lists(n) })
		for j, by := range restricters {
			if by&^listers == 0 {
				can("view", i, "over", j/2, j%2)
			}
		}
	}
}

// layersThat returns a bit for each layer that passes a test.
func layersThat(g *schema.Grant, test func(*policy.Layer) bool) (bits uint) {
	for i, layer := range g.Policy.Layers {
		if test(layer) {
			bits |= 1 << i
		}
	}
	return bits
}

func allAbilities(config *schema.Resolved, names []policy.Name) map[[6]any]bool {
	set := map[[6]any]bool{}
	as := func(who string) func(...any) {
		return func(what ...any) {
			ability := [6]any{who}
			copy(ability[1:], what)
			set[ability] = true
		}
	}
	abilities(config.Sources[0].Grant, names, as("nobody"))
	agent, can := config.Agents[0], as("agent")
	abilities(agent.Grants[0], names, can)
	for rate := range agent.RateLimit.PerMinute {
		can("rate", rate)
	}
	for _, token := range agent.Tokens {
		for year := 2029; year < 2033 && !token.Revoked && (token.Expires.IsZero() || year < token.Expires.Year()); year++ {
			can("sign in", year)
		}
	}
	for _, group := range []string{"a", "b"} {
		if wanted, ok := agent.Claims["g"]; !ok || wanted.Text == group {
			can("sign in as", group)
		}
	}
	for _, attribute := range agent.Attributes {
		can("be tenant", attribute)
	}
	return set
}

func TestDiffNeverMissesAWidening(t *testing.T) {
	r, paths := rand.New(rand.NewPCG(5, 6)), slices.Sorted(maps.Keys(genes))
	mutate := func(g genome, times int) genome {
		g = maps.Clone(g)
		for range times {
			path := paths[r.IntN(len(paths))]
			if held := slices.Sorted(maps.Keys(g)); times < 4 && r.IntN(2) == 0 {
				delete(g, held[r.IntN(len(held))])
			} else {
				g[path] = genes[path][r.IntN(len(genes[path]))]
			}
		}
		return g
	}
	var widenings, passed int
	for round := range 2500 {
		kind := []string{"postgres", "mysql", "sqlite", "mongo", "mysql"}[round%5]
		start := genome{"agents/x/role": "r"}
		if round%3 == 0 {
			start["agents/x/sources/db/policy/defaultAccess"], start["agents/x/sources/db/policy/tables/a"] = "none", "read"
		}
		oldGenome := mutate(start, 6+r.IntN(25))
		before, oldText := oldGenome.load(t, kind, "c.json")
		after, newText := mutate(oldGenome, 1+r.IntN(3)).load(t, kind, "c.json")
		changes := review.Diff(before, after)
		flagged := changes.Count(review.Widened) > 0
		if flagged {
			widenings++
			continue
		}
		passed++
		could := allAbilities(before, world(kind))
		for ability := range allAbilities(after, world(kind)) {
			if !could[ability] {
				t.Fatalf("missed %v among %v\nold: %s\nnew: %s\n%s", ability, world(kind), oldText, newText, changes.Text())
			}
		}
		if round%10 < 5 && round < 200 {
			for _, filename := range []string{"c.yaml", "c.cue"} {
				if same, _ := oldGenome.load(t, kind, filename); len(review.Diff(before, same)) > 0 {
					t.Fatalf("%s differs from JSON:\n%s\n%s", filename, oldText, review.Diff(before, same).Text())
				}
			}
		}
	}
	if t.Logf("%d flagged, %d passed", widenings, passed); widenings < 500 || passed < 500 {
		t.Error("the generator has lost its balance")
	}
}
