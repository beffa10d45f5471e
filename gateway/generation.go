package gateway

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/gateway/audit"
	"github.com/mcpolyglot/mcpolyglot/gateway/auth"
	"github.com/mcpolyglot/mcpolyglot/gateway/limit"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A generation is one config and all that was opened for it.
// It closes when it has been replaced and its last call has ended.
type generation struct {
	config   *schema.Resolved
	auth     *auth.Authenticator
	audit    *audit.Log
	sources  map[string]*source
	views    map[string]func() *view // by agent, built on first use; "" is the caller who is no agent
	users    atomic.Int64
	closed   func()
	replaced chan struct{} // closed when a reload has put another in its place
}

type source struct {
	connector connectors.Connector
	redactor  *redact.Rules
	fair      *limit.Fair // nil when no call ever waits for a connection
}

var errClosed = connectors.Errorf(connectors.Unavailable, "The server is shutting down.")

func sourceError(src *schema.Source, err error) error {
	return fmt.Errorf("source %q: %w", src.ID, err)
}

func (g *Gateway) newGeneration(config *schema.Resolved, previous *auth.Authenticator) (*generation, error) {
	gen := &generation{
		config:   config,
		auth:     auth.New(config, g.generatedToken, previous),
		sources:  map[string]*source{},
		views:    map[string]func() *view{},
		closed:   g.open.Done,
		replaced: make(chan struct{}),
	}
	g.open.Add(1)
	gen.users.Store(1)
	if err := gen.start(g); err != nil {
		gen.close()
		return nil, err
	}
	return gen, nil
}

func (gen *generation) start(g *Gateway) (err error) {
	nobody := &schema.Agent{RateLimit: gen.config.RateLimit}
	for _, src := range gen.config.Sources {
		connector, err := g.options.Connect(src, g.options.Log)
		if err != nil {
			return sourceError(src, err)
		}
		gen.sources[src.ID] = &source{connector: connector, redactor: redact.New(src.Redact)}
		if src.Kind != schema.OpenAPI && (src.MaxConcurrentQueries == 0 || src.MaxConcurrentQueries > src.Pool.Max) {
			gen.sources[src.ID].fair = limit.NewFair(src.Pool.Max)
		}
		nobody.Grants = append(nobody.Grants, src.Grant)
	}
	for _, agent := range append([]*schema.Agent{nobody}, gen.config.Agents...) {
		gen.views[agent.ID] = sync.OnceValue(func() (v *view) {
			v = new(view) // stands if a connector panics
			defer g.survive("", nil)
			return gen.newView(agent)
		})
	}
	if problems := collisions(gen.view("").tools); problems != nil {
		return problems
	}
	gen.audit, err = g.trail.Open(gen.config)
	return err
}

// view returns what an agent has. One that a reload removed has nothing.
func (gen *generation) view(agent string) *view {
	if build := gen.views[agent]; build != nil {
		return build()
	}
	return new(view)
}

// acquire returns the current generation, held open until release, or nil after Close.
func (g *Gateway) acquire() *generation {
	for {
		gen := g.current.Load()
		users := gen.users.Load()
		if users > 0 && gen.users.CompareAndSwap(users, users+1) {
			return gen
		}
		if users == 0 && g.current.Load() == gen {
			return nil
		}
	}
}

func (gen *generation) release() {
	if gen.users.Add(-1) == 0 {
		contain.Go(gen.close)
	}
}

func (gen *generation) close() {
	defer gen.closed()
	for _, s := range gen.sources {
		s.connector.Close()
	}
	if gen.audit != nil {
		gen.audit.Close()
	}
}
