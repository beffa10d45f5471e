package transport

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpolyglot/mcpolyglot/gateway"
)

// sessionless is the first protocol version without a handshake: each request says who sends it.
const sessionless = "2026-07-28"

var handshakeVersions = slices.DeleteFunc(mcp.SupportedProtocolVersions(), func(v string) bool { return v >= sessionless })

// lane reads and answers a plain tools/call. Whatever it has a doubt about is the SDK's.
type lane struct {
	sessionlessFields string // what the SDK adds to a result under that version

	mu      sync.RWMutex
	clients map[string]string // a client's valid info and capabilities → its name
}

func newLane(server *mcp.Implementation) *lane {
	meta, _ := json.Marshal(mcp.Meta{mcp.MetaKeyServerInfo: server})
	return &lane{sessionlessFields: `,"resultType":"complete","_meta":` + string(meta), clients: map[string]string{}}
}

// plainCall points into the message that it was read from.
type plainCall struct {
	id, tool, args          []byte
	traceParent, traceState []byte
	sessionless             bool
	info, capabilities      []byte
	client                  string
}

func (c *plainCall) request(caller gateway.Caller, trace gateway.Trace) gateway.Request {
	if c.traceParent != nil {
		trace = gateway.Trace{Parent: string(c.traceParent), State: string(c.traceState)}
	}
	return gateway.Request{Caller: caller, Tool: string(c.tool), Args: c.args, Trace: trace}
}

// An exchange is the memory for one message and its reply.
type exchange struct {
	in, out []byte
	call    plainCall
	reader  bytes.Buffer
	decoder jsontext.Decoder
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func (x *exchange) release() {
	if cap(x.in) <= 64<<10 && cap(x.out) <= 1<<20 {
		exchanges.Put(x)
	}
}

// members calls f with each name of the next value, an object. f reads the member's value.
func (x *exchange) members(f func(name []byte) bool) bool {
	if token, err := x.decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for x.decoder.PeekKind() == '"' {
		if name := x.text(); name == nil || !f(name) {
			return false
		}
	}
	_, err := x.decoder.ReadToken()
	return err == nil
}

func (x *exchange) value() jsontext.Value {
	value, _ := x.decoder.ReadValue()
	return value
}

// text returns the next value if it is a string without escapes, else nil.
func (x *exchange) text() []byte { return plainText(x.value()) }

func plainText(value []byte) []byte {
	if len(value) < 2 || value[0] != '"' || bytes.IndexByte(value, '\\') >= 0 {
		return nil
	}
	return value[1 : len(value)-1]
}

// read reports whether x.in is a plain call, and if so fills in x.call.
func (l *lane) read(x *exchange) bool {
	x.reader = *bytes.NewBuffer(x.in)
	x.decoder.Reset(&x.reader)
	x.call = plainCall{}
	c := &x.call
	var versioned, isCall bool
	ok := x.members(func(name []byte) bool {
		switch string(name) {
		case "jsonrpc":
			versioned = string(x.text()) == "2.0"
			return versioned
		case "method":
			isCall = string(x.text()) == "tools/call"
			return isCall
		case "id":
			c.id = x.value()
			return isPlainID(c.id)
		case "params":
			return x.members(x.readParam)
		}
		return false
	})
	return ok && versioned && isCall && c.id != nil && len(c.tool) > 0 &&
		len(bytes.Trim(x.in[x.decoder.InputOffset():], " \t\r\n")) == 0 && (!c.sessionless || l.knowsClient(c))
}

func (x *exchange) readParam(name []byte) bool {
	switch string(name) {
	case "name":
		x.call.tool = x.text()
		return x.call.tool != nil
	case "arguments":
		x.call.args = x.value()
		return x.call.args != nil
	case "_meta":
		return x.members(x.readMeta)
	}
	return false
}

func (x *exchange) readMeta(name []byte) bool {
	value := x.value()
	switch string(name) {
	case mcp.MetaKeyProtocolVersion:
		x.call.sessionless = string(plainText(value)) == sessionless
		return x.call.sessionless
	case mcp.MetaKeyClientInfo:
		x.call.info = value
	case mcp.MetaKeyClientCapabilities:
		x.call.capabilities = value
	case "traceparent":
		x.call.traceParent = plainText(value)
	case "tracestate":
		x.call.traceState = plainText(value)
		return x.call.traceState != nil
	}
	return value != nil
}

// isPlainID admits the ids that every JSON library echoes unchanged.
func isPlainID(id []byte) bool {
	return len(plainText(id)) > 0 || len(id) > 0 && len(id) <= 15 && len(bytes.TrimLeft(id, "0123456789")) == 0
}

// knowsClient checks what a sessionless request says of its sender. A client repeats it in every request.
func (l *lane) knowsClient(c *plainCall) bool {
	key := append(append(append(make([]byte, 0, 512), c.info...), 0), c.capabilities...)
	l.mu.RLock()
	name, known := l.clients[string(key)]
	l.mu.RUnlock()
	if !known {
		var info mcp.Implementation
		if len(key) > 4096 || !decodesObject(c.capabilities, new(mcp.ClientCapabilities)) || c.info != nil && !decodesObject(c.info, &info) {
			return false
		}
		name = clientName(&info)
		l.mu.Lock()
		if len(l.clients) >= 256 {
			clear(l.clients)
		}
		l.clients[string(key)] = name
		l.mu.Unlock()
	}
	c.client = name
	return true
}

func decodesObject(value jsontext.Value, into any) bool {
	return value.Kind() == '{' && json.Unmarshal(value, into) == nil
}

// appendResponse appends the JSON-RPC response, and releases the reply.
func (l *lane) appendResponse(b []byte, c *plainCall, reply *gateway.Reply) []byte {
	defer reply.Release()
	b = append(append(b, `{"jsonrpc":"2.0","id":`...), c.id...)
	if reply.Unknown {
		return append(reply.AppendJSON(append(b, `,"error":{"code":-32603,"message":`...)), "}}"...)
	}
	b = append(reply.AppendJSON(append(b, `,"result":{"content":[{"type":"text","text":`...)), "}]"...)
	if reply.IsError {
		b = append(b, `,"isError":true`...)
	}
	if c.sessionless {
		b = append(b, l.sessionlessFields...)
	}
	return append(b, "}}"...)
}
