// Package gateway turns a resolved config into each caller's tools, and runs their calls:
// scopes, rate limit, timeout, redaction, size cap and audit.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/approval"
	"github.com/mcpolyglot/mcpolyglot/gateway/audit"
	"github.com/mcpolyglot/mcpolyglot/gateway/auth"
	"github.com/mcpolyglot/mcpolyglot/gateway/limit"
	"github.com/mcpolyglot/mcpolyglot/gateway/state"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Options are what a Gateway needs besides its config.
type Options struct {
	Log     zerolog.Logger
	Console io.Writer // takes the audit lines of audit.console
	Version string    // reported when the config names none
	// Connect defaults to NewConnector.
	Connect func(*schema.Source, zerolog.Logger) (connectors.Connector, error)
}

// Gateway serves one config at a time. Rate limits and the state store outlive a reload.
type Gateway struct {
	options        Options
	generatedToken string
	trail          *audit.Trail
	processors     *limit.Fair
	timeShare      limit.TimeShare
	limiter        limit.Limiter
	records        state.Records
	location       state.Location // of records
	notifier       approval.Notifier
	observer       Observer // may be nil

	current       atomic.Pointer[generation]
	open          sync.WaitGroup // generations that are not closed yet
	refusals      refusals
	writes        atomic.Uint64
	auditFailures atomic.Uint64
	auditFailedAt atomic.Pointer[time.Time]
}

// New opens the audit log. Sources connect when they are first used.
func New(config *schema.Resolved, options Options) (*Gateway, error) {
	if options.Connect == nil {
		options.Connect = NewConnector
	}
	location := state.LocationOf(config)
	g := &Gateway{
		options:        options,
		generatedToken: auth.NewSharedToken(),
		trail:          audit.NewTrail(options.Console, options.Log),
		processors:     newProcessors(),
		limiter:        new(limit.Local),
		records:        state.NewFile(location.Path),
		location:       location,
		notifier:       approval.Notifier{Log: options.Log},
		refusals:       refusals{tallies: map[refusalKind]*refusalTally{}},
	}
	if location.Redis {
		store, err := state.Open(config.StateURL)
		if err != nil {
			return nil, err
		}
		g.records, g.limiter = store, limit.NewShared(store, options.Log)
	}
	first, err := g.newGeneration(config, nil)
	if err != nil {
		return nil, err
	}
	g.current.Store(first)
	return g, nil
}

// Reload switches to another config. Calls that are running finish under the old one.
// It must not run beside another Reload, or Close.
func (g *Gateway) Reload(config *schema.Resolved) error {
	old := g.current.Load()
	if auth.UsesGeneratedToken(config) && !auth.UsesGeneratedToken(old.config) && old.config.Transport.HTTP {
		return errors.New("the config no longer names any credential: restart the server to have a token generated")
	}
	next, err := g.newGeneration(config, old.auth)
	if err != nil {
		return err
	}
	g.current.Store(next)
	close(old.replaced)
	old.release()
	return nil
}

// Replaced returns a channel that is closed once a reload has replaced the config that is now in force.
func (g *Gateway) Replaced() <-chan struct{} { return g.current.Load().replaced }

// Close waits for the running calls, then closes the sources and the audit log.
func (g *Gateway) Close() {
	g.auditSkippedRefusals()
	g.current.Load().release()
	g.open.Wait()
	g.trail.Close()
	g.notifier.Wait()
	g.records.Close()
}

// Config returns the config in force.
func (g *Gateway) Config() *schema.Resolved { return g.current.Load().config }

// Version is what the server reports to its clients.
func (g *Gateway) Version() string { return cmp.Or(g.Config().Server.Version, g.options.Version) }

// Session identifies this process in the audit log.
func (g *Gateway) Session() string { return g.trail.Session }

// GeneratedToken returns the bearer token that was made for a config that names no credential, else "".
func (g *Gateway) GeneratedToken() string {
	if auth.UsesGeneratedToken(g.Config()) {
		return g.generatedToken
	}
	return ""
}

// Caller is who makes a call.
type Caller struct {
	auth.Identity
	Client string // a stdio client's own name, for the audit log
}

// Authenticate judges an HTTP request's credentials, and audits a refusal.
func (g *Gateway) Authenticate(r *http.Request) (Caller, *auth.Refusal) {
	identity, refusal := g.current.Load().auth.Authenticate(r.Context(), r.Header)
	if refusal == nil {
		return Caller{Identity: identity}, nil
	}
	if g.observer != nil {
		g.observer.Refused(refusal.Reason)
	}
	g.auditRefusal(refusal, r.RemoteAddr)
	return Caller{}, refusal
}

// record reports whether the line was written.
func (g *Gateway) record(gen *generation, entry *audit.Entry) bool {
	err := gen.audit.Write(entry)
	if err != nil {
		g.auditFailures.Add(1)
		g.auditFailedAt.Store(new(time.Now()))
		g.options.Log.Error().Err(err).Str("tool", entry.Tool).Str("agentId", entry.Agent).Msg("audit.write_failed")
	} else if g.auditFailedAt.Load() != nil {
		g.auditFailedAt.Store(nil)
	}
	return err == nil
}

// Ping connects to each source that the agent has, or to all of them for "".
func (g *Gateway) Ping(ctx context.Context, agent string) error {
	gen := g.acquire()
	if gen == nil {
		return errClosed
	}
	defer gen.release()
	var failures []error
	for _, grant := range gen.view(agent).grants {
		ctx, cancel := context.WithTimeout(ctx, grant.Source.Limits.Timeout)
		if _, err := gen.sources[grant.Source.ID].connector.Inspect(ctx, grant); err != nil {
			failures = append(failures, sourceError(grant.Source, err))
		}
		cancel()
	}
	return errors.Join(failures...)
}
