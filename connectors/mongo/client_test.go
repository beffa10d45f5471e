package mongo

import (
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestAnAgentsOwnPoolClosesWhenIdle(t *testing.T) {
	url := testdb.MongoDB.New(t).URL
	for shared, wantOwn := range map[string]bool{"false": true, "true": false} {
		resolved, err := schema.LoadBytes("pool.yaml", []byte("sources: {db: {kind: mongo, url: '"+url+"', pool: {max: 2, idleTimeoutMs: 50, shared: "+shared+"}}}\n"+
			"agents: {a: {tokens: [{hash: "+strings.Repeat("a", 64)+"}], sources: {db: {policy: {maxRows: 1}}}}}"), schema.Options{})
		must(t, err)
		made, err := New(resolved.Sources[0], zerolog.Nop())
		must(t, err)
		c, grant := made.(*connector), resolved.Agents[0].Grants[0]
		p := c.poolOf(grant)
		if own := p != c.poolOf(resolved.Sources[0].Grant); own != wantOwn {
			t.Errorf("with shared: %s, the agent's pool is its own: %v", shared, own)
		}
		closed := func() bool {
			p.mu.Lock()
			defer p.mu.Unlock()
			return p.client == nil
		}
		for range 2 {
			must(t, c.use(t.Context(), grant, p, func(s *session) error {
				if size := *s.client.options.MaxPoolSize; size != 2 {
					t.Errorf("the pool's size is %d", size)
				}
				return s.loadCatalog(t.Context(), s.started)
			}))
			if wantOwn {
				e2e.Eventually(t, "the pool closes", closed)
			}
		}
		if c.Close(); !closed() {
			t.Error("the pool is open after Close")
		}
	}
}
