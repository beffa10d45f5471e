// Package transport speaks MCP over stdio and Streamable HTTP. The official SDK owns the protocol,
// but a plain tools/call takes a narrow lane past it, to the same pipeline.
package transport

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// drainTimeout is how long running calls get to finish when the server is told to stop.
const drainTimeout = 25 * time.Second

// A peer is what a transport knows of the sender. It reaches the SDK's handlers in their context.
type peer struct {
	caller      gateway.Caller
	trace       gateway.Trace
	namesItself bool            // the client's own name goes to the audit log
	gone        context.Context // ends when nobody waits for a reply any longer
}

type peerKey struct{}

// protocol is one gateway's MCP server, with both its ways in.
type protocol struct {
	gateway *gateway.Gateway
	server  *mcp.Server
	lane    *lane
	listed  *listed // nil over HTTP, where there is no session to notify
}

func newProtocol(g *gateway.Gateway, listed *listed) *protocol {
	info := &mcp.Implementation{Name: g.Config().Server.Name, Version: g.Version()}
	p := &protocol{gateway: g, lane: newLane(info), listed: listed}
	p.server = mcp.NewServer(info, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: listed != nil}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	p.server.AddReceivingMiddleware(p.intercept)
	return p
}

// intercept answers for the tools, which differ by caller and so are not registered with the SDK.
func (p *protocol) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		defer contain.Panic(&err) // the SDK runs this in a goroutine of its own
		from := ctx.Value(peerKey{}).(*peer)
		if call, ok := request.(*mcp.CallToolRequest); ok {
			return p.callTool(ctx, from, call)
		}
		result, err = next(ctx, method, request)
		if err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case *mcp.InitializeResult:
			result.Instructions = p.gateway.Instructions(from.caller.Agent)
		case *mcp.DiscoverResult:
			result.Instructions = p.gateway.Instructions(from.caller.Agent)
		case *mcp.ListToolsResult:
			result.Tools = describe(p.gateway.Tools(ctx, from.caller.Agent))
			if p.listed != nil {
				p.listed.set(result.Tools)
			}
		}
		return result, nil
	}
}

func (p *protocol) callTool(ctx context.Context, from *peer, call *mcp.CallToolRequest) (mcp.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(from.gone, cancel)()
	request := gateway.Request{Caller: from.caller, Tool: call.Params.Name, Args: call.Params.Arguments, Trace: from.trace}
	if parent, ok := call.Params.Meta["traceparent"].(string); ok {
		state, _ := call.Params.Meta["tracestate"].(string)
		request.Trace = gateway.Trace{Parent: parent, State: state}
	}
	if info := call.ClientInfo(); from.namesItself && info != nil {
		request.Client = clientName(info)
	}
	reply := p.gateway.Call(ctx, request)
	defer reply.Release()
	if reply.Unknown {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: reply.Text()}
	}
	return &mcp.CallToolResult{IsError: reply.IsError, Content: []mcp.Content{&mcp.TextContent{Text: reply.Text()}}}, nil
}

func clientName(info *mcp.Implementation) string { return redact.Shorten(info.Name, 100) }

func describe(tools []*gateway.Tool) []*mcp.Tool {
	described := make([]*mcp.Tool, len(tools))
	for i, tool := range tools {
		src := tool.Grant.Source
		description := tool.Description
		// Not every client shows the server's instructions, so a source's first tool says what the source holds.
		if first := i == 0 || tools[i-1].Grant != tool.Grant; first && !strings.Contains(description, src.Description) {
			description += " This source: " + src.Description
		}
		annotations := &mcp.ToolAnnotations{ReadOnlyHint: !tool.Writes, IdempotentHint: !tool.Writes, DestructiveHint: new(tool.Destructive)}
		if src.Kind != schema.OpenAPI {
			annotations.OpenWorldHint = new(false)
		}
		described[i] = &mcp.Tool{Name: tool.Name, Description: description, InputSchema: tool.InputSchema(), Annotations: annotations}
	}
	return described
}

// failure encodes a JSON-RPC error. A nil id becomes null.
func failure(id json.RawMessage, code int64, message string) []byte {
	encoded, _ := json.Marshal(struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", id, jsonrpc.Error{Code: code, Message: message}})
	return encoded
}
