package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// fleet is a config whose agents each have a policy of their own, which names some of the source's tables.
func fleet(agents, tables, named int) []byte {
	var out strings.Builder
	out.WriteString("sources:\n  db:\n    kind: postgres\n    url: u\n    policy:\n      defaultAccess: none\n      tables:\n")
	for table := range tables {
		fmt.Fprintf(&out, "        public.t%d: write\n", table)
	}
	out.WriteString("tests: [{agent: '*', columns: {t0.secret: none}}]\nagents:\n")
	for agent := range agents {
		fmt.Fprintf(&out, "  a%d:\n    tokens: [{hash: 'f%063x'}]\n    sources:\n      db:\n        policy:\n", agent, agent)
		fmt.Fprintf(&out, "          defaultAccess: none\n          maxRows: %d\n          denyColumns: ['*.secret']\n          tables:\n", agent+1)
		for i := range named {
			fmt.Fprintf(&out, "            public.t%d: %s\n", (agent*7+i)%tables, policy.Access(1+(agent+i)%2))
		}
	}
	return []byte(out.String())
}

func TestAnAgentCostsWhatItNamesNotWhatTheSourceHas(t *testing.T) {
	allocations := func(agents, tables int) float64 {
		text := fleet(agents, tables, 5)
		return testing.AllocsPerRun(1, func() {
			if _, err := schema.LoadBytes("c.yaml", text, schema.Options{}); err != nil {
				t.Fatal(err)
			}
		})
	}
	few, many := allocations(60, 50)-allocations(10, 50), allocations(60, 1000)-allocations(10, 1000)
	if many > 1.5*few {
		t.Errorf("50 more agents take %.0f allocations on 50 tables, but %.0f on 1000", few, many)
	}
}

// The budget is 2 s for 100 agents on 1,000 tables, and 20 s and 1 GB for ten times both.
func BenchmarkFleet(b *testing.B) {
	for _, size := range [][3]int{{100, 1000, 20}, {100, 1000, 100}, {100, 1000, 1000}, {1000, 10000, 20}, {1000, 10000, 100}} {
		b.Run(fmt.Sprintf("agents=%d/tables=%d/named=%d", size[0], size[1], size[2]), func(b *testing.B) {
			text := fleet(size[0], size[1], size[2])
			for b.Loop() {
				if _, err := schema.LoadBytes("c.yaml", text, schema.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkSmallConfig is what the loader adds to the start of a server.
func BenchmarkSmallConfig(b *testing.B) {
	text := []byte("sources: {db: {kind: sqlite, url: a.db, scopes: [tables:read, query:raw], policy: {denyColumns: [t.b]}}}")
	for b.Loop() {
		if _, err := schema.LoadBytes("c.yaml", text, schema.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
