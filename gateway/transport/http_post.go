package transport

import (
	"bytes"
	"context"
	"io"
	"mime"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const versionHeader = "Mcp-Protocol-Version"

var (
	eventStream = []string{"text/event-stream"}
	noCache     = []string{"no-cache, no-transform"}
)

func (h *HTTP) servePost(w http.ResponseWriter, r *http.Request, caller gateway.Caller, authenticatedUnder *schema.Resolved) {
	if !acceptsBoth(r.Header["Accept"]) {
		refuse(w, http.StatusNotAcceptable, "Not acceptable: Accept must list both application/json and text/event-stream.")
		return
	}
	if !isJSON(r.Header.Get("Content-Type")) {
		refuse(w, http.StatusUnsupportedMediaType, "Unsupported media type: Content-Type must be application/json.")
		return
	}
	who := ownerOf(caller)
	if h.bounds.replies.overdrawn(who) {
		refuseBusy(w, "unread replies")
		return
	}
	x := exchanges.Get().(*exchange)
	defer x.release()
	weight, ok := h.readBody(w, r, who, x)
	if weight > 0 {
		defer h.bounds.bodies.release(who, weight)
	}
	if !ok {
		return
	}
	w = meteredWriter{w, h.bounds.replies, who}
	// A slow body must not carry a token past its revocation.
	if h.gateway.Config() != authenticatedUnder {
		if caller, ok = h.authenticate(w, r); !ok {
			return
		}
	}
	if r.Header.Get(versionHeader) == "2024-10-07" { // a draft of the next, which the SDK does not list
		r.Header.Set(versionHeader, "2024-11-05")
	}
	var refusal []byte
	plain := false
	err := h.gateway.InTurn(r.Context(), caller, len(x.in), func() {
		if refusal = refuseNesting(x.in); refusal != nil {
			return
		}
		plain = h.lane.read(x) && headersAgree(r.Header, &x.call)
		if !plain {
			refusal = refuseForSDK(x.in)
		}
	})
	switch {
	case err != nil: // the client has gone
	case refusal != nil:
		writeJSON(w, http.StatusBadRequest, refusal)
	case plain:
		h.servePlain(w, r, caller, x)
	default:
		h.serveBySDK(w, r, caller, bytes.Clone(x.in))
	}
}

// readBody fills x.in, or answers the request. Either way it returns what it took of the caller's budget.
func (h *HTTP) readBody(w http.ResponseWriter, r *http.Request, who owner, x *exchange) (weight int, ok bool) {
	if r.ContentLength > maxMessageBytes {
		writeJSON(w, http.StatusRequestEntityTooLarge, tooLarge(nil))
		return 0, false
	}
	body := bytes.NewBuffer(x.in[:0])
	var err error
	// A body of unknown length is taken to be small until it proves not to be.
	if r.ContentLength <= smallBytes {
		_, err = body.ReadFrom(io.LimitReader(r.Body, smallBytes+1))
	}
	if err == nil && (r.ContentLength > smallBytes || body.Len() > smallBytes) {
		weight = int(r.ContentLength)
		if r.ContentLength < 0 {
			weight = maxMessageBytes
		}
		if !h.bounds.bodies.await(r.Context(), who, weight) {
			refuseBusy(w, "large request bodies")
			return 0, false
		}
		body.Grow(weight + bytes.MinRead - body.Len())
		_, err = body.ReadFrom(io.LimitReader(r.Body, int64(maxMessageBytes+1-body.Len())))
	}
	x.in = body.Bytes()
	if len(x.in) > maxMessageBytes {
		writeJSON(w, http.StatusRequestEntityTooLarge, tooLarge(x.in))
	} else if err != nil {
		refuse(w, http.StatusRequestTimeout, "The request's body did not arrive whole and in time.")
	} else {
		return weight, true
	}
	return weight, false
}

func (h *HTTP) servePlain(w http.ResponseWriter, r *http.Request, caller gateway.Caller, x *exchange) {
	ctx := r.Context()
	if !x.call.sessionless {
		var done func()
		ctx, done = h.running.add(r, caller, x.call.id)
		defer done()
	}
	reply := h.gateway.Call(ctx, x.call.request(caller, traceOf(r.Header)))
	x.out = append(h.lane.appendResponse(append(x.out[:0], "event: message\ndata: "...), &x.call, reply), "\n\n"...)
	header := w.Header()
	header["Content-Type"], header["Cache-Control"], header["Content-Length"] = eventStream, noCache, []string{strconv.Itoa(len(x.out))}
	w.Write(x.out)
}

func (h *HTTP) serveBySDK(w http.ResponseWriter, r *http.Request, caller gateway.Caller, body []byte) {
	from := &peer{caller: caller, trace: traceOf(r.Header), gone: r.Context()}
	if message, err := jsonrpc.DecodeMessage(body); err == nil && r.Header.Get(versionHeader) < sessionless {
		if id := cancelledID(message); id != "" {
			h.running.cancel(r, caller, id)
		} else if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			var done func()
			from.gone, done = h.running.add(r, caller, []byte(idKey(request.ID.Raw())))
			defer done()
		}
	}
	r = r.WithContext(context.WithValue(r.Context(), peerKey{}, from))
	r.Body = io.NopCloser(bytes.NewReader(body))
	h.sdk.ServeHTTP(w, r)
}

