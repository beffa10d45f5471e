package schema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

const rounds = 300

// A written policy, and what the manual says that it means.
type written struct {
	fallback      string
	tables        map[string]string
	deny, mask    string
	maxRows       int
	takesDefaults bool
}

func randomPolicy(r *rand.Rand) written {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	w := written{fallback: pick("read", "none", "read"), tables: map[string]string{}, maxRows: 1 + r.IntN(9)}
	w.deny, w.mask = pick("*.c", "a.c", "s.a.c", "b.d"), pick("*.c", "a.c", "s.b.c", "b.d")
	for range r.IntN(4) {
		w.tables[pick("a", "b", "s.a", "s.b", "u.a")] = pick("none", "read", "write", "write")
	}
	if r.IntN(4) == 0 {
		w.tables["s.*"] = pick("none", "read")
	}
	return w
}

func (w written) String() string {
	var tables []string
	for name, access := range w.tables {
		tables = append(tables, fmt.Sprintf("%q: %s", name, access))
	}
	text := fmt.Sprintf("{tables: {%s}, denyColumns: [%q], maskColumns: [%q], maxRows: %d", strings.Join(tables, ", "), w.deny, w.mask, w.maxRows)
	if w.fallback == "none" {
		text += ", defaultAccess: none"
	}
	return text + "}"
}

func (w written) access(n policy.Name, isSource bool) policy.Access {
	lowest, listed := policy.Write, false
	for name, word := range w.tables {
		if name == n.Table || name == n.String() || name == n.Schema+".*" {
			lowest, listed = min(lowest, accessOf(word)), listed || name != n.Table || !n.Elsewhere
		}
	}
	switch {
	case isSource && n.System && w.tables[n.String()] == "":
		return policy.None
	case !listed && (w.takesDefaults || w.fallback == "none"):
		return min(lowest, accessOf(w.fallback))
	}
	return lowest
}

func (w written) column(n policy.Name) policy.Visibility {
	for visibility, rule := range []string{w.deny, w.mask} {
		if rule == "*.c" || rule == n.Table+".c" || rule == n.String()+".c" {
			return policy.Visibility(visibility)
		}
	}
	return policy.Visible
}

// An agent gets the lowest of what its four layers give, each read by itself: so no layer widens, and their order is free.
func TestAnAgentGetsTheLowestOfItsLayers(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range rounds {
		layers := []written{randomPolicy(r), randomPolicy(r), randomPolicy(r), randomPolicy(r)}
		layers[policy.SourceLevel].takesDefaults, layers[policy.RoleLevel].takesDefaults = true, true
		text := fmt.Sprintf("guardrails: %s\nsources: {db: {kind: postgres, url: u, policy: %s}}\nroles: {r: {sources: {db: {policy: %s}}}}\n"+
			"agents: {a: {role: r, claims: {}, sources: {db: {policy: %s}}}}", layers[0], layers[1], layers[2], layers[3])
		config, err := LoadBytes("c.yaml", []byte(text), Options{})
		if err != nil {
			t.Fatal(err)
		}
		p := config.Agents[0].Grants[0].Policy
		for i := range 3 * 3 * 4 {
			n := policy.Name{Schema: []string{"s", "u", "v"}[i%3], Table: []string{"a", "b", "z"}[i/3%3], Elsewhere: i/9&1 != 0, System: i/9&2 != 0}
			access, visibility, rows := policy.Write, policy.Visible, 10
			for level, w := range layers {
				access, visibility, rows = min(access, w.access(n, policy.Level(level) == policy.SourceLevel)), min(visibility, w.column(n)), min(rows, w.maxRows)
				if got := p.Layers[level].Access(n).Access; got != w.access(n, policy.Level(level) == policy.SourceLevel) {
					t.Fatalf("%#v: layer %d alone gives %s in\n%s", n, level, got, text)
				}
			}
			table, _ := p.Access(n)
			column, _ := p.Column(n, "c")
			if table.Access != access || column.Visibility != visibility || p.MaxRows != rows {
				t.Fatalf("%#v: got %s, %s, %d; want %s, %s, %d in\n%s", n, table.Access, column.Visibility, p.MaxRows, access, visibility, rows, text)
			}
		}
	}
}
