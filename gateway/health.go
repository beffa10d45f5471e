package gateway

import (
	"time"

	"github.com/mcpolyglot/mcpolyglot/gateway/audit"
	"github.com/mcpolyglot/mcpolyglot/gateway/limit"
)

// An Observer is told what the gateway does. It must be safe for concurrent use.
type Observer interface {
	CallStarted()
	// CallEnded names the tool "unknown" when the caller has none of that name.
	CallEnded(tool string, trace Trace, entry *audit.Entry)
	Refused(reason string)
}

// Trace is the W3C trace context that a call came with.
type Trace struct{ Parent, State string }

// Observe must come before the first call.
func (g *Gateway) Observe(o Observer) { g.observer = o }

// Health is the state of what calls depend on, other than their sources.
type Health struct {
	// Ready is false for a while after an audit line could not be written, since calls then fail.
	Ready                         bool
	StateUp                       bool
	AuditFailures, WebhookDropped uint64
}

// Health does no I/O.
func (g *Gateway) Health() Health {
	failed := g.auditFailedAt.Load()
	shared, _ := g.limiter.(*limit.Shared)
	return Health{
		Ready:          failed == nil || time.Since(*failed) > 5*time.Second,
		StateUp:        shared == nil || shared.Up(),
		AuditFailures:  g.auditFailures.Load(),
		WebhookDropped: g.trail.Dropped(),
	}
}