func traceOf(header http.Header) gateway.Trace {
	return gateway.Trace{Parent: header.Get("Traceparent"), State: strings.Join(header["Tracestate"], ",")}
}

// headersAgree reports whether the headers are exactly those that the call's protocol version asks for.
func headersAgree(header http.Header, c *plainCall) bool {
	is := func(name, want string) bool { return len(header[name]) == 1 && header[name][0] == want }
	switch versions := header[versionHeader]; {
	case header["Last-Event-Id"] != nil:
		return false
	case c.sessionless:
		return is(versionHeader, sessionless) && is("Mcp-Method", "tools/call") && is("Mcp-Name", string(c.tool)) && c.tool[0] != '='
	default:
		return versions == nil || len(versions) == 1 && slices.Contains(handshakeVersions, versions[0])
	}
}

func isJSON(contentType string) bool {
	if contentType != "application/json" {
		contentType, _, _ = mime.ParseMediaType(contentType)
	}
	return contentType == "application/json"
}

func acceptsBoth(values []string) bool {
	var json, stream bool
	for _, value := range values {
		for item := range strings.SplitSeq(value, ",") {
			mediaType, _, _ := strings.Cut(item, ";")
			switch strings.ToLower(strings.TrimSpace(mediaType)) {
			case "application/json", "application/*":
				json = true
			case "text/event-stream", "text/*":
				stream = true
			case "*/*":
				return true
			}
		}
	}
	return json && stream
}

// runningCalls lets a client of the handshake versions cancel a call with a notification in another request.
// With no session, the call is known only by its caller, the caller's address and its id.
type runningCalls struct {
	mu    sync.Mutex
	calls map[*runningCall]struct{}
}

type runningCall struct {
	agent, subject, remote string
	id                     []byte
	cancel                 context.CancelFunc
}

func (rc *runningCalls) add(r *http.Request, caller gateway.Caller, id []byte) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(r.Context())
	call := &runningCall{caller.Agent, caller.Subject, r.RemoteAddr, id, cancel}
	rc.mu.Lock()
	defer rc.mu.Unlock()
	if rc.calls == nil {
		rc.calls = map[*runningCall]struct{}{}
	}
	rc.calls[call] = struct{}{}
	return ctx, func() {
		cancel()
		rc.mu.Lock()
		defer rc.mu.Unlock()
		delete(rc.calls, call)
	}
}

// cancel does nothing when several calls fit, since all but one are somebody else's.
func (rc *runningCalls) cancel(r *http.Request, caller gateway.Caller, id string) {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	var matches []*runningCall
	for call := range rc.calls {
		if string(call.id) == id && call.agent == caller.Agent && call.subject == caller.Subject && hostOf(call.remote) == hostOf(r.RemoteAddr) {
			matches = append(matches, call)
		}
	}
	if len(matches) == 1 {
		matches[0].cancel()
	}
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
}
