package transport

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"strings"
	"sync"
)

// oldClients turns away the clients of the HTTP+SSE transport, which open a stream and wait for it to name an endpoint.
// Their GET looks just like that of a client of Streamable HTTP's first version, which ignores such an event.
// So the stream names an endpoint, and a POST to it gets the error and ends the stream.
type oldClients struct{ streams sync.Map } // id → context.CancelFunc

const (
	oldClientQuery  = "sse="
	oldClientAdvice = "The HTTP+SSE transport is not supported: set the client to Streamable HTTP, at /mcp."
)

// refuse answers a request that only an old client sends, and reports whether it was one.
func (o *oldClients) refuse(w http.ResponseWriter, r *http.Request) bool {
	id, toEndpoint := strings.CutPrefix(r.URL.RawQuery, oldClientQuery)
	toOldPath := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/sse")
	if !toEndpoint && !toOldPath {
		return false
	}
	w.Header().Set("Allow", "POST")
	refuse(w, http.StatusMethodNotAllowed, oldClientAdvice)
	if end, ok := o.streams.Load(id); ok {
		http.NewResponseController(w).Flush() // so that the client learns why first
		end.(context.CancelFunc)()
	}
	return true
}

// greet starts a stream that may be an old client's. The context ends if it proves to be.
func (o *oldClients) greet(w io.Writer, r *http.Request) (ctx context.Context, done func()) {
	if r.Header[versionHeader] != nil {
		return r.Context(), func() {}
	}
	id := rand.Text()
	ctx, cancel := context.WithCancel(r.Context())
	o.streams.Store(id, cancel)
	io.WriteString(w, "event: endpoint\ndata: ?"+oldClientQuery+id+"\n\n")
	return ctx, func() {
		cancel()
		o.streams.Delete(id)
	}
}
