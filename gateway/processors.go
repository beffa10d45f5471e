package gateway

import (
	"context"
	"runtime"

	"github.com/mcpolyglot/mcpolyglot/gateway/limit"
)

// costlyBytes is the size from which merely reading a message is worth a turn on the processors.
const costlyBytes = 16 << 10

// newProcessors keeps half of them from any one caller.
func newProcessors() *limit.Fair { return limit.NewShare(max(1, runtime.GOMAXPROCS(0)/2)) }

// turn implements connectors.Processor.
type turn struct {
	ctx        context.Context
	processors *limit.Fair
	caller     limit.Key
}

func (t *turn) Enter() error { return t.processors.Enter(t.ctx, t.caller) }
func (t *turn) Leave()       { t.processors.Leave(t.caller) }

// hasOthers reports whether anyone else could be kept waiting by this caller.
func (g *Gateway) hasOthers(caller Caller) bool {
	config := g.Config()
	return config.Transport.HTTP && (caller.Subject != "" || len(config.Agents) > 1)
}

func (g *Gateway) turnOf(ctx context.Context, caller Caller) turn {
	return turn{ctx, g.processors, caller.key()}
}

// InTurn runs work on a message of this size, in the caller's turn if it is large. It fails only when ctx ends first.
func (g *Gateway) InTurn(ctx context.Context, caller Caller, size int, work func()) error {
	if size > costlyBytes && g.hasOthers(caller) {
		t := g.turnOf(ctx, caller)
		if err := t.Enter(); err != nil {
			return err
		}
		defer t.Leave()
	}
	work()
	return nil
}
