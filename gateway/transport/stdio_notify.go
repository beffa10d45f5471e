package transport

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// listed remembers which tools a client was last shown.
type listed struct{ digest atomic.Pointer[[32]byte] }

func digestOf(tools []*mcp.Tool) [32]byte {
	encoded, _ := json.Marshal(tools) // as the SDK does, to send them
	return sha256.Sum256(encoded)
}

func (l *listed) set(tools []*mcp.Tool) { l.digest.Store(new(digestOf(tools))) }

func (l *listed) is(tools []*mcp.Tool) bool {
	last := l.digest.Load()
	return last != nil && *last == digestOf(tools)
}

// announceChanges sends tools/list_changed after each reload that changes the client's tools, until ctx ends.
func (s *stdio) announceChanges(ctx context.Context, replaced <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-replaced:
		}
		replaced = s.gateway.Replaced()
		if s.listed.is(describe(s.gateway.Tools(ctx, s.caller.Agent))) {
			continue
		}
		// Only a change to its own registry makes the SDK tell clients of every protocol version. No client sees that registry.
		s.server.AddTool(&mcp.Tool{Name: "changed", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	}
}
