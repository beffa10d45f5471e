package gateway

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/gateway/audit"
	"github.com/mcpolyglot/mcpolyglot/gateway/auth"
)

// No rate limit stops bad credentials, or the calls that it refuses itself.
// With a line for each they could fill the disk, and then every call would fail.
const (
	refusalBurst    = 300
	refusalInterval = 10 * time.Second
)

// A refusalKind has its own allowance of lines, so a flood of guesses does not drown the use of a revoked token.
type refusalKind struct{ agent, tool, code, reason string }

type refusalTally struct {
	lines   *rate.Limiter
	skipped int
}

type refusals struct {
	mu      sync.Mutex
	tallies map[refusalKind]*refusalTally
}

// admit reports whether a refusal gets its own line. If not it is counted, and flush is called later.
func (r *refusals) admit(kind refusalKind, flush func()) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	tally := r.tallies[kind]
	if tally == nil {
		tally = &refusalTally{lines: rate.NewLimiter(rate.Every(refusalInterval), refusalBurst)}
		r.tallies[kind] = tally
	}
	if tally.lines.Allow() {
		return true
	}
	if tally.skipped++; tally.skipped == 1 {
		time.AfterFunc(refusalInterval, contain.Func(flush))
	}
	return false
}

func (g *Gateway) auditRefusal(refusal *auth.Refusal, remote string) {
	gen := g.acquire()
	if gen == nil {
		return
	}
	defer gen.release()
	if !g.refusals.admit(refusalKind{agent: refusal.Agent, code: refusal.Code(), reason: refusal.Reason}, g.auditSkippedRefusals) {
		return
	}
	if gen.config.Transport.OAuth != nil {
		g.options.Log.Warn().Str("reason", refusal.Reason).Msg("http.oauth.rejected")
	}
	message := refusal.Reason
	if refusal.Detail != "" {
		message += ": " + refusal.Detail
	}
	g.record(gen, &audit.Entry{
		Start: time.Now(), Agent: refusal.Agent, Subject: refusal.Subject, Token: refusal.Token, Remote: remote,
		Err: &connectors.Error{Code: refusal.Code(), Message: message}, Denied: true,
	})
}

// onlyCounted reports whether a call that the rate limit did not admit goes without an audit line of its own.
func (c *callState) onlyCounted() bool {
	if c.admitted || c.entry.Err == nil {
		return false
	}
	kind := refusalKind{agent: c.caller.Agent, code: c.entry.Err.Code, reason: "More calls were refused in this way."}
	if c.tool != nil {
		kind.tool = c.tool.Dotted
	}
	return !c.gateway.refusals.admit(kind, c.gateway.auditSkippedRefusals)
}

// auditSkippedRefusals writes one line for each kind of refusal that was only counted.
func (g *Gateway) auditSkippedRefusals() {
	gen := g.acquire()
	if gen == nil {
		return
	}
	defer gen.release()
	g.refusals.mu.Lock()
	defer g.refusals.mu.Unlock()
	for kind, tally := range g.refusals.tallies {
		if tally.skipped > 0 {
			g.record(gen, &audit.Entry{
				Start: time.Now(), Agent: kind.agent, Tool: kind.tool, Count: tally.skipped,
				Err: &connectors.Error{Code: kind.code, Message: kind.reason}, Denied: true,
			})
			tally.skipped = 0
		}
	}
}
