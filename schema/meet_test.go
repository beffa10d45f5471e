package schema

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
)

const rounds = 300

func randomBounds(r *rand.Rand) bounds {
	bs := bounds{}
	for range r.IntN(8) {
		k := key{part(r.IntN(3)), []string{"a", "b", "s.a", `"é"`}[r.IntN(4)]}
		if bs[k] = (&bound{limit: r.Int64N(3)}); k.part == settingPart {
			bs[k].limit = r.Int64N(1 << r.IntN(62))
		}
	}
	return bs
}

func TestTheMeetIsALatticesMeet(t *testing.T) {
	r, ctx := rand.New(rand.NewPCG(1, 2)), cuecontext.New()
	l := newLattice(ctx)
	meet := func(a, b bounds) bounds {
		result := maps.Clone(a)
		l.narrow(result, b)
		return result
	}
	asCUE := func(bs bounds) cue.Value {
		var text strings.Builder
		for k, b := range bs {
			fmt.Fprintf(&text, "%q: <=%d\n", k.label(), b.limit)
		}
		return ctx.CompileString(text.String())
	}
	for range rounds {
		a, b, c := randomBounds(r), randomBounds(r), randomBounds(r)
		same := func(x, y bounds) bool {
			return maps.EqualFunc(x, y, func(p, q *bound) bool { return p.limit == q.limit })
		}
		met, whole := asCUE(meet(a, b)), asCUE(a).Unify(asCUE(b))
		for law, holds := range map[string]bool{
			"commutative":                 same(meet(a, b), meet(b, a)),
			"associative":                 same(meet(meet(a, b), c), meet(a, meet(b, c))),
			"idempotent":                  same(meet(a, a), a),
			"subsumed by both sides":      asCUE(a).Subsume(met) == nil && asCUE(b).Subsume(met) == nil,
			"CUE's & of the whole values": whole.Subsume(met) == nil && met.Subsume(whole) == nil,
		} {
			if !holds {
				t.Fatalf("the meet is not %s for\n%v\n%v\n%v", law, asCUE(a), asCUE(b), asCUE(c))
			}
		}
	}
}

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

func (w written) access(n Name, isSource bool) Access {
	lowest, listed := Write, false
	for name, word := range w.tables {
		if name == n.Table || name == n.String() || name == n.Schema+".*" {
			lowest, listed = min(lowest, accessOf(word)), listed || name != n.Table || !n.Elsewhere
		}
	}
	switch {
	case isSource && n.System && w.tables[n.String()] == "":
		return None
	case !listed && (w.takesDefaults || w.fallback == "none"):
		return min(lowest, accessOf(w.fallback))
	}
	return lowest
}

func (w written) column(n Name) Visibility {
	for visibility, rule := range []string{w.deny, w.mask} {
		if rule == "*.c" || rule == n.Table+".c" || rule == n.String()+".c" {
			return Visibility(visibility)
		}
	}
	return Visible
}

// An agent gets the lowest of what its four layers give, each read by itself: so no layer widens, and their order is free.
func TestAnAgentGetsTheLowestOfItsLayers(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range rounds {
		layers := []written{randomPolicy(r), randomPolicy(r), randomPolicy(r), randomPolicy(r)}
		layers[SourceLevel].takesDefaults, layers[RoleLevel].takesDefaults = true, true
		text := fmt.Sprintf("guardrails: %s\nsources: {db: {kind: postgres, url: u, policy: %s}}\nroles: {r: {sources: {db: {policy: %s}}}}\n"+
			"agents: {a: {role: r, claims: {}, sources: {db: {policy: %s}}}}", layers[0], layers[1], layers[2], layers[3])
		config, err := LoadBytes("c.yaml", []byte(text), Options{})
		if err != nil {
			t.Fatal(err)
		}
		p := config.Agents[0].Grants[0].Policy
		for i := range 3 * 3 * 4 {
			n := Name{[]string{"s", "u", "v"}[i%3], []string{"a", "b", "z"}[i/3%3], i/9&1 != 0, i/9&2 != 0}
			access, visibility, rows := Write, Visible, 10
			for level, w := range layers {
				access, visibility, rows = min(access, w.access(n, Level(level) == SourceLevel)), min(visibility, w.column(n)), min(rows, w.maxRows)
				if got := p.Layers[level].Access(n).Access; got != w.access(n, Level(level) == SourceLevel) {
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
